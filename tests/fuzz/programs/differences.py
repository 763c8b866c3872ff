"""Where arrax differs from NumPy on purpose. docs/numpy.md states each of these.

Each is asked only about a statement that has failed, and is as narrow as it can be.
"""

import numpy

PYTHON_NUMBERS = (bool, int, float, complex)


def is_documented(call, got, want):
    return any(difference(call.statement.text, call, got, want) for difference in DIFFERENCES)


def has_python_integer(call, least=0):
    return any(type(x) is int and not -least <= x < least for x in call.theirs)


def raises_alone(one, other, kind):
    return isinstance(one, kind) and not isinstance(other, Exception)


def integer_past_int64(text, call, got, want):
    """NumPy turns to objects, or to a C long, where arrax goes by the value or refuses it."""
    is_refused = isinstance(got, OverflowError) or isinstance(want, OverflowError)
    is_refused |= isinstance(want, TypeError) and "not supported between" in str(want)
    return (is_refused or text.startswith("np.where")) and has_python_integer(call, 2**63)


def integer_that_numpy_wraps(text, call, got, want):
    is_selection = text.startswith(("np.where", "np.choose"))
    return is_selection and raises_alone(got, want, OverflowError) and has_python_integer(call)


def scalar_that_numpy_refuses(text, call, got, want):
    """Our scalars are cast as arrays are. NumPy's are checked as Python's integers are."""
    is_numpys = not has_python_integer(call) and ("=" in text or "np.insert" in text)
    return is_numpys and raises_alone(want, got, OverflowError)


def complex_filler(text, call, got, want):
    is_complex = any(type(x) is complex for x in call.theirs)
    return text.startswith("np.full_like") and is_complex and raises_alone(got, want, TypeError)


def python_complex_over_zero(text, call, got, want):
    """NumPy's float64 is a Python float, so Python's complex does the work and not NumPy."""
    has_complex = any(type(x) is complex for x in call.theirs)
    return has_complex and raises_alone(want, got, ZeroDivisionError)


def number_under_equiv(text, call, got, want):
    is_number = text.startswith("np.copyto") and type(call.theirs[1]) in PYTHON_NUMBERS
    return is_number and raises_alone(want, got, TypeError) and call.theirs[2] == "equiv"


def index_beside_an_empty_axis(text, call, got, want):
    """Each library has cases in which it does not look at indices that pick nothing."""
    refusal, result = (got, want) if isinstance(got, Exception) else (want, got)
    keys = [x for x in call.theirs if type(x) is tuple]
    arrays = [item for key in keys for item in key if isinstance(item, numpy.ndarray)]
    has_no_pick = any(not x.any() if x.dtype == bool else x.size == 0 for x in arrays)
    has_no_pick |= any(item is False for key in keys for item in key)
    return raises_alone(refusal, result, IndexError) and (result.size == 0 or has_no_pick)


def quantile_of_nothing(text, call, got, want):
    is_quantile = text.startswith(("np.median", "np.quantile"))
    return is_quantile and raises_alone(want, got, ValueError) and got.size == 0


def promotion_of_booleans(text, call, got, want):
    is_odd = text in ("A ** EXPONENT", "A ** B", "np.ldexp(B, A)", "np.ldexp(A, B)")
    has_boolean = any(x.dtype == bool for x in call.operands)
    return is_odd and has_boolean and getattr(got, "dtype", 0) != getattr(want, "dtype", 0)


def exponent_past_int32(text, call, got, want):
    return text.startswith("np.ldexp") and raises_alone(want, got, OverflowError)


def complex_bound_with_nan(text, call, got, want):
    bounds = call.operands[1:] if text.startswith("np.clip") else []
    is_complex = any(x.dtype.kind == "c" for x in bounds)
    return is_complex and any(numpy.isnan(x).any() for x in call.operands)


def rounding_past_the_range(text, call, got, want):
    if not text.startswith("np.round") or isinstance(want, Exception):
        return False
    if want.dtype.kind not in "iu":
        return not numpy.isfinite(want).all()
    # C leaves NumPy's cast back from floats undefined.
    rounded, info = numpy.round(call.operands[0] * 1.0, *call.theirs[1:]), numpy.iinfo(want.dtype)
    return rounded.min() < info.min or rounded.max() >= info.max + 1


def terms_that_are_cast_first(text, call, got, want):
    is_sum = text.startswith("np.add.at") and hasattr(got, "dtype") and hasattr(want, "dtype")
    return is_sum and not numpy.can_cast(call.operands[1].dtype, want.dtype)


def product_with_one_zero(text, call, got, want):
    """NumPy hands a single factor to BLAS as a scale, and BLAS skips the work if that is zero."""
    is_dot = text.startswith(("np.dot", "np.inner", "np.tensordot"))
    has_zero = is_dot and any(x.size == 1 and not x.any() for x in call.operands)
    return has_zero and not all(numpy.isfinite(x).all() for x in call.operands)


def half_precision_step_between_zeros(text, call, got, want):
    is_half = text.startswith("np.nextafter") and getattr(want, "dtype", 0) == "float16"
    return is_half and numpy.array_equal(got, want, equal_nan=True)


def vector_that_numpy_reads_past(text, call, got, want):
    """NumPy's fast path for `at` does not repeat a vector of values for each row of indices."""
    if ".at(" not in text:
        return False
    target, values = call.operands
    has_rows = any(numpy.ndim(item) > 1 for item in call.theirs[1])
    return target.ndim == values.ndim == 1 and has_rows


def empty_sum_that_numpy_reads_past(text, call, got, want):
    is_empty = text.startswith("np.einsum") and any(x.size == 0 for x in call.operands)
    return is_empty and getattr(got, "shape", 0) == getattr(want, "shape", 1) and not got.any()


def half_precision_scan(text, call, got, want):
    return text.startswith("np.subtract.accumulate") and want.dtype == "float16"


def integers_that_merge_as_floats(text, call, got, want):
    """NumPy takes two integers that round to one float for an element that both arrays have."""
    is_wide = any(x.dtype.kind in "iu" and (abs(x * 1.0) > 2**53).any() for x in call.operands)
    return text.startswith("np.intersect1d") and is_wide and want.dtype.kind in "fc"


DIFFERENCES = [
    complex_bound_with_nan,
    complex_filler,
    empty_sum_that_numpy_reads_past,
    exponent_past_int32,
    half_precision_scan,
    half_precision_step_between_zeros,
    index_beside_an_empty_axis,
    integer_past_int64,
    integer_that_numpy_wraps,
    integers_that_merge_as_floats,
    number_under_equiv,
    product_with_one_zero,
    promotion_of_booleans,
    python_complex_over_zero,
    quantile_of_nothing,
    rounding_past_the_range,
    scalar_that_numpy_refuses,
    terms_that_are_cast_first,
    vector_that_numpy_reads_past,
]
