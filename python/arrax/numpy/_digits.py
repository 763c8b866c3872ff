"""One float as text, with control over every digit."""

from collections.abc import Callable
from decimal import Context, Decimal
from typing import Any

from arrax._ops.numpy import asarray

__all__ = ["format_float_positional", "format_float_scientific"]

# Enough digits for the exact value of any float, so that only `_digits` rounds.
_EXACT = Context(prec=2000)


def format_float_positional(
    x: Any,
    precision: int | None = None,
    unique: bool = True,
    fractional: bool = True,
    trim: str = "k",
    sign: bool = False,
    pad_left: int | None = None,
    pad_right: int | None = None,
    min_digits: int | None = None,
) -> str:
    """A float without an exponent.

    With `unique` it has the fewest digits that identify it, from `min_digits` to `precision`, and
    otherwise `precision` of them. They count from the point if `fractional`. `trim` keeps trailing
    zeros ("k"), or drops them down to "1.0" ("0"), "1." (".") or "1" ("-").
    """
    if not fractional and precision == 0:
        raise ValueError("a precision of 0 leaves no significant digit")
    value = _digits(x, precision, unique, min_digits, lambda lead: 0 if fractional else lead + 1)
    if not value.is_finite():
        return _word(value, sign)
    whole, fraction = _trimmed(f"{value:{'+' if sign else ''}f}", trim)
    return whole.rjust(pad_left or 0) + fraction.ljust(0 if pad_right is None else pad_right + 1)


def format_float_scientific(
    x: Any,
    precision: int | None = None,
    unique: bool = True,
    trim: str = "k",
    sign: bool = False,
    pad_left: int | None = None,
    exp_digits: int | None = None,
    min_digits: int | None = None,
) -> str:
    """A float with an exponent of at least `exp_digits`. See `format_float_positional`."""
    value = _digits(x, precision, unique, min_digits, lambda lead: lead)
    if not value.is_finite():
        return _word(value, sign)
    exponent = value.adjusted() if value else 0
    mantissa = value.scaleb(-exponent, _EXACT)
    whole, fraction = _trimmed(f"{mantissa:{'+' if sign else ''}f}", trim)
    width = 3 if exp_digits is None else exp_digits + 1
    return f"{whole.rjust(pad_left or 0)}{fraction}e{exponent:+0{width}}"


def _digits(
    x: Any, most: int | None, unique: bool, least: int | None, origin: Callable[[int], int]
) -> Decimal:
    """The digits to show. `origin` gives the place that they count from, given the leading one."""
    if any(count is not None and count < 0 for count in (most, least)):
        raise ValueError(f"precision {most} and min_digits {least} cannot be negative")
    if most is not None and least is not None and least > most:
        raise ValueError(f"min_digits {least} is more than the precision, {most}")
    if most is None and not unique:
        raise TypeError("a precision is needed unless unique is true")
    number = asarray(x)
    number = number if number.dtype.kind == "f" else asarray(float(x))
    exact = Decimal(float(number))
    if not exact.is_finite():
        return exact

    def rounded(value: Decimal, count: int) -> Decimal:
        last = origin(value.adjusted() if value else 0) - count
        return value.quantize(Decimal(1).scaleb(last), context=_EXACT)

    shortest = Decimal(str(number[()])).normalize(_EXACT)
    needed = origin(shortest.adjusted()) - int(shortest.as_tuple().exponent)
    if most is not None and not unique:
        # Rounding up can move the leading digit, and with it the place to count from.
        return rounded(rounded(exact, most), most)
    if most is not None and needed > most:
        shortest = rounded(exact, most).normalize(_EXACT)
        return rounded(shortest, most) if least == most or not shortest else shortest
    return rounded(rounded(exact, least), least) if least and least > needed else shortest


def _trimmed(text: str, trim: str) -> tuple[str, str]:
    """The text before the point, and the rest."""
    endings = {"k": ".", ".": ".", "0": ".0", "-": ""}
    if trim not in endings:
        raise TypeError(f"trim must be 'k', '.', '0' or '-', not {trim!r}")
    whole, _, fraction = text.partition(".")
    fraction = fraction if trim == "k" else fraction.rstrip("0")
    return whole, f".{fraction}" if fraction else endings[trim]


def _word(value: Decimal, sign: bool) -> str:
    return f"{float(value):{'+' if sign and not value.is_nan() else ''}}"
