"""Memory over long runs, and when there is none left."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import traceback
from pathlib import Path

import arrax
import pytest
from arrax import autograd, gluon, np, npx
from harness import check
from harness.isolation import HANG_LIMIT, isolated, run_python
from harness.workloads import WORKLOADS, digest, namespace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and RLIMIT_AS")


def bytes_in_use():
    """The sizes of the address space and of the part that is resident."""
    pages = Path("/proc/self/statm").read_text().split()[:2]
    return [int(count) * os.sysconf("SC_PAGE_SIZE") for count in pages]


class HeapCounts(ctypes.Structure):
    names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = [(name, ctypes.c_size_t) for name in names.split()]


def heap_bytes():
    """What `malloc` has handed out, to the byte."""
    count = ctypes.CDLL(None).mallinfo2
    count.restype = HeapCounts
    gc.collect()
    counts = count()
    return counts.uordblks + counts.hblkhd


def eager_step(x):
    weight, history = np.ones((3, 3), "float32"), np.zeros_like(x)
    weight.attach_grad()

    def step():
        with autograd.record():
            history[...] = np.tanh(x @ weight)
            loss = history.sum()
        loss.backward()
        weight[...] -= 1e-6 * weight.grad

    return step


def gluon_step(x, is_hybrid=False):
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Dense(3), gluon.nn.BatchNorm(), gluon.nn.Dropout(0.1))
    net.initialize()
    net.hybridize(is_hybrid)
    trainer = gluon.Trainer(net.collect_params(), "adam")

    def step():
        with autograd.record():
            loss = net(x).sum()
        loss.backward()
        trainer.step(len(x))

    return step


def hybrid_step(x):
    return gluon_step(x, is_hybrid=True)


def jitted_step(x):
    weight, rates = np.ones((3, 3), "float32"), iter(range(1, 10**9))

    @arrax.jit
    def step(weight, rate):
        weight -= rate * arrax.grad(lambda w: np.tanh(x @ w + np.random.normal()).sum())(weight)

    return lambda: step(weight, 1 / next(rates))


def check_memory_is_flat(kind, steps):
    """The least block that could be lost in each step would show twice over."""
    step = globals()[f"{kind}_step"](np.arange(12, dtype="float32").reshape(4, 3) / 12)
    sizes = []
    for count in [200, steps]:
        for _ in range(count):
            step()
        sizes.append([heap_bytes(), bytes_in_use()[1]])
    heap, resident = (after - before for before, after in zip(*sizes, strict=True))
    print(f"{kind}: the heap grew by {heap} bytes, and resident memory by {resident}")
    assert heap <= 16 * steps and resident <= 1 << 20


@pytest.mark.parametrize("kind", ["eager", "gluon", "hybrid", "jitted"])
def test_memory_is_flat_over_training_steps(kind, is_full):
    if not hasattr(ctypes.CDLL(None), "mallinfo2"):
        pytest.skip("uses the counts of glibc's malloc")
    call = f"check_memory_is_flat({kind!r}, {100_000 if is_full else 500})"
    # Python's objects then come from `malloc` too, which counts a block as free once it is.
    settings = {"PYTHONMALLOC": "malloc", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    run_python(f"import test_memory; test_memory.{call}", **settings)


@isolated
def test_memory_is_flat_within_a_jitted_loop():
    @arrax.jit
    def count_to(end):
        return npx.while_loop(lambda n: n < end, lambda n: (None, n + 1), np.zeros(()))[1]

    check(count_to(np.array(100.0)), 100)
    with capped(1 << 20):
        check(count_to(np.array(100_000.0)), 100_000)


class capped:
    """A block in which the address space may grow by so many bytes."""

    def __init__(self, room):
        import resource

        self.set_limits = lambda limits: resource.setrlimit(resource.RLIMIT_AS, limits)
        self.room, self.limits = room, resource.getrlimit(resource.RLIMIT_AS)

    def __enter__(self):
        self.set_limits((bytes_in_use()[0] + self.room, self.limits[1]))

    def __exit__(self, *exception):
        self.set_limits(self.limits)


def refusals(code, names, rooms):
    """Runs code under wider and wider caps. Gives the number that stopped it, and its result."""
    for count, room in enumerate(rooms):
        try:
            with capped(room):
                return count, eval(code, names)
        except MemoryError:
            check(np.ones(3).sum(), 3)
    return len(rooms), None


def check_in_children(tasks):
    """Each task has a process of its own, in which no thread, plan or buffer has been made."""
    failures = []
    for name, task in tasks.items():
        if not (child := os.fork()):
            try:
                signal.alarm(HANG_LIMIT)
                task()
                os._exit(0)
            except BaseException:
                traceback.print_exc(limit=-2)
                os._exit(1)
        failures += [name] * (os.waitpid(child, 0)[1] != 0)
    assert not failures, failures


def check_every_family():
    names, rooms = namespace(), [int(2**17 * 1.7**step) for step in range(20)]

    def task(calls):
        code = compile(calls, "workload", "eval")
        return lambda: assert_same_bits(refusals(code, names, rooms)[1], eval(code, names))

    def assert_same_bits(first, second):
        assert digest(first) == digest(second)

    check_in_children({name: task(calls) for name, calls in WORKLOADS.items()})


# Each needs more than its caps allow, in memory that no large array holds.
HUNGRY = [
    "np.fft.fft(ones[:5], 1_048_573)",
    "np.fft.rfft(ones[:5], 2**25)",
    "ones.tolist()",
    "(counts[::2] + 999).tolist()",
    "ones[: 2**17].tolist() + ones[: 2**20].tolist()",
    "ones[::4].astype('complex64').reshape(-1, 1).tolist()",
    "ones.tobytes()",
    "pickle.dumps(ones)",
    "np.array([1.5] * 2**22)",
    "np.split(ones, 2**21)",
    "np.split(ones, counts[::2])",
    "np.unstack(ones[: 2**21])",
    "np.stack(ones[: 2**21])",
    "np.polyval(ones[: 2**21], 1.0)",
    "np.add.reduceat(ones, counts[::2] * 4)",
    "np.negative.at(counts, counts)",
    "np.savetxt('/dev/null', counts[None, ::2], '%d')",
    "arrax.image.resize(np.ones((2, 2, 3), 'float32'), (2**20, 1), interp=4)",
    "arrax.grad(lambda x: np.lib.stride_tricks.sliding_window_view(x, 9).sum())(counts / 2)",
    "list(ones)",
    "[np.ones(100) for _ in range(10**6)]",
    "[ones[1:] for _ in range(10**6)]",
    "[few + few for few in [np.ones(3)] for _ in range(10**6)]",
    "[counts[0] for _ in range(10**6)]",
    "[np.empty(1) for _ in range(10**6)]",
]


def check_hungry_calls(rooms):
    ones, counts = np.broadcast_to(np.ones(1), 2**24), np.arange(2**22)
    names = {"np": np, "arrax": arrax, "pickle": pickle, "ones": ones, "counts": counts}

    def check_is_refused(call):
        assert refusals(compile(call, "call", "eval"), names, rooms)[0] == len(rooms)

    check_in_children({call: lambda call=call: check_is_refused(call) for call in HUNGRY})


def test_under_a_cap_each_family_raises_memory_error_or_gives_its_result():
    run_python("import test_memory; test_memory.check_every_family()", ARRAX_NUM_THREADS="3")


def test_under_a_cap_lists_and_handles_raise_memory_error(is_full):
    rooms = [1 << 20, 32 << 20] if is_full else [4 << 20]
    run_python(f"import test_memory; test_memory.check_hungry_calls({rooms})")


@isolated
def test_work_goes_on_under_the_same_cap():
    """What is freed serves others too, and is not held in the cache of blocks."""
    with capped(200 << 20):
        for size in [10, 2**17]:
            kept = []
            with pytest.raises(MemoryError):
                while True:
                    kept.append(np.empty((size, 8)))
            del kept
            check(np.ones(2**20).sum(), 2**20)
            assert len(bytes(100 << 20)) > 0


def test_threads_that_cannot_start_are_not_missed(tmp_path):
    code = f"""
from test_memory import capped, np
np.save({str(tmp_path / "x.npy")!r}, np.zeros(2**22))
with capped(99 << 20):
    print((np.load({str(tmp_path / "x.npy")!r}) + 1).sum())
"""
    too_large = str(1 << 30)
    output = run_python(code, ARRAX_NUM_THREADS="3", RUST_MIN_STACK=too_large)
    assert output == f"{2**22}.0\n"
