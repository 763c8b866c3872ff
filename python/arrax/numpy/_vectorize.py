"""`vectorize`, which loops a Python function over arrays."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from arrax._core import is_transformed, ndarray
from arrax._ops import numpy as ops
from arrax._typing import DTypeLike
from arrax.numpy._iterators import ndindex

__all__ = ["vectorize"]

Core = tuple[str, ...]
"""The names of the last axes of an argument, which the function sees whole."""

_CORE = r"\((?:\w+(?:,\w+)*)?\)"
_SIGNATURE = re.compile(rf"({_CORE}(?:,{_CORE})*)->({_CORE}(?:,{_CORE})*)")


class vectorize:
    """Calls `pyfunc` for each element of its broadcast arguments, and gathers the results.

    `otypes` gives their dtypes, which otherwise are those of the first call. Arguments whose
    positions or names are `excluded` are passed as they are. A `signature` such as "(m,n),(n)->(m)"
    passes whole axes. No element is ever computed twice, so `cache` is always in effect.

    It is a Python loop, and no faster than one. Gradients flow through it.
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: str | Iterable[DTypeLike] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if pyfunc is not None:
            if not callable(pyfunc):
                raise TypeError(f"expected a function, not {pyfunc!r}")
            functools.update_wrapper(self, pyfunc, updated=())
        if doc is not None:
            self.__doc__ = doc
        self.pyfunc, self.signature, self._doc = pyfunc, signature, doc
        self.otypes = None if otypes is None else list(otypes)
        self.excluded = set(excluded or ())
        self._cores = None if signature is None else _parse(signature)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = self.pyfunc
        if function is None:
            (decorated,) = args
            return vectorize(
                decorated, self.otypes, self._doc, self.excluded, signature=self.signature
            )
        given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
        looped = [key for key in given if key not in self.excluded]
        if not looped:
            return function(*args, **kwargs)

        def call(*items: Any) -> Any:
            if not kwargs and len(items) == len(args):
                return function(*items)
            now = given | dict(zip(looped, items, strict=True))
            return function(*[now.pop(position) for position in range(len(args))], **now)

        return self._loop(call, [ops.asarray(given[key]) for key in looped])

    def _loop(self, call: Callable[..., Any], inputs: list[ndarray]) -> Any:
        input_cores, output_cores = self._cores or ([()] * len(inputs), None)
        if len(inputs) != len(input_cores):
            raise TypeError(f"{self.signature} has {len(input_cores)} inputs, not {len(inputs)}")
        extents: dict[str, int] = {}
        pairs = list(zip(inputs, input_cores, strict=True))
        shape = ops.broadcast_shapes(*(_bind(x.shape, core, extents) for x, core in pairs))
        columns = [_items(x, shape, len(core)) for x, core in pairs]
        rows = [_kept(call(*items)) for items in zip(*columns, strict=True)]

        if not rows and self.otypes is None:
            raise ValueError("without elements there is no call to tell the dtype; set `otypes`")
        count = len(rows[0] if rows else self.otypes or ())
        dtypes, cores = self.otypes or [None] * count, output_cores or [()] * count
        if not count == len(dtypes) == len(cores):
            raise ValueError(f"the function has {count} results, unlike its `otypes` or signature")
        outputs = tuple(
            _gathered([row[at] for row in rows], dtypes[at], shape, cores[at], extents)
            for at in range(count)
        )
        return outputs[0] if count == 1 else outputs


def _parse(signature: str) -> tuple[list[Core], list[Core]]:
    match = _SIGNATURE.fullmatch("".join(signature.split()))
    if match is None:
        raise ValueError(f'a signature looks like "(m,n),(n)->(m)", not {signature!r}')
    inputs, outputs = (
        [tuple(re.findall(r"\w+", core)) for core in re.findall(_CORE, side)]
        for side in match.groups()
    )
    return inputs, outputs


def _bind(shape: tuple[int, ...], core: Core, extents: dict[str, int]) -> tuple[int, ...]:
    """Notes the extents of the core axes, and returns the shape before them."""
    outer = len(shape) - len(core)
    named = zip(core, shape[outer:], strict=False)
    if outer < 0 or any(extents.setdefault(name, extent) != extent for name, extent in named):
        raise ValueError(f"shape {shape} does not end in axes {core}, given {extents}")
    return shape[:outer]


def _items(x: ndarray, shape: tuple[int, ...], core_rank: int) -> Iterable[Any]:
    """Elements are Python's numbers, as in NumPy, unless that would cut a gradient."""
    spread = ops.broadcast_to(x, shape + x.shape[x.ndim - core_rank :])
    if core_rank or is_transformed(x):
        return (spread[index] for index in ndindex(shape))
    numbers: list[Any] = spread.ravel().tolist()
    return numbers


def _kept(result: Any) -> Sequence[Any]:
    """The results of a call, with arrays copied, since the function may reuse them."""
    results = result if isinstance(result, tuple) else (result,)
    return [each.copy() if isinstance(each, ndarray) else each for each in results]


def _gathered(
    results: list[Any],
    dtype: DTypeLike,
    shape: tuple[int, ...],
    core: Core,
    extents: dict[str, int],
) -> ndarray:
    if not results:
        if not extents.keys() >= set(core):
            raise ValueError(f"without elements there is no call to tell the extents of {core}")
        return ops.empty(shape + tuple(extents[name] for name in core), dtype)
    stacked = ops.array(results, ops.asarray(results[0]).dtype if dtype is None else dtype)
    if _bind(stacked.shape[1:], core, extents):
        raise ValueError(f"the function gave shape {stacked.shape[1:]}, where axes {core} were due")
    return stacked.reshape(shape + stacked.shape[1:])
