"""Data sets of images, and transforms for them."""

from arrax.gluon.data.vision import datasets, transforms
from arrax.gluon.data.vision.datasets import *

__all__ = ["datasets", "transforms"]
__all__ += datasets.__all__
