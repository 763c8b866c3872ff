"""The form of `einsum` that takes lists of integers for subscripts."""

import operator
import string
from collections.abc import Iterable
from typing import Any

from arrax._core import ndarray
from arrax._ops import numpy as _table

__all__ = ["einsum", "einsum_path"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def einsum(*operands: Any, **options: Any) -> ndarray:
    return _table.einsum(*_with_subscripts(operands), **options)


def einsum_path(*operands: Any, **options: Any) -> tuple[Any, str]:
    return _table.einsum_path(*_with_subscripts(operands), **options)


einsum_path.__doc__ = _table.einsum_path.__doc__
einsum.__doc__ = f"""{_table.einsum.__doc__}

Instead of a string, each operand may be followed by a list of integers below 52 and `Ellipsis`,
with one more list at the end for the output: `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
"""


def _with_subscripts(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    if not arguments:
        raise ValueError("einsum: subscripts and at least one operand are needed")
    if isinstance(arguments[0], str):
        return arguments
    paired = len(arguments) // 2 * 2
    subscripts = ",".join(map(_spell, arguments[1:paired:2]))
    if paired < len(arguments):
        subscripts += "->" + _spell(arguments[-1])
    return (subscripts, *arguments[:paired:2])


def _spell(sublist: Iterable[Any]) -> str:
    return "".join("..." if item is ... else _letter(operator.index(item)) for item in sublist)


def _letter(label: int) -> str:
    if not 0 <= label < len(_LETTERS):
        raise ValueError(f"einsum: a subscript must lie in [0, {len(_LETTERS)}), not be {label}")
    return _LETTERS[label]
