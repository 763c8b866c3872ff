"""All of `arrax.numpy`, in MXNet's dialect.

New arrays are `float32`, and no result is wider than the floats that it came from. Only a slice
whose elements lie side by side is a view.
"""

import math as _math
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import _core, _ops
from arrax import numpy as _source

if _TYPE_CHECKING:
    from arrax.numpy import *

    def __getattr__(name: str) -> _Any: ...


from mxnet import _arrays, _modules
from mxnet.numpy import linalg, random

_members = _modules.in_dialect(_source)
# MXNet has none of the forms that Python adds to these operators.
_members |= {name: _core.in_dialect(_ops.find("", name)) for name in ("einsum", "pad")}
_members |= {"linalg": linalg, "ndarray": _arrays.ndarray, "random": random}
_members["fft"] = _modules.new(f"{__name__}.fft", _modules.in_dialect(_source.fft))

# Names that NumPy has since dropped.
_FORMER = {
    "alltrue": "all",
    "product": "prod",
    "round_": "round",
    "row_stack": "vstack",
    "sometrue": "any",
    "trapz": "trapezoid",
}
globals().update(_members, **{old: _members[new] for old, new in _FORMER.items()})

NAN = NaN = _math.nan
NINF, PINF, NZERO, PZERO = -_math.inf, _math.inf, -0.0, 0.0


def reshape(a: _Any, newshape: _Any, order: str = "C") -> _Any:
    """A copy with another shape."""
    return _members["reshape"](a, newshape, order)


def broadcast_to(array: _Any, shape: _Any) -> _Any:
    """An array repeated to fill a shape, in which -2 stands for the array's own extent."""
    if isinstance(shape, list | tuple) and -2 in shape:
        own = ((-2,) * len(shape) + _source.shape(array))[-len(shape) :]
        shape = [kept if extent == -2 else extent for extent, kept in zip(shape, own, strict=True)]
    return _members["broadcast_to"](array, shape)


def quantile(a: _Any, q: _Any, *args: _Any, interpolation: str = "linear", **options: _Any) -> _Any:
    """`arrax.numpy.quantile`, whose `method` is `interpolation` here."""
    return _members["quantile"](a, q, *args, **{"method": interpolation, **options})


def percentile(
    a: _Any, q: _Any, *args: _Any, interpolation: str = "linear", **options: _Any
) -> _Any:
    """`arrax.numpy.percentile`, whose `method` is `interpolation` here."""
    return _members["percentile"](a, q, *args, **{"method": interpolation, **options})


def empty_like(
    prototype: _Any, dtype: _Any = None, order: str = "C", subok: _Any = False, shape: _Any = None
) -> _Any:
    """An array of unspecified values. Whatever `subok` says, there is one class to give it."""
    return _members["empty_like"](prototype, dtype, order, shape)


def in1d(ar1: _Any, ar2: _Any, assume_unique: _Any = False, invert: _Any = False) -> _Any:
    """`isin`, as a vector."""
    return _members["isin"](_source.ravel(ar1), ar2, assume_unique, invert)


def msort(a: _Any) -> _Any:
    """`sort` along the first axis."""
    return _members["sort"](a, 0)


_modules.finish(__name__)
