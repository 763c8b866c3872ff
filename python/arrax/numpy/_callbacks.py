"""Functions that build an array by calling one of the program's own."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from arrax._core import ndarray
from arrax._ops import numpy as ops
from arrax._typing import ArrayLike, DTypeLike
from arrax.numpy._iterators import ndindex

__all__ = [
    "apply_along_axis",
    "apply_over_axes",
    "fromfunction",
    "fromiter",
    "mask_indices",
    "piecewise",
]

Function = Callable[..., Any]


def fromfunction(
    function: Function, shape: Sequence[int], *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    """Calls `function` once, with one array of coordinates for each axis of `shape`."""
    return function(*ops.indices(shape, dtype=dtype), **kwargs)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1) -> ndarray:
    """What an iterable yields: the first `count` items, or all.

    They are numbers, unless the dtype gives them a shape, as `(int, 2)` does.
    """
    items = list(iter if count < 0 else itertools.islice(iter, count))
    if len(items) < count:
        raise ValueError(f"the iterable has {len(items)} items, not {count}")
    parts = numpy.dtype(dtype) if isinstance(dtype, tuple) else dtype
    element, shape = getattr(parts, "subdtype", None) or (dtype, ())
    array = ops.array(items, element) if items else ops.empty((0, *shape), element)
    if array.shape[1:] != shape:
        raise ValueError(f"the items must be of shape {shape}, not {array.shape[1:]}")
    return array


def apply_along_axis(
    func1d: Function, axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> ndarray:
    """Calls `func1d` on each lane along `axis`. The axes of its results take that one's place."""
    source = ops.asarray(arr)
    axis = normalize_axis_index(axis, source.ndim)
    lanes = ops.moveaxis(source, axis, -1)
    outer = lanes.shape[:-1]
    if 0 in outer:
        raise ValueError(f"shape {source.shape} has no lanes along axis {axis}")
    # Each result is copied at once, since the function may reuse its array.
    results = [ops.array(func1d(lanes[index], *args, **kwargs)) for index in ndindex(outer)]
    first = results[0]
    stacked = ops.array(results, first.dtype).reshape(outer + first.shape)
    return ops.moveaxis(stacked, range(len(outer), stacked.ndim), range(axis, axis + first.ndim))


def apply_over_axes(func: Function, a: ArrayLike, axes: int | Sequence[int]) -> ndarray:
    """Calls `func(array, axis)` for each axis in turn, and puts back an axis that it drops."""
    result = ops.asarray(a)
    rank = result.ndim
    for each in ops.asarray(axes).ravel().tolist():
        axis = normalize_axis_index(each, rank)
        result = ops.asarray(func(result, axis))
        if result.ndim == rank - 1:
            result = ops.expand_dims(result, axis)
        if result.ndim != rank:
            raise ValueError(f"the function turned {rank} axes into shape {result.shape}")
    return result


def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any
) -> ndarray:
    """Where each condition holds, its function of those elements of `x`, or its constant.

    A later condition overrides an earlier. One further function covers the rest, which is else 0.
    """
    values, conditions = ops.asarray(x), ops.asarray(condlist, bool)
    if conditions.ndim <= values.ndim:
        conditions = conditions[None]
    masks = [ops.broadcast_to(condition, values.shape) for condition in conditions]
    if len(funclist) == len(masks) + 1:
        masks.append(ops.broadcast_to(~conditions.any(axis=0), values.shape))
    if len(funclist) != len(masks):
        raise ValueError(f"there are {len(masks)} conditions, but {len(funclist)} functions")
    result = ops.zeros_like(values)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := values[mask]).size:
            result[mask] = piece(chosen, *args, **kw)
    return result


def mask_indices(n: int, mask_func: Function, k: int = 0) -> tuple[ndarray, ...]:
    """The indices of an `n` by `n` array that a function such as `triu` keeps, given `k`."""
    return ops.nonzero(mask_func(ops.ones((n, n), int), k))
