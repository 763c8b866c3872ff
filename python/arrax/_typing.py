"""The types that annotations are written in."""

import os
from typing import Any, TypeAlias

import numpy

ArrayLike: TypeAlias = Any
"""An array of ours or NumPy's, a number, or nested sequences of those."""

DTypeLike: TypeAlias = Any
"""Anything that `numpy.dtype` reads, or `bfloat16`."""

dtype: TypeAlias = numpy.dtype[Any]

PathLike: TypeAlias = str | os.PathLike[str]
