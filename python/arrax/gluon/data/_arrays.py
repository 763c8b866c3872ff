"""How samples become arrays, and when a whole batch can stand in for them."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy

from arrax import numpy as np
from arrax.gluon._functions import F

Gather: TypeAlias = Callable[[list[int]], Any]
"""Takes indices to their samples, stacked: one array, or a tuple with one for each field."""


def as_array(values: Any) -> np.ndarray:
    """An array of ours, of NumPy's or lists of numbers, with the class that Gluon's arrays have."""
    # An array in NumPy's memory would be copied each time that autograd saves it.
    return F.adopt(np.array(values, copy=isinstance(values, numpy.ndarray) or None))


def gather_from(data: Any) -> Gather | None:
    """Indexing by a list, if that gives the same as stacking the items of `data`."""
    is_numpys = type(data) in (numpy.ndarray, numpy.memmap) and data.dtype.kind in "biufc"
    is_ours = isinstance(data, np.ndarray) and getattr(data, "stype", "default") == "default"
    return data.__getitem__ if is_ours or is_numpys else None


def shortcut(owner: Any, maker: str, *per_sample: str) -> Any:
    """What the method `maker` gives: a function that does the `per_sample` methods' work in bulk.

    It is `None` without that method, and if something overrides the others but not it.
    """
    for scope in (getattr(owner, "__dict__", {}), *map(vars, type(owner).__mro__)):
        if maker in scope:
            return getattr(owner, maker)()
        if any(name in scope for name in per_sample):
            break
    return None


def gatherer(dataset: Any) -> Gather | None:
    """A way to read a whole batch from a data set or an array, if there is one."""
    return gather_from(dataset) or shortcut(dataset, "_gatherer", "__getitem__")


def batched(transform: Any) -> Callable[[Any], Any] | None:
    """A function of stacked samples that equals a transform of each, if there is one."""
    function: Callable[[Any], Any] | None = shortcut(transform, "_batched", "forward", "__call__")
    return function
