"""The PyTorch custom operators that implement argpeak.torch, with their gradients."""
