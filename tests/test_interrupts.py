"""Ctrl-C, and other signals whose handlers raise."""

import _thread
import functools
import operator
import os
import signal
import threading

import arrax
import numpy
import pytest
from arrax import autograd, gluon, np, npx
from harness import check
from harness.isolation import isolated, needs_unix

STEPS = 2000


def interrupt_inside(function, *args, **kwargs):
    """Calls a native function with Ctrl-C pending: no bytecode runs that could notice it first."""
    calls = [_thread.interrupt_main, functools.partial(function, *args, **kwargs)]
    finished = []
    with pytest.raises(KeyboardInterrupt):
        finished.extend(map(operator.call, calls))
    assert len(finished) == 1, "the call ran to its end"


@isolated
def test_long_calls_stop_between_kernels():
    many, large = np.ones(STEPS), np.ones((300, 300))
    interrupt_inside(np.linalg.matrix_power, large / 300, 2**60)
    interrupt_inside(np.polyval, np.ones(100 * STEPS), 1.0)
    interrupt_inside(np.negative.at, many, np.zeros(STEPS, "int64"))
    interrupt_inside(np.heaviside.accumulate, many)
    interrupt_inside(np.heaviside.reduce, many)
    interrupt_inside(np.sum, [many] * STEPS)
    weights, state = np.zeros(10), np.zeros((1, 1, 2))
    interrupt_inside(npx.rnn, many.reshape(-1, 1, 1), weights, state, mode="rnn_tanh", state_size=2)
    check(np.linalg.matrix_power(large, 2)[0, 0], 300)


@isolated
def test_an_interrupted_backward_pass_fills_no_buffer_and_can_be_repeated():
    x = np.full(3, 2.0)
    x.attach_grad("add")
    with autograd.record():
        y = functools.reduce(lambda y, _: y * 1 + x, range(STEPS), x)
    interrupt_inside(y.backward, retain_graph=True)
    check(x.grad, [0] * 3)
    y.backward()
    check(x.grad, [STEPS + 1] * 3)


@arrax.jit
def count_to(end, steps):
    def step(count):
        steps[...] += 1
        return None, count + 1

    return npx.while_loop(lambda count: count != end[0], step, np.zeros(()))[1]


@needs_unix
@isolated
def test_an_endless_jitted_loop_stops():
    """The thread that sends the signal gets to run only if the loop lets go of the GIL."""
    steps = np.zeros(1)

    def send_once_running():
        while steps[0] == 0:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=send_once_running).start()
    with pytest.raises(KeyboardInterrupt):
        count_to(np.array([-1.0]), steps)
    check(count_to(np.array([5.0]), steps), 5)


@needs_unix
@isolated
def test_a_handler_that_returns_lets_the_work_go_on():
    end, steps = np.array([-1.0]), np.zeros(1)

    def set_the_end(*_):
        end[0] = steps[0] + 5

    signal.signal(signal.SIGALRM, set_the_end)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    assert count_to(end, steps) == steps[0] == end[0]


@isolated
def test_a_loop_that_takes_no_step_does_not_hide_an_interrupt():
    def step(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        npx.while_loop(lambda x: x > 1, step, np.zeros(()), 3)


@isolated
def test_an_interrupt_at_the_end_of_a_block_leaves_the_block():
    class Pending:
        __neg__ = staticmethod(_thread.interrupt_main)

    for block in [autograd.record(), autograd.detect_nan(), npx.cpu(1)]:
        with pytest.raises(KeyboardInterrupt), block:
            _ = -Pending()
    assert (autograd.is_recording(), autograd.is_training()) == (False, False)
    assert np.isnan(np.zeros(1) / 0).device == npx.cpu()


@needs_unix
@isolated
def test_an_interrupt_at_any_moment_is_raised_and_leaves_no_trace():
    net = gluon.nn.Dense(2, in_units=3)
    net.initialize()
    net.hybridize()
    x, large, alarms = np.ones((4, 3), "float32"), np.ones(20_000), []
    energy = arrax.jit(lambda x: arrax.checkpoint(np.tanh)(x).sum())

    def recorded():
        with autograd.record():
            loss = net(x).sum()
        loss.backward()
        return net.weight.grad()

    def searched():
        with autograd.detect_nan():
            return recorded()

    def traced():
        return arrax.jit(lambda x: npx.cond(x.sum() > 0, np.sin, np.cos, [x]))(x)

    def placed():
        for _ in range(100):
            with npx.cpu(1):
                pass
        return x

    def ring(*_):
        alarms.append(True)
        raise TimeoutError

    tasks = [
        *[recorded, searched, traced, placed],
        lambda: arrax.vmap(arrax.grad(energy))(x),
        lambda: arrax.jvp(energy, [large], [large])[1],
        lambda: npx.foreach(lambda row, total: (None, total + row), x, x[0])[1],
    ]
    expected = [task().asnumpy() for task in tasks]
    signal.signal(signal.SIGALRM, ring)
    for turn, delay in enumerate(numpy.random.default_rng(0).uniform(1e-5, 1e-3, 600)):
        task = turn % len(tasks)
        with pytest.raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, delay)
            while len(alarms) == turn:
                tasks[task]()
        assert not autograd.is_recording() and not autograd.is_training()
        assert np.isnan(np.zeros(1) / 0) and np.zeros(1).device == npx.cpu()
        check(tasks[task](), expected[task], expected[task].dtype)
