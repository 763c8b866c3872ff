"""The objects that build arrays and indices from what stands in their brackets, and `ix_`."""

import math
from typing import Any

from arrax._core import ndarray, result_type
from arrax._ops.numpy import (
    add,
    arange,
    array,
    asarray,
    broadcast_to,
    concatenate,
    flatnonzero,
    linspace,
    stack,
)
from arrax._typing import ArrayLike
from arrax.numpy._kinds import iscomplexobj

__all__ = ["c_", "index_exp", "ix_", "mgrid", "ogrid", "r_", "s_"]

_NUMBERS = (bool, int, float, complex)


def _items(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _bounds(span: slice) -> tuple[Any, Any, Any]:
    return 0 if span.start is None else span.start, span.stop, 1 if span.step is None else span.step


def _steps(span: slice) -> ndarray:
    """The numbers of a slice. An imaginary step is their count, and takes the stop in."""
    start, stop, step = _bounds(span)
    return (
        linspace(start, stop, int(abs(step))) if iscomplexobj(step) else arange(start, stop, step)
    )


class _Index:
    """Gives back the index in its brackets."""

    def __init__(self, as_tuple: bool) -> None:
        self._as_tuple = as_tuple

    def __getitem__(self, key: Any) -> Any:
        return _items(key) if self._as_tuple else key


class _Grid:
    """The coordinates of a grid with one slice for each axis: stacked, or open to broadcasting."""

    def __init__(self, is_open: bool) -> None:
        self._is_open = is_open

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _steps(key)
        bounds = [_bounds(span) for span in key]
        dtype = result_type(0, *(abs(bound) for each in bounds for bound in each))
        axes = [
            self._axis(span).astype(dtype).reshape([-1] + [1] * (len(key) - 1 - axis))
            for axis, span in enumerate(key)
        ]
        if self._is_open:
            return tuple(array(axis, copy=None, ndmin=len(key)) for axis in axes)
        shape = [len(axis) for axis in axes]
        return stack([broadcast_to(axis, shape) for axis in axes])

    @staticmethod
    def _axis(span: slice) -> ndarray:
        start, stop, step = _bounds(span)
        if iscomplexobj(step):
            return _steps(span)
        return add(arange(math.ceil((stop - start) / step)) * step, start)


class _Concatenator:
    """Joins the numbers, arrays and slices in its brackets.

    A string in front replaces the defaults: "axis", "axis,ndmin" or "axis,ndmin,position". Items
    gain axes until they have `ndmin`, and their own then begin at `position`.
    """

    def __init__(self, axis: int, ndmin: int, position: int) -> None:
        self._defaults = [axis, ndmin, position]

    def __getitem__(self, key: Any) -> ndarray:
        items, settings = _items(key), self._defaults
        if items and isinstance(items[0], str):
            if items[0] in ("r", "c"):
                raise ValueError(f"{items[0]!r} asks for the `matrix` class, which arrax lacks")
            given = [int(setting) for setting in items[0].split(",")]
            items, settings = items[1:], given + settings[len(given) :]
        axis, ndmin, position = settings
        parts = [_steps(item) if isinstance(item, slice) else item for item in items]
        parts = [part if type(part) in _NUMBERS else asarray(part) for part in parts]
        dtype = result_type(*parts)
        return concatenate([_padded(asarray(part, dtype), ndmin, position) for part in parts], axis)


def _padded(part: ndarray, ndmin: int, position: int) -> ndarray:
    missing = max(max(ndmin, 1) - part.ndim, 0)
    before = min(position, missing) if position >= 0 else max(position + missing + 1, 0)
    return part.reshape((1,) * before + part.shape + (1,) * (missing - before))


s_ = _Index(as_tuple=False)
index_exp = _Index(as_tuple=True)
mgrid = _Grid(is_open=False)
ogrid = _Grid(is_open=True)
r_ = _Concatenator(axis=0, ndmin=1, position=-1)
c_ = _Concatenator(axis=-1, ndmin=2, position=0)


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Each vector of indices, or mask, along an axis of its own.

    `a[ix_(rows, columns)]` has the elements at every pair of a row and a column.
    """
    lines = []
    for axis, sequence in enumerate(args):
        line = asarray(sequence)
        if line.ndim != 1:
            raise ValueError(f"ix_: each index must have one axis, not shape {line.shape}")
        if line.dtype == "bool":
            line = flatnonzero(line)
        elif line.size == 0 and not hasattr(sequence, "dtype"):
            line = line.astype("int64")
        lines.append(line.reshape([line.size if at == axis else 1 for at in range(len(args))]))
    return tuple(lines)
