"""Checks that differentiating a recurrence that fills a buffer takes time linear in its length."""

import sys
import time

from arrax import autograd, np

WIDTH, LIMIT = 64, 15


def seconds(steps: int, by_column: bool) -> float:
    weight = np.identity(WIDTH) * 0.99
    weight.attach_grad()
    start = time.perf_counter()
    with autograd.record():
        buffer = np.ones((WIDTH, steps)).T if by_column else np.ones((steps, WIDTH))
        for step in range(1, steps):
            buffer[step] = np.tanh(weight @ buffer[step - 1]) * buffer[step - 1]
        loss = buffer.sum()
    loss.backward()
    return time.perf_counter() - start


def main() -> int:
    ratios = []
    for by_column in (False, True):
        short, long = (min(seconds(n, by_column) for _ in range(5)) for n in (1_000, 10_000))
        ratios.append(long / short)
        print(
            f"{'columns' if by_column else 'rows':8} 1,000 steps {short * 1e3:.1f} ms, "
            f"10,000 steps {long * 1e3:.1f} ms, ratio {long / short:.1f}"
        )
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
