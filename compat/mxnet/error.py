"""Exceptions that are both an `MXNetError` and what NumPy raises for the same fault."""

import builtins

import numpy

from mxnet.base import MXNetError

__all__ = ["AxisError", "IndexError", "LinAlgError", "MXNetError", "TypeError", "ValueError"]


class ValueError(MXNetError, builtins.ValueError):
    """Shapes do not fit, or an argument is out of its range."""


class TypeError(MXNetError, builtins.TypeError):
    """An argument or a dtype is of the wrong kind."""


class IndexError(MXNetError, builtins.IndexError):
    """An index is out of bounds."""


class AxisError(numpy.exceptions.AxisError, MXNetError):
    """An array has no such axis."""


class LinAlgError(MXNetError, numpy.linalg.LinAlgError):
    """A matrix cannot be factorised."""


_BLENDS: dict[type, type[Exception]] = {
    RuntimeError: MXNetError,
    builtins.IndexError: IndexError,
    builtins.TypeError: TypeError,
    builtins.ValueError: ValueError,
    numpy.exceptions.AxisError: AxisError,
    numpy.linalg.LinAlgError: LinAlgError,
}


def blend(error: BaseException) -> BaseException:
    """An operator's exception as one that is an `MXNetError` too."""
    if type(error) not in _BLENDS:
        return error
    blended = _BLENDS[type(error)](*error.args)
    blended.__cause__ = error.__cause__
    return blended
