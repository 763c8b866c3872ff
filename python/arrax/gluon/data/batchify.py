"""Functions that make one batch of a list of samples, for a loader's `batchify_fn`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from arrax import numpy as np
from arrax._typing import DTypeLike
from arrax.gluon.data._arrays import as_array
from arrax.gluon.data.sampler import at_least

__all__ = ["AsList", "Group", "Pad", "Stack"]


class Stack:
    """Stacks arrays, numbers or lists of them along a new first axis.

    Tuples give a list with a batch for each field, and dicts give a dict. Strings stay in a list.
    """

    def __call__(self, data: Sequence[Any]) -> Any:
        return stack(data)


def stack(samples: Sequence[Any]) -> Any:
    if len(samples) == 0:
        raise ValueError("a batch needs at least one sample")
    first = samples[0]
    if isinstance(first, np.ndarray):
        return as_array(np.stack(list(samples)))
    if isinstance(first, tuple):
        return [stack(field) for field in _fields(samples, len(first))]
    if isinstance(first, Mapping):
        if other := next((one for one in samples if one.keys() != first.keys()), None):
            raise ValueError(f"samples have the keys {list(first)} and {list(other)}")
        return {key: stack([sample[key] for sample in samples]) for key in first}
    return list(samples) if isinstance(first, str | bytes) else as_array(list(samples))


def _fields(samples: Sequence[Any], count: int) -> list[list[Any]]:
    if others := set(map(len, samples)) - {count}:
        raise ValueError(f"expected samples with {count} fields, not {others.pop()}")
    return [list(field) for field in zip(*samples, strict=True)]


class Pad:
    """Stacks samples of different shapes, each filled up with `val` at the end of every axis.

    The extents are the greatest in the batch, or the next multiples of `round_to`.
    """

    def __init__(self, val: float = 0, dtype: DTypeLike = None, round_to: int | None = None):
        self._value, self._dtype = val, dtype
        self._multiple = 1 if round_to is None else at_least(1, "round_to", round_to)

    def __call__(self, data: Sequence[Any]) -> np.ndarray:
        samples = [one if isinstance(one, np.ndarray) else as_array(one) for one in data]
        if len(ranks := {sample.ndim for sample in samples}) != 1:
            raise ValueError(f"expected samples with one number of axes, not {sorted(ranks)}")
        longest = map(max, zip(*(sample.shape for sample in samples), strict=True))
        shape = [extent + -extent % self._multiple for extent in longest]
        dtype = self._dtype
        if dtype is None:
            # An empty list becomes floats, which says nothing about the other samples.
            dtype = np.result_type(*{one.dtype for one in samples if one.size} or samples[:1])
        batch = np.full_like(samples[0], self._value, dtype, shape=(len(samples), *shape))
        for place, sample in enumerate(samples):
            batch[place, *map(slice, sample.shape)] = sample
        return as_array(batch)


class Group:
    """Gives each field of the samples to a function of its own, and returns a tuple of batches."""

    def __init__(self, fn: Any, *args: Callable[[list[Any]], Any]) -> None:
        self._functions = [*fn, *args] if isinstance(fn, list | tuple) else [fn, *args]

    def __call__(self, data: Sequence[Any]) -> tuple[Any, ...]:
        fields = _fields(data, len(self._functions))
        return tuple(fn(field) for fn, field in zip(self._functions, fields, strict=True))


class AsList:
    """Leaves the samples as they are, in a list."""

    def __call__(self, data: Sequence[Any]) -> list[Any]:
        return list(data)
