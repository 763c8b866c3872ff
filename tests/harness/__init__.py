"""One row per operator, which every check in `test_operators.py` reuses."""

from harness.compare import assert_same, check, leaves
from harness.row import Input, Row
from harness.values import ALL, COMPLEX, FLOAT, INEXACT, INTEGER, NUMPY_DTYPES, REAL

__all__ = [
    "ALL",
    "COMPLEX",
    "FLOAT",
    "INEXACT",
    "INTEGER",
    "NUMPY_DTYPES",
    "REAL",
    "Input",
    "Row",
    "assert_same",
    "check",
    "leaves",
]
