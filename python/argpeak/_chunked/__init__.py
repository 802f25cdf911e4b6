"""Computes an operation on one piece of an array at a time, and merges the pieces' results.

This serves inputs that cannot or should not be in memory at once: Dask arrays, large files, and
long data frame columns that have to be converted to NumPy.
"""
