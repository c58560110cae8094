"""Adjusts a model's prices by the residuals of the most similar sales."""
