"""What each column is. This is the only package that knows keywords for column names."""
