"""Finds view, softmax and device faults in PyTorch code without running it."""

__version__ = "0.2.0"
