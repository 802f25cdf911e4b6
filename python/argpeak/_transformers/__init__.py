"""The parts of argpeak.transformers."""
