"""Counting, looking up, searching and folding, at sizes where their kernels change method."""

import arrax
import numpy
import pytest
from arrax import np, npx
from harness import assert_same
from harness.isolation import run_python
from numpy import inf, nan

INDEX_DTYPES = ["uint8", "int8", "uint16", "int16", "int32", "uint32", "int64"]
SPECIAL = [nan, inf, -inf, 0.0, -0.0]


@pytest.fixture
def rng():
    return numpy.random.default_rng(0)


def agree(call, *arrays, ulps=0):
    with numpy.errstate(all="ignore"):
        assert_same(call(np, *map(np.array, arrays)), call(numpy, *arrays), ulps)


@pytest.mark.parametrize("dtype", INDEX_DTYPES)
@pytest.mark.parametrize(
    ("count", "bins"), [(5, 3), (4099, 100), (70_001, 513), (90_000, 9000), (999, 200_000)]
)
def test_bincount(rng, dtype, count, bins):
    slots = rng.integers(0, min(bins, numpy.iinfo(dtype).max), count).astype(dtype)
    # Sums of whole numbers are exact in any order.
    weights = rng.integers(-99, 99, count).astype("float32")
    agree(lambda np, x, w: [np.bincount(x), np.bincount(x[::-1], w, 130)], slots, weights)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_bincount_names_a_negative_integer(dtype):
    with pytest.raises(ValueError, match="such as -3"):
        np.bincount(np.array([1, -3, 2], dtype))


def test_under_jit_minlength_is_the_length():
    count = arrax.jit(lambda x: np.bincount(x, minlength=4))
    assert count(np.array([3, 0, 3])).tolist() == [1, 0, 0, 2]
    for stray in (4, -1):
        with pytest.raises(ValueError, match=f"{stray} has no bin among 4"):
            count(np.array([3, stray, 3]))
    with pytest.raises(RuntimeError, match="minlength"):
        arrax.jit(lambda x: np.bincount(x))(np.array([1]))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64", "int64"])
@pytest.mark.parametrize("bins", [3, 100, 5000])
def test_histograms(rng, dtype, bins):
    x, y = rng.integers(0, 201, (2, 30_000)).astype(dtype)
    edges, weights = numpy.sort(rng.integers(5, 190, bins)) / 1, rng.integers(0, 9, len(x)) / 2
    agree(lambda np, x: np.histogram(x, bins, (0, 200))[0], x)
    agree(lambda np, x, edges, w: np.histogram(x, edges, weights=w), x, edges, weights)
    agree(lambda np, x, y, edges: np.histogram2d(x, y, [edges, 4]), x, y, edges[:50])


@pytest.mark.parametrize("dtype", INDEX_DTYPES)
@pytest.mark.parametrize("rows", [100, 256])
def test_narrow_indices(rng, dtype, rows):
    indices = rng.integers(0 if dtype[0] == "u" else -100, 100, (70, 301)).astype(dtype)
    for row, kind in [((), "?"), ((), "e"), ((3,), "B"), ((), "f"), ((2,), "f"), ((5,), "d")]:
        table = rng.integers(0, 99, (rows, *row)).astype(kind)
        agree(lambda np, t, at: [t[at], t[::-1][at], t.take(at.T, 0), t[at[:0]]], table, indices)


def test_the_first_bad_narrow_index_is_named():
    indices = np.zeros(100_000, "int32")
    indices[[40_000, 90_000]] = -8, 7
    with pytest.raises(IndexError, match="index -8 is out of bounds for axis 0 with size 7"):
        np.arange(7)[indices]


def test_a_branch_that_is_not_taken_looks_nothing_up():
    table = np.arange(3.0)

    def guarded(flag, indices):
        return npx.cond(flag, lambda: table[indices], lambda: np.zeros(1))

    picked = arrax.vmap(guarded, in_axes=(0, None))(np.zeros(2, bool), np.array([9], "uint8"))
    assert picked.tolist() == [[0], [0]]


SPREADS = {
    "even": lambda rng, n: numpy.arange(n) / 7,
    "normal": lambda rng, n: rng.normal(0, 40, n),
    "skewed": lambda rng, n: rng.lognormal(0, 3, n),
    "repeats": lambda rng, n: rng.integers(0, 3, n) * 50.0,
    "equal": lambda rng, n: numpy.ones(n),
}


@pytest.mark.parametrize("dtype", ["b", "H", "i", "q", "Q", "e", "f", "d", "F", "D"])
@pytest.mark.parametrize("spread", SPREADS)
def test_many_searches(rng, dtype, spread):
    for length in (13, 700, 5000):
        members, others = SPREADS[spread](rng, length), rng.normal(0, 80, 3001)
        if dtype in "efdFD":
            members = numpy.r_[members, SPECIAL[length % 3 :]]
        with numpy.errstate(all="ignore"):
            members, others = members.astype(dtype), others.astype(dtype)
        values = numpy.r_[others, members, numpy.sort(others)]
        agree(
            lambda np, a, v: [np.searchsorted(a, v), np.searchsorted(a, v, "right")],
            numpy.sort(members),
            values,
        )


@pytest.mark.parametrize("ends", [(-1e308, 1e308), (0, 1e-310), (-(2**63), 2**63 - 1)])
def test_searches_over_extreme_spans(rng, ends):
    members = numpy.array([ends[0], *[0] * 50, ends[1]])
    agree(lambda np, a, v: np.searchsorted(a, v), members, rng.choice(members, 2000))


def test_searches_in_disorder_stay_in_range(rng):
    for members in (rng.normal(size=900), rng.integers(-999, 999, 900)):
        places = np.searchsorted(members, rng.permutation(numpy.tile(members, 3)))
        assert places.min() >= 0 and places.max() <= 900


@pytest.mark.parametrize("knots", [1, 2, 40, 3000])
def test_interp(rng, knots):
    xp, fp = numpy.sort(rng.normal(size=knots).round(2)), rng.normal(size=knots)
    x = numpy.r_[rng.normal(size=3000), xp, numpy.linspace(-4, 4, 2000), inf, -inf]
    assert numpy.allclose(np.interp(x, xp, fp, -7, 7), numpy.interp(x, xp, fp, -7, 7), 1e-13)

    # Under a transform it is a composition, with the same bits.
    fp[::7] = rng.choice(SPECIAL, len(fp[::7]))
    x = np.append(x, nan)
    composed = arrax.vmap(lambda x: np.interp(x, xp, fp))(x[None])[0]
    assert_same(np.interp(x, xp, fp), numpy.asarray(composed))


@pytest.mark.parametrize("name", ["add", "multiply", "maximum", "minimum"])
@pytest.mark.parametrize("dtype", ["int32", "int64", "uint32", "uint64", "float32", "float64"])
def test_at_and_reduceat(rng, name, dtype):
    def at(np, target, indices, values):
        target = target.copy()
        getattr(np, name).at(target, indices, values)
        return target

    values = rng.choice([1, 1, -1] if name == "multiply" else range(-9, 9), 6000).astype(dtype)
    if dtype[0] == "f":
        values[[70, 5000]] = nan
    indices = numpy.r_[rng.integers(0, 50, 3000), rng.integers(-50, 50, 3000)]
    agree(at, values[:50], indices, values)
    agree(at, values[:150].reshape(50, 3), indices[2000:4000], values.reshape(-1, 3))
    starts = numpy.array([0, 1, 9, 9, 41, 80, 3, 200, 990])
    for shape, axis in [((6000,), 0), ((2000, 3), 0), ((6, 1000), 1), ((2, 1000, 3), 1)]:
        agree(lambda np, x, k=axis: getattr(np, name).reduceat(x, starts, k), values.reshape(shape))


@pytest.mark.parametrize("shape", [(1_000_000,), (500_000, 2)])
def test_long_segments_lose_no_accuracy(shape):
    total = np.add.reduceat(np.full(shape, 0.1, "float32"), [0])
    assert numpy.allclose(total, shape[0] / 10, rtol=2e-6)


@pytest.mark.parametrize("shape", [(0,), (3, 0), (1000,), (5, 64), (5, 131)])
@pytest.mark.parametrize("order", ["big", "little"])
def test_packed_bits(rng, shape, order):
    def both_ways(np, x):
        packed = np.packbits(x, -1, order)
        return packed, np.unpackbits(packed, -1, bitorder=order)

    for dtype in ("bool", "int8", "int32"):
        agree(both_ways, (rng.integers(-2, 2, shape) * 64).astype(dtype))


@pytest.mark.parametrize("most", [1, 4, 40])
def test_repeats_by_count(rng, most):
    agree(lambda np, x, counts: np.repeat(x, counts), *rng.integers(0, most, (2, 20_000)))


@pytest.mark.parametrize("density", [0.02, 0.25, 0.97])
def test_nonzero(rng, density):
    agree(lambda np, x: [*np.nonzero(x), *np.nonzero(x.reshape(3, -1))], rng.random(9003) < density)


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_many_short_parts(rng, dtype):
    def joins(np, x):
        uneven = np.split(x.ravel(), [0, 1, 70, 70, *range(100, x.size, 777)])
        return np.concatenate(uneven[::-1]), np.stack(list(x)[::-1]), np.array([*x, x[0]])

    agree(joins, rng.integers(0, 99, (300, 501)).astype(dtype))


def test_threads_change_no_bits():
    program = """if True:
        import zlib
        from arrax import np, sparse
        rng = np.random.default_rng(0)
        x, keys = rng.normal(size=200_000), rng.integers(0, 900, (2, 200_000))
        matrix, starts = sparse.csr_matrix((x, keys)), np.arange(0, 200_000, 777)
        results = [np.bincount(keys[0], x), np.histogram(x, 50, weights=x)[0]]
        results += [np.add.reduceat(x, starts), matrix @ x[:900], matrix.T @ x[:900]]
        results += [(matrix + matrix.T).data, (matrix[:50] @ matrix).data]
        results += [rng.integers(3 << 24, size=200_000), np.concatenate(np.split(x, 125)[::-1])]
        print([zlib.crc32(y.tobytes()) for y in results])
    """
    assert len({run_python(program, ARRAX_NUM_THREADS=threads) for threads in "13"}) == 1
