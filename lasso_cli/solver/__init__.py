"""The lasso on moments: numpy in, numpy out, and no knowledge of files or columns."""
