"""Einstein summation: views, errors, orders of contraction, and subscripts drawn at random."""

import numpy
import pytest
from arrax import autograd, np
from harness import check


def test_rearranging_one_operand_gives_a_writable_view():
    a = np.zeros((3, 3))
    np.einsum("ii->i", a)[:] = 1
    np.einsum("ji", a)[0, 2] = 5
    check(a, [[1, 0, 0], [0, 1, 0], [5, 0, 1]])


@pytest.mark.parametrize(
    "subscripts",
    ["ij", "ij,jk,kl", "i,jk", "ijk,jk", "ii,jk", "ij,ik", "ij,jk->ii", "ij,jk->z", "i.j,jk",
     "ij,j1", "ij,jé", "......,jk", "...j,jk->k", "ij,jk->i->k", "ij,jk-k", "ij,jk->i,k"],
)  # fmt: skip
def test_malformed_subscripts_are_refused(subscripts):
    for xp in (numpy, np):
        with pytest.raises(ValueError):
            xp.einsum(subscripts, xp.ones((2, 3)), xp.ones((3, 4)))


def test_bad_options_are_refused():
    a = np.ones((2, 2))
    for path in ([(0, 0)], [(0, 2)], [()], [(0,)]):
        with pytest.raises(ValueError):
            np.einsum("ij,jk", a, a, optimize=["einsum_path", *path])
    with pytest.raises(ValueError):
        np.einsum(a, [0, 52])
    with pytest.raises(TypeError):
        np.einsum("ij,jk", a, a, dtype="float32")
    with pytest.raises(TypeError):
        np.einsum("ij,jk", a, a, out=np.zeros((2, 2), "int64"))
    check(np.einsum("ij,jk", a, a, dtype="int8", casting="unsafe"), [[2, 2], [2, 2]], "int8")


@pytest.mark.parametrize("pairs", [2, 6])
def test_a_bad_order_is_avoided(pairs):
    """From left to right, the second vector would already make an array of eight terabytes."""
    letters, v = "abcdef"[:pairs], np.ones(10**6)
    check(np.einsum(",".join(letters * 2), *[v] * (2 * pairs)), 1e6**pairs, rtol=1e-14)


def test_operands_and_subscripts_are_limited():
    v = np.ones(2)
    with pytest.raises(ValueError, match="256 operands at most, not 257"):
        np.einsum(",".join("i" * 257), *[v] * 257)
    with pytest.raises(ValueError, match="65536 bytes at most, not 65537"):
        np.einsum("i" * 65537, v)


def test_gradient_with_batch_axes_of_length_one():
    a = np.array([[[[1.0, 2, 3], [4, 5, 6]]]])
    b = np.array([[[[1.0, -1], [2, 0], [0, 3]]]])
    a.attach_grad()
    b.attach_grad()
    with autograd.record():
        y = np.einsum("pqrs,pqst->pqrt", a, b)
    y.backward(np.array([[[[1.0, 2], [3, 4]]]]))
    check(a.grad, [[[[-1, 2, 6], [-1, 6, 12]]]])
    check(b.grad, [[[[13, 18], [17, 24], [21, 30]]]])
