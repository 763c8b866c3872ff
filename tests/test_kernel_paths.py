"""Loops that only some sizes and layouts reach give what NumPy gives."""

import arrax
import numpy
import pytest
from arrax import np
from numpy.testing import assert_allclose, assert_array_equal

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


def sample(dtype, *shape):
    rng = numpy.random.default_rng(0)
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if dtype in INTEGERS:
        info = numpy.iinfo(dtype)
        return rng.integers(info.min, info.max, shape, dtype, endpoint=True)
    return (rng.random(shape, "float32") * 200 - 100).astype(dtype)


def check(function, *operands):
    with numpy.errstate(all="ignore"):
        expected = function(numpy, *operands)
    found = function(np, *map(np.array, operands))
    assert_array_equal(numpy.asarray(found), expected, strict=True)


def written_inside(xp, a):
    out = xp.zeros((len(a), a.shape[1] + 5), a.dtype)
    out[:, 3:-2] = a
    return out


@pytest.mark.parametrize(("dtype", "width"), [("uint8", 1001), ("float32", 3), ("complex128", 101)])
def test_results_larger_than_the_cache(dtype, width):
    a = sample(dtype, (33 << 20) // numpy.dtype(dtype).itemsize // width, width)
    check(lambda xp, a: a.ravel()[1:] + a.ravel()[:-1], a)
    check(lambda xp, a: a - a[0] + a[:, :1], a)
    check(lambda xp, a: xp.concatenate([a.ravel()[:7], a.ravel()]), a)
    check(lambda xp, a: xp.full(2 * a.size - 1, 7, a.dtype), a)
    check(written_inside, a)


def test_several_fused_results_larger_than_the_cache():
    def step(a, b):
        total = a * 2 + b
        return total, total * a - b, b < total

    a = sample("float32", 4_000_003)
    found = arrax.jit(step)(np.array(a), np.array(a[::-1]))
    for ours, expected in zip(found, step(a, a[::-1]), strict=True):
        assert_array_equal(ours, expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("step", [2, 3, 4, 5])
def test_channels(dtype, step):
    for width in (16, 17, 31, 32, 33, 95, 5000):
        image = sample(dtype, 3, width + 1, step)
        check(lambda xp, a: a[:, 1:, -1].copy(), image)
        check(lambda xp, a: a[..., 0] - a[..., -1], image)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (5, 7), (30, 40)])
def test_small_results_of_indices(shape):
    check(lambda xp: xp.tri(*shape, k=1))
    check(lambda xp: xp.eye(*shape, k=-1, dtype="int8"))
    check(lambda xp: xp.arange(shape[1], dtype="float16"))
    check(lambda xp: xp.arange(3, 3 + 2 * shape[1], 2))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_with_one_divisor_or_shift(dtype):
    info, a = numpy.iinfo(dtype), sample(dtype, 301)
    a[:4] = info.min, info.max, 0, 1
    sizes = [2**bit + step for bit in range(info.bits + 1) for step in (-1, 0, 1)] + [7, 10, 100]
    for b in {b for size in sizes for b in (size, -size) if info.min <= b <= info.max}:
        for name in ["floor_divide", "remainder", "left_shift", "right_shift"]:
            check(lambda xp, a, name=name, b=b: getattr(xp, name)(a, b), a)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["fmod", "remainder", "floor_divide"])
def test_float_remainders_are_exact(dtype, name):
    rng, info = numpy.random.default_rng(0), numpy.finfo(dtype)
    b = sample(dtype, 4000) * rng.choice([1, info.smallest_subnormal, info.tiny], 4000).astype(
        dtype
    )
    # Quotients next to whole numbers of every size are those that rounding can spoil.
    near = b * numpy.floor(2 ** rng.uniform(0, 60, b.size)).astype(dtype)
    special = numpy.array([0, -0.0, 1, -3, numpy.inf, -numpy.inf, numpy.nan, info.max], dtype)
    pairs = [(numpy.nextafter(near, goal), b) for goal in (0, near, numpy.inf)]
    for a, divisor in [*pairs, (b[::-1], b), (special[:, None], special)]:
        check(lambda xp, a, b: getattr(xp, name)(a, b), a, divisor)
        check(lambda xp, a, b: 1 / getattr(xp, name)(a, b), a, divisor)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
@pytest.mark.parametrize("shape", [(300, 7), (128, 131), (3, 70_001), (700, 1031)])
def test_reductions_of_integers(dtype, shape):
    a = sample(dtype, *shape)
    for terms in (a, numpy.full_like(a, a.max()), numpy.full_like(a, a.min())):
        for axis in (None, 0, 1):
            for name in ["sum", "max", "argmin"]:
                check(lambda xp, a, name=name, axis=axis: getattr(a, name)(axis), terms)


@pytest.mark.parametrize("length", [2049, 70_001, 600_000])
def test_one_term_decides_wherever_it_lies(length):
    for position in (0, 511, 512, 2047, 2048, length // 2, length - 1):
        truths = numpy.arange(2 * length).reshape(2, -1) == position
        numbers = numpy.where(truths, numpy.nan, sample("float32", 2, length))
        for axis in (None, 1):
            check(lambda xp, a, axis=axis: xp.stack([a.any(axis), (~a).all(axis)]), truths)
            check(lambda xp, a, axis=axis: xp.stack([a.argmax(axis), (~a).argmin(axis)]), truths)
            check(lambda xp, a, axis=axis: xp.stack([a.argmax(axis), a.argmin(axis)]), numbers)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "int64"])
@pytest.mark.parametrize("width", [4, 8, 12, 16, 24, 40])
def test_short_rows_that_are_broadcast_or_apart(dtype, width):
    a, b = sample(dtype, 2, 300, width)
    check(lambda _, a, b: a[:, :, None] * b[:, None, :], a, b)
    check(lambda _, a, b: a - b[:, :1], a, b)
    check(lambda _, a, b: a[::2] < b[1::2], a, b)


def test_equal_rows_have_equal_sums():
    sums = numpy.asarray(np.array(numpy.tile(sample("float32", 1100), (2003, 1))).sum(1))
    assert len(set(sums)) == 1


@pytest.mark.parametrize("working", ["float32", "float64"])
@pytest.mark.parametrize("dtype", ["bool", *INTEGERS[:5], "float16", "float32"])
def test_fused_code_reads_and_writes_other_dtypes(dtype, working):
    def formulas(xp, a, x):
        wide = a.astype(working)
        return [
            lambda: wide * x + 1,
            lambda: xp.where(a != 0, x, x * 2),
            lambda: (xp.abs(x) * 1.25).astype(dtype),
            lambda: (x * x).astype("float16").astype(working) - wide,
            lambda: (x * 2 > wide) & xp.isfinite(1 / wide),
            lambda: xp.fmax(xp.sign(x) / wide, xp.copysign(wide, x)),
            lambda: ((x + x) * x).astype(bool).astype(dtype),
            lambda: xp.where(x * x + x > 900, a, a[::-1]),
            lambda: (wide + x).max(0),
            lambda: (wide + x).min(1),
        ]

    for width in (7, 64, 65, 79, 3001):
        a, x = sample(dtype, 20, width + 1), sample(working, 20, width)[::-1].copy()
        for number, formula in enumerate(formulas(numpy, a[:, 1:], x)):
            compiled = arrax.jit(lambda a, x, number=number: formulas(np, a[:, 1:], x)[number]())
            with numpy.errstate(all="ignore"):
                expected = formula()
            assert_array_equal(
                numpy.asarray(compiled(np.array(a), np.array(x))), expected, strict=True
            )


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_quotients_and_small_powers(dtype):
    a, b = sample(numpy.finfo(dtype).dtype, 2, 2 * 1100).view(dtype)
    b[::7] = [0, 2, -2j, numpy.inf, numpy.nan, 1e-30] * 26 + [0, 1]
    in_place = np.array(a)
    in_place /= np.array(b)
    with numpy.errstate(all="ignore"):
        pairs = [(in_place, a / b), (3j / np.array(b), 3j / b)]
    pairs += [(np.array(a) ** power, a**power) for power in (1, 2, 3, 2 + 1j)]
    for found, expected in pairs:
        assert_allclose(
            numpy.asarray(found), expected, rtol=30 * numpy.finfo(dtype).eps, strict=True
        )
