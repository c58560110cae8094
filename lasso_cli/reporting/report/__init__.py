"""The HTML page of `lasso report`."""
