"""Gradients through views and writes."""

import numpy
import pytest
from arrax import autograd, np
from harness import check
from harness.arrays import arr, leaf
from harness.programs import Program


def test_grad_silently_wrong_after_operand_overwritten():
    """Changing a saved operand through a view leaves the gradient right."""
    x, w = leaf([1, 1, 1]), arr([2, 3, 4])
    tail = w[1:]
    with autograd.record():
        y = (x * w).sum()
    y.backward(retain_graph=True)
    check(x.grad, [2, 3, 4])
    tail[:] = 100
    y.backward()
    check(x.grad, [2, 3, 4])


@pytest.mark.parametrize(
    "overwrite",
    [
        lambda w: w.__imul__(0),
        lambda w: w[::-1].__setitem__(0, 9),
        lambda w: w.__setitem__([0, 2], 9),
        lambda w: numpy.asarray(w).fill(9),
    ],
)
def test_saved_values_survive_any_write(overwrite):
    x, w = leaf([1, 1, 1]), arr([2, 3, 4])
    with autograd.record():
        y = x * w
    overwrite(w)
    y.backward()
    check(x.grad, [2, 3, 4])


def test_saved_values_survive_a_write_by_numpy_to_shared_memory():
    x, foreign, own = leaf([1, 1]), numpy.array([2.0, 3.0]), arr([5, 7])
    lent = numpy.asarray(own)
    with autograd.record():
        y = x * foreign * own
    foreign[:] = lent[:] = 0
    y.backward()
    check(x.grad, [10, 21])


def test_variable_written_while_recording_is_itself_again_afterwards():
    x = leaf([1, 2])
    for expected in [[0, 16], [0, 32]]:
        with autograd.record():
            x[0] = 0
            x *= 2
            y = x * x
        y.backward()
        check(x.grad, expected)


def test_strided_view_as_a_variable():
    table = np.arange(12.0).reshape(3, 4)
    w = table[::-1, ::2]
    w.attach_grad()
    with autograd.record():
        y = w[0] * w.T[:, 1]
    y.backward()
    check(w.grad, [[4, 6], [8, 10], [0, 0]])
    w -= w.grad
    check(table[2], [4, 9, 4, 11])


def test_buffer_is_reused_from_one_step_to_the_next():
    x, buffer = leaf([1, 2]), np.zeros((2, 2))
    for _ in range(3):
        with autograd.record():
            buffer[0] = x * 2
            buffer[1] = buffer[0] * x
        buffer.backward()
        check(x.grad, [6, 10])


@pytest.mark.parametrize("by_column", [False, True])
def test_recurrence_that_fills_a_buffer(by_column):
    steps, rate = 2000, leaf([0.999, 1.001])
    with autograd.record():
        buffer = np.ones((2, steps)).T if by_column else np.ones((steps, 2))
        for step in range(1, steps):
            buffer[step] = buffer[step - 1] * rate
    buffer[-1].backward()
    check(rate.grad, (steps - 1) * rate.asnumpy() ** (steps - 2), rtol=1e-10)


@pytest.mark.parametrize("seed", range(150))
def test_random_program_agrees_with_finite_differences(seed):
    program, rng = Program(seed), numpy.random.default_rng(seed)
    start, change = rng.standard_normal((2, 4, 4))
    x = leaf(start)
    with autograd.record():
        y = program(np, x.copy())
    y.backward()
    check(y, program(numpy, start.copy()), rtol=1e-10, atol=1e-12)
    ahead, behind = (program(numpy, start + step * change) for step in (1e-6, -1e-6))
    check((x.grad * change).sum(), (ahead - behind) / 2e-6, rtol=1e-5, atol=1e-6)
