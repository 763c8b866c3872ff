"""Fused float arithmetic, which may run as machine code, against one operator at a time."""

import random

import arrax
import numpy
import pytest
from arrax import np, npx
from harness import check

DTYPES = pytest.mark.parametrize("dtype", ["float32", "float64"])
UNARY = [np.negative, abs, np.sqrt, npx.relu, np.floor, np.ceil, np.trunc, np.rint]
ELEMENTARY = [np.exp, np.log, np.tanh, npx.sigmoid, npx.erf]
BINARY = [
    *[np.add, np.subtract, np.multiply, np.divide] * 3,
    np.maximum,
    np.minimum,
    lambda a, b: np.where((a < b) | np.isnan(a), b, a * 0.5),
    lambda a, b: (~(a <= b) & (a != 1)) * b,
    lambda a, b: np.where((a == b) ^ (b > 0), 2.5, a),
]


def assert_same_bits(ours, theirs):
    for got, want in zip(map(numpy.asarray, ours), map(numpy.asarray, theirs), strict=True):
        check(got, want, want.dtype)
        check(numpy.signbit(got) & (got == got), numpy.signbit(want) & (want == want), "bool")


def program(seed, folds=()):
    """Some steps on earlier values, of which the last few are results."""

    def run(*values):
        rng, values = random.Random(seed), list(values)
        for _ in range(rng.choice([2, 5, 12, 40])):
            kind, a, b = rng.random(), rng.choice(values[-3:]), rng.choice(values)
            if folds and kind < 0.25:
                values.append(b - rng.choice(folds)(a + values[0], axis=-1, keepdims=True))
            elif kind < 0.4:
                values.append(rng.choice(UNARY + ELEMENTARY)(a))
            else:
                b = rng.uniform(-2, 2) if kind > 0.85 else b
                values.append(rng.choice(BINARY)(a, b))
        return [value + values[0] for value in values[-rng.choice([1, 1, 3]) :]]

    return run


def operands(seed, rows, columns, dtype, specials=()):
    rng = numpy.random.default_rng(seed)
    shapes = [(rows, columns), (rows, columns + 3), (columns, rows), (columns,), (rows, 1), ()]
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in shapes]
    for array in arrays[:3]:
        array.flat[rng.integers(0, array.size, len(specials))] = specials
    x, wide, turned, *others = map(np.array, arrays)
    return [x, *others, *random.Random(seed).choice([[], [wide[:, 1:-2]], [turned.T]]), x * 2]


SHAPES = [(1, 1000), (1, 70_001), (700, 101), (300, 256), (4000, 17), (20, 4099), (20_000, 5)]


@DTYPES
def test_random_maps_keep_their_bits(dtype, is_full):
    specials = [0.0, -0.0, numpy.inf, -numpy.inf, numpy.nan, 1.0] * 9
    for seed in range(1000 if is_full else 70):
        inputs = operands(seed, *SHAPES[seed % len(SHAPES)], dtype, specials)
        assert_same_bits(arrax.jit(program(seed))(*inputs), program(seed)(*inputs))


@DTYPES
def test_random_passes_over_rows(dtype, is_full):
    """Extremes are exact in any order, so these too keep their values."""
    for seed in range(1000 if is_full else 70):
        inputs = operands(seed, *SHAPES[seed % len(SHAPES)], dtype, [numpy.nan, -numpy.inf])
        function = program(seed, [np.max, np.min])
        for got, want in zip(arrax.jit(function)(*inputs), function(*inputs), strict=True):
            check(got, want, want.dtype)


@DTYPES
@pytest.mark.parametrize("function", ELEMENTARY)
def test_elementary_functions_keep_their_bits(function, dtype):
    rng, size = numpy.random.default_rng(0), numpy.dtype(dtype).itemsize
    anything = numpy.frombuffer(rng.bytes(50_000 * size), dtype)
    edges = numpy.array([0.0, -0.0, numpy.inf, -numpy.inf, 1], dtype)
    ranges = [rng.uniform(-limit, limit, 20_000).astype(dtype) for limit in (2, 120, 800)]
    x = np.array(numpy.concatenate([anything, edges, *ranges]))
    assert_same_bits([arrax.jit(lambda x: -function(x))(x)], [-function(x)])


@DTYPES
@pytest.mark.parametrize("shape", [*SHAPES, (3, 40_003), (16, 500)])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_folds_of_expressions(shape, axis, dtype):
    """Small whole numbers have exact sums."""
    rng = numpy.random.default_rng(0)
    inputs = [rng.integers(-4, 5, own).astype(dtype) for own in (shape, shape[1], (shape[0], 1))]
    for fold in ("sum", "max", "min"):

        def function(x, y, z, fold=fold):
            return getattr((x - y) * z, fold)(axis)

        check(arrax.jit(function)(*inputs), function(*inputs), dtype)


def test_a_long_fused_sum_stays_accurate():
    x = np.full((20, 60_000), 0.1, "float32")
    exact = numpy.full(20, 60_000 * float(x[0, 0] * x[0, 0]))
    check(arrax.jit(lambda x: (x * x).sum(1))(x), exact, "float32", rtol=1e-6)


def test_stages_that_write_what_others_read():
    def step(a, b):
        old = a.copy()
        a[...] = b
        b[...] = old * 2 + a.sum(1, keepdims=True)
        return b[:, 1:] - b[:, :-1]

    ours, theirs = ([np.arange(90_000.0).reshape(300, 300) * k for k in (1, 3)] for _ in range(2))
    assert_same_bits([arrax.jit(step)(*ours), *ours], [step(*theirs), *theirs])
