"""Walks over every index of arrays that are broadcast together."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

from arrax._core import ndarray
from arrax._ops.numpy import asarray, broadcast_shapes, broadcast_to
from arrax._typing import ArrayLike

__all__ = ["broadcast", "ndenumerate", "ndindex", "nditer"]


def ndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """Every index of a shape, in row-major order. The extents may be spread out or in a tuple."""
    extents = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    if min(extents, default=0) < 0:
        raise ValueError(f"extents cannot be negative, as in {extents}")
    return itertools.product(*map(range, extents))


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[tuple[int, ...], ndarray]]:
    """Every index of an array with its element, in row-major order."""
    array = asarray(arr)
    return ((index, array[index]) for index in ndindex(array.shape))


class broadcast:
    """The shape that arrays broadcast to, and an iterator over tuples of their elements."""

    def __init__(self, *arrays: ArrayLike) -> None:
        operands = [asarray(each) for each in arrays]
        self.shape = broadcast_shapes(*(operand.shape for operand in operands))
        self.size, self.ndim, self.numiter = math.prod(self.shape), len(self.shape), len(operands)
        self.iters = tuple(broadcast_to(operand, self.shape).flat for operand in operands)

    def __iter__(self) -> Iterator[tuple[ndarray, ...]]:
        return zip(*self.iters, strict=True)


class nditer:
    """Visits the elements of one array, or of several together, as views without axes.

    The flags may be "multi_index" and "zerosize_ok", and each operand's "readonly", "readwrite" or
    "writeonly". Order "K" takes the axes as they lie in the first operand's memory, each from index
    0 upward.
    """

    def __init__(
        self, op: ArrayLike, flags: Sequence[str] = (), op_flags: Any = None, *, order: str = "K"
    ) -> None:
        self.operands = tuple(map(asarray, op if isinstance(op, list | tuple) else [op]))
        self.shape = broadcast_shapes(*(operand.shape for operand in self.operands))
        modes = op_flags or ["readonly"]
        if isinstance(modes[0], str):
            modes = [modes] * len(self.operands)
        _check_choices(flags, ("multi_index", "zerosize_ok"))
        _check_choices(itertools.chain(*modes), ("readonly", "readwrite", "writeonly"))
        _check_choices([order], ("C", "F", "K"))
        self._views = [self._view(x, mode) for x, mode in zip(self.operands, modes, strict=True)]

        self._axes = list(range(len(self.shape)))[:: -1 if order == "F" else 1]
        if order == "K" and self.operands[0].shape == self.shape:
            self._axes.sort(key=lambda axis: -abs(self.operands[0].strides[axis]))
        self.reset()

    def _view(self, operand: ndarray, mode: Sequence[str]) -> ndarray:
        if "readonly" in mode:
            return broadcast_to(operand, self.shape)
        if operand.shape != self.shape:
            raise ValueError(f"shape {operand.shape} cannot be written to as shape {self.shape}")
        return operand

    def reset(self) -> None:
        """Goes back to the first element."""
        self._indices = ndindex(*(self.shape[axis] for axis in self._axes))
        self._has_started = False
        self.iternext()

    def iternext(self) -> bool:
        """Moves to the next element, and says whether there is one."""
        self._index = next(self._indices, None)
        return not self.finished

    @property
    def finished(self) -> bool:
        """Whether the last element has been passed."""
        return self._index is None

    @property
    def multi_index(self) -> tuple[int, ...]:
        """The index of the current element along each axis."""
        if self._index is None:
            raise ValueError("the iterator is past the end")
        return tuple(position for _, position in sorted(zip(self._axes, self._index, strict=True)))

    def __getitem__(self, operand: int) -> ndarray:
        return self._views[operand][*self.multi_index, ...]

    def __setitem__(self, operand: int, value: ArrayLike) -> None:
        self._views[operand][self.multi_index] = value

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self._has_started:
            self.iternext()
        self._has_started = True
        if self.finished:
            raise StopIteration
        elements = tuple(self[operand] for operand in range(len(self._views)))
        return elements[0] if len(elements) == 1 else elements

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def _check_choices(given: Any, choices: tuple[str, ...]) -> None:
    for word in given:
        if word not in choices:
            raise ValueError(f"`nditer` takes one of {choices} there, not {word!r}")
