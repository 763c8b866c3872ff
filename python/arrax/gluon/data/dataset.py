"""Collections of samples that are read by index."""

from collections.abc import Callable, Iterator
from typing import Any

from arrax.gluon.data._arrays import Gather, batched, gatherer
from arrax.gluon.data.sampler import FilterSampler, Sampler, SequentialSampler, at_least

__all__ = ["ArrayDataset", "Dataset", "SimpleDataset"]


class Dataset:
    """A subclass defines `__getitem__` and `__len__`. A sample is a value or a tuple of fields."""

    def __getitem__(self, idx: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `__getitem__`")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define `__len__`")

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> "Dataset":
        """The results of `fn`, which gets each sample's fields as its arguments.

        It runs each time that a sample is read, or without `lazy` now and once for all.
        """
        transformed = _Transformed(self, fn)
        return transformed if lazy else SimpleDataset(list(transformed))

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> "Dataset":
        """As `transform`, for each sample's first field alone."""
        return self.transform(_OnFirstField(fn), lazy)

    def sample(self, sampler: Sampler) -> "Dataset":
        """The samples at the indices that a sampler gives now."""
        if not isinstance(sampler, Sampler):
            raise TypeError(f"expected a Sampler, not {type(sampler).__name__}")
        return _Sampled(self, list(sampler))

    def filter(self, fn: Callable[[Any], object]) -> "Dataset":
        """The samples for which `fn` is true."""
        return self.sample(FilterSampler(fn, self))

    def take(self, count: int | None) -> "Dataset":
        """The first `count` samples, or all if there are fewer or it is `None`."""
        most = len(self) if count is None else at_least(0, "count", count)
        return self.sample(SequentialSampler(min(most, len(self))))

    def shard(self, num_shards: int, index: int) -> "Dataset":
        """One of `num_shards` consecutive parts. The first ones have a sample more, if need be."""
        if not 0 <= index < num_shards:
            raise ValueError(f"there is no shard {index} among {num_shards}")
        size, longer = divmod(len(self), num_shards)
        start = index * size + min(index, longer)
        return self.sample(SequentialSampler(size + (index < longer), start))


class SimpleDataset(Dataset):
    """The items of a list, an array or anything else with indices and a length."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx]

    def __len__(self) -> int:
        return len(self._data)

    def _gatherer(self) -> Gather | None:
        return gatherer(self._data)


class ArrayDataset(Dataset):
    """Tuples of the items at one index in several arrays, lists or data sets.

    With one of those, a sample is its item and not a tuple.
    """

    def __init__(self, *args: Any) -> None:
        lengths = [len(field) for field in args]
        if len(set(lengths)) != 1:
            raise ValueError(f"expected one or more arrays of one length, not lengths {lengths}")
        self._data = list(args)

    def __getitem__(self, idx: Any) -> Any:
        return _sample([field[idx] for field in self._data])

    def __len__(self) -> int:
        return len(self._data[0])

    def _gatherer(self) -> Gather | None:
        gathers = [gather for field in self._data if (gather := gatherer(field))]
        if len(gathers) < len(self._data):
            return None
        return lambda indices: _sample([gather(indices) for gather in gathers])


def _sample(fields: list[Any]) -> Any:
    return fields[0] if len(fields) == 1 else tuple(fields)


class _Sampled(Dataset):
    def __init__(self, source: Dataset, indices: list[int]) -> None:
        self._source, self._indices = source, indices

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, slice):
            return _Sampled(self._source, self._indices[idx])
        return self._source[self._indices[idx]]

    def __len__(self) -> int:
        return len(self._indices)

    def _gatherer(self) -> Gather | None:
        if not (gather := gatherer(self._source)):
            return None
        return lambda indices: gather([self._indices[index] for index in indices])


class _Transformed(Dataset):
    def __init__(self, source: Dataset, function: Callable[..., Any]) -> None:
        self._source, self._function = source, function

    def __getitem__(self, idx: Any) -> Any:
        return _call_with_fields(self._function, self._source[idx])

    def __len__(self) -> int:
        return len(self._source)

    def _gatherer(self) -> Gather | None:
        gather, function = gatherer(self._source), batched(self._function)
        if not (gather and function):
            return None
        return lambda indices: _call_with_fields(function, gather(indices))


def _call_with_fields(function: Callable[..., Any], sample: Any) -> Any:
    return function(*sample) if isinstance(sample, tuple) else function(sample)


class _OnFirstField:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __call__(self, first: Any, *rest: Any) -> Any:
        return _sample([self._function(first), *rest])

    def _batched(self) -> "_OnFirstField | None":
        function = batched(self._function)
        return _OnFirstField(function) if function else None
