"""Running one line of source on NumPy and on arrax."""

import warnings

import numpy
import pytest
from arrax import np

from harness.compare import assert_same

# The most specific first: an AxisError is a ValueError and an IndexError too.
ERRORS = (
    numpy.exceptions.AxisError,
    numpy.linalg.LinAlgError,
    OverflowError,
    ZeroDivisionError,
    RuntimeError,
    IndexError,
    TypeError,
    ValueError,
)


def evaluate(source, xp):
    """The value of the last of some statements that semicolons part."""
    scope = {"np": xp, "x": xp.arange(6.0).reshape(2, 3), "n": xp.array([3, 1, 2], dtype="int8")}
    *statements, last = source.split("; ")
    exec("\n".join(statements), scope)
    return eval(last, scope)


def assert_like_numpy(source, ulps=0):
    """Both give the same result, or the same class of error. `x` is a matrix, and `n` a vector."""
    try:
        with warnings.catch_warnings(action="ignore"):
            want = evaluate(source, numpy)
    except ERRORS as error:
        with pytest.raises(next(kind for kind in ERRORS if isinstance(error, kind))):
            evaluate(source, np)
    else:
        assert_same(evaluate(source, np), want, ulps, source)
