"""Arrays as text.

The options are kept in NumPy's own store, so one setting serves the arrays of both libraries.
"""

import operator
import string
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy
from numpy import get_printoptions

from arrax import _core
from arrax._core import bfloat16, ndarray
from arrax._files import to_array
from arrax._typing import ArrayLike

__all__ = [
    "array2string",
    "array_repr",
    "array_str",
    "base_repr",
    "binary_repr",
    "get_printoptions",
    "printoptions",
    "set_printoptions",
]

Formatters = Mapping[str, Callable[[Any], str] | None]

# The keys of a `formatter` that apply to each kind of dtype, the most specific first.
_FORMATTER_KEYS = {
    "b": ("bool", "all"),
    "i": ("int", "int_kind", "all"),
    "u": ("int", "int_kind", "all"),
    "f": ("float", "float_kind", "all"),
    "c": ("complexfloat", "complex_kind", "all"),
}
_LEGACIES = (None, False, "1.21", "1.25", "2.1", "2.2")


def set_printoptions(*args: Any, **options: Any) -> None:
    """Sets how arrays print, with the arguments of `numpy.set_printoptions`.

    They are `precision`, `threshold`, `edgeitems`, `linewidth`, `suppress`, `nanstr`, `infstr`,
    `formatter`, `sign`, `floatmode`, `override_repr`, and `legacy` from "1.21" on.
    """
    _check_legacy(options.get("legacy"))
    numpy.set_printoptions(*args, **options)


def printoptions(*args: Any, **options: Any) -> AbstractContextManager[Any]:
    """A scope in which arrays print as `set_printoptions` would have them."""
    _check_legacy(options.get("legacy"))
    return numpy.printoptions(*args, **options)


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """The `repr` of an array, with some print options replaced."""
    arr = to_array(arr)
    options = _options(arr, linewidth=max_line_width, precision=precision, suppress=suppress_small)
    override: Callable[[ndarray], str] | None = options.get("override_repr")
    if override is not None and not _core.is_scalar(arr):
        return override(arr)
    return _core.array_repr(arr, options)


def array_str(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """The `str` of an array, with some print options replaced."""
    a = to_array(a)
    options = _options(a, linewidth=max_line_width, precision=precision, suppress=suppress_small)
    return _core.array_str(a, options)


def array2string(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    *,
    formatter: Formatters | None = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sign: str | None = None,
    floatmode: str | None = None,
    suffix: str = "",
    legacy: str | bool | None = None,
) -> str:
    """The elements in brackets, wrapped to stand between `prefix` and `suffix`."""
    _check_legacy(legacy)
    a = to_array(a)
    options = _options(
        a,
        linewidth=max_line_width,
        precision=precision,
        suppress=suppress_small,
        formatter=formatter,
        threshold=threshold,
        edgeitems=edgeitems,
        sign=sign,
        floatmode=floatmode,
        legacy=legacy,
    )
    return _core.array2string(a, options, separator, prefix, suffix)


def base_repr(number: int, base: int = 2, padding: int = 0) -> str:
    """An integer in a base from 2 to 36, after `padding` zeros."""
    if not 2 <= base <= 36:
        raise ValueError(f"the base must be from 2 to 36, not {base}")
    rest, digits = abs(operator.index(number)), ""
    while rest:
        rest, digit = divmod(rest, base)
        digits = (string.digits + string.ascii_uppercase)[digit] + digits
    return ("-" if number < 0 else "") + ("0" * padding + digits or "0")


def binary_repr(num: int, width: int | None = None) -> str:
    """An integer in binary. Given a `width`, a negative one is in two's complement."""
    num = operator.index(num)
    if width is None:
        return f"{num:b}"
    if not -(1 << width) <= 2 * num < 2 << width:
        raise ValueError(f"{num} does not fit {width} bits")
    return f"{num % (1 << width):0{width}b}"


def _check_legacy(legacy: object) -> None:
    if legacy not in _LEGACIES:
        raise ValueError(f"`legacy` must be one of {_LEGACIES}, not {legacy!r}")


def _options(a: ndarray, **replaced: object) -> dict[str, Any]:
    options: dict[str, Any] = dict(get_printoptions())
    options.update((name, value) for name, value in replaced.items() if value is not None)
    options["formatter"] = _formatter_for(a.dtype, options["formatter"] or {})
    if options["legacy"] not in _LEGACIES:
        # It was set through NumPy, and is no reason for `repr` to fail.
        options["legacy"] = "1.21"
    return options


def _formatter_for(dtype: Any, formatters: Formatters) -> Callable[[Any], str] | None:
    chosen = next(filter(None, map(formatters.get, _FORMATTER_KEYS[dtype.kind])), None)
    if chosen is None or dtype is bfloat16:
        return chosen
    return lambda number: chosen(dtype.type(number))
