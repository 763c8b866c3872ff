"""The form of `einsum` that takes lists of integers for subscripts."""

import operator
import string
from collections.abc import Iterable
from typing import Any

from arrax._core import ndarray
from arrax._ops import numpy as _table

__all__ = ["einsum"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def einsum(*operands: Any, **options: Any) -> ndarray:
    if not operands:
        raise ValueError("einsum: subscripts and at least one operand are needed")
    if isinstance(operands[0], str):
        return _table.einsum(*operands, **options)
    paired = len(operands) // 2 * 2
    subscripts = ",".join(map(_spell, operands[1:paired:2]))
    if paired < len(operands):
        subscripts += "->" + _spell(operands[-1])
    return _table.einsum(subscripts, *operands[:paired:2], **options)


einsum.__doc__ = f"""{_table.einsum.__doc__}

Instead of a string, each operand may be followed by a list of integers below 52 and `Ellipsis`,
with one more list at the end for the output: `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
"""


def _spell(sublist: Iterable[Any]) -> str:
    return "".join("..." if item is ... else _letter(operator.index(item)) for item in sublist)


def _letter(label: int) -> str:
    if not 0 <= label < len(_LETTERS):
        raise ValueError(f"einsum: a subscript must lie in [0, {len(_LETTERS)}), not be {label}")
    return _LETTERS[label]
