"""Sharing memory with NumPy through the buffer protocol."""

import array
import gc
import hashlib

import numpy
import pytest
from arrax import np
from harness import NUMPY_DTYPES, check
from harness.arrays import arr


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_asarray_shares_in_both_directions_and_array_copies(dtype):
    theirs = numpy.zeros((2, 3), dtype)
    ours, copy = np.asarray(theirs[::-1, 1:]), np.array(theirs)
    ours[0, 0] = 1
    numpy.asarray(ours)[1, 1] = 1
    ours.asnumpy()[:] = 0
    check(theirs, [[0, 0, 1], [0, 1, 0]], dtype)
    assert not copy.any()
    assert ours.dtype == theirs.dtype


def test_memory_outlives_its_first_owner():
    lent, adopted = numpy.asarray(np.arange(100_000.0)[::2]), np.asarray(numpy.arange(100_000.0))
    gc.collect()
    np.ones(100_000)
    assert (lent[-1], adopted[-1]) == (99_998, 99_999)


def test_read_only_memory_stays_so():
    theirs = numpy.arange(3.0)
    theirs.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(theirs)[0] = 1
    assert not numpy.asarray(np.broadcast_to(arr([1]), (2,))).flags.writeable


def test_byte_swapped_and_unaligned_elements_are_converted():
    packed = numpy.zeros(3, [("pad", "u1"), ("value", "f8")])
    packed["value"] = [1, 2, 3]
    for source in [numpy.array([1, 2, 3], ">f8"), packed["value"]]:
        check(np.array(source), [1, 2, 3])
        with pytest.raises(ValueError, match="read-only"):
            np.negative(source, out=source)


def test_overlap_is_seen_across_two_imports_of_one_array():
    theirs = numpy.arange(1000.0)
    np.asarray(theirs)[1:] = np.asarray(theirs)[:-1]
    check(theirs[:4], [0, 0, 1, 2])


def test_any_byte_but_zero_is_true():
    mask = np.asarray(numpy.array([0, 2, 255], "uint8").view(bool))
    check(mask.sum(), 2, "int64")
    check(mask == np.array([False, True, True]), [True] * 3, "bool")
    check(np.arange(3)[mask], [1, 2], "int64")


def test_other_users_of_the_buffer_protocol():
    x = np.arange(6, dtype="int16").reshape(2, 3)
    assert memoryview(x.T).tolist() == [[0, 3], [1, 4], [2, 5]]
    assert hashlib.md5(x).digest() == hashlib.md5(x.asnumpy()).digest()
    with pytest.raises(BufferError, match="row-major"):
        hashlib.md5(x.T)
    check(np.asarray(array.array("f", [1, 2])), [1, 2], "float32")


def test_bfloat16_reaches_numpy_as_float32():
    check(arr([1.5, -3], "bfloat16"), [1.5, -3], "float32")


def test_mixed_operators_give_our_arrays():
    for result in [numpy.ones(2) + arr([1, 2]), numpy.float64(1) + arr([1, 2])]:
        assert isinstance(result, np.ndarray)
        check(result, [2, 3])
