"""Integer arithmetic at its edges, and NaN."""

import numpy
import pytest
from arrax import np
from harness import check
from harness.arrays import INF, NAN, arr
from harness.isolation import isolated


def test_division_rounds_toward_zero():
    """Floor division rounds down, and the remainder takes the sign of the divisor."""
    a = arr([-11, 11, -11, 11, 126], "int8")
    b = arr([4, -4, -4, 4, -25], "int8")
    check(a % b, [1, -1, -3, 3, -24], "int8")
    check(a // b, [-3, -3, 2, 2, -6], "int8")


@isolated
def test_crash_integer_division_by_zero_or_minus_one():
    """The two integer divisions that trap in hardware give NumPy's values."""
    for dtype, lowest in [("int32", -(2**31)), ("int64", -(2**63))]:
        a, b = arr([lowest, 9, 9], dtype), arr([-1, 0, 2], dtype)
        check(a % b, [0, 0, 1], dtype)
        check(a // b, [lowest, 0, 4], dtype)


@isolated
def test_hang_integer_to_negative_power():
    """A negative exponent in an integer power is a ValueError."""
    base = arr([3, 5], "int64")
    check(np.power(base, arr([0, 27], "int64")), [1, 5**27], "int64")
    with pytest.raises(ValueError):
        numpy.asarray(np.power(base, arr([2, -4], "int64")))


def test_nan_dropped_by_maximum():
    """A NaN wins maximum and minimum from either side, and wins a max reduction."""
    a, b = arr([NAN, 4.0, 2.0]), arr([7.0, NAN, 6.0])
    check(np.maximum(a, b), [NAN, NAN, 6.0])
    check(np.minimum(a, b), [NAN, NAN, 2.0])
    check(np.max(b), NAN)


def test_nan_skipped_by_argmax():
    """Argmax and argmin both point at the first NaN."""
    x = arr([2.0, INF, NAN, -INF, NAN])
    check(np.argmax(x), 2, "int64")
    check(np.argmin(x), 2, "int64")


@isolated
def test_nan_breaks_sort_order():
    """Numbers come out in order with every NaN last, whatever its sign bit."""
    values = [float(i * 17 % 40) for i in range(40)]
    values[5:5] = [NAN]
    values[22:22] = [-NAN, -INF]
    check(np.sort(arr(values)), [-INF, *range(40), NAN, NAN])


def test_no_integers_can_have_a_negative_power():
    for exponent in (-2, np.array([-2])):
        check(np.zeros((3, 0), "int64") ** exponent, np.zeros((3, 0)), "int64")
