"""The dtypes, which are NumPy's own but for `bfloat16`."""

from typing import Any

import numpy
from numpy import (
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

from arrax._core import bfloat16
from arrax._typing import DTypeLike

__all__ = [
    "bfloat16",
    "bool",
    "complex64",
    "complex128",
    "dtype",
    "float16",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]


class _DTypeMeta(type):
    def __call__(cls, description: DTypeLike) -> Any:
        return bfloat16 if bfloat16 == description else numpy.dtype(description)

    def __instancecheck__(cls, instance: object) -> Any:
        return instance is bfloat16 or isinstance(instance, numpy.dtype)


class dtype(metaclass=_DTypeMeta):
    """`numpy.dtype`, widened to take in `bfloat16`."""
