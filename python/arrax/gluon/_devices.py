"""Devices as Gluon takes them: one or a list, under the name `ctx` or `device`."""

from typing import Any, TypeAlias

from arrax import numpy as np
from arrax._devices import Device

Devices: TypeAlias = Any
"""A device, or a list of them."""


def either(ctx: Devices, device: Devices) -> Devices:
    """Whichever of the two spellings was given."""
    if ctx is not None and device is not None:
        raise TypeError(f"give ctx or device, not both: they are {ctx!r} and {device!r}")
    return device if ctx is None else ctx


def canonical(device: str | None) -> Device:
    """A device as its arrays name it. None is the one that new arrays go to."""
    return np.empty(0, device=device).device


def listed(devices: Devices) -> list[Device]:
    """Each of the devices once. An empty list, as a search for GPUs may give, means the default."""
    given = (devices or [None]) if isinstance(devices, list | tuple) else [devices]
    return list(dict.fromkeys(map(canonical, given)))
