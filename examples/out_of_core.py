"""Reduces a table ten times the size of a worker's memory, on a local Dask cluster.

Its rows are drawn from a standard normal distribution, so the right answers are known. It needs
`pip install "arrax[dask]"`.
"""

import argparse
import math
import time

import arrax
import dask
import dask.array as da
from arrax import np
from distributed import Client, LocalCluster
from sparse_logistic_regression import peak_megabytes

COLUMNS, CHUNK_ROWS = 16, 1 << 17


def read(block_id: tuple[int, int]) -> np.ndarray:
    """One chunk. A real program would `np.load` it."""
    return np.random.default_rng(block_id).standard_normal((CHUNK_ROWS, COLUMNS))


@arrax.jit
def lengths(rows: np.ndarray) -> np.ndarray:
    """One fused kernel for each chunk."""
    return np.sqrt((rows * rows).sum(1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", type=int, default=400, help="each worker's limit, in MB")
    options = parser.parse_args()

    count = math.ceil(10 * options.memory * 1e6 / (CHUNK_ROWS * COLUMNS * 8))
    x = da.map_blocks(read, chunks=((CHUNK_ROWS,) * count, (COLUMNS,)), meta=np.empty((0, 0)))
    print(f"{x.nbytes / 1e6:.0f} MB in {count} chunks, for workers of {options.memory} MB")
    results = x.mean(0), x.T @ x / len(x), x.map_blocks(lengths, chunks=(CHUNK_ROWS, 1)).mean()

    cluster = LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        n_workers=options.workers,
        threads_per_worker=1,
        memory_limit=f"{options.memory} MB",
    )
    with cluster, Client(cluster) as client:
        start = time.perf_counter()
        mean, covariance, length = dask.compute(*results)
        print(f"One pass took {time.perf_counter() - start:.1f} s, and gave {type(mean)}")
        peak = max(client.run(peak_megabytes).values())

    expected = math.sqrt(2) * math.gamma((COLUMNS + 1) / 2) / math.gamma(COLUMNS / 2)
    print(f"Error of the mean: {abs(mean).max():.5f}")
    print(f"Error of the covariance: {abs(covariance - np.eye(COLUMNS)).max():.5f}")
    print(f"Error of the mean length: {abs(length - expected):.5f}")
    print(f"Peak memory of a worker: {peak:.0f} MB")


if __name__ == "__main__":
    main()
