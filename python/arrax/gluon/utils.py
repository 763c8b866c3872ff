"""Spreading batches over devices, clipping gradients, and downloads."""

import math
import warnings
from collections.abc import Sequence

from arrax import autograd
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike
from arrax.gluon._download import check_sha1, download
from arrax.gluon.block import HookHandle

__all__ = [
    "HookHandle",
    "check_sha1",
    "clip_global_norm",
    "download",
    "split_and_load",
    "split_data",
]


def split_data(
    data: ArrayLike, num_slice: int, batch_axis: int = 0, even_split: bool = True
) -> list[ndarray]:
    """Views of equal parts of a batch. Without `even_split` the first may be one longer."""
    size = np.shape(data)[batch_axis]
    if even_split and num_slice > 0 and size % num_slice:
        raise ValueError(
            f"a batch of {size} does not divide into {num_slice} equal parts; pass even_split=False"
        )
    return list(np.array_split(data, num_slice, batch_axis))


def split_and_load(
    data: ArrayLike, ctx_list: Sequence[str], batch_axis: int = 0, even_split: bool = True
) -> list[ndarray]:
    """A part of a batch on each device."""
    parts = split_data(data, len(ctx_list), batch_axis, even_split)
    return [part.to_device(device) for part, device in zip(parts, ctx_list, strict=True)]


def clip_global_norm(
    arrays: Sequence[ndarray], max_norm: float, check_isfinite: bool = True
) -> float | ndarray:
    """Scales arrays in place so that their joint norm is at most `max_norm`, and gives the old one.

    With `check_isfinite` that is a float, and if it is not finite there is a warning and no
    scaling. Without, it is an array and nothing waits for a device.
    """
    if not arrays:
        raise ValueError("there are no arrays to clip")
    with autograd.pause():
        squares = [_squared_norm(array).to_device(arrays[0].device) for array in arrays]
        norm = np.sqrt(np.stack(squares).sum())
        if not check_isfinite:
            scale = np.minimum(max_norm / (norm + 1e-8), 1)
            for array in arrays:
                array *= scale.to_device(array.device)
            return norm
        total = float(norm)
        if not math.isfinite(total):
            warnings.warn(f"the norm is {total}, so nothing is clipped", stacklevel=2)
        elif total > max_norm:
            for array in arrays:
                array *= max_norm / (total + 1e-8)
        return total


def _squared_norm(array: ndarray) -> ndarray:
    values = array.data if array.stype != "default" else array
    values = values.astype(np.float32) if values.itemsize < 4 else values
    return np.vdot(values, values)
