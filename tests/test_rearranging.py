"""The options and errors of the functions that join, edit, pad and pick."""

import numpy
import pytest
from arrax import np, npx
from harness import check
from harness.expressions import assert_like_numpy

as_strided = np.lib.stride_tricks.as_strided

SOURCES = """
np.atleast_1d()
np.block([[1, 2], [3]])
np.block([[1], 2])
np.block([[], [1]])
np.block(([1], [2]))
np.block(3)
np.hstack([])
np.vstack([n, n], dtype='float32')
np.vstack([x, x], dtype='int8')
np.column_stack([1, 2])
np.moveaxis(x, (0, 1), 0)
np.rollaxis(x, 0, 3)
np.rot90(x, axes=(0, -2))
np.broadcast_shapes(2, 3)
np.broadcast_shapes()
np.delete(n, 3)
np.delete(n, [3])
np.delete(n, [0.5])
np.delete(n, [True, False])
np.delete(np.arange(20), slice(3, 17, 4))
np.insert(n, 3, 9)
np.insert(n, 4, 9)
np.insert(n, [0, 4], 9)
np.insert(n, [], [])
np.insert(n, [[0]], 9)
np.insert(n, np.array([True, False, True]), 9)
np.insert(x, np.array(1), [7, 8], axis=1)
np.insert(x, 1, [[7], [8]], axis=1)
np.insert(x, [1], [[7], [8]], axis=1)
np.resize(n, -1)
np.resize([], 2)
np.trim_zeros(np.pad(x, 1), axis=-1)
np.trim_zeros(np.zeros(3), 'bf')
np.trim_zeros(n, 'x')
np.meshgrid()
np.meshgrid(n, indexing='yx')
np.geomspace(-1, -1000, 4)
np.geomspace(1, 1000, 3, endpoint=False)
np.geomspace(0, 1)
np.logspace(0, n, 2, base=[[2], [3]], axis=1)
np.packbits(x)
np.unpackbits(np.zeros(1, 'uint8'), count=-9)
np.pad(n, -1)
np.pad(n, 1.5)
np.pad(n, (1, 2, 3))
np.pad(x, [[1], [2]])
np.pad(x, np.array([[1, 0], [0, 2]]), 'edge')
np.pad(x, {-1: (1, 2)})
np.pad(x, 1, lambda lane, widths, axis, options: lane[: widths[0]].fill(options['v']), v=4)
np.pad(n, 1, 'edge', constant_values=1)
np.pad(n, 1, 'maximum', stat_length=0)
np.pad(n, (4, 5), 'linear_ramp', end_values=(9, -4))
np.pad(n, 1, 'empty')[1:-1]
np.pad(n[:1], 3, 'reflect', reflect_type='odd')
np.pad(n[:0], 1, 'wrap')
np.pad(x[:0], ((0, 0), (1, 1)), 'mean')
np.pad(5, 2)
np.copyto(n, x[0])
np.copyto(n, 300)
np.copyto(n.sum(), 1)
np.copyto(n, 1.5, casting='unsafe'); n
np.copyto(x, [[[1, 2, 3]]], where=[True, False, True]); x
np.take(n, [3])
np.take(n, [])
np.take(n[:0], [0], mode='wrap')
np.take(n, np.array([1.0]))
np.put(n, [0, 3], 1)
np.put(n, [0], []); n
n.put(indices=[-5, 9], values=[7, 8], mode='clip'); n
np.put_along_axis(x, np.array([1, 2]), 9, None); x
np.putmask(n, n > 1, x[0])
np.putmask(n, [True], 1)
np.place(n, n > 1, [])
np.choose([0, 2], [1, 2])
np.choose([0, -1], [1, 2])
np.choose(1, [n, 2.5])
np.choose([[0], [1]], [1, 2])
np.select([n], [n])
np.select([n > 1], [n, n])
np.select([True, False], [1, 2.5])
np.compress([0, 0, 0, 1], n)
np.compress([0, 1, 0, 0], n)
np.where(n > 1, n)
np.argwhere(1)
np.diag(np.zeros((2, 2, 2)))
np.fill_diagonal(np.zeros((2, 2, 3)), 1)
np.diag_indices_from(x)
np.ix_([0, 1], [], [True, False, True])
np.ix_(x)
np.ravel_multi_index((1, 2), (2, 3))
np.ravel_multi_index((1, -1), (2, 3))
np.ravel_multi_index((1, 1), (2**40, 2**40))
np.unravel_index(5, (2, 3))
np.unravel_index(6, (2, 3))
np.unravel_index(0, ())
np.lib.stride_tricks.sliding_window_view(n, 4)
np.lib.stride_tricks.sliding_window_view(n, 0)
np.lib.stride_tricks.sliding_window_view(x, 2)
np.lib.stride_tricks.sliding_window_view(n, 2).fill(0)
np.lib.stride_tricks.as_strided(x, (3, 2))
np.lib.stride_tricks.as_strided(x, (2,), (32,)).fill(9); x
"""


@pytest.mark.parametrize("source", SOURCES.strip().splitlines())
def test_like_numpy(source):
    assert_like_numpy(source, ulps=4)


@pytest.mark.parametrize(
    "write",
    [
        lambda target: np.copyto(target, 0),
        lambda target: np.put(target, [0], 0),
        lambda target: np.place(target, [[True]], 0),
        lambda target: np.putmask(target, [[True]], 0),
        lambda target: np.put_along_axis(target, [[0]], 0, 0),
        lambda target: np.fill_diagonal(target, 0),
    ],
)
def test_destination_is_an_array_of_either_library_and_never_a_list(write):
    with pytest.raises(TypeError, match="an array to write to"):
        write([[1]])
    target = numpy.ones((1, 1))
    write(target)
    check(target, [[0]])


@pytest.mark.parametrize(
    ("shape", "strides"),
    [((5,), (8,)), ((4,), (-8,)), ((2, 2), (2**62, 2**62)), ((2,), (4,)), ((2,), (8, 8))],
)
def test_strided_view_cannot_leave_its_owner(shape, strides):
    with pytest.raises(ValueError):
        as_strided(np.arange(6.0)[2:], shape, strides)


def test_strided_view_can_reach_all_of_its_owner():
    check(as_strided(np.arange(6.0)[2:3], (2, 4), (-16, 8)), [[2, 3, 4, 5], [0, 1, 2, 3]])
    check(as_strided(np.array([1 + 2j, 3 + 4j]).imag, (3,), (8,)), [2, 3, 4])


def test_strided_view_cannot_reach_the_gaps_of_borrowed_memory():
    with pytest.raises(ValueError, match="gaps"):
        as_strided(numpy.arange(6.0)[::2], (2,), (8,))


def test_views_that_overlap_are_read_only():
    x = np.arange(4.0)
    with pytest.raises(ValueError, match="read-only"):
        as_strided(x, (2, 2), (8, 8))[0] = 1
    with pytest.raises(ValueError, match="overlap"):
        np.lib.stride_tricks.sliding_window_view(x, 2, writeable=True)


def test_sequence_mask_needs_one_length_for_each_sequence():
    x = np.ones((2, 3))
    check(npx.sequence_mask(x, [1.0, 0.0, 9.0]), [[1, 0, 1], [0, 0, 1]])
    check(npx.sequence_mask(x, [1, 0, 9], False), numpy.ones((2, 3)))
    with pytest.raises(ValueError, match="3 sequences"):
        npx.sequence_mask(x, [1, 2])
    with pytest.raises(ValueError, match="needs `sequence_length`"):
        npx.sequence_mask(x, use_sequence_length=True)


def test_stacked_coordinates_may_be_floats_but_not_strays():
    x = np.arange(6.0).reshape(2, 3)
    check(npx.gather_nd(x, [[1.0], [-1.0]]), [5])
    check(npx.index_add(x, [1, 1], 1), [[0, 1, 2], [5, 6, 7]])
    for stray in ([[np.nan]], [[2]], [[0], [0], [0]]):
        with pytest.raises(IndexError):
            npx.gather_nd(x, stray)
