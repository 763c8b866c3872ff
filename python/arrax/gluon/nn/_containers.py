"""Blocks that hold a list of blocks, or a function."""

from collections.abc import Callable, Iterator
from typing import Any

from arrax import numpy as np
from arrax._core import ndarray
from arrax.gluon._functions import F
from arrax.gluon._layer import Layer
from arrax.gluon.block import Block, HybridBlock
from arrax.gluon.parameter import ParameterDict

__all__ = [
    "Concatenate",
    "HybridConcatenate",
    "HybridLambda",
    "HybridSequential",
    "Identity",
    "Lambda",
    "Sequential",
]


class BlockList(Block):
    """A block whose children are a list."""

    _is_listed_in_summary = False

    def add(self, *blocks: Block) -> None:
        """Appends blocks."""
        for block in blocks:
            self.register_child(block)

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._children.values())

    def __getitem__(self, key: int | slice) -> Any:
        chosen = list(self._children.values())[key]
        if not isinstance(chosen, list):
            return chosen
        part = self._empty()
        part.add(*chosen)
        return part

    def _empty(self) -> "BlockList":
        return type(self)(prefix=self.prefix)

    def _in_turn(self, x: Any, args: tuple[Any, ...]) -> Any:
        for block in self._children.values():
            x = block(x, *args)
            x, args = (x[0], tuple(x[1:])) if isinstance(x, (tuple, list)) else (x, ())
        return (x, *args) if args else x


class Sequential(BlockList):
    """Runs its blocks in turn. Several outputs of one become the inputs of the next."""

    def forward(self, x: Any, *args: Any) -> Any:
        return self._in_turn(x, args)


class HybridSequential(Layer, BlockList):
    """A `Sequential` that can be hybridized as a whole."""

    def hybrid_forward(self, F: Any, x: Any, *args: Any) -> Any:
        return self._in_turn(x, args)


class Concatenate(Sequential):
    """Runs all its blocks on one input, and joins their outputs along `axis`."""

    def __init__(
        self, axis: int = -1, prefix: str | None = None, params: ParameterDict | None = None
    ) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def forward(self, x: Any, *args: Any) -> ndarray:
        return np.concatenate([block(x, *args) for block in self], axis=self.axis)

    def _empty(self) -> BlockList:
        return type(self)(self.axis, self.prefix)


class HybridConcatenate(Concatenate, HybridSequential):
    """A `Concatenate` that can be hybridized as a whole."""


class Identity(Layer):
    """Gives back its input."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return x


class Lambda(Block):
    """A function as a block. A string names one of `F`."""

    def __init__(self, function: Callable[..., Any] | str, prefix: str | None = None) -> None:
        super().__init__(prefix)
        if not (callable(function) or isinstance(function, str)):
            raise TypeError(f"{type(self).__name__} takes a function or a name, not {function!r}")
        self._function = getattr(F, function) if isinstance(function, str) else function
        self._is_named = isinstance(function, str)

    def forward(self, *args: Any) -> Any:
        return self._function(*args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self._function, '__name__', self._function)})"


class HybridLambda(Lambda, HybridBlock):
    """A `function(F, *inputs)` as a hybrid block. A string names a function of `F`."""

    def forward(self, *args: Any) -> Any:
        return self._function(*args) if self._is_named else self._function(F, *args)
