"""The orders in which a data set is read."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from arrax import numpy as np

__all__ = ["BatchSampler", "FilterSampler", "RandomSampler", "Sampler", "SequentialSampler"]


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
