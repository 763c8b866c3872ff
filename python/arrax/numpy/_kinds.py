"""The families of dtypes, and questions about what an object is."""

import math
import numbers
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from arrax._core import bfloat16, can_cast, is_scalar, ndarray, promote_types, result_type
from arrax._ops.numpy import asarray
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "can_cast",
    "complexfloating",
    "floating",
    "generic",
    "inexact",
    "integer",
    "iscomplexobj",
    "isdtype",
    "isrealobj",
    "isscalar",
    "issubdtype",
    "iterable",
    "min_scalar_type",
    "ndim",
    "number",
    "promote_types",
    "result_type",
    "shape",
    "signedinteger",
    "size",
    "unsignedinteger",
]


class _Family(type):
    """Widens one of NumPy's abstract scalar types to take in our scalars and `bfloat16`."""

    def __instancecheck__(cls, instance: object) -> bool:
        if isinstance(instance, ndarray):
            return is_scalar(instance) and issubclass(instance.dtype.type, cls)
        return isinstance(instance, cls.__bases__)

    def __subclasscheck__(cls, subclass: Any) -> bool:
        return issubclass(numpy.floating if subclass is bfloat16 else subclass, cls.__bases__)


def _family(base: type) -> Any:
    doc = f"`numpy.{base.__name__}`, of which arrax's scalars are instances too."
    return _Family(base.__name__, (base,), {"__module__": "arrax.numpy", "__doc__": doc})


generic = _family(numpy.generic)
number = _family(numpy.number)
integer = _family(numpy.integer)
signedinteger = _family(numpy.signedinteger)
unsignedinteger = _family(numpy.unsignedinteger)
inexact = _family(numpy.inexact)
floating = _family(numpy.floating)
complexfloating = _family(numpy.complexfloating)

# The standard's names for kinds, with the letters that `dtype.kind` has for them.
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> bool:
    """Whether a dtype or a family is, or lies within, another."""
    if bfloat16 == arg2:
        return bool(bfloat16 == arg1)
    return numpy.issubdtype(numpy.floating if bfloat16 == arg1 else arg1, arg2)


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    """Whether a dtype is of a kind: a dtype, a name such as "integral", or a tuple of those."""
    if not (dtype is bfloat16 or isinstance(dtype, numpy.dtype | type)):
        raise TypeError(f"expected a dtype, not {dtype!r}")
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])
    if not isinstance(kind, str):
        return result_type(dtype) is promote_types(kind, kind)
    if kind not in _KINDS:
        raise ValueError(f"the kind must be a dtype or one of {list(_KINDS)}, not {kind!r}")
    return (dtype if dtype is bfloat16 else numpy.dtype(dtype)).kind in _KINDS[kind]


def min_scalar_type(a: ArrayLike, /) -> Any:
    """The narrowest dtype of its kind that holds a number. An array with axes keeps its own."""
    array = asarray(a)
    if array.ndim or array.dtype is bfloat16:
        return array.dtype
    return numpy.min_scalar_type(array.dtype.type(array.item()))


def isscalar(element: object) -> bool:
    """Whether an object is a number, a string or a scalar. A 0-d array is none of them."""
    return isinstance(element, (generic, numbers.Number, str, bytes, memoryview))


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the dtype is complex, whatever the values are."""
    try:
        return bool(_described(x).dtype.kind == "c")
    except TypeError:
        # Programs ask this of anything, also of what is no array of ours.
        return getattr(getattr(x, "dtype", None), "kind", None) == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the dtype is anything but complex."""
    return not iscomplexobj(x)


def iterable(y: Any) -> bool:
    """Whether an object can be iterated over."""
    try:
        iter(y)
    except TypeError:
        return False
    return True


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis."""
    return _described(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: int | tuple[int, ...] | None = None) -> int:
    """The number of elements, in all or along some axes."""
    extents = shape(a)
    axes = range(len(extents)) if axis is None else normalize_axis_tuple(axis, len(extents))
    return math.prod(extents[each] for each in axes)


def _described(a: ArrayLike) -> ndarray | numpy.ndarray[Any, Any]:
    return a if isinstance(a, ndarray | numpy.ndarray) else asarray(a)
