"""Indexing, on chosen cases and on seeded random ones against NumPy."""

import numpy
import pytest
from arrax import np
from harness import assert_same, check
from harness.arrays import arr
from harness.isolation import isolated


@isolated
def test_index_array_not_bounds_checked():
    """Negative entries of an index array count from the end; those out of range raise."""
    x = arr([[1, 2, 3], [4, 5, 6]])
    check(x[arr([-1, 0], "int64"), arr([-3, -1], "int64")], [4, 3])
    for bad in [2, -3]:
        with pytest.raises(IndexError):
            numpy.asarray(x[arr([0, bad], "int64")])


def test_index_boolean_mask_misread():
    """A mask picks along its own axis for reading, and single elements for writing."""
    x = arr([[1, -2, 3], [-4, 5, 6]])
    check(x[:, arr([True, False, True], "bool")], [[1, 3], [-4, 6]])
    x[x < 0] = 0.5
    check(x, [[1, 0.5, 3], [0.5, 5, 6]])


def random_item(rng, extents):
    """An index item for the axes that are left, and the number of them that it uses."""
    extent = extents[0]

    def bound():
        return None if rng.random() < 0.3 else int(rng.integers(-extent - 2, extent + 3))

    match rng.integers(9):
        case 0:
            return int(rng.integers(-extent - 1, extent + 1)), 1
        case 1:
            return None, 0
        case 2:
            return ..., int(rng.integers(len(extents) + 1))
        case 3:
            shape = [(), (1,), (2,), (3, 1), (3, 2)][rng.integers(5)]
            return rng.integers(-extent, max(extent, 1), shape), 1
        case 4:
            used = int(rng.integers(min(len(extents), 2) + 1))
            return numpy.asarray(rng.random(extents[:used]) < 0.6), used
        case 5:
            return rng.integers(0, max(extent, 1), 2).tolist(), 1
    return slice(bound(), bound(), rng.choice([None, 1, 2, -1, -3])), 1


def random_cases(seed):
    """Pairs of equal arrays in a random layout, each with an index in its own library's arrays."""
    rng = numpy.random.default_rng(seed)
    for _ in range(400):
        shape = rng.choice(5, rng.integers(1, 5), p=[0.04, 0.16, 0.3, 0.25, 0.25]).tolist()
        order = rng.permutation(len(shape)).tolist()
        theirs = numpy.arange(float(numpy.prod(shape))).reshape(shape)
        ours, theirs = np.array(theirs).transpose(order)[::-1], theirs.transpose(order)[::-1]
        key, extents = [], theirs.shape
        while extents and rng.random() < 0.85:
            item, used = random_item(rng, extents)
            key, extents = [*key, item], extents[used:]
        our_key = [np.array(item) if isinstance(item, numpy.ndarray) else item for item in key]
        yield rng, (ours, tuple(our_key)), (theirs, tuple(key))


@pytest.mark.parametrize("seed", range(8))
def test_reading_and_writing_agree_with_numpy(seed):
    for rng, (ours, our_key), (theirs, key) in random_cases(seed):
        try:
            want = theirs[key]
        except IndexError:
            with pytest.raises(IndexError):
                ours[our_key]
            continue
        got = ours[our_key]
        assert_same(got, want, label=repr((theirs.shape, key)))
        assert numpy.shares_memory(numpy.asarray(got), numpy.asarray(ours)) == numpy.shares_memory(
            want, theirs
        )
        values = rng.random(want.shape[rng.integers(want.ndim + 1) :])
        ours[our_key], theirs[key] = np.array(values), values
        assert_same(ours, theirs, label=repr((theirs.shape, key)))


def test_a_scalar_result_indexes_as_an_integer_does():
    x = arr([[1, 2], [3, 4]])
    x[x[:, 0].argmax()][:] = 0
    check(x, [[1, 2], [0, 0]])
    assert ["a", "b"][x[0].argmax()] == "b"


def test_huge_indices_and_steps():
    x = np.arange(5)
    check(x[:: 10**30], [0], "int64")
    check(x[10**30 :: -(10**30)], [4], "int64")
    for index in [10**30, arr([2**64 - 1], "uint64")]:
        with pytest.raises(IndexError):
            x[index]


def test_an_index_array_may_be_the_destination():
    x = arr([1, 2, 0], "int64")
    x[x] = x * 10
    check(x, [0, 10, 20], "int64")
