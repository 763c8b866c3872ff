"""Threads that share arrays."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import arrax
import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.isolation import HANG_LIMIT, isolated, run_python

THREADS = 8
ROUNDS = 12
CALLS = THREADS * ROUNDS

# Kernels of this size let go of the GIL.
SIZE = 20_000


def race(*tasks):
    """Shares the tasks among threads that start together and repeat them. Gives all results."""
    barrier = threading.Barrier(THREADS)

    def work(thread):
        barrier.wait()
        return [tasks[thread % len(tasks)]() for _ in range(ROUNDS)]

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(THREADS) as pool:
        return [result for results in pool.map(work, range(THREADS)) for result in results]


def variable(values, *options):
    values.attach_grad(*options)
    return values


@isolated
def test_no_update_is_lost():
    x, everything = np.zeros((SIZE, 2)).T, np.arange(SIZE)

    def by_rows():
        x[0] += 1
        x[1:] += 1

    def by_a_step():
        npx.sgd_update(x, np.ones(x.shape), -1.0, out=x)

    @arrax.jit
    def jitted(x):
        x += 1

    def whole():
        np.add(x, 1, out=x)

    for update in [
        whole,
        by_rows,
        by_a_step,
        lambda: jitted(x),
        lambda: np.add.at(x, (..., everything), 1),
        lambda: np.add.at(x, ..., 1),
        lambda: np.subtract.at(x, (..., everything), np.full(SIZE, -1.0)),
        lambda: np.add(x[::-1], 1, out=x),
    ]:
        x[...] = 0
        race(update, whole, update)
        check(x, numpy.full(x.shape, CALLS))


@isolated
def test_small_writes_wait_for_an_update_that_takes_several_kernels():
    x, stamps = np.zeros((SIZE, 2), "int64").T, iter(range(1, CALLS))
    corner, written = x[1, :3], {}

    def count():
        np.add(corner, 1, out=corner)

    def store():
        stamp = next(stamps)
        x[1, -stamp] = written[stamp] = stamp

    race(lambda: np.put(x, [0], 7), count, lambda: np.put(x, [1], 7), store)
    check(corner, [CALLS // 4] * 3, "int64")
    assert {stamp: int(x[1, -stamp]) for stamp in written} == written


@isolated
def test_a_write_by_way_of_a_copy_leaves_other_elements_to_other_threads():
    x = np.zeros((SIZE, 2), "int64").T

    def count():
        x[1] += 1

    race(lambda: np.put(x, [0], 7), count)
    check(x[1], [CALLS // 2] * SIZE, "int64")
    race(lambda: np.negative.at(x, (0, np.zeros(3, "int64"))), lambda: np.invert.at(x, (1, ...)))
    check(x[:, 0], [7, CALLS // 2], "int64")


@isolated
def test_recorded_updates_lose_neither_values_nor_gradients():
    weight, total = variable(np.ones(SIZE)), np.zeros(SIZE)

    def recorded():
        with autograd.record():
            np.add(total, 2 * weight, out=total)

    race(recorded, lambda: np.add(total, 2, out=total))
    check(total, [2 * CALLS] * SIZE)
    total.backward()
    check(weight.grad, [CALLS] * SIZE)


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
@isolated
def test_gradients_add_up(stype):
    table, rows = variable(np.ones((SIZE, 2)), "add", stype), np.arange(0, SIZE, 2)

    def step(rows):
        with autograd.record():
            loss = (table[rows] ** 2).sum()
        loss.backward()

    jitted, other_rows = arrax.jit(step), rows + 1
    race(lambda: step(rows), lambda: step(other_rows), lambda: jitted(rows), lambda: step(rows + 1))
    check(table.grad.asnumpy(), numpy.full(table.shape, CALLS))


@isolated
def test_a_reader_sees_no_half_of_a_write():
    x = np.zeros(10 * SIZE)
    spreads = race(lambda: float(np.add(x, 1, out=x).var()), lambda: numpy.ptp(x.copy().asnumpy()))
    assert set(spreads) == {0}


@isolated
def test_writers_in_opposite_orders_do_not_deadlock():
    a, b, weight = np.zeros(SIZE), np.zeros(SIZE), variable(np.zeros(SIZE))

    @arrax.jit
    def count_in_both(first, second):
        first += 1
        second += 1

    def count_in_first(first, second):
        with autograd.record():
            first += np.minimum(second + 1, weight + 1)

    pairs = [(a, b), (b, a)]
    race(*[lambda f=f, p=p: f(*p) for f in (count_in_both, count_in_first) for p in pairs])
    check(a + b, [CALLS * 3 // 2] * SIZE)


@isolated
def test_transforms_of_one_jitted_function_keep_to_their_threads():
    """More sizes come than it keeps plans for, and each thread runs in a mode of its own."""
    weight = variable(np.full((), 3.0))
    square = arrax.jit(lambda x: (weight * x * x).sum() + autograd.is_training())
    sizes = iter(range(SIZE, 2 * SIZE))

    def plain():
        x = np.ones(next(sizes))
        check(square(x), 3 * x.size)

    def recorded():
        x = variable(np.ones(next(sizes)))
        with autograd.record():
            value = square(x)
        check(value, 3 * x.size + 1)
        check(autograd.grad(value, weight), x.size)

    def differentiated():
        check(arrax.grad(square)(np.ones(next(sizes)))[:2], [6, 6])

    def batched():
        check(arrax.vmap(square)(np.ones((2, SIZE))), [3 * SIZE] * 2)

    race(plain, recorded, differentiated, batched)


@isolated
def test_threads_get_the_draws_that_one_thread_would():
    jitted = arrax.jit(lambda: np.random.normal(size=SIZE))
    tasks = [lambda: float(np.random.normal(size=SIZE)[0]), lambda: float(jitted()[0])]
    np.random.seed(1)
    raced = race(*tasks)
    np.random.seed(1)
    assert sorted(raced) == sorted(tasks[0]() for _ in range(CALLS))


@isolated
def test_large_work_lets_other_threads_run():
    """With no switch forced on it, the main thread yields only where a kernel releases the GIL."""
    sys.setswitchinterval(HANG_LIMIT * 2)
    x, go, ran = np.ones(1_000_000), threading.Event(), []
    threading.Thread(target=lambda: go.wait() and ran.append(True)).start()
    go.set()
    while not ran:
        np.exp(x)
    assert ran == [True]


def test_a_program_ends_while_daemon_threads_compute():
    code = """
import threading
from arrax import np
x, started = np.ones(100_000), threading.Barrier(4)
def work():
    started.wait()
    while True:
        np.add.at(x, ..., 1)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
started.wait()
print(x.sum() > 0)
"""
    assert run_python(code) == "True\n"
