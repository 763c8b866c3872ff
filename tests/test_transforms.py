"""Calling conventions of the transforms, their nesting, and writes under them."""

import collections
import dataclasses
import gc
import itertools
import weakref

import arrax
import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.arrays import arr, leaf
from harness.isolation import isolated, needs_unix, peak_megabytes
from harness.programs import Program


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: object
    bias: object = None


Pair = collections.namedtuple("Pair", "left right")


def test_gradient_is_nested_as_its_argument():
    def loss(scale, params, *, power):
        layer, pair = params["layer"], params["pair"]
        return scale * (layer.weight**power).sum() + pair.left * pair.right[0], "note"

    params = {"layer": Layer(arr([1, 2])), "pair": Pair(3.0, [arr(4)])}
    (value, note), (dscale, grads) = arrax.value_and_grad(loss, (0, -1), True)(2.0, params, power=2)
    assert (float(value), note, float(dscale)) == (22, "note", 5)
    check(grads["layer"].weight, [4, 8])
    assert grads["layer"].bias is None
    assert grads["pair"] == Pair(4, [3])


def test_captured_argument_is_a_constant():
    x = arr(3)
    check(arrax.grad(lambda y: y * x)(x), 3)
    check(arrax.grad(lambda y: y * arrax.grad(lambda z: y + z)(y))(x), 1)
    check(arrax.jvp(lambda y: y * arrax.jvp(lambda z: y + z, [y], [1.0])[1], [x], [1.0])[1], 1)


def test_gradients_are_arrays_of_their_own():
    a, b = arrax.grad(lambda a, b, unused=0: (a + b).sum(), (0, 1))(arr([1, 2]), arr([3, 4]))
    a += 1
    check(b, [1, 1])
    check(arrax.grad(lambda x: arr(1))(arr([1, 2])), [0, 0])


def test_vjp_can_be_pulled_many_times_and_after_its_input_changes():
    x = arr([1, 2])
    output, pullback = arrax.vjp(lambda x: {"square": x * x, "sum": x.sum()}, x)
    x[:] = 0
    check(output["square"], [1, 4])
    check(pullback({"sum": 1.0, "square": arr([0, 1])})[0], [1, 5])
    check(pullback({"sum": 0.0, "square": arr([1, 0])})[0], [2, 0])


def test_jacobian_and_hessian():
    blocks = arrax.jacobian(lambda a, b: [a * b, b.sum()], (0, 1))(arr([1, 2]), arr([[3, 4]]))
    check(blocks[0][0], [[[3, 0], [0, 4]]])
    check(blocks[1][1], [[1, 1]])
    check(arrax.hessian(lambda x: x[0] ** 2 * x[1])(arr([3, 5])), [[10, 6], [6, 0]])


def test_derivatives_of_high_order_in_every_mix_of_modes():
    def forward(function):
        return lambda x: arrax.jvp(function, [x], [1.0])[1]

    def recorded(function):
        def derivative(x):
            x = x * 1
            with autograd.record():
                x = x + leaf(0)
                return autograd.grad(function(x), x, create_graph=True)

        return derivative

    for modes in itertools.product([arrax.grad, forward, recorded], repeat=3):
        function = np.sin
        for mode in modes:
            function = mode(function)
        if modes[0] is modes[2] is recorded and modes[1] is not recorded:
            with pytest.raises(RuntimeError, match="began outside a transform"):
                function(arr(0.5))
            continue
        check(function(arr(0.5)), -numpy.cos(0.5), rtol=1e-12)
        check(arrax.jit(arrax.vmap(function))(arr([0.5])), [-numpy.cos(0.5)], rtol=1e-12)


def test_transforms_inside_a_recording():
    w = leaf([1, 2])
    with autograd.record():
        slopes = arrax.vmap(arrax.grad(lambda x: (w * x * x).sum()))(arr([1, 3]))
    slopes.backward()
    check(w.grad, [8, 8])


def test_vmap_axes():
    x, y = np.arange(6.0).reshape(2, 3), np.arange(2.0)
    mapped = arrax.vmap(
        lambda d, k: (d["x"] * d["y"] + k, d["y"]), ({"y": None, "x": 1},), (1, None)
    )
    product, shared = mapped({"x": x, "y": y}, k=arr([0, 10, 20]))
    check(product, [[0, 10, 20], [3, 14, 25]])
    check(shared, [0, 1])
    check(arrax.vmap(arrax.vmap(np.subtract, (None, 0)), (0, None))(y, y), [[0, -1], [1, 0]])
    check(arrax.vmap(np.sum)(np.zeros((0, 3))), [])
    check(arrax.vmap(lambda x: y, out_axes=None)(np.zeros(0)), [0, 1])


def test_vmap_gives_each_member_its_own_random_numbers():
    draws = arrax.vmap(lambda x: x + np.random.uniform())(np.zeros(50))
    assert len(set(draws.tolist())) == 50


@pytest.mark.parametrize("axis", [0, 1])
def test_writes_to_an_argument_reach_the_caller(axis):
    def clear_first(x):
        x[0] = 0
        return x.sum()

    x, w = np.ones((2, 2)), leaf([[1, 2], [3, 4]])
    arrax.vmap(clear_first, axis)(x)
    check(np.moveaxis(x, axis, 0), [[0, 1], [0, 1]])
    with autograd.record():
        doubled = w * 2
        check(arrax.grad(clear_first)(doubled), [[0, 0], [1, 1]])
    doubled.backward()
    check(w.grad, [[0, 0], [2, 2]])


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: arrax.grad(np.sin)(np.ones(2)), TypeError, r"shape \(2,\)"),
        (lambda: arrax.grad(np.sin)(1), TypeError, "int64"),
        (lambda: arrax.grad(np.sin, 1)(1.0), TypeError, "argnums 1"),
        (lambda: arrax.jvp(np.sin, [np.ones(2)], [np.ones(3)]), ValueError, r"\(3,\)"),
        (lambda: arrax.vmap(np.add)(np.ones(2), np.ones(3)), ValueError, r"\(2,\) and \(3,\)"),
        (lambda: arrax.vmap(lambda x: x if x else -x)(np.ones(2)), RuntimeError, "npx.cond"),
        (lambda: arrax.vmap(np.zeros(2).__iadd__)(np.ones(3)), ValueError, "from outside"),
        (lambda: arrax.grad(lambda x: {}["key"])(1.0), KeyError, "key"),
    ],
)
def test_misuse_says_why_and_leaves_no_level_behind(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
    check(arrax.grad(np.square)(3.0), 6)


@pytest.mark.parametrize("transform", [arrax.grad, arrax.vmap, arrax.checkpoint, arrax.jit])
def test_arguments_and_results_are_freed_without_the_collector(transform):
    gc.disable()
    try:
        arrays = [np.ones(2)]
        arrays.append(transform(np.sum)(arrays[0]))
        arrays = [weakref.ref(x) for x in arrays]
        assert [x() is None for x in arrays] == [True, True]
    finally:
        gc.enable()


def test_modes_and_marked_variables():
    x, buffer = arr([1, 2]), arr([10, 10])
    autograd.mark_variables(x, buffer, "add")
    assert not autograd.is_training()
    with autograd.record():
        with autograd.predict_mode():
            assert (autograd.is_recording(), autograd.is_training()) == (True, False)
            y = x * npx.stop_gradient(x)
        assert autograd.is_training()
    y.backward()
    check(buffer, [11, 12])


def test_checkpoint_repeats_draws_and_reads_captured_arrays_as_they_were():
    w, calls = leaf([1, 2, 3]), np.zeros(())

    def block(x):
        np.add(calls, 1, out=calls)
        return np.tanh(x * w * np.random.uniform(size=3)) ** 2

    gradients = []
    for wrap in [lambda f: f, arrax.checkpoint, lambda f: arrax.checkpoint(arrax.checkpoint(f))]:
        np.random.seed(0)
        x = arr([0.1, 0.2, 0.3])
        with autograd.record():
            y = wrap(block)(wrap(block)(x))
        x[:] = 9
        y.backward()
        gradients.append(w.grad.tolist())
    assert gradients[0] == gradients[1] == gradients[2]
    check(calls, 6)


@needs_unix
@pytest.mark.parametrize("is_jitted", [False, True])
@isolated
def test_checkpoint_keeps_only_the_inputs(is_jitted):
    @arrax.checkpoint
    def block(x):
        for _ in range(8):
            x = np.cumsum(np.sin(x), 1) / 10
        return x

    def loss(x):
        for _ in range(8):
            x = block(x)
        return x.sum()

    x, before = np.ones((100_000, 10)), peak_megabytes()
    (arrax.jit(arrax.grad(loss)) if is_jitted else arrax.grad(loss))(x)
    # Keeping all 64 intermediates would take 490 MB.
    assert peak_megabytes() - before < 200


@pytest.mark.parametrize("seed", range(60))
def test_random_program_under_every_transform(seed):
    program, rng, traces = Program(seed), numpy.random.default_rng(seed), []

    def function(x):
        return program(np, x.copy())

    def counted(x):
        traces.append(None)
        return program(np, x)

    gradient = arrax.grad(function)
    fused, fused_gradient = arrax.jit(counted), arrax.jit(gradient)
    close = {"rtol": 1e-8, "atol": 1e-8}
    for size in [4, 0, 1, 7]:
        start, change = rng.standard_normal((2, size, size))
        x, theirs, written = np.array(start), start.copy(), np.array(start)
        check(fused(written), program(numpy, theirs), **close)
        check(written, theirs, **close)

        expected = gradient(x).asnumpy()
        check(fused_gradient(x), expected, **close)
        check(arrax.grad(arrax.jit(function))(x), expected, **close)
        check(arrax.grad(arrax.checkpoint(function))(x), expected, **close)
        check(arrax.jvp(function, [x], [change])[1], (expected * change).sum(), **close)
        check(arrax.vmap(gradient)(np.stack([x * 2, x]))[1], expected, **close)

        curvature = arrax.jvp(gradient, [x], [change])[1]
        check(arrax.grad(lambda x, v=change: (gradient(x) * v).sum())(x), curvature, **close)
        ahead, behind = (gradient(x + step * change) for step in (1e-6, -1e-6))
        check(curvature, (ahead - behind) / 2e-6, rtol=1e-4, atol=1e-4)
    assert len(traces) == 1


@pytest.mark.parametrize("seed", range(25))
def test_random_program_fused_at_a_size_that_is_cut_into_blocks(seed):
    program, start = Program(seed), numpy.random.default_rng(seed).standard_normal((300, 300)) / 300
    eager, fused = np.array(start), np.array(start)
    check(arrax.jit(lambda x: program(np, x))(fused), program(np, eager), rtol=1e-6)
    check(fused, eager, rtol=1e-5, atol=1e-5)
