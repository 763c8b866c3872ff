"""Arrays with no elements."""

import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.arrays import NAN
from harness.isolation import isolated


@isolated
def test_empty_reduction_has_wrong_identity():
    """Reducing no elements gives the identity, NaN for a mean and an error for a max."""
    x = np.zeros((3, 0), dtype="float64")
    check(x.sum(axis=1), [0.0, 0.0, 0.0])
    check(x.prod(axis=1), [1.0, 1.0, 1.0])
    check(x.mean(axis=1), [NAN, NAN, NAN])
    with pytest.raises(ValueError):
        numpy.asarray(x.max(axis=1))


@isolated
def test_empty_inner_dimension_leaves_product_unwritten():
    """A matrix product over an axis of length zero is all zeros, in `out` as well."""
    a, b = np.ones((5, 0), dtype="float64"), np.ones((0, 2), dtype="float64")
    check(np.matmul(a, b), numpy.zeros((5, 2)))
    out = np.full((5, 2), NAN, dtype="float64")
    np.matmul(a, b, out=out)
    check(out, numpy.zeros((5, 2)))


@isolated
def test_empty_input_crashes_extension_op():
    """Extension ops hand back an empty array of the same shape."""
    for shape in [(0, 4), (4, 0)]:
        x = np.zeros(shape, dtype="float32")
        for op in [npx.relu, npx.softmax, npx.log_softmax, npx.sequence_mask]:
            check(op(x), numpy.zeros(shape), "float32")


@pytest.mark.parametrize("other", [(0,), (1,)])
def test_a_join_remembers_an_empty_variable(other):
    x = np.ones(0)
    x.attach_grad()
    with autograd.record():
        joined = np.concatenate([x, np.ones(other)])
    joined.backward()
    assert x.grad.shape == (0,)


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda x: np.roll(x, 1, 0), (2, 0)),
        (lambda x: np.repeat(x, 2, 1), (0, 2)),
        (lambda x: np.tile(x, (2, 0)), (2, 3)),
        (np.fft.fftshift, (0,)),
    ],
)
def test_an_empty_copy_remembers_its_variable(function, shape):
    x = np.ones(shape)
    x.attach_grad()
    with autograd.record():
        copy = function(x)
    copy.backward()
    check(x.grad, numpy.zeros(shape))


@pytest.mark.parametrize("axis", [0, -1])
def test_an_array_without_axes_can_be_squeezed_along_one(axis):
    assert np.squeeze(np.ones(()), axis).shape == ()
