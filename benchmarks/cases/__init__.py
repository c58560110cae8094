"""The timing cases. Each prints its table, and returns its rows of the summary."""
