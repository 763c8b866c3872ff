"""Operators with a gradient of their own, and the search for NaN."""

import inspect

import arrax
import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.arrays import arr, leaf


class Exponential(autograd.Function):
    """Its forward pass has no gradient of its own to fall back on."""

    def forward(self, x):
        y = np.exp(x.detach())
        self.save_for_backward(y)
        return y

    def backward(self, grad):
        return grad * self.saved_tensors[0]


class Products(autograd.Function):
    def forward(self, a, b):
        self.a, self.rows = a * 1, a.shape[0]
        self.save_for_backward(b)
        return a * b, a.sum()

    def backward(self, product, total):
        return product * self.saved_tensors[0] + total * np.ones(self.rows), product * self.a


@npx.custom
def clipped(x, limit):
    return x


@clipped.backward
def clipped_backward(inputs, output, grad):
    return np.clip(grad, -inputs[1], inputs[1]), None


def test_function_in_a_recording():
    a, b, products = leaf([1, 2]), leaf([3, 4]), Products()
    with autograd.record():
        product, total = products(a, b)
        loss = products(product, b)[0].sum() + total
    b[:] = 0
    loss.backward()
    check(a.grad, [10, 17])
    check(b.grad, [6, 16])


@pytest.mark.parametrize("way", [lambda f: f, arrax.jit], ids=["eager", "jit"])
def test_rule_holds_under_every_transform(way):
    exponential, x = Exponential(), arr([0, 1])

    def total(x):
        return exponential(x).sum()

    expected, close = numpy.exp([0, 1]), {"rtol": 1e-14}
    check(way(arrax.grad(total))(x), expected, **close)
    check(arrax.grad(way(total))(x), expected, **close)
    check(way(arrax.vmap(arrax.grad(exponential)))(x), expected, **close)
    check(way(arrax.grad(lambda x: arrax.vmap(exponential)(x).sum()))(x), expected, **close)
    check(way(lambda x: arrax.jvp(exponential, [x], [x * 0 + 2])[1])(x), 2 * expected, **close)
    check(way(arrax.hessian(total))(x), numpy.diag(expected), **close)


def test_rule_is_traced_once_for_all_sizes():
    gradient = arrax.jit(arrax.grad(lambda a: sum(x.sum() for x in Products()(a, clipped(a, 0.5)))))
    check(gradient(arr([1, 2])), [2.5, 3.5])
    check(gradient(arr([0.25, 2, 3])), [1.5, 3.5, 4.5])


def test_rule_that_outlives_the_trace_has_the_extents_of_its_own_call():
    class Mean(autograd.Function):
        def forward(self, x, unused):
            self.rows = x.shape[0]
            return x.mean()

        def backward(self, grad):
            return np.full(self.rows, 1 / self.rows) * grad, None

    gradient = arrax.grad(arrax.jit(lambda x: Mean()(x, x * 2)))
    for rows in (2, 4):
        check(gradient(np.ones(rows)), [1 / rows] * rows)


def test_wrong_gradient_is_refused():
    short = npx.custom(lambda x: x * 2, lambda inputs, output, grad: grad[:1])
    with pytest.raises(ValueError, match=r"\(1,\) does not fit an array of shape \(2,\)"):
        arrax.grad(lambda x: short(x).sum())(np.ones(2))


def next_line():
    return f"test_custom_operators.py:{inspect.currentframe().f_back.f_lineno + 1}"


@pytest.mark.parametrize("way", [lambda f: f, arrax.jit], ids=["eager", "jit"])
def test_nan_is_found_where_it_first_appears(way):
    line = next_line()
    function = way(lambda x: np.exp(np.log(x - 2)) + 1)
    with autograd.detect_nan():
        check(function(arr([3, float("nan")]))[0], 2)
        with pytest.raises(FloatingPointError, match=f"`log` at .*{line}"):
            function(arr([1]))
    assert np.isnan(function(arr([1]))).all()


def test_nan_in_a_gradient_names_the_forward_call():
    x = leaf([0.0])
    with autograd.detect_nan():
        with autograd.record():
            line = next_line()
            root = np.sqrt(x)
            y = root * 0
        with pytest.raises(FloatingPointError, match=f"gradient of `sqrt` at .*{line}"):
            y.backward()
