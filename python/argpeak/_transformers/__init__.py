"""Implements argpeak.transformers, which makes Hugging Face models draw tokens with argpeak."""
