"""Implements argpeak.xarray: medians, quantiles, idxmax and idxmin with xarray's labels."""
