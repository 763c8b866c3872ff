"""The orders in which a data set is read."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from arrax import numpy as np

__all__ = [
    "BatchSampler",
    "FilterSampler",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "ShardedSampler",
]


def at_least(least: int, name: str, count: int) -> int:
    """An argument that counts something, checked."""
    if (count := operator.index(count)) < least:
        raise ValueError(f"`{name}` must be at least {least}, not {count}")
    return count


class Sampler:
    """Yields indices. A subclass defines `__iter__` and `__len__`."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define `__iter__`")

    def __len__(self) -> int:
        # The class that `list` and its like take to mean that the length is unknown.
        raise TypeError(f"{type(self).__name__} does not define `__len__`")


class SequentialSampler(Sampler):
    """`length` indices in order, from `start`."""

    def __init__(self, length: int, start: int = 0) -> None:
        self._indices = range(start, start + at_least(0, "length", length))

    def __iter__(self) -> Iterator[int]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)


class RandomSampler(Sampler):
    """The indices below `length`, in a new order from `np.random` each time."""

    def __init__(self, length: int) -> None:
        self._length = at_least(0, "length", length)

    def __iter__(self) -> Iterator[int]:
        order: list[int] = np.random.permutation(self._length, device="cpu").tolist()
        return iter(order)

    def __len__(self) -> int:
        return self._length


class FilterSampler(Sampler):
    """The indices of the samples for which `fn` is true. It is asked at once, for all of them."""

    def __init__(self, fn: Callable[[Any], object], dataset: Any) -> None:
        self._indices = [index for index in range(len(dataset)) if fn(dataset[index])]

    def __iter__(self) -> Iterator[int]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)


class BatchSampler(Sampler):
    """Lists of `batch_size` indices from another sampler.

    `last_batch` says what becomes of the rest: "keep" yields it as a smaller batch, "discard" drops
    it, and "rollover" starts the next epoch with it.
    """

    def __init__(self, sampler: Iterable[Any], batch_size: int, last_batch: str = "keep") -> None:
        if last_batch not in ("keep", "discard", "rollover"):
            raise ValueError(f'`last_batch` is "keep", "discard" or "rollover", not {last_batch!r}')
        self._sampler: Any = sampler
        self._batch_size = at_least(1, "batch_size", batch_size)
        self._last_batch = last_batch
        self._carried: list[Any] = []

    def __iter__(self) -> Iterator[list[Any]]:
        indices, self._carried = itertools.chain(self._carried, self._sampler), []
        while batch := list(itertools.islice(indices, self._batch_size)):
            if len(batch) == self._batch_size or self._last_batch == "keep":
                yield batch
            elif self._last_batch == "rollover":
                self._carried = batch

    def __len__(self) -> int:
        whole, rest = divmod(len(self._carried) + len(self._sampler), self._batch_size)
        return whole + (rest > 0 and self._last_batch == "keep")


class ShardedSampler(Sampler):
    """One rank's share of each batch of `batch_size` indices below `length`, for `batch_sampler`.

    All ranks get the same number of batches, and an epoch has each index once. The last batch may
    be short, and joins the one before if it would leave a rank with nothing. With `shuffle` the
    order depends on `seed` and the epoch alone. `num_shards` and `index` are by default MPI's.
    """

    def __init__(
        self,
        length: int,
        batch_size: int,
        shuffle: bool = False,
        seed: int = 0,
        num_shards: int | None = None,
        index: int | None = None,
    ) -> None:
        if num_shards is None and index is None:
            from arrax.gluon import _job  # Importing it starts MPI.

            num_shards, index = _job.size, _job.rank
        if num_shards is None or index is None or not 0 <= index < num_shards:
            raise ValueError(f"there is no shard {index} among {num_shards}")
        self._length = at_least(num_shards, "length", length)
        self._starts = range(
            0, length - num_shards + 1, at_least(num_shards, "batch_size", batch_size)
        )
        self._share = slice(index, None, num_shards)
        self._seed = at_least(0, "seed", seed) if shuffle else None
        self._epoch = self._skipped = 0

    def seek(self, step: int) -> None:
        """Has the next loop go on as it would after `step` batches, counted over all epochs."""
        self._epoch, self._skipped = divmod(at_least(0, "step", step), len(self._starts))

    def __iter__(self) -> Iterator[list[int]]:
        if self._seed is None:
            order = np.arange(self._length, device="cpu")
        else:
            generator = np.random.default_rng([self._seed, self._epoch])
            order = generator.permutation(self._length, device="cpu")
        bounds = itertools.pairwise([*self._starts[self._skipped :], self._length])
        self._epoch, self._skipped = self._epoch + 1, 0
        return (order[start:stop][self._share].tolist() for start, stop in bounds)

    def __len__(self) -> int:
        return len(self._starts) - self._skipped
