"""Batches from a data set."""

import math
import operator
import os
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy

from arrax._core import Stream
from arrax.gluon.data import _workers, batchify
from arrax.gluon.data._arrays import Gather, as_array, gatherer
from arrax.gluon.data.sampler import BatchSampler, RandomSampler, SequentialSampler, at_least

__all__ = ["DataLoader", "default_batchify_fn", "default_mp_batchify_fn"]

default_batchify_fn = default_mp_batchify_fn = batchify.Stack()

Task: TypeAlias = tuple[int, Sequence[Any]]
"""The key of a batch's random stream, and its indices."""


class DataLoader:
    """Iterates over a data set in batches, once for each `for` loop.

    The batches are those of `batch_sampler`. Without one, they are `batch_size` indices from
    `sampler`, or in order, or at random if `shuffle` is set; `last_batch` is as for `BatchSampler`.
    `batchify_fn` makes a batch of a list of samples, by default as `batchify.Stack` does.

    `num_workers` forked processes, or threads if `thread_pool` is set, prepare up to `prefetch`
    batches ahead, by default two each. Waiting longer than `timeout` seconds for one is an error.
    Workers last for one epoch. None start if whole batches can be cut from arrays, which is faster.

    An epoch takes one draw from `np.random`. That decides its order and all that its samples draw
    there, whatever the workers.

    `pin_memory`, `pin_device_id` and `auto_reload` are MXNet's hints about speed. The batches are
    the same without them, and there is nothing here for them to speed up.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Iterable[Any] | None = None,
        last_batch: str | None = None,
        batch_sampler: Iterable[Any] | None = None,
        batchify_fn: Callable[[list[Any]], Any] | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        prefetch: int | None = None,
        thread_pool: bool = False,
        timeout: float | None = 120,
        auto_reload: bool = False,
    ) -> None:
        if batch_sampler is None:
            if batch_size is None:
                raise ValueError("a loader needs a `batch_size` or a `batch_sampler`")
            if sampler is None:
                sampler = (RandomSampler if shuffle else SequentialSampler)(len(dataset))
            elif shuffle:
                raise ValueError("`sampler` decides the order, so `shuffle` cannot be set")
            batch_sampler = BatchSampler(sampler, batch_size, last_batch or "keep")
        elif shuffle or any(given is not None for given in (batch_size, sampler, last_batch)):
            raise ValueError(
                "`batch_sampler` excludes `batch_size`, `shuffle`, `sampler` and `last_batch`"
            )
        if timeout is not None and not timeout > 0:
            raise ValueError(f"`timeout` must be positive, not {timeout}")

        self._dataset, self._batchify_fn = dataset, batchify_fn
        self._batch_sampler: Any = batch_sampler
        self._num_workers = at_least(0, "num_workers", num_workers)
        self._prefetch = 2 * num_workers if prefetch is None else at_least(0, "prefetch", prefetch)
        self._thread_pool = thread_pool
        self._timeout = None if timeout == math.inf else timeout

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        tasks = self._tasks(Stream(is_global=True).spawn())
        if self._batchify_fn is None and (gather := gatherer(self._dataset)):
            return (self._gather(gather, task) for task in tasks)
        if self._num_workers == 0:
            return (self._load(task) for task in tasks)
        return _workers.in_order(self._start_workers, tasks, self._prefetch, self._timeout)

    def _tasks(self, epoch: Stream) -> Iterator[Task]:
        """The sampler has a stream of its own, so it does not matter how far ahead it runs."""
        order = epoch.spawn()
        batches = _drawing_from(order, iter, self._batch_sampler)
        while (indices := _drawing_from(order, _next_indices, batches)) is not None:
            key, _ = epoch.spawn().tell()
            yield key, indices

    def _start_workers(self) -> _workers.Workers:
        if self._thread_pool or not hasattr(os, "fork"):
            return _workers.Threads(self._load, self._num_workers)
        return _workers.Processes(self._load_in_child, self._num_workers, self._prefetch + 1)

    def _load(self, task: Task) -> Any:
        key, indices = task
        stream = Stream()
        stream.seek(key, 0)
        return _drawing_from(stream, self._batch, indices)

    def _load_in_child(self, task: Task) -> Any:
        """A fork copies the other generators too, so all workers would draw the same there."""
        key, _ = task
        random.seed(key)
        numpy.random.seed(key % 2**32)
        return self._load(task)

    def _batch(self, indices: Sequence[Any]) -> Any:
        samples = [self._dataset[index] for index in indices]
        if self._batchify_fn is None:
            return batchify.stack(samples)
        return self._batchify_fn(samples)

    def _gather(self, gather: Gather, task: Task) -> Any:
        try:
            indices = list(map(operator.index, task[1]))
        except TypeError:
            return self._load(task)
        return self._as_batch(gather(indices))

    def _as_batch(self, stacked: Any) -> Any:
        if isinstance(stacked, tuple):
            return [self._as_batch(field) for field in stacked]
        return as_array(stacked)


def _next_indices(batches: Iterator[Iterable[Any]]) -> list[Any] | None:
    indices = next(batches, None)
    return None if indices is None else list(indices)


def _drawing_from(stream: Stream, function: Callable[[Any], Any], argument: Any) -> Any:
    """Calls a function with `stream` behind `np.random`, on this thread alone."""
    outer = Stream.replace_global(stream)
    try:
        return function(argument)
    finally:
        Stream.replace_global(outer)
