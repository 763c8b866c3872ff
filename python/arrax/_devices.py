"""Devices as objects."""

from __future__ import annotations

import functools
from collections.abc import Callable

from arrax._core import enter_device, exit_block
from arrax._ops import npx

_KINDS = {"cuda": "gpu"}


class _Entering:
    """A method with no bytecode, in which Ctrl-C could strike after the block was entered."""

    def __get__(self, device: Device | None, owner: type) -> Callable[..., Device]:
        return enter_device if device is None else functools.partial(enter_device, device)


class Device(str):
    """Where an array's elements live: `npx.cpu()`, `npx.gpu(1)` or `x.device`.

    It is also its own name, such as "cuda:1". In a `with` block it is the device of new arrays.
    """

    __slots__ = ()

    @property
    def device_type(self) -> str:
        """One of "cpu", "gpu", "cpu_pinned" and "meta"."""
        kind = self.partition(":")[0]
        return _KINDS.get(kind, kind)

    @property
    def device_id(self) -> int:
        """Its number among the devices of its type."""
        return int(self.partition(":")[2] or 0)

    def empty_cache(self) -> None:
        """Hands back the memory that it has cached for reuse."""
        npx.empty_cache(self)

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    __enter__ = _Entering()
    __exit__ = staticmethod(exit_block)


named = functools.cache(Device)
"""The object for a name as the extension spells it."""
