"""The dtypes, which are NumPy's own but for `bfloat16`."""

from types import GenericAlias
from typing import Any

import numpy
from numpy import (
    False_,
    True_,
    bool,
    bool_,
    byte,
    cdouble,
    complex64,
    complex128,
    csingle,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    intp,
    long,
    longlong,
    short,
    single,
    ubyte,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    ulong,
    ulonglong,
    ushort,
)

from arrax._core import bfloat16
from arrax._typing import DTypeLike

__all__ = [
    "False_",
    "True_",
    "bfloat16",
    "bool",
    "bool_",
    "byte",
    "cdouble",
    "complex64",
    "complex128",
    "csingle",
    "double",
    "dtype",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "intp",
    "long",
    "longlong",
    "short",
    "single",
    "ubyte",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "ulong",
    "ulonglong",
    "ushort",
]


class _DTypeMeta(type):
    def __call__(cls, description: DTypeLike) -> Any:
        return bfloat16 if bfloat16 == description else numpy.dtype(description)

    def __instancecheck__(cls, instance: object) -> Any:
        return instance is bfloat16 or isinstance(instance, numpy.dtype)


class dtype(metaclass=_DTypeMeta):
    """`numpy.dtype`, widened to take in `bfloat16`."""

    def __class_getitem__(cls, scalar_type: Any) -> GenericAlias:
        return GenericAlias(cls, scalar_type)
