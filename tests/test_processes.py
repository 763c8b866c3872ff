"""Threads and forks."""

import multiprocessing
import pathlib
import sys
import threading

import pytest
from arrax import _core, np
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


@needs_unix
@isolated
def test_fork_while_another_thread_writes():
    shared, stop = np.zeros(2_000_000), threading.Event()

    def write():
        while not stop.is_set():
            np.add(shared, 1, out=shared)

    def read():
        assert shared.min() == shared.max()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(10):
            run_forked(read)
    finally:
        stop.set()


@isolated
def test_threads_lose_no_update_and_do_not_deadlock():
    a, b, zeros = np.zeros(50_000), np.zeros(50_000), np.zeros(50_000)

    def work(target, other):
        for _ in range(200):
            target += 1
            np.minimum(target, other + 1e9, out=target)
            np.minimum(zeros, other, out=zeros)

    threads = [threading.Thread(target=work, args=pair) for pair in [(a, b), (b, a)] * 3]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    check(a + b, [1200] * 50_000)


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


def test_results_have_the_same_bits_on_any_number_of_threads():
    code = """
import hashlib, numpy
from arrax import np, npx
x = np.array(numpy.random.default_rng(0).standard_normal((1200, 900), "float32"))
results = [x.sum(), x.sum(0), x.std(1), x.T @ x, x @ x[0], np.exp(x), x.cumsum(), npx.softmax(x, 0)]
print(hashlib.sha256(b"".join(r.asnumpy().tobytes() for r in results)).hexdigest())
"""
    assert len({run_python(code, ARRAX_NUM_THREADS=str(n)) for n in (1, 2, 3, 7)}) == 1


@pytest.mark.parametrize("name", ["avx2", "baseline"])
def test_operator_table_on_narrower_instruction_sets(name):
    """The rest of the suite runs on the widest one."""
    chosen = run_python("from arrax import _core; print(_core.instruction_set)", ARRAX_ISA=name)
    if chosen.strip() != name or name == _core.instruction_set:
        pytest.skip(f"{name} is missing, or is the widest here")
    table = pathlib.Path(__file__).with_name("test_operators.py")
    arguments = ["-q", "-p", "no:cacheprovider", "-k", "test_values", str(table)]
    run_python(f"import pytest; raise SystemExit(pytest.main({arguments}))", ARRAX_ISA=name)
