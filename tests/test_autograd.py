"""Recording, backward passes and gradient buffers."""

import threading

import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.arrays import arr, leaf
from harness.isolation import isolated, needs_unix, peak_megabytes


def test_grad_nan_from_product_with_zero():
    """The gradient of a product is the product of the other factors, zeros included."""
    x = leaf([[5, 0, 3], [0, 7, 0], [2, 3, 4]])
    with autograd.record():
        y = np.prod(x, axis=1)
    y.backward()
    check(x.grad, [[0, 15, 0], [0, 0, 0], [12, 8, 6]], rtol=1e-12)


def test_grad_nan_from_power_at_zero():
    """Powers of a zero base have finite gradients in both base and exponent."""
    base, exponent = leaf([0.0, 0.0, 1.0]), leaf([3.0, 1.0, 2.0])
    with autograd.record():
        y = base**exponent + base**0
    y.backward()
    check(base.grad, [0, 1, 2], rtol=1e-12)
    check(exponent.grad, [0, 0, 0], atol=1e-12)


def test_grad_upstream_ignored_by_pad():
    """Padding passes back the interior of the gradient that it is given."""
    x = leaf([[1, 1], [1, 1]])
    weights = arr([[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]])
    with autograd.record():
        y = (np.pad(x, ((1, 0), (1, 1)), mode="constant") * weights).sum()
    y.backward()
    check(x.grad, [[6, 7], [10, 11]])


def test_grad_sent_to_wrong_branch_of_where():
    """With a scalar in one branch, the gradient reaches only the selected elements."""
    x = leaf([1, 2, 3, 4])
    mask = arr([True, True, False, True], "bool")
    with autograd.record():
        y = 2 * np.where(mask, x, 0.5) + 7 * np.where(mask, 0.5, x)
    y.backward()
    check(x.grad, [2, 2, 7, 2])


def test_grad_accumulation_miscounts_reused_input():
    """In add mode, two passes give twice the gradient however often the input is used."""
    for uses in range(1, 13):
        x = arr([1.0, -2.0])
        x.attach_grad(grad_req="add")
        for _ in range(2):
            with autograd.record():
                y = x * 3
                for _ in range(uses - 1):
                    y = y * 2 + x * 3
            y.backward()
        check(x.grad, [6 * (2**uses - 1)] * 2)


def test_grad_second_order_missing_for_matrix_product():
    """A penalty on the input gradient of a linear layer can itself be differentiated."""
    x, w = leaf([[1, 2]]), leaf([[1, 2], [3, 5]])
    with autograd.record():
        (dx,) = autograd.grad(np.dot(x, w).sum(), [x], create_graph=True)
        penalty = (dx * dx).sum()
    penalty.backward()
    check(dx, [[3, 8]])
    check(w.grad, [[6, 6], [16, 16]])


@isolated
def test_grad_deep_chain_overflows_stack():
    """A chain of 200,000 operations can be differentiated and then freed."""
    x = leaf([0.0])
    with autograd.record():
        y = x
        for _ in range(200_000):
            y = y + 1
    y.backward(retain_graph=True)
    check(y, [200_000])
    check(x.grad, [1])
    del y


@needs_unix
@isolated
def test_grad_graph_leaks_without_backward():
    """Recorded results that are dropped without a backward pass give their memory back."""
    x = leaf(numpy.zeros(1_000_000))

    def step():
        with autograd.record():
            y = np.exp(x + 1).sum()
        check(y, 1e6 * numpy.e, rtol=1e-9)

    step()
    before = peak_megabytes()
    for _ in range(100):  # keeping one intermediate a step would take 760 MB
        step()
    growth = peak_megabytes() - before
    assert growth < 300, f"grew by {growth:.0f} MB"


@isolated
def test_grad_recording_state_shared_between_threads():
    """One thread leaving its recording scope does not stop another thread's recording."""
    entered, left = threading.Event(), threading.Event()
    x = leaf([3.0, -1.0])

    def work():
        with autograd.record():
            entered.set()
            left.wait()
            y = x * x
        y.backward()

    worker = threading.Thread(target=work, daemon=True)
    with autograd.record():
        worker.start()
        entered.wait()
    left.set()
    worker.join()
    check(x.grad, [6, -2])


def gradient(function, values, dtype="float64"):
    x = leaf(values, dtype)
    with autograd.record():
        y = function(x)
    y.backward()
    return x.grad


def test_buffer_lasts_is_overwritten_and_can_be_written():
    x = leaf([1, 2])
    buffer = x.grad
    for _ in range(2):
        with autograd.record():
            y = x * x
        y.backward()
        check(buffer, [2, 4])
        x.grad *= 10
        x.grad[0] = 0
        check(buffer, [0, 40])
    assert x.grad is buffer


def test_null_request_removes_the_buffer():
    x, w = leaf([1, 2]), leaf([3, 4])
    x.attach_grad(grad_req="null")
    with autograd.record():
        y = x * w
    y.backward()
    assert x.grad is None
    check(w.grad, [1, 2])


def test_several_heads_with_their_own_seeds():
    x = leaf([1, 2])
    with autograd.record():
        heads = [x * 3, (x * x).sum()]
    autograd.backward(heads, [arr([1, 10]), None])
    check(x.grad, [5, 34])


def test_graph_is_freed_unless_retained():
    x = leaf([3])
    with autograd.record():
        y = x * x
    y.backward(retain_graph=True)
    y.backward(arr([2]))
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()
    check(x.grad, [12])


def test_detach_and_pause_make_constants():
    def paused(x):
        with autograd.pause():
            assert not autograd.is_recording()
            doubled, view = x * 2, x[::-1]
        assert autograd.is_recording()
        return x * (doubled + view)

    check(gradient(lambda x: x * x.detach(), [2, 3]), [2, 3])
    check(gradient(paused, [2, 3]), [7, 8])


def test_what_cannot_be_differentiated_says_why():
    with pytest.raises(RuntimeError, match="not recorded"):
        (leaf([1]) * 2).backward()
    with pytest.raises(TypeError, match="int64"):
        np.arange(3).attach_grad()
    with pytest.raises(ValueError, match="copy it first"):
        np.broadcast_to(arr([1]), (3,)).attach_grad()


def test_kinks_take_the_subgradient_of_least_norm():
    check(gradient(abs, [0, -2]), [0, -1])
    check(gradient(npx.relu, [0, 2]), [0, 1])
    check(gradient(np.max, [3, 1, 3]), [0.5, 0, 0.5])
    check(gradient(lambda x: np.maximum(x[0], x[1]), [1, 1]), [0.5, 0.5])
    check(gradient(np.std, [2, 2]), [0, 0])
    check(gradient(lambda x: np.hypot(x, x), [0]), [0])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_gradient_has_the_dtype_of_its_variable(dtype):
    check(gradient(lambda x: x * x + x * arr([1, 2]), [1, 2], dtype), [3, 6], dtype)


def test_reduction_of_nothing_has_a_gradient():
    check(gradient(lambda x: x[:0].sum(), [1, 2]), [0, 0])
    check(gradient(lambda x: x.prod(1), [[], []]), [[], []])


def test_only_one_side_of_a_shared_product_is_wanted():
    x, w = leaf([[1, 2]]), leaf([[3], [4]])
    with autograd.record():
        hidden = x @ w
        y = hidden * hidden
    check(autograd.grad(y, hidden, retain_graph=True), [[22]])
    check(autograd.grad(y, w[1]), [44])
    check(w.grad, [[0], [0]])
