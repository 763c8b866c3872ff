# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "as_strided",
    "sliding_window_view",
]

def as_strided(x: ArrayLike, shape: int | Sequence[int] | None = None, strides: int | Sequence[int] | None = None, writeable: bool = True) -> ndarray:
    r"""A view from the first element of `x`, with any `shape` and any `strides`, which count bytes.

    It may name only elements of the array that owns the memory, and that array must have no gaps.
    It is read-only if it may name an element twice.
    """

def sliding_window_view(x: ArrayLike, window_shape: int | Sequence[int], axis: int | Sequence[int] | None = None, writeable: bool = False) -> ndarray:
    r"""A view of every window of `window_shape` along some axes, or all. The windows' own axes come
    last.

    It is read-only unless `writeable` is set, which is refused where windows overlap.
    """
