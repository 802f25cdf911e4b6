"""The argpeak command."""
