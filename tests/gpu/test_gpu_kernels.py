"""Each kernel at the sizes and layouts where it changes its way, which small rows do not reach."""

import itertools

import arrax
import numpy
import pytest
from agreement import GPU, compare, integers, noise
from arrax import np, npx
from harness import ALL, check

NAN, INF = float("nan"), float("inf")
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 40.0, 1e-310, 710.0, -1e200, 1e308, INF, -INF, NAN]
INEXACT_UNARY = """absolute sign sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos
    arctan sinh cosh tanh arcsinh arccosh arctanh isnan isinf isfinite""".split()


def assert_close_everywhere(function, *inputs):
    """Element by element, with the signs of zeros."""
    want, got = (function(*[np.array(x, device=on) for x in inputs]) for on in ("cpu", GPU))
    for ours, theirs in zip(got, want, strict=True):
        for part in (numpy.real, numpy.imag):
            a, b = part(ours.asnumpy()), part(theirs.asnumpy())
            numpy.testing.assert_allclose(a, b, rtol=1e-13, atol=1e-320)
            numpy.testing.assert_array_equal(numpy.signbit(a[b == 0]), numpy.signbit(b[b == 0]))


def test_special_values_of_real_functions():
    unary = [getattr(np, name) for name in [*INEXACT_UNARY, *"cbrt floor rint signbit".split()]]
    unary += [npx.sigmoid, npx.relu, npx.erf, npx.erfinv, npx.gammaln, npx.digamma, np.i0]
    assert_close_everywhere(lambda x: [*(f(x) for f in unary), *np.frexp(x)], SPECIAL)
    binary = """floor_divide remainder fmod power maximum minimum fmax fmin arctan2 hypot logaddexp
        logaddexp2 nextafter""".split()
    pairs = numpy.array(list(itertools.product(SPECIAL, repeat=2))).T
    assert_close_everywhere(lambda a, b: [getattr(np, name)(a, b) for name in binary], *pairs)


def test_special_values_of_complex_functions():
    z = [complex(re, im) for re, im in itertools.product(SPECIAL, repeat=2)]
    assert_close_everywhere(lambda z: [getattr(np, name)(z) for name in INEXACT_UNARY], z)
    assert_close_everywhere(lambda a, b: [a / b, b**3, np.sort(a), a < b], z, z[::-1])


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint32"])
def test_integers_wrap_and_never_trap(dtype):
    limits = numpy.iinfo(dtype)
    edges = numpy.array([limits.min, limits.max, -1, 0, 1, 2, 7, -7, limits.bits]).astype(dtype)
    names = "multiply floor_divide remainder fmod left_shift right_shift gcd lcm".split()
    compare(lambda a, b: [getattr(np, name)(a, b) for name in names], edges[:, None], edges)
    compare(lambda a: [abs(a), -a, np.bitwise_count(a), a ** (a & 63)], edges)


def test_casts_round_and_overflow_as_on_the_cpu():
    hard = [1 + 2**-11 + 2**-30, 1 + 2**-8 + 2**-30, 65519.9, 6e-8, 2.0**31, 2.0**63, 1e19, -3.9]
    compare(lambda x: [x.astype(dtype) for dtype in ALL], [*SPECIAL, *hard])


def test_any_byte_but_zero_is_true():
    mask = np.array([0, 1, 2, 255, 0], dtype="uint8")
    compare(lambda x: [(m := x.view("bool")).sum(), m == m[1], m.nonzero(), m.argsort()], mask)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_maps_over_unaligned_and_many_axes(dtype):
    def views(x):
        cube = x[:3000].reshape(2, 3, 4, 5, 5, 5)
        sums = [x + x, x[1:] + x[:-1], x[::-3] + x[::3], cube + cube.transpose(0, 1, 2, 5, 3, 4)]
        x[3:1030] += x[7]
        return sums, cube[:, ::2, ::2, ::2, ::2, ::2] + 1, x

    compare(views, noise(3001, dtype=dtype))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((70_001,), 0), ((3, 9000), 1), ((9000, 3), 0), ((300, 70), 0), ((6, 5, 7, 30), (0, 2, 3))],
)
def test_reductions_in_teams_and_parts(shape, axis):
    compare(lambda x: [x.sum(axis), x.var(axis), x.max(axis)], noise(*shape) + 1000, ulps=16)
    if isinstance(axis, int):
        ties = integers(5, *shape).astype("float32")
        compare(lambda x: [x.argmax(axis), np.where(x == 3, NAN, x).argmax(axis)], ties)


def test_a_long_sum_loses_little():
    total = np.broadcast_to(np.array(0.1, "float32", device=GPU), (1 << 20,)).sum()
    check(total, 0.1 * 2**20, "float32", rtol=1e-6)


@pytest.mark.parametrize(
    ("shape", "axis"), [((20_000,), 0), ((3, 1500), 1), ((900, 3), 0), ((70, 65), 1)]
)
def test_scans_in_tiles_and_parts(shape, axis):
    x = integers(100, *shape)
    compare(lambda x: [x.cumsum(axis), np.subtract.accumulate(x, axis), x[::-1].cumsum(axis)], x)


@pytest.mark.parametrize("shape", [(5000,), (3, 1025), (300, 7)])
def test_sorts_are_stable_across_tiles(shape):
    x = np.where(integers(20, *shape, seed=1) == 0, NAN, integers(50, *shape)).astype("float32")
    compare(lambda x: [np.sort(x), x.argsort(), npx.topk(x, k=5, ret_typ="both")], x)
    compare(lambda x: np.searchsorted(np.sort(x.ravel()), x, "right"), x)


@pytest.mark.parametrize(
    ("shape", "axis"), [((37, 300), 1), ((5, 7, 9), 1), ((40, 9), 0), ((2, 9000), 1)]
)
def test_softmax_fused_and_in_stages(shape, axis):
    compare(lambda x: [npx.softmax(x, axis=axis), npx.log_softmax(x.T)], noise(*shape), ulps=16)


def test_a_pipeline_is_one_kernel():
    @arrax.jit
    def normalized(x, gain):
        centred = x - x.mean(1, keepdims=True)
        return centred / np.sqrt((centred * centred).mean(1, keepdims=True)) * gain, centred

    x, gain = noise(131, 523), noise(523)
    assert normalized.explain(x.to_device(GPU), gain.to_device(GPU)).startswith("1 kernel")
    compare(normalized, x, gain, ulps=16)


def test_scatters_keep_the_order_of_their_indices():
    def scatters(target, indices, values):
        replaced, added, counted = target.copy(), target.copy(), np.zeros(40, "int64")
        replaced[indices] = values
        np.add.at(added, indices, values)
        np.add.at(counted, indices, 1)
        target.T[:, np.arange(0, 40, 3)] = 7
        return replaced, added, counted, target

    compare(scatters, noise(40, 3), integers(80, 1500) - 40, noise(1500, 3))


def test_gathers_and_masks():
    def picks(x, rows):
        return x[rows], x[rows, 1:], x[::2, ::-1][rows // 2], x[x > 0], x[x[:, 0] > 0], x.nonzero()

    compare(picks, noise(700, 12), integers(700, 4, 90))


@pytest.mark.parametrize("width", [0, 3])
def test_an_index_out_of_range_is_an_error_that_changes_nothing(width):
    x, message = np.ones((5, width), device=GPU), "index -6 is out of bounds for axis 0 with size 5"
    with pytest.raises(IndexError, match=message):
        x[[0, -6, 9]]
    with pytest.raises(IndexError, match=message):
        x[[0, -6, 9]] = 2
    assert x[[0, 4]].tolist() == [[1] * width] * 2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_random_numbers_are_the_cpus(dtype):
    def draws():
        rng = np.random.default_rng(7)
        exact = [rng.random(1001, dtype), rng.integers(-3, 2**62 + 2**61, 501), rng.permutation(9)]
        exact += [rng.integers(-9, 3 << 24, 2001), rng.integers(-3, 4, 7, "int8")]
        return exact, rng.standard_normal(1001, dtype), rng.gamma(2.0, size=5), rng.poisson(3, 5)

    compare(lambda: draws()[0])
    compare(draws, ulps=8)


def stored_as(x, order):
    """The same matrices with other strides."""
    wide = np.concatenate([x, x, x], -1)
    return {
        "rows": x,
        "columns": x.mT.copy().mT,
        "padded": wide[..., x.shape[-1] : 2 * x.shape[-1]],
        "reversed": x[..., ::-1, :].copy()[..., ::-1, :],
    }[order]


@pytest.mark.parametrize(
    "shapes",
    [
        [(5, 7), (7, 3)],
        [(1, 7), (7, 1)],
        [(5, 1), (1, 3)],
        [(4, 5, 7), (4, 7, 3)],
        [(2, 4, 5, 7), (7, 3)],
        [(5, 7), (4, 7, 3)],
        [(2, 1, 5, 7), (4, 7, 3)],
    ],
)
def test_matrices_in_every_storage(shapes):
    orders = list(itertools.product(["rows", "columns", "padded", "reversed"], repeat=2))
    factors = [noise(*shape) for shape in shapes]
    compare(lambda a, b: [stored_as(a, i) @ stored_as(b, j) for i, j in orders], *factors, ulps=16)


@pytest.mark.parametrize(
    "dtype", ["float16", "bfloat16", "complex64", "complex128", "int8", "bool"]
)
def test_products_in_other_dtypes(dtype):
    a, b = (noise(*shape, dtype="float64") * 3 for shape in [(2, 5, 70), (70, 3)])
    if "complex" in dtype:
        a, b = a + 1j * a[::-1], b - 1j * b[::-1]
    compare(np.matmul, a.astype(dtype), b.astype(dtype), ulps=8)


def with_gradients(function):
    def results(*inputs):
        result, pull = arrax.vjp(function, *inputs)
        return result, pull(result)

    return results


CONVOLUTIONS = [
    ((2, 4, 9), (6, 2, 3), {"num_group": 2, "stride": (2,), "pad": (1,)}),
    ((2, 3, 7, 8), (4, 3, 3, 2), {"stride": (2, 1), "pad": (2, 0), "dilate": (1, 2)}),
    ((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), {"stride": (1, 2, 3), "pad": (0, 1, 1)}),
]


@pytest.mark.parametrize(("images", "filters", "options"), CONVOLUTIONS)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_convolutions_with_channels_first_and_last(images, filters, options, dtype):
    def both(x, w, bias):
        last = np.moveaxis(np.ascontiguousarray(np.moveaxis(x, 1, -1)), -1, 1)
        convolve = with_gradients(lambda *operands: npx.convolution(*operands, **options))
        return convolve(x, w, bias), convolve(last, w, bias)

    compare(
        both, *(noise(*shape, dtype=dtype) for shape in (images, filters, filters[:1])), ulps=32
    )


@pytest.mark.parametrize(("images", "filters", "options"), CONVOLUTIONS)
def test_convolutions_that_cudnn_declines(images, filters, options, driver, monkeypatch):
    monkeypatch.setenv("STAND_IN_CUDNN_DECLINES", "1")
    convolve = with_gradients(lambda x, w: npx.convolution(x, w, no_bias=True, **options))
    compare(convolve, noise(3, *images[1:]), noise(*filters), ulps=32)


@pytest.mark.parametrize(
    "options",
    [
        {"pool_type": "max"},
        {"pool_type": "avg", "pooling_convention": "full"},
        {"pool_type": "avg", "count_include_pad": False},
    ],
)
def test_overlapping_windows(options):
    def pool(x):
        return npx.pooling(x, kernel=(3, 2), stride=(2, 1), pad=(1, 1), **options)

    compare(with_gradients(pool), integers(4, 2, 3, 8, 5).astype("float32"), ulps=8)


def test_tf32_is_used_only_on_request():
    x, ones = np.full((64, 64), 1 + 2**-12, "float32", device=GPU), np.ones((64, 64), "float32")
    ones = ones.to_device(GPU)

    def products():
        images = np.broadcast_to(x[:, :, None, None], (64, 64, 8, 8))
        responses = npx.convolution(images[:2], ones[:, :, None, None], no_bias=True)
        return float((x @ ones)[0, 0]), float(responses[0, 0, 0, 0])

    assert products() == (64 + 2**-6,) * 2
    assert npx.allow_tf32() is False
    try:
        assert products()[0] == 64
    finally:
        npx.allow_tf32(False)
