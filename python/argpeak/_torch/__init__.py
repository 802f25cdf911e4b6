"""The custom operators behind argpeak.torch."""
