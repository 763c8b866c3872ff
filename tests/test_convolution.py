"""Convolution and pooling: each method of the kernels, their edges, and the options."""

import hashlib

import arrax
import numpy
import pytest
from arrax import np, npx
from harness import assert_same, check, images
from harness.isolation import isolated, needs_unix, peak_megabytes, run_python
from harness.values import generator

# The images, the filters and the options. Each reaches another method, or another way to cut it.
LAYERS = {
    "one channel": ((5, 1, 28, 28), (7, 1, 5, 5), {"pad": 2}),
    "few channels": ((9, 6, 14, 14), (16, 6, 5, 5), {"pad": 2}),
    "stem": ((1, 3, 45, 61), (20, 3, 7, 7), {"pad": 3, "stride": 2}),
    "pointwise": ((3, 300, 7, 9), (140, 300, 1, 1), {}),
    "shortcut": ((2, 24, 14, 15), (40, 24, 1, 1), {"stride": 2}),
    "strided": ((3, 50, 13, 14), (33, 50, 3, 3), {"pad": 1, "stride": 2}),
    "unfolded": ((3, 70, 9, 11), (65, 70, 5, 3), {"pad": (2, 0)}),
    "unfolded stem": ((2, 3, 45, 70), (50, 3, 7, 7), {"pad": 3, "stride": 2}),
    "unfolded, groups": ((2, 12, 700), (100, 6, 4), {"pad": 5, "dilate": 2, "num_group": 2}),
    "depthwise": ((2, 37, 19, 20), (37, 1, 3, 3), {"pad": 1, "num_group": 37}),
    "multiplier": ((2, 5, 40, 70), (10, 1, 3, 3), {"pad": 1, "stride": 2, "num_group": 5}),
    "atrous": ((1, 8, 20, 20), (9, 8, 3, 3), {"pad": 12, "dilate": 12}),
    "long": ((1, 2, 9000), (3, 2, 9), {"dilate": 2, "stride": 3}),
    "wide rows": ((1, 2, 9, 700), (2, 2, 3, 2), {"pad": (4, 3)}),
    "volume": ((2, 8, 6, 9, 10), (6, 4, 3, 2, 3), {"pad": 1, "stride": (2, 1, 1), "num_group": 2}),
    "winograd": ((11, 50, 14, 15), (70, 50, 3, 3), {"pad": 1}),
    "winograd, deep": ((1, 200, 10, 13), (150, 200, 3, 3), {}),
    "winograd, groups": ((1, 96, 38, 41), (96, 48, 3, 3), {"pad": (3, 0), "num_group": 2}),
}


def random(*shape, dtype="float32"):
    return generator(shape).standard_normal(shape).astype(dtype)


def interleaved(x):
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(x, 1, -1)), -1, 1)


def with_gradients(function, *arrays):
    """The result, the weights that it is summed with, and the gradient of each array."""
    result, pull = arrax.vjp(function, *arrays)
    weights = random(*result.shape, dtype=result.dtype)
    return result, weights, pull(np.array(weights))


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize(
    ("dtype", "arrange"),
    [("float32", np.asarray), ("float32", interleaved), ("float64", np.asarray)],
)
def test_layers_and_their_gradients(name, dtype, arrange):
    shape, filters, options = LAYERS[name]
    x, w, b = (random(*each, dtype=dtype) for each in (shape, filters, filters[:1]))
    y, grad, (dx, dw, _) = with_gradients(
        lambda *arrays: npx.convolution(*arrays, **options), arrange(x), arrange(w), np.array(b)
    )
    assert_same(y, images.convolution(x, w, b, **options), 32)
    assert_same(dw, images.filter_gradient(x, grad, filters[2:], **options), 32)
    adj = numpy.subtract(shape, images.deconvolution(grad[:1], w, **options).shape)[2:]
    assert_same(dx, images.deconvolution(grad, w, adj=adj, **options), 32)


@pytest.mark.parametrize("name", LAYERS)
def test_layers_agree_with_pytorch(name):
    torch = pytest.importorskip("torch")
    shape, filters, options = LAYERS[name]
    arrays = [random(*each, dtype="float64") for each in (shape, filters, filters[:1])]
    y, grad, ours = with_gradients(
        lambda *xs: npx.convolution(*xs, **options), *map(np.array, arrays)
    )
    names = {"pad": "padding", "dilate": "dilation", "num_group": "groups", "stride": "stride"}
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    convolve = getattr(torch.nn.functional, f"conv{len(shape) - 2}d")
    want = convolve(*tensors, **{names[key]: value for key, value in options.items()})
    theirs = torch.autograd.grad(want, tensors, torch.tensor(grad))
    assert_same([y, *ours], [tensor.detach().numpy() for tensor in (want, *theirs)], 64)


def digest_of_layers():
    digest = hashlib.sha256()
    for shape, filters, options in LAYERS.values():
        arrays = np.array(random(4 * shape[0], *shape[1:])), np.array(random(*filters))

        def layers(x, w, options=options):
            return npx.pooling(npx.convolution(x, w, **options), kernel=3, stride=2, pad=1)

        y, _, gradients = with_gradients(layers, *arrays)
        digest.update(b"".join(result.tobytes() for result in (y, *gradients)))
    return digest.hexdigest()


def test_layers_have_the_same_bits_on_any_number_of_threads():
    code = "import test_convolution; print(test_convolution.digest_of_layers())"
    assert len({run_python(code, ARRAX_NUM_THREADS=str(count)) for count in (1, 2, 7)}) == 1


@needs_unix
@isolated
def test_scratch_memory_is_small_beside_the_images():
    x, w = np.ones((8, 4, 500, 500), "float32"), np.ones((1, 4, 5, 5), "float32")
    before = peak_megabytes()
    arrax.grad(lambda w: npx.convolution(x, w).sum())(w)
    assert peak_megabytes() - before < x.nbytes / 2**20


def test_random_geometries():
    rng = generator("geometries")
    for _ in range(150):
        rank, groups = (int(n) for n in rng.integers(1, 4, 2))
        kernel, stride, dilate, pad = (rng.integers(low, 5, rank) for low in (1, 1, 1, 0))
        options = {"stride": stride, "dilate": dilate, "pad": pad, "num_group": groups}
        space = numpy.maximum((kernel - 1) * dilate + 1 - 2 * pad, 1) + rng.integers(0, 7, rank)
        rows, channels = rng.integers(1, 9, 2)
        x = random(2, groups * channels, *space, dtype="float64")
        w = random(groups * rows, channels, *kernel, dtype="float64")
        y, grad, (dx, dw) = with_gradients(
            lambda *xs, options=options: npx.convolution(*xs, **options), np.array(x), np.array(w)
        )
        adj = (space + 2 * pad - (kernel - 1) * dilate - 1) % stride
        want = [
            images.convolution(x, w, **options),
            images.deconvolution(grad, w, adj=adj, **options),
            images.filter_gradient(x, grad, kernel, **options),
        ]
        assert_same([y, dx, dw], want, 32, f"{x.shape} {w.shape} {options}")


POOLS = {
    "halves": ((3, 5, 28, 36), {"kernel": 2, "stride": 2}),
    "short halves": ((40, 9, 6, 6), {"kernel": 2, "stride": 2}),
    "odd halves": ((2, 5, 9, 11), {"kernel": 2, "stride": 2}),
    "overlapping": ((2, 19, 50, 47), {"kernel": 3, "stride": 2, "pad": 1}),
    "rounded up": ((2, 3, 12, 300), {"kernel": 3, "stride": 2, "pooling_convention": "full"}),
    "gaps": ((1, 2, 5000), {"kernel": 2, "stride": 7}),
    "volume": ((2, 1, 12, 13, 14), {"kernel": 3, "stride": 1, "pad": 1}),
}


@pytest.mark.parametrize("name", POOLS)
@pytest.mark.parametrize("arrange", [np.asarray, interleaved])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_maxima_and_their_gradients_with_ties(name, arrange, dtype):
    shape, options = POOLS[name]
    x = random(*shape, dtype=dtype).round()
    y, grad, (dx,) = with_gradients(lambda x: npx.pooling(x, **options), arrange(x))
    check(y, images.pooling(x, **options), dtype)
    # Less a little for each later position, the maxima are the first and say where they are.
    ranks = numpy.arange(x.size).reshape(shape)
    peaks = (y.asnumpy() * 2.0**24 - images.pooling(x * 2.0**24 - ranks, **options)).astype(int)
    assert_same(
        dx, numpy.bincount(peaks.ravel(), grad.ravel(), x.size).reshape(shape).astype(dtype), 8
    )


@pytest.mark.parametrize("name", POOLS)
@pytest.mark.parametrize("pool_type", ["max", "avg"])
def test_pooling_agrees_with_pytorch(name, pool_type):
    torch = pytest.importorskip("torch")
    shape, options = POOLS[name]
    x = random(*shape).round()
    y, grad, (dx,) = with_gradients(
        lambda x: npx.pooling(x, pool_type=pool_type, **options), np.array(x)
    )
    tensor = torch.tensor(x, requires_grad=True)
    pool = getattr(torch.nn.functional, f"{pool_type}_pool{len(shape) - 2}d")
    sizes = (options.get(key, 0) for key in ("kernel", "stride", "pad"))
    want = pool(tensor, *sizes, ceil_mode="pooling_convention" in options)
    want.backward(torch.tensor(grad))
    assert_same([y, dx], [want.detach().numpy(), tensor.grad.numpy()], 8)


@pytest.mark.parametrize(
    "options", [{"kernel": 2, "stride": 2}, {"kernel": 3}, {"global_pool": True}]
)
def test_a_nan_is_the_maximum_and_takes_the_gradient(options):
    x = random(1, 2, 20, 20)
    x[0, 1, 5, 6] = numpy.nan
    y, pull = arrax.vjp(lambda x: npx.pooling(x, **options), np.array(x))
    reference = {"kernel": 20} if "global_pool" in options else options
    check(y, images.pooling(x, **reference), "float32")
    (dx,) = pull(np.isnan(y).astype("float32"))
    check(dx, numpy.isnan(x) * int(np.isnan(y).sum()), "float32")


def test_windows_outside_the_image():
    x = np.array([[[1.0, 2.0]]])
    options = {"kernel": 1, "pad": 1, "count_include_pad": False}
    check(npx.pooling(x, **options), [[[-numpy.inf, 1, 2, -numpy.inf]]])
    check(npx.pooling(x, pool_type="avg", **options), [[[0, 1, 2, 0]]])
    check(arrax.grad(lambda x: npx.pooling(x, **options).sum())(x), [[[1, 1]]])


def test_odd_powers_keep_their_sign():
    check(
        npx.pooling([[[-2.0, 0, 0]]], kernel=2, pool_type="lp", p_value=3), [[[-2, 0]]], rtol=1e-15
    )


def test_empty_batches_and_images():
    x, w = np.ones((0, 2, 5)), np.ones((3, 2, 2))
    check(arrax.grad(lambda w: npx.convolution(x, w).sum())(w), numpy.zeros(w.shape))
    check(npx.convolution(np.ones((1, 2, 0)), w, [1, 2, 3], pad=1), [[[1], [2], [3]]])
    assert arrax.vmap(lambda w: npx.convolution(np.ones((1, 2, 5)), w))(w[None][:0]).shape == (
        0,
        1,
        3,
        4,
    )


def test_vast_steps_cost_nothing():
    x, w, far = np.array([[[1.0, 2.0]]]), np.array([[[3.0, 5.0]]]), 2**31 - 1
    y, pull = arrax.vjp(lambda x, w: npx.convolution(x, w, stride=far, dilate=far, pad=far), x, w)
    check(y, [[[5, 3]]])
    assert_same(pull(np.ones_like(y)), (numpy.array([[[8.0, 0]]]), numpy.ones((1, 1, 2))))
    check(npx.pooling(x, kernel=far, stride=far, pad=far - 2), [[[2]]])


def test_a_result_lies_in_memory_as_the_data_does():
    x, w = np.ones((2, 3, 6, 6)), np.ones((5, 3, 3, 3))
    for layer in (lambda x: npx.convolution(x, w), lambda x: npx.pooling(x, kernel=2)):
        assert layer(x).flags.c_contiguous
        assert np.moveaxis(layer(interleaved(x)), 1, -1).flags.c_contiguous


def test_arguments_that_shapes_imply_and_hints():
    x, w, b = (
        np.ones((1, 2, 4, 4), "float32"),
        np.ones((3, 2, 2, 2), "float16"),
        np.ones(3, "float32"),
    )
    hints = {
        "workspace": 64,
        "cudnn_tune": "fastest",
        "cudnn_off": True,
        "stride": (),
        "layout": "NCHW",
    }
    y = npx.convolution(
        data=x, weight=w, bias=b, kernel=(2, 2), num_filter=3, no_bias=True, **hints
    )
    check(y, numpy.full((1, 3, 3, 3), 8), "float32")


def test_target_shape_overrides_the_padding():
    x, w = np.array(random(1, 2, 4, 4)), np.array(random(2, 3, 3, 3))
    y = npx.deconvolution(x, w, stride=2, pad=9, target_shape=(8, 5))
    check(y, npx.deconvolution(x, w, stride=2, pad=(1, 2), adj=(1, 0)), "float32")


@pytest.mark.parametrize(
    ("operator", "weight", "options", "message"),
    [
        (npx.convolution, (4, 3, 3, 3), {}, r"\(4, 3, 3, 3\) do not fit 2 channels"),
        (npx.convolution, (3, 1, 3, 3), {"num_group": 2}, "`num_group` 2"),
        (npx.convolution, (4, 2, 3, 3), {"num_group": 0}, "`num_group` 0"),
        (npx.convolution, (4, 2, 3), {}, "do not have the axes"),
        (npx.convolution, (4, 2, 0, 3), {}, "are empty"),
        (npx.convolution, (4, 2, 3, 3), {"dilate": 3}, "spans 7 does not fit 5"),
        (npx.convolution, (4, 2, 3, 3), {"kernel": (3, 2)}, r"`kernel` is \(3, 2\)"),
        (npx.convolution, (4, 2, 3, 3), {"num_filter": 5}, "`num_filter` is 5"),
        (npx.convolution, (4, 2, 3, 3), {"stride": (1, 0)}, "`stride` must be from 1"),
        (npx.convolution, (4, 2, 3, 3), {"pad": -1}, "`pad` must be from 0"),
        (npx.convolution, (4, 2, 3, 3), {"pad": 2**31 - 1}, "too big"),
        (npx.convolution, (4, 2, 3, 3), {"pad": (1, 1, 1)}, "2 axes of space"),
        (npx.convolution, (4, 2, 3, 3), {"bias": [1.0]}, "does not match 4 filters"),
        (npx.convolution, (4, 2, 3, 3), {"no_bias": False}, "there is no bias"),
        (npx.convolution, (4, 2, 3, 3), {"layout": "NWC"}, "NWC does not describe"),
        (npx.deconvolution, (4, 2, 3, 3), {}, "do not fit 2 channels"),
        (npx.deconvolution, (2, 2, 3, 3), {"adj": 1}, "`adj` of 1"),
        (npx.deconvolution, (2, 2, 3, 3), {"pad": 4}, "`pad` of 4"),
        (npx.deconvolution, (2, 2, 3, 3), {"target_shape": (7, 8)}, "8 of the 7"),
        (npx.pooling, None, {}, "`kernel` or `global_pool`"),
        (npx.pooling, None, {"kernel": 6}, "window of 6 does not fit 5"),
        (npx.pooling, None, {"kernel": 2, "pool_type": "lp"}, "`p_value`"),
        (npx.pooling, None, {"kernel": 2, "pad": 1, "pooling_convention": "same"}, "no `pad`"),
    ],
)
def test_errors(operator, weight, options, message):
    arrays = [np.ones(shape) for shape in ((1, 2, 5, 5), weight) if shape]
    with pytest.raises(ValueError, match=message):
        operator(*arrays, **options)


@pytest.mark.parametrize("value", [numpy.nan, numpy.inf])
def test_a_value_that_is_not_finite_stays_in_its_windows(value):
    x, filters = np.ones((4, 64, 16, 16), "float32"), np.ones((64, 64, 3, 3), "float32")
    x[1, 2, 5, 6] = value
    expected = numpy.full(x.shape, True)
    expected[1, :, 4:7, 5:8] = False
    check(np.isfinite(npx.convolution(x, filters, pad=1)), expected, "bool")
    check(np.isfinite(npx.deconvolution(x, filters, pad=1)), expected, "bool")
