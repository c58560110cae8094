"""One function for each job: fit, predict, evaluate, normalize and step."""
