"""Devices, which MXNet calls contexts."""

from typing import Any

from arrax._devices import Device
from arrax.npx import cpu, cpu_pinned, gpu, num_gpus
from arrax.npx import current_device as current_context

from mxnet import _modules

__all__ = ["Context", "cpu", "cpu_pinned", "current_context", "gpu", "num_gpus"]

_KINDS = {"cpu": cpu, "cpu_pinned": cpu_pinned, "cpu_shared": cpu, "gpu": gpu}


class _OfDevices(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Device)


class Context(metaclass=_OfDevices):
    """The class of every device. `Context("gpu", 1)` is `gpu(1)`."""

    def __new__(cls, device_type: str, device_id: int = 0) -> Any:
        if isinstance(device_type, Device):
            return device_type
        if device_type not in _KINDS:
            raise ValueError(f"a device's type is one of {list(_KINDS)}, not {device_type!r}")
        return _KINDS[device_type](device_id)


_modules.finish(__name__)
