"""Jobs that are computed piece by piece, for Dask, for files and for long columns."""
