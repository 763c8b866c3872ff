"""Well-known architectures."""

from arrax.gluon.model_zoo import vision

__all__ = ["vision"]
