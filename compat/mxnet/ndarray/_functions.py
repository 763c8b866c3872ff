"""The functions of `nd` that are not rows of the table, or have arguments of their own."""

from collections.abc import Sequence
from typing import Any

import numpy
from arrax import _core, _scipy, npx
from arrax import numpy as np
from arrax._typing import ArrayLike, DTypeLike

from mxnet import _files
from mxnet._arrays import NDArray, as_numbers
from mxnet._operators import named
from mxnet.ndarray import sparse

__all__ = [
    "arange",
    "array",
    "concatenate",
    "empty",
    "eye",
    "from_dlpack",
    "from_numpy",
    "full",
    "histogram",
    "linspace",
    "load",
    "moveaxis",
    "onehot_encode",
    "ones",
    "save",
    "split_v2",
    "zeros",
]

Context = str | None

_zeros, _ones, _full, _arange, _linspace, _eye, _one_hot = map(
    named, "_zeros _ones _full _arange _linspace _eye one_hot".split()
)


def _classic(name: str) -> Any:
    return _core.in_dialect(getattr(np, name), is_classic=True)


def array(source_array: ArrayLike, ctx: Context = None, dtype: DTypeLike = None) -> Any:
    """A copy of an array or of nested lists. Only one of MXNet's own keeps its dtype unasked."""
    if _scipy.is_sparse(source_array):
        return sparse.array(source_array, ctx, dtype)
    if dtype is None:
        dtype = source_array.dtype if isinstance(source_array, NDArray) else "float32"
    rank = 0 if _core.is_numpy_shape() else 1
    device = ctx or npx.current_device()
    return NDArray(np.array(source_array, dtype, order="C", ndmin=rank, device=device))


def zeros(
    shape: Any, ctx: Context = None, dtype: DTypeLike = None, stype: Any = None, **kwargs: Any
) -> Any:
    """An array of zeros, of some storage type."""
    if stype in (None, "default"):
        return _zeros(shape=shape, ctx=ctx, dtype=dtype, **kwargs)
    return sparse.zeros(stype, shape, ctx, dtype, **kwargs)


empty = zeros


def ones(shape: Any, ctx: Context = None, dtype: DTypeLike = None, **kwargs: Any) -> Any:
    """An array of ones."""
    return _ones(shape=shape, ctx=ctx, dtype=dtype, **kwargs)


def full(
    shape: Any, val: float, ctx: Context = None, dtype: DTypeLike = None, out: Any = None
) -> Any:
    """An array in which every element is `val`."""
    return _full(shape=shape, value=val, ctx=ctx, dtype=dtype, out=out)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: Context = None,
    dtype: DTypeLike = None,
) -> Any:
    """Evenly spaced numbers below `stop`, each `repeat` times."""
    if infer_range:
        raise ValueError("`infer_range` is for symbols: an array needs its `stop`")
    return _arange(start, stop, step, repeat, ctx=ctx, dtype=dtype)


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context = None,
    dtype: DTypeLike = None,
) -> Any:
    """`num` evenly spaced numbers."""
    return _linspace(start, stop, num, endpoint, ctx, dtype)


def eye(N: int, M: int = 0, k: int = 0, ctx: Context = None, dtype: DTypeLike = None) -> Any:
    """A matrix with ones on the diagonal `k`. It is square if `M` is 0."""
    return _eye(N, M, k, ctx, dtype)


def concatenate(arrays: Sequence[Any], axis: int = 0, always_copy: bool = True) -> Any:
    """Arrays joined along an axis. Without `always_copy`, a lone one comes back itself."""
    is_due = always_copy or len(arrays) != 1
    return _classic("concatenate")(arrays, axis) if is_due else arrays[0]


def moveaxis(tensor: Any, source: Any, destination: Any) -> Any:
    """A copy with some axes in other places."""
    return _classic("moveaxis")(tensor, source, destination)


def split_v2(ary: Any, indices_or_sections: Any, axis: int = 0, squeeze_axis: bool = False) -> Any:
    """The parts of an array between some indices, or a number of equal ones."""
    parts = _classic("split")(ary, indices_or_sections, axis)
    parts = [part.squeeze(axis) for part in parts] if squeeze_axis else parts
    return parts[0] if len(parts) == 1 else parts


def histogram(a: Any, bins: Any = 10, range: Any = None) -> Any:
    """The counts in some bins, and their edges."""
    return _classic("histogram")(a, bins, range)


def onehot_encode(indices: Any, out: Any) -> Any:
    """Fills each row of `out` with zeros, and a one at its index."""
    return _one_hot(indices, out.shape[-1], dtype=out.dtype, out=out)


def from_numpy(ndarray: "numpy.ndarray[Any, Any]", zero_copy: bool = True) -> NDArray:
    """An array over the memory of one of NumPy's, or without `zero_copy` a copy of it."""
    return NDArray(np.array(ndarray, copy=not zero_copy))


def from_dlpack(dlpack: Any) -> NDArray:
    """An array over the memory of an object that has `__dlpack__`."""
    return NDArray(np.from_dlpack(dlpack))


def save(fname: Any, data: Any) -> None:
    """Saves an array, a list of them or a dict."""
    _files.save(fname, data)


def load(fname: Any) -> Any:
    """The arrays of a file: a dict if they have names, and otherwise a list, even of one."""
    return _files.load(fname, is_classic=True)


def _divide(lhs: ArrayLike, rhs: ArrayLike) -> Any:
    """The quotient of arrays or numbers."""
    return lhs / rhs


def _test_of_one(name: str) -> Any:
    test = _classic(name)
    return lambda data: test(data).astype(data.dtype)


_ARITHMETIC = "add maximum minimum multiply power subtract"
_TESTS = "equal greater greater_equal less less_equal logical_and logical_or logical_xor not_equal"

BINARY = {
    **{name: _classic(name) for name in _ARITHMETIC.split()},
    **{name.replace("less", "lesser"): as_numbers(_classic(name)) for name in _TESTS.split()},
    "divide": _divide,
    "modulo": _classic("mod"),
    "true_divide": _divide,
}
"""Functions of two operands, each an array or a number."""

CONTRIB = {name: _test_of_one(name) for name in ("isfinite", "isinf", "isnan")}
