"""The arguments of layers that slide a window over 1 to 3 axes."""

from collections.abc import Sequence
from typing import ClassVar, TypeAlias

from arrax.gluon._layer import Layer

Sizes: TypeAlias = int | Sequence[int]
"""A number for each axis of the window, or one for all."""


class Windowed(Layer):
    _rank: ClassVar[int]

    def _each_axis(self, name: str, sizes: Sizes) -> tuple[int, ...]:
        each = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,) * self._rank
        if len(each) != self._rank:
            kind = type(self).__name__
            raise ValueError(f"{name} of {kind} is one number or {self._rank}, not {sizes}")
        return each

    def _checked_layout(self, layout: str | None) -> str:
        """The channels come after the batch, which is the default, or last."""
        axes = "DHW"[-self._rank :]
        if layout not in (None, f"NC{axes}", f"N{axes}C"):
            kind = type(self).__name__
            raise ValueError(f"the layout of {kind} is NC{axes} or N{axes}C, not {layout!r}")
        return layout or f"NC{axes}"
