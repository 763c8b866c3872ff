"""Seeded arrays to put in files, and damage to do to the files."""

import numpy
from arrax import np

from harness.values import NUMPY_DTYPES

EVERY_DTYPE = [*map(str, NUMPY_DTYPES), "bfloat16"]
NAMES = [
    "w",
    "arg:fc_weight",
    "a/b",
    "../up",
    "/root",
    "é層🙂",
    "",
    " ",
    "x.npy",
    'q"\\\n',
    "a/format",
]


def random_array(rng, dtypes=EVERY_DTYPE):
    """Any bits, in any layout, and now and then with no axes or no elements."""
    dtype = str(rng.choice(dtypes))
    shape = tuple(rng.choice([0, 1, 2, 3, 5], rng.integers(5), p=[0.05, 0.2, 0.25, 0.25, 0.25]))
    size = int(numpy.prod(shape)) * np.empty(0, dtype).itemsize
    bits = rng.integers(2 if dtype == "bool" else 256, size=size, dtype="uint8")
    array = np.array(bits).view(dtype).reshape(shape)
    if not shape:
        return array
    views = [array, array.T, array[::-1], array[..., ::2], np.broadcast_to(array, (2, *shape))]
    return views[rng.integers(len(views))]


def random_named(rng, dtypes=EVERY_DTYPE):
    names = rng.permutation(NAMES)[: rng.integers(1, 5)]
    return {str(name): random_array(rng, dtypes) for name in names}


def assert_identical(actual, expected):
    """Compares arrays bit for bit, or lists or dicts of them, order included."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_identical(list(actual.values()), list(expected.values()))
    elif isinstance(expected, list):
        assert isinstance(actual, list)
        for got, wanted in zip(actual, expected, strict=True):
            assert_identical(got, wanted)
    else:
        assert (actual.shape, str(actual.dtype)) == (expected.shape, str(expected.dtype))
        assert actual.tobytes() == expected.tobytes()


def mutate(rng, original):
    """The bytes with one to three runs overwritten, dropped or repeated."""
    extremes = [b"\xff" * 8, b"\0" * 8, b"\xff\xff\xff\x7f", b"\0\0\0\0\0\1\0\0", b"9" * 20, b"-"]
    data = bytearray(original)
    for _ in range(rng.integers(1, 4)):
        at, count = rng.integers(len(data) + 1), rng.integers(1, 9)
        extreme = extremes[rng.integers(len(extremes))]
        new, replaced = [
            (rng.bytes(1), 1),
            (bytes([rng.integers(13)]), 1),
            (extreme, len(extreme)),
            (extreme, 0),
            (b"", count),
            (data[at : at + count], 0),
        ][rng.choice(6, p=[0.3, 0.25, 0.25, 0.1, 0.05, 0.05])]
        data[at : at + replaced] = new
    return bytes(data)
