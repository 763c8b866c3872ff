"""Forks, and the settings of a process."""

import itertools
import multiprocessing
import pathlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import arrax
import pytest
from arrax import _core, autograd, gluon, np
from harness import check
from harness.isolation import HANG_LIMIT, isolated, needs_unix, run_python


def run_forked(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(HANG_LIMIT / 3)
    code = child.exitcode
    child.kill()
    assert code == 0, "the forked child hung" if code is None else f"the forked child gave {code}"


@needs_unix
@isolated
def test_hang_in_child_after_fork():
    """Work big enough to use threads runs in a child forked after the parent did the same."""

    def work():
        a = np.ones((400, 400), dtype="float64")
        check(np.matmul(a, a).sum(), 400.0**3)
        check((np.ones(3_000_000, dtype="float64") * 2).sum(), 6e6)

    work()
    run_forked(work)
    work()


class SlowKey:
    """A static argument that keeps its thread for a while in a jitted function's cache."""

    def __hash__(self):
        time.sleep(1e-4)
        return 0


@needs_unix
@isolated
def test_fork_while_other_threads_compute():
    """The child does all that the threads were in the middle of, and finds no write half done."""
    shared, weight, stop = np.zeros(200_000), np.ones(200_000), threading.Event()
    weight.attach_grad("add")
    scaled, key = arrax.jit(lambda x, key: np.exp(x) * 2), SlowKey()
    lengths = itertools.count(20_000)

    def differentiate():
        with autograd.record():
            loss = (weight * shared).sum()
        loss.backward()

    tasks = [
        lambda: np.add(shared, 1, out=shared),
        lambda: np.add.at(shared, ..., 1),
        differentiate,
        lambda: scaled(np.zeros(next(lengths)), key),
        lambda: np.fft.fft(np.random.normal(size=next(lengths))),
        lambda: np.linalg.inv(np.eye(100)),
        lambda: gluon.nn.Dense(1),
    ]

    def repeat(task):
        while not stop.is_set():
            task()

    def in_child():
        assert shared.min() == shared.max()
        for task in tasks:
            task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        repeating = pool.map(repeat, tasks)
        try:
            for _ in range(8):
                run_forked(in_child)
        finally:
            stop.set()
        list(repeating)


@pytest.mark.parametrize("name", ["avx2", "baseline"])
def test_operator_table_on_narrower_instruction_sets(name):
    """The rest of the suite runs on the widest one."""
    chosen = run_python("from arrax import _core; print(_core.instruction_set)", ARRAX_ISA=name)
    if chosen.strip() != name or name == _core.instruction_set:
        pytest.skip(f"{name} is missing, or is the widest here")
    table = pathlib.Path(__file__).with_name("test_operators.py")
    arguments = ["-q", "-p", "no:cacheprovider", "-k", "test_values", str(table)]
    run_python(f"import pytest; raise SystemExit(pytest.main({arguments}))", ARRAX_ISA=name)
