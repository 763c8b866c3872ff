"""Views, strides, aliasing and rolling."""

import numpy
import pytest
from arrax import jit, np
from harness import check
from harness.arrays import arr
from harness.isolation import isolated


@isolated
def test_roll_shift_beyond_length():
    """A shift wraps around the axis in both directions, and an empty axis is left alone."""
    x = arr([1, 2, 3, 4, 5])
    check(np.roll(x, 12), [4, 5, 1, 2, 3])
    check(np.roll(x, -11), [2, 3, 4, 5, 1])
    check(np.roll(x[:0], 3), [])


def test_roll_repeated_axis_not_summed():
    """Shifts that name the same axis twice add up."""
    x = arr([[1, 2, 3, 4], [5, 6, 7, 8]])
    check(np.roll(x, (1, 2), axis=(1, -1)), [[2, 3, 4, 1], [6, 7, 8, 5]])


def test_view_silently_copied():
    """Writes through a stepped slice, a column and a transpose reach the base array."""
    x = np.zeros((2, 4), dtype="float64")
    stepped, column, flipped = x[0, ::3], x[:, 1], x.T
    stepped[:] = 1
    column[:] = 2
    flipped[2, 1] = 3
    check(x, [[1, 2, 0, 1], [0, 2, 3, 0]])


def test_alias_in_place_with_own_transpose():
    """An in-place update reads the old values when its operand overlaps the target."""
    start = numpy.arange(40.0 * 40).reshape(40, 40)
    x = arr(start)
    x -= x.T
    check(x, start - start.T)


def test_alias_matmul_output_is_an_input():
    """A matrix product written over one of its factors equals the ordinary product."""
    a = arr([[1, 2, 0], [0, 1, 3], [4, 0, 1]])
    np.matmul(a, a, out=a)
    check(a, [[1, 4, 6], [12, 1, 6], [8, 8, 1]])


@isolated
def test_stride_negative_in_matrix_product():
    """Products of reversed views use the elements in their reversed order."""
    a, v = arr([[1, 2, 3], [4, 5, 6]]), arr([1, 10, 100])
    check(np.dot(v[::-1], v), 300.0)
    check(np.dot(a[::-1, ::-1], v), [456, 123])
    check(np.matmul(a[:, ::-1], a[::-1].T), [[28, 10], [73, 28]])


@isolated
def test_stride_ignored_when_importing_from_numpy():
    """Reversed, stepped and transposed NumPy arrays arrive with the same elements."""
    source = numpy.arange(12.0).reshape(3, 4)
    check(arr(source[::-1, 1::2]), [[9, 11], [5, 7], [1, 3]])
    check(arr(source.T[1:3]), [[1, 5, 9], [2, 6, 10]])


def test_results_keep_the_memory_order_of_their_operands():
    theirs = numpy.zeros((2, 3, 4)).transpose(1, 2, 0)
    ours = np.zeros((2, 3, 4)).transpose(1, 2, 0)
    for make in [lambda x: x + 1, lambda x: x.astype("int8"), lambda x: x.copy(), abs]:
        assert make(ours).strides == make(theirs).strides


def test_reshape_is_a_view_where_strides_allow():
    x = np.arange(24).reshape(4, 6)
    assert x[::2].reshape(2, 2, 3).base is x.base
    with pytest.raises(ValueError, match="needs a copy"):
        x.T.reshape(-1, copy=False)


def test_broadcast_views_are_read_only():
    view = np.broadcast_to(arr([1, 2]), (3, 2))
    with pytest.raises(ValueError, match="read-only"):
        view += 1


def test_a_scalar_rebinds_and_hashes_but_a_0d_array_does_neither():
    x = arr([1, 2])
    element = alias = x[0]
    element += 5
    assert (float(element), float(alias), x.tolist()) == (6, 1, [1, 2])
    assert {x.sum(): "three"}[3] == "three"
    cell = alias = np.array(1.0)
    cell += 1
    assert float(alias) == 2
    with pytest.raises(TypeError, match="unhashable"):
        hash(cell)


@pytest.mark.parametrize(
    "view",
    [
        "s[None]",
        "s[...]",
        "s.reshape(1)",
        "np.atleast_3d(s)",
        "np.atleast_1d(s, s)[1]",
    ],
)
@pytest.mark.parametrize("transform", [lambda function: function, jit], ids=["eager", "jit"])
def test_a_scalar_cannot_be_changed_through_a_view(view, transform):
    def write(x):
        total = x.sum()
        part = eval(view, {"np": np, "s": total})
        part += 1
        return total, part.sum()

    assert [float(x) for x in transform(write)(arr([1, 2]))] == [3, 4]


@pytest.mark.parametrize("call", ["np.flip(cell)", "np.einsum('', cell)"])
def test_a_scalar_does_not_follow_the_array_that_it_came_from(call):
    cell = np.array(2)
    scalar = eval(call, {"np": np, "cell": cell})
    cell += 1
    assert isinstance(scalar, np.int64) and scalar == 2


def test_scalars_come_where_numpy_gives_them():
    x = arr([1, 2])
    for scalar in [x[0].T, x[0].imag, np.squeeze(x[0]), np.einsum("i,i", x, x)]:
        assert isinstance(scalar, np.float64)
    assert not isinstance(np.isin(1, x), np.generic)


def test_parts_of_complex_numbers_are_views():
    z = arr([1 + 2j, 3 + 4j], "complex64")
    z.imag *= 10
    z[::-1].real[0] = 0
    check(z, [1 + 20j, 40j], "complex64")
