"""Fused arithmetic, which may run as machine code, against one operator at a time."""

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


INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
ON_INTEGERS = [
    *["add", "subtract", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor", "maximum"],
    *["minimum", "left_shift", "right_shift", "equal", "not_equal", "less", "greater_equal"],
    *["negative", "invert", "absolute", "sign", "floor_divide", "remainder"],
]


def awkward(rng, dtype, *shape):
    """Any bits, mixed with small numbers and the ends of the range."""
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if dtype not in INTEGERS:
        return (rng.standard_normal(shape) * 2.0 ** rng.integers(-3, 12, shape)).astype(dtype)
    info = numpy.iinfo(dtype)
    anything = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
    small = rng.integers(-2, 70, shape).astype(dtype)
    ends = rng.choice(numpy.array([info.min, info.max, 0], dtype), shape)
    return numpy.choose(rng.choice(3, shape, p=[0.4, 0.5, 0.1]), [anything, small, ends])


def mixed_program(seed, dtypes):
    """Steps that each bring their operands to one of the dtypes."""

    def run(xp, *values):
        rng, values, own = random.Random(seed), list(values), dtypes[0]
        for _ in range(rng.choice([2, 5, 15])):
            own = rng.choice([own, own, *dtypes])
            a, b = (x.astype(own) for x in (values[-1], rng.choice(values)))
            if rng.random() < 0.15:
                values.append(xp.where(rng.choice(values).astype("bool"), a, b))
            elif own in INTEGERS:
                function = getattr(xp, rng.choice(ON_INTEGERS))
                b = rng.randrange(70) if rng.random() < 0.4 else b
                values.append(function(*[a, b][: function.nin]))
            else:
                values.append(a ^ b if own == "bool" else xp.floor(a - b * 0.5))
        return values[-rng.choice([1, 1, 3]) :]

    return run


def test_random_maps_of_several_dtypes(is_full):
    for seed in range(5000 if is_full else 300):
        choose, rng = random.Random(seed), numpy.random.default_rng(seed)
        kinds = [*INTEGERS, "bool", *(["float16", "float32", "float64"] * 2 if seed % 2 else [])]
        own = choose.choice(INTEGERS[2:])
        width = max(numpy.dtype(own).itemsize, choose.choice([2, 2, 8]))
        dtypes = [own, *choose.sample([k for k in kinds if numpy.dtype(k).itemsize <= width], 2)]
        rows, columns = choose.choice([(1, 131), (9, 53), (40, 7), (3, 1029), (260, 255)])
        shapes = [(), (rows, 1), (columns,), (rows, columns), (rows, columns)]
        inputs = [awkward(rng, choose.choice(dtypes), *shape) for shape in shapes]
        function, ours = mixed_program(seed, dtypes), [np.array(x) for x in inputs]
        # NumPy leaves it open what a float gives that is out of an integer's range.
        with numpy.errstate(all="ignore"):
            expected = function(np, *ours) if seed % 2 else function(numpy, *inputs)
        found = arrax.jit(lambda *values, function=function: function(np, *values))(*ours)
        for got, want in zip(found, expected, strict=True):
            numpy.testing.assert_array_equal(numpy.asarray(got), numpy.asarray(want), strict=True)


@DTYPES
@pytest.mark.parametrize("integer", INTEGERS)
def test_conversions_keep_their_bits(integer, dtype):
    rng = numpy.random.default_rng(0)
    powers = 2.0 ** numpy.arange(-2, 66)
    edges = numpy.concatenate([powers, powers - 1, powers * 1.7, [0, 5e-324, numpy.inf, numpy.nan]])
    floats = np.array(numpy.concatenate([edges, -edges]).astype(dtype))
    assert_same_bits(
        [arrax.jit(lambda x: (-x).astype(integer))(floats)], [(-floats).astype(integer)]
    )
    whole = awkward(rng, integer, 1001)
    for convert in (arrax.jit(lambda x: -x.astype(dtype)), lambda x: -x.astype(dtype)):
        assert_same_bits([convert(np.array(whole))], [-whole.astype(dtype)])


@pytest.mark.parametrize("dtype", INTEGERS[2:])
def test_division_by_constants(dtype):
    info, x = numpy.iinfo(dtype), awkward(numpy.random.default_rng(0), dtype, 301)
    near_powers = [2**bit + step for bit in range(1, info.bits - 1, 3) for step in (-1, 0, 1)]
    for divisor in [*near_powers, 9, 255, info.max - 1, info.max]:
        for function in (lambda x, d=divisor: ~x // d, lambda x, d=divisor: ~x % d):
            check(arrax.jit(function)(np.array(x)), function(x), dtype)


def blur(x):
    rows = x[:-2] + x[1:-1] + x[2:]
    return rows[:, :-2] * rows[:, 1:-1] - rows[:, 2:]


def slopes(x):
    across = x[:, 2:] - x[:, :-2]
    return across[:-2] + 2 * across[1:-1] + across[2:]


def pairs(x):
    parts = (x // 3).reshape(len(x), -1, 2)
    return parts[..., 0] * parts[..., 1]


def orbit(x):
    a, b, count = x, x[::-1], 0
    for _ in range(12):
        a, b, count = a * a - b * b, a * b + 1, count + (a < b).astype("int16")
    return count


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
@pytest.mark.parametrize("function", [blur, slopes, pairs, orbit])
def test_maps_that_are_read_several_times(function, dtype):
    x = awkward(numpy.random.default_rng(0), dtype, 301, 302)
    expected = function(x)
    check(arrax.jit(function)(np.array(x)), expected, expected.dtype)
