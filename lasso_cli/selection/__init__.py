"""From a design to coefficients: folds, moments, robust weights, screening and the penalty."""
