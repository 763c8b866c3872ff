"""Measures the machine's ceilings with ceilings.c, and checks how near arrax comes to them.

    ceilings.py                     everything
    ceilings.py matmul convolution  some groups, of these two and `streaming`

Each row alternates between the ceiling and arrax, on the same number of threads, and keeps the best
of each. A streaming operator is held against the best of several loops that read and write as many
arrays. A convolution counts the operations of the direct method. It needs a C compiler, `cc`.
"""

from __future__ import annotations

import argparse
import ctypes
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import arrax
import numpy
from arrax import np, npx
from arrax._core import thread_count

ROUNDS = 5
# The float32 elements of a streamed array: 120 MB, several times a last-level cache.
LENGTH = 30_000_000
# A few tens of milliseconds, as long as the work that it is compared with.
FMA_STEPS = 10_000_000

Rate = Callable[[], float]


class Row(NamedTuple):
    name: str
    run: Callable[[], object]
    amount: float
    ceiling: Rate


class Machine:
    def __init__(self, threads: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            flags = ["-O3", "-march=native", "-ffp-contract=fast", "-pthread", "-shared", "-fPIC"]
            source, built = Path(__file__).with_suffix(".c"), f"{folder}/ceilings.so"
            subprocess.run(["cc", *flags, source, "-o", built], check=True)
            self.library = ctypes.CDLL(built)
        self.threads, size, address = threads, ctypes.c_size_t, ctypes.c_void_p
        self.library.fma_rate.argtypes = [size, size]
        self.library.stream_rate.argtypes = [size, *[address] * 3, *[size] * 3, ctypes.c_int]
        self.library.fma_rate.restype = self.library.stream_rate.restype = ctypes.c_double

    def fma_rate(self) -> float:
        return self.library.fma_rate(self.threads, FMA_STEPS)

    def best_stream(self, *arrays: numpy.ndarray | None) -> Rate:
        """The fastest loop from two inputs to an output, any of which may be absent."""
        starts = [None if x is None else -(-x.ctypes.data // 64) * 64 for x in arrays]
        rate = partial(self.library.stream_rate, self.threads, *starts, 4 * LENGTH - 64)
        stores = (False,) if arrays[2] is None else (False, True)
        variants = itertools.product((1, 2, 4, 8), (0, 1024), stores)
        return partial(rate, *max(variants, key=lambda variant: max(rate(*variant) for _ in "ab")))


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype="float32")


def matmul(machine: Machine) -> Iterator[Row]:
    for n in (1536, 2500):
        run = partial(np.matmul, normal(n, n), normal(n, n))
        yield Row(f"{n} x {n}", run, 2 * n**3, machine.fma_rate)


def convolution(machine: Machine) -> Iterator[Row]:
    for batch, channels, side, taps in [(32, 128, 28, 3), (32, 256, 14, 3), (8, 128, 28, 5)]:
        images, filters = normal(batch, channels, side, side), normal(*[channels] * 2, taps, taps)
        run = partial(npx.convolution, images, filters, pad=(taps // 2,) * 2)
        operations = 2 * batch * (channels * side * taps) ** 2
        yield Row(f"{taps} x {taps}, {channels} channels", run, operations, machine.fma_rate)


def streaming(machine: Machine) -> Iterator[Row]:
    x, y, out = (numpy.ones(LENGTH, "float32") for _ in range(3))
    a, b, size = normal(LENGTH), normal(LENGTH), 4 * LENGTH

    ceiling = machine.best_stream(x, None, None)
    yield Row("sum", a.sum, size, ceiling)
    yield Row("max", a.max, size, ceiling)
    ceiling = machine.best_stream(None, None, out)
    yield Row("full", partial(np.full, LENGTH, 2, "float32"), size, ceiling)
    ceiling = machine.best_stream(x, None, out)
    yield Row("copy", a.copy, 2 * size, ceiling)
    yield Row("scale", lambda: a * 2.5, 2 * size, ceiling)
    ceiling = machine.best_stream(x, y, out)
    yield Row("add", lambda: a + b, 3 * size, ceiling)
    yield Row(
        "a + 2.5 * b, jit", partial(arrax.jit(lambda a, b: a + 2.5 * b), a, b), 3 * size, ceiling
    )
    yield Row("add in place", partial(np.add, a, b, out=a), 3 * size, machine.best_stream(x, y, x))


# The rows, their unit, and the least share of the ceiling.
GROUPS = {
    "matmul": (matmul, "GFLOP/s", 0.85),
    "convolution": (convolution, "GFLOP/s", 0.70),
    "streaming": (streaming, "GB/s", 0.90),
}


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def measure(row: Row) -> tuple[float, float]:
    """The best rates of arrax and of the ceiling."""
    ours = ceiling = 0.0
    for _ in range(ROUNDS):
        ours = max(ours, row.amount / min(seconds(row.run) for _ in range(2)))
        time.sleep(0.002)  # Until arrax's workers have parked.
        ceiling = max(ceiling, row.ceiling(), row.ceiling())
    return ours, ceiling


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", default=list(GROUPS))
    groups = parser.parse_args().groups
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no group is called {' or '.join(unknown)}")
    machine, missed = Machine(thread_count), 0
    print(f"{f'{machine.threads} threads':36}{'arrax':>8}{'ceiling':>9}")
    for group in groups:
        rows, unit, target = GROUPS[group]
        for row in rows(machine):
            ours, ceiling = measure(row)
            is_missed = ours < target * ceiling
            missed += is_missed
            print(
                f"{group:12}{row.name:24}{ours / 1e9:8.1f}{ceiling / 1e9:9.1f} {unit:8}"
                f"{ours / ceiling:5.0%}{f'  under {target:.0%}' if is_missed else ''}",
                flush=True,
            )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
