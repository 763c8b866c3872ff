"""MXNet's own exception, and the groups of types that its programs test for."""

import numpy

__all__ = ["MXNetError", "integer_types", "numeric_types", "string_types"]

integer_types = int, numpy.int32, numpy.int64
numeric_types = float, int, numpy.generic
string_types = (str,)


class MXNetError(RuntimeError):
    """An operator has failed. The exception is also the one that NumPy would raise."""
