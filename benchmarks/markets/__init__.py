"""Accuracy, interval coverage and flags on real housing markets, relative to LightGBM."""
