"""Arrays to and from the other ranks of an MPI communicator, through host memory."""

from collections.abc import Iterable, Iterator
from typing import Any

from mpi4py import MPI

from arrax import numpy as np
from arrax import sparse
from arrax._core import ndarray, without_dialect

BUCKET_BYTES = 16 << 20
"""Smaller gradients travel together, up to this size, since each message costs its latency."""

MOST_ELEMENTS = 1 << 30
"""The most in one message. Before MPI 4 a count has 32 bits."""


def broadcast(world: MPI.Intracomm, array: ndarray, source: int) -> None:
    """Fills a contiguous array in host memory from that of one rank."""
    for message in _messages(array.reshape(-1).view("uint8")):
        world.Bcast(message, source)


def sum_in_place(world: MPI.Intracomm, arrays: Iterable[ndarray]) -> None:
    """Gives each array the sum over all ranks, whose shapes and dtypes must agree."""
    dense: dict[Any, list[ndarray]] = {}
    for array in map(without_dialect, arrays):
        if array.stype == "default":
            dense.setdefault(_summed_as(array), []).append(array)
        else:
            _sum_rows(world, array)
    for dtype, group in dense.items():
        for bucket in _buckets(group, BUCKET_BYTES // dtype.itemsize):
            _sum_bucket(world, bucket, dtype)


def _summed_as(array: ndarray) -> Any:
    """MPI has no 16-bit floats, and a sum of many would lose most of their digits."""
    return np.promote_types(array.dtype, np.float32)


def _buckets(arrays: list[ndarray], capacity: int) -> Iterator[list[ndarray]]:
    """Runs of at most `capacity` elements. An array with more is alone."""
    bucket: list[ndarray] = []
    size = 0
    for array in arrays:
        if bucket and size + array.size > capacity:
            yield bucket
            bucket, size = [], 0
        bucket.append(array)
        size += array.size
    yield bucket


def _sum_bucket(world: MPI.Intracomm, bucket: list[ndarray], dtype: Any) -> None:
    parts = [array.to_device("cpu") for array in bucket]
    if len(parts) == 1:
        packed = np.asarray(parts[0], dtype, "C")
    else:
        packed = np.concatenate(parts, axis=None, dtype=dtype)
    flat = packed.reshape(-1)
    for message in _messages(flat):
        world.Allreduce(MPI.IN_PLACE, message)
    if packed is not bucket[0]:
        start = 0
        for array in bucket:
            flat[start : start + array.size].reshape(array.shape).copyto(array)
            start += array.size


def _sum_rows(world: MPI.Intracomm, array: ndarray) -> None:
    """Each rank gets the stored rows of all, and adds up those that have one index."""
    counts = world.allgather(len(array.indices))
    indices = _joined(world, array.indices, counts)
    rows = _joined(world, array.data.astype(_summed_as(array), copy=False), counts)
    total = sparse.row_sparse_array((rows, indices), array.shape)
    array[...] = total.astype(array.dtype, copy=False).to_device(array.device)


def _joined(world: MPI.Intracomm, own: ndarray, counts: list[int]) -> ndarray:
    """The arrays of all ranks, of these lengths, end to end."""
    joined = np.empty((sum(counts), *own.shape[1:]), own.dtype, device="cpu")
    if joined.size:
        sizes = [count * joined[0].size for count in counts]
        sent = np.asarray(own, order="C", device="cpu").reshape(-1)
        world.Allgatherv(sent.data, (joined.reshape(-1).data, sizes))
    return joined


def _messages(vector: ndarray) -> Iterator[memoryview]:
    for start in range(0, len(vector), MOST_ELEMENTS):
        yield vector[start : start + MOST_ELEMENTS].data
