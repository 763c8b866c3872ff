"""The loader's processes and threads."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy
import pytest
from arrax import np
from arrax.gluon.data import DataLoader, SimpleDataset
from harness import check
from harness.isolation import HANG_LIMIT, needs_unix

pytestmark = needs_unix
each_kind = pytest.mark.parametrize("thread_pool", [False, True], ids=["processes", "threads"])


def loader(function, length=12, batch_size=2, num_workers=2, **options):
    samples = SimpleDataset(range(length)).transform(function)
    return DataLoader(samples, batch_size, num_workers=num_workers, **options)


@pytest.fixture(autouse=True)
def nothing_is_left():
    descriptors = len(os.listdir("/dev/fd"))
    yield
    assert multiprocessing.active_children() == []
    assert len(os.listdir("/dev/fd")) <= descriptors


@each_kind
@pytest.mark.parametrize("prefetch", [None, 0, 1, 20])
def test_order_is_kept(thread_pool, prefetch):
    slow_start = loader(
        lambda n: (time.sleep(0.03 * (n == 0)), n)[1], thread_pool=thread_pool, prefetch=prefetch
    )
    assert np.concatenate(list(slow_start)).tolist() == list(range(12))


def test_large_batches_arrive_whole_and_apart():
    batches = list(loader(lambda n: (np.full(300_000, n, np.bfloat16), str(n)), prefetch=1))
    for number, (array, names) in enumerate(batches):
        assert (array.dtype, names) == (np.bfloat16, [str(2 * number), str(2 * number + 1)])
        array -= 2 * number
        check(array, [[0], [1]] * numpy.ones(300_000), "float32")


def test_draws_do_not_depend_on_the_workers():
    class Drawn:
        def __iter__(self):
            return (int(np.random.randint(12)) for _ in range(12))

    def run(**options):
        np.random.seed(0)
        batches = loader(lambda n: n + np.random.random(), sampler=Drawn(), **options)
        epochs = (batch for _ in range(2) for batch in batches)
        return [x for batch in epochs for x in [*batch.tolist(), float(np.random.random())]]

    expected = run(num_workers=0)
    assert len({x % 1 for x in expected}) == len(expected)
    assert run(num_workers=1, prefetch=0) == run(num_workers=3) == run(thread_pool=True) == expected


def test_other_generators_differ_between_workers_and_epochs():
    batches = loader(lambda n: [random.random(), numpy.random.random()])
    draws = np.concatenate([*batches, *batches]).ravel().tolist()
    assert len(set(draws)) == len(draws)


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def failing(error):
    def function(n):
        if n == 5:
            raise error
        return n

    return function


@each_kind
def test_an_exception_comes_in_its_turn(thread_pool):
    seen = []
    with pytest.raises(KeyError, match="five"):
        for batch in loader(failing(KeyError("five")), thread_pool=thread_pool):
            seen += batch.tolist()
    assert seen == [0, 1, 2, 3]


def test_an_exception_brings_its_traceback_even_if_it_cannot_be_pickled():
    with pytest.raises(RuntimeError, match="Unpicklable: a and b") as caught:
        list(loader(failing(Unpicklable("a", "b"))))
    assert "raise error" in caught.value.__notes__[0]
    with pytest.raises(Exception, match="pickle"):
        list(loader(int, batchify_fn=lambda samples: threading.Lock()))


@pytest.mark.parametrize("options", [{"num_workers": 0}, {}, {"thread_pool": True}])
def test_a_stray_stop_iteration_does_not_end_the_epoch_silently(options):
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(loader(failing(StopIteration()), **options))


@pytest.mark.parametrize(
    ("die", "cause"),
    [(lambda: os._exit(3), "status 3"), (lambda: os.kill(os.getpid(), signal.SIGKILL), "signal 9")],
)
def test_a_death_is_reported_while_another_worker_is_awaited(die, cause):
    with pytest.raises(RuntimeError, match=cause):
        list(loader(lambda n: time.sleep(HANG_LIMIT) if n == 0 else die()))


@each_kind
def test_timeout(thread_pool):
    release = threading.Event()
    with pytest.raises(TimeoutError, match=r"0\.05 seconds"):
        list(loader(lambda n: release.wait(HANG_LIMIT), timeout=0.05, thread_pool=thread_pool))
    release.set()


def test_a_break_ends_busy_workers():
    for _ in loader(lambda n: n if n < 2 else time.sleep(HANG_LIMIT)):
        assert len(multiprocessing.active_children()) == 2
        break


@each_kind
def test_prefetch_is_bounded(thread_pool):
    indices = iter(range(100))
    next(iter(loader(int, 100, 1, sampler=indices, prefetch=3, thread_pool=thread_pool)))
    assert next(indices) == 4


def test_epochs_of_one_loader_can_overlap():
    batches = loader(int, 4)
    pairs = [(a.tolist(), b.tolist()) for a in batches for b in batches]
    assert pairs == [(a, b) for a in ([0, 1], [2, 3]) for b in ([0, 1], [2, 3])]


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_workers_do_not_outlive_the_program(ending):
    """They share its standard output, which closes only when all are gone."""
    program = (
        "import os; from arrax.gluon.data import DataLoader\n"
        f"epoch = iter(DataLoader(range(99), 2, num_workers=3)); print(next(epoch), flush=True)\n"
        f"{ending}"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=HANG_LIMIT)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"[0 1]\n", b"")
