"""Matrix products of the shapes that have methods of their own. Small integers keep them exact."""

import numpy
import pytest
from arrax import np
from harness import check
from harness.values import generator

DTYPES = ["float16", "float32", "float64", "int64", "complex64", "complex128"]


def integers(shape, dtype):
    real, imaginary = generator(shape).integers(-1, 2, (2, *shape))
    return (real + 1j * imaginary if dtype.startswith("complex") else real).astype(dtype)


def layouts(x):
    """By rows, by columns, and with gaps."""
    return np.array(x), np.array(x.T.copy()).T, np.array(x.repeat(2, 1))[:, ::2]


def exact_product(a, b):
    wide = numpy.promote_types(a.dtype, "float64")
    return a.astype(wide) @ b.astype(wide)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("few", [1, 2, 3, 7])
def test_few_rows_or_columns(few, dtype):
    for depth, many in [(0, 40), (9, 70), (67, 5), (301, 133), (4500, 1)]:
        a, b = integers((few, depth), dtype), integers((depth, many), dtype)
        want = exact_product(a, b)
        for left in layouts(a):
            for right in layouts(b):
                check(left @ right, want, dtype)
                check(right.T @ left.T, want.T, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_matrix_times_its_own_transpose(dtype):
    a = integers((301, 140), dtype)
    for x in layouts(a):
        check(x @ x.T, exact_product(a, a.T), dtype)
        check(x.T @ x, exact_product(a.T, a), dtype)
