"""Comparing results with what is expected."""

import numpy
from arrax import np


def leaves(result):
    if isinstance(result, list | tuple):
        return [leaf for part in result for leaf in leaves(part)]
    return [result]


def check(actual, expected, dtype="float64", rtol=0.0, atol=0.0):
    """Compares shape, dtype and values, which must be equal unless a tolerance is given."""
    got, want = numpy.asarray(actual), numpy.asarray(expected, dtype=dtype)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if rtol or atol:
        numpy.testing.assert_allclose(got, want, rtol=rtol, atol=atol)
    else:
        numpy.testing.assert_array_equal(got, want)


def epsilon(dtype):
    return 2.0**-7 if dtype == np.bfloat16 else float(numpy.finfo(dtype).eps)


def assert_same(ours, theirs, ulps=0, label=""):
    """Compares a result, or nested sequences of them, with NumPy's.

    NumPy's float32 stands for bfloat16, to which it is rounded by half a unit at most.
    """
    assert isinstance(ours, list | tuple) == isinstance(theirs, list | tuple), label
    for got, want in zip(leaves(ours), leaves(theirs), strict=True):
        if not isinstance(want, numpy.ndarray | numpy.generic):
            assert got == want or (got != got and want != want), label
            continue
        assert isinstance(got, np.ndarray), label
        is_brain = got.dtype == np.bfloat16
        assert got.shape == want.shape, label
        assert ("float32" if is_brain else got.dtype) == want.dtype, label
        if want.dtype.kind not in "fc" or not (ulps or is_brain):
            numpy.testing.assert_array_equal(got.asnumpy(), want, err_msg=label)
            continue
        wide = numpy.asarray(want).astype(numpy.result_type(want, "float64"))
        scale = numpy.abs(wide[numpy.isfinite(wide)]).max(initial=0)
        bound = max(ulps, 0.5) * epsilon(got.dtype) * scale
        numpy.testing.assert_allclose(got.asnumpy(), wide, rtol=0, atol=bound, err_msg=label)
