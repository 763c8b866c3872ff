"""The forms of `pad` that only Python has: widths in a dict, and a function as the mode."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from arrax._core import ndarray
from arrax._ops import numpy as ops
from arrax._typing import ArrayLike

__all__ = ["pad"]


def pad(
    array: ArrayLike,
    pad_width: ArrayLike | Mapping[int, int | tuple[int, int]],
    mode: str | Callable[..., object] = "constant",
    **kwargs: Any,
) -> ndarray:
    source = ops.asarray(array)
    widths: Any = pad_width
    if isinstance(pad_width, Mapping):
        widths = [(0, 0)] * source.ndim
        for axis, width in pad_width.items():
            widths[normalize_axis_index(axis, source.ndim)] = ops.broadcast_to(width, 2).tolist()
    if not callable(mode):
        name: Any = mode
        return ops.pad(source, widths, name, **kwargs)

    padded = ops.pad(source, widths)
    for axis, pair in enumerate(ops.broadcast_to(widths, (source.ndim, 2)).tolist()):
        lanes = ops.moveaxis(padded, axis, -1)
        for index in itertools.product(*map(range, lanes.shape[:-1])):
            mode(lanes[(*index, ...)], tuple(pair), axis, kwargs)
    return padded


pad.__doc__ = f"""{ops.pad.__doc__}

`pad_width` may be a dict from axes to widths. `mode` may be a function, which is called as
`mode(lane, (before, after), axis, kwargs)` for each lane of each axis and fills its ends in place.
"""
