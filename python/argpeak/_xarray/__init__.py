"""The work behind argpeak.xarray."""
