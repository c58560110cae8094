"""From rows to a design matrix: statistics, imputation, encoders and basis functions."""
