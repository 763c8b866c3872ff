"""The part of `numpy.lib` that works on arrays."""

from arrax.numpy.lib import stride_tricks

__all__ = ["stride_tricks"]
