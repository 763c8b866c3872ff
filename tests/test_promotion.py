"""Dtypes of results, and precision."""

import itertools

import numpy
import pytest
from arrax import np, npx
from harness import NUMPY_DTYPES, assert_same, check
from harness.arrays import arr


def test_promotion_float_scalar_truncated_to_integer():
    """A Python float lifts an integer or boolean array to float64 and keeps its fraction."""
    counts = arr([0, 2, -3], "int32")
    check(counts * 1.25, [0.0, 2.5, -3.75])
    check(counts < 0.25, [True, False, True], "bool")
    check(arr([True, False], "bool") * 0.75, [0.75, 0.0])


def test_precision_large_integer_passed_through_float():
    """Integers too long for a double survive assignment and scalar arithmetic."""
    big = 2**53 + 1
    x = np.zeros(2, dtype="int64")
    x[1] = big
    check(x, [0, big], "int64")
    check(x + (big + 2), [big + 2, 2 * big + 2], "int64")
    check(x == big - 1, [False, False], "bool")


def test_drift_float32_sum_of_many_terms():
    """Four million float32 terms add up without the error of a plain running total."""
    x = np.full(4_000_000, 0.3, dtype="float32")
    check(x.sum(), 1_200_000.0, "float32", rtol=1e-5)
    check(x.mean(), 0.3, "float32", rtol=1e-5)


def test_overflow_softmax_of_extreme_logits():
    """Softmax and its log stay finite when all logits are huge, tiny or far apart."""
    x = arr([[-3e30, -3e30], [900.0, 900.0], [500.0, -500.0]], "float32")
    half = -0.6931471805599453
    check(npx.softmax(x, axis=-1), [[0.5, 0.5], [0.5, 0.5], [1, 0]], "float32", atol=1e-5)
    logs = [[half, half], [half, half], [0, -1000]]
    check(npx.log_softmax(x, axis=-1), logs, "float32", rtol=1e-5, atol=1e-5)


def outcome(function, *arguments):
    try:
        with numpy.errstate(all="ignore"):
            return function(*arguments)
    except (TypeError, OverflowError) as error:
        return OverflowError if isinstance(error, OverflowError) else TypeError


def check_like_numpy(name, *operands):
    converted = [np.array(x) if isinstance(x, numpy.ndarray) else x for x in operands]
    want, got = outcome(getattr(numpy, name), *operands), outcome(getattr(np, name), *converted)
    if isinstance(want, type):
        assert got is want, (name, operands)
    else:
        assert_same(got, want, ulps=4, label=repr((name, operands)))


BINARY = "add subtract divide floor_divide power maximum arctan2 less bitwise_or left_shift".split()


@pytest.mark.parametrize("name", [*BINARY, "matmul"])
def test_every_pair_of_dtypes(name):
    for a, b in itertools.product(NUMPY_DTYPES, repeat=2):
        check_like_numpy(name, numpy.array([3, 1]).astype(a), numpy.array([2, 1]).astype(b))


@pytest.mark.parametrize("name", BINARY)
def test_python_numbers_are_weak_and_numpy_scalars_are_not(name):
    numbers = [True, 2, 300, 2.5, 1j, numpy.float32(2), numpy.int16(2), numpy.float64(2)]
    for dtype, number in itertools.product(NUMPY_DTYPES, numbers):
        check_like_numpy(name, numpy.array([1, 1]).astype(dtype), number)


def test_integers_compare_exactly():
    big, signed = arr([2**63 + 1, 2**63 - 1, 0], "uint64"), arr([2**63 - 1] * 2 + [-1], "int64")
    check(big > signed, [True, False, True], "bool")
    check(signed == big, [False, True, False], "bool")
    check(arr([0, 255], "uint8") > -1, [True, True], "bool")
    check(signed < 10**40, [True] * 3, "bool")


def test_huge_python_integer_meets_floats():
    check(arr([2.0]) * 10**40, [2e40])
    with pytest.raises(OverflowError):
        arr([2], "int64") * 10**40


def test_bfloat16_rounds_to_nearest_even_and_meets_float16_in_float32():
    x = arr([1 + 2**-8, 1 + 3 * 2**-8, 3e38], np.bfloat16)
    assert x.dtype == np.bfloat16 == np.dtype("bfloat16")
    assert x.tolist()[:2] == [1, 1 + 2**-6]
    assert (x * 2.5).dtype == "bfloat16"
    assert (x + x.astype("float16")).dtype == np.float32


def test_drift_along_any_axis_and_in_half_precision():
    check(np.full((2_000_000, 2), 0.3, "float32").sum(0), [600_000] * 2, "float32", rtol=1e-6)
    check(np.ones(5000, "float16").sum(), 5000, "float16")
    check(np.full(100_000, 3, "float16").mean(), 3, "float16")
    check((np.arange(1000, dtype="float32") % 2 + 1e6).std(), 0.5, "float32", rtol=1e-5)


@pytest.mark.parametrize(
    "call",
    ["np.clip(*arrays)", "np.concatenate(arrays)", "np.einsum('i,i,i', *arrays)"],
)
def test_three_dtypes_meet_in_any_order(call):
    """Each integer fits float32, but the int32 that the two meet in does not."""
    for dtypes in itertools.permutations(["uint16", "int8", "float32"]):
        arrays = [np.ones(2, dtype) for dtype in dtypes]
        assert eval(call, {"np": np, "arrays": arrays}).dtype == "float32"
