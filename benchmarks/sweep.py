"""Times several kinds of operator from 1 to 10^8 elements, and checks that there are no cliffs.

    sweep.py                  every kind
    sweep.py add sum --to 1e6 two kinds, up to a million elements

A cliff is where the time for each element jumps, as threads or blocks set in. It is also bound to
rise when the arrays outgrow a cache, so a jump counts only as far as it exceeds the rise in NumPy's
plain loop for `a + b` on as many bytes. A result too large for arrax's cache of freed memory needs
fresh pages from the system. Their cost is shown apart, and left out of the jumps. Each size is
timed back to back, and after pauses in which arrax's workers park.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import arrax
import numpy

# How much the time for each element may grow from one size to the next, about twice as large.
LIMIT = 1.5
SIZES = [digit * 10**power for power in range(9) for digit in (1, 2, 5)][:-2]
# The float32 elements in the largest block that is kept for reuse.
MOST_REUSED = 32 << 20
PAUSE, BUDGET, ATTEMPTS = 500e-6, 0.01, 3

Array = Any
Call = Callable[[], object]


def as_rows(a: Array, width: int) -> Array:
    return a.reshape(-1, min(width, a.size))


fused = arrax.jit(lambda a, b: (a - b) * (a + b) + 1)

KINDS: dict[str, Callable[[Array, Array], Array]] = {
    "add": lambda a, b: a + b,
    "copy": lambda a, b: a.copy(),
    "exp": lambda a, b: arrax.np.exp(a),
    "add_row": lambda a, b: as_rows(a, 100) + b[:100],
    "strided": lambda a, b: a[::2] + b[::2],
    "fused": fused,
    "sum": lambda a, b: a.sum(),
    "sum_columns": lambda a, b: as_rows(a, 100).sum(0),
    "argmax_rows": lambda a, b: as_rows(a, 100).argmax(1),
    "cumsum": lambda a, b: a.cumsum(),
}


def seconds(call: Call, pause: float) -> float:
    """The lower quartile of the times of a call, each after a pause spent in Python."""
    call()
    times: list[float] = []
    deadline = time.perf_counter() + BUDGET
    while len(times) < 3 or time.perf_counter() < deadline:
        resume = time.perf_counter() + pause
        while (start := time.perf_counter()) < resume:
            pass
        call()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 4]


@cache
def paging(size: int) -> float:
    """The nanoseconds that a new result of `size` elements takes beyond one that is reused."""
    if size <= MOST_REUSED:
        return 0.0
    reused = arrax.np.ones(size, "float32")
    fresh = seconds(lambda: arrax.np.ones(size, "float32"), 0)
    return max(0.0, fresh - seconds(lambda: reused.fill(1), 0)) * 1e9


class Sweep:
    def __init__(self, sizes: list[int]) -> None:
        self.sizes, rng = sizes, arrax.np.random.default_rng(0)
        self.arrays = [rng.random(sizes[-1], dtype="float32") for _ in range(2)]
        self.plain = [numpy.asarray(array) for array in self.arrays]

    def each(self, function: Callable[..., object], size: int, pause: float) -> float:
        """The nanoseconds for each element."""
        a, b = (x[:size] for x in (self.plain if function is numpy.add else self.arrays))
        return seconds(lambda: function(a, b), pause) / size * 1e9

    def column(self, function: Callable[..., object], pause: float) -> list[float]:
        return [self.each(function, size, pause) for size in self.sizes]

    def jumps(self, times: list[float], plain: list[float]) -> list[float]:
        """The growth up to each size, beyond what the memory explains.

        Several threads outgrow their caches a size sooner or later than one does.
        """
        rises = [1.0] + [after / before for before, after in pairwise(plain)]
        return [1.0] + [
            times[at] / times[at - 1] / max(1.0, *rises[at - 1 : at + 2])
            for at in range(1, len(times))
        ]

    def checked(self, name: str, pause: float, plain: list[float]) -> tuple[list[float], float]:
        """A kind's times and its worst jump. A cliff is timed again, in case it was noise."""
        function = KINDS[name]
        share = function(*(arrax.np.ones(1000, "float32") for _ in "ab")).size / 1000
        pages = [paging(int(share * size)) / size for size in self.sizes]
        times = self.column(function, pause)

        def jumps() -> list[float]:
            net = [max(each - own, each / 4) for each, own in zip(times, pages, strict=True)]
            return self.jumps(net, plain)

        for _ in range(ATTEMPTS):
            for at, jump in enumerate(jumps()):
                if jump > LIMIT:
                    times[at] = min(times[at], self.each(function, self.sizes[at], pause))
        return times, max(jumps())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--to", type=float, default=1e8, help="the largest size")
    args = parser.parse_args()
    if unknown := set(args.kinds) - set(KINDS):
        parser.error(f"no kind is called {' or '.join(unknown)}")
    sweep, worst = Sweep([size for size in SIZES if size <= max(args.to, 1)]), 0.0
    plain, pages = sweep.column(numpy.add, 0), [paging(size) / size for size in sweep.sizes]
    for title, pause in [("back to back", 0), ("after pauses", PAUSE)]:
        columns, jumps = zip(
            *(sweep.checked(name, pause, plain) for name in args.kinds), strict=True
        )
        print(f"\nns for each element, {title}")
        print(
            f"{'elements':>12}",
            *(f"{name:>11}" for name in ["NumPy's add", "fresh pages", *args.kinds]),
        )
        for size, *times in zip(sweep.sizes, plain, pages, *columns, strict=True):
            print(f"{size:12,}", *(f"{each:11.3f}" for each in times))
        print(f"{'worst jump':>12}{'':24}", *(f"{jump:11.2f}" for jump in jumps), flush=True)
        worst = max(worst, *jumps)
    print(f"\nworst jump {worst:.2f}, limit {LIMIT}")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
