"""Optimisers. Their parameters are an array, or any structure of arrays."""

from ._optim import SGD, Adam, AdamW, Minimum, Optimizer, RMSProp, minimize

__all__ = ["SGD", "Adam", "AdamW", "Minimum", "Optimizer", "RMSProp", "minimize"]
