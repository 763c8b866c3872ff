"""An array that is learned, with its gradient, on one device or several."""

import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from arrax import _core, autograd
from arrax import init as initializers
from arrax import numpy as np
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike
from arrax.gluon import _devices
from arrax.gluon._devices import Devices
from arrax.gluon._functions import F
from arrax.init import InitLike

UNKNOWN = -1
"""An extent that the first input will decide. Zero is taken for it too."""


class Revision:
    """Changes with any parameter's arrays and any block's parts, so that caches check one thing."""

    current = object()

    @classmethod
    def advance(cls) -> None:
        cls.current = object()


class DeferredInitializationError(RuntimeError):
    """A parameter was read before any input had decided its shape."""


class _Deferred(NamedTuple):
    init: InitLike
    devices: list[Device]


class Parameter:
    """An array of a block, which has values once `initialize` is called and its shape is known.

    `init` overrides the initializer of the whole network. `lr_mult` and `wd_mult` scale the
    optimizer's rate and decay, and `grad_stype="row_sparse"` keeps only a gradient's used rows.
    """

    def __init__(
        self,
        name: str = "weight",
        grad_req: str = "write",
        shape: int | Sequence[int] | None = None,
        dtype: DTypeLike = "float32",
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: InitLike | None = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        if stype != "default":
            raise ValueError(f"{name} cannot have stype {stype!r}: only its gradient can be sparse")
        if grad_stype not in ("default", "row_sparse"):
            raise ValueError(f'grad_stype is "default" or "row_sparse", not {grad_stype!r}')
        self.name, self.init, self.lr_mult, self.wd_mult = name, init, lr_mult, wd_mult
        self._allow_deferred_init, self._differentiable = allow_deferred_init, differentiable
        self._grad_stype = grad_stype
        self._dtype = np.result_type("float32" if dtype is None else dtype)
        self._shape = None if shape is None else _extents(shape)
        self._arrays: dict[Device, ndarray] = {}
        # The array when there is just one, which a layer reads without a call.
        self._sole: ndarray | None = None
        self._deferred: _Deferred | None = None
        self._has_owner = False
        # An MPI job hears of values that no optimizer gave, and whether they were drawn.
        self._on_new_values: Callable[[bool], None] | None = None
        self._grad_req = "null"
        self.grad_req = grad_req

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name} (shape={self.shape}, dtype={self.dtype})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_on_new_values": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._adopt(list(self._arrays.values()))

    @property
    def grad_req(self) -> str:
        """What `backward` does with the gradient: "write", "add", or "null" to freeze it."""
        return self._grad_req

    @grad_req.setter
    def grad_req(self, request: str) -> None:
        if request not in ("write", "add", "null"):
            raise ValueError(f'grad_req is "write", "add" or "null", not {request!r}')
        if self._differentiable and request != self._grad_req:
            self._grad_req = request
            self._adopt(list(self._arrays.values()))

    @property
    def dtype(self) -> Any:
        """The dtype. Assigning one casts."""
        return self._dtype

    @dtype.setter
    def dtype(self, dtype: DTypeLike) -> None:
        self.cast(dtype)

    @property
    def shape(self) -> Any:
        """The shape, with -1 for each unknown extent. Only those can be assigned new values."""
        return self._shape

    @shape.setter
    def shape(self, shape: int | Sequence[int]) -> None:
        self._shape = self._merged(shape)

    def initialize(
        self,
        init: InitLike | None = None,
        ctx: Devices = None,
        default_init: InitLike | None = None,
        force_reinit: bool = False,
        *,
        device: Devices = None,
    ) -> None:
        """Gives it values, now or when its shape is known, on each of the devices.

        They come from the first that is set of `init`, its own `init`, `default_init`, `Uniform()`.
        """
        if self._arrays and not force_reinit:
            message = f"{self.name} keeps the values that it has; pass force_reinit=True for others"
            warnings.warn(message, stacklevel=2)
            return
        chosen = next(own for own in (init, self.init, default_init, "uniform") if own is not None)
        devices = _devices.listed(_devices.either(ctx, device))
        if not (self._is_shaped() or self._allow_deferred_init):
            raise ValueError(
                f"{self.name} cannot be initialized with shape {self.shape}; give it all its "
                "extents, or allow_deferred_init=True"
            )
        pending = _Deferred(initializers.create(chosen), devices)
        if self._is_shaped():
            self._draw(pending)
        else:
            self._deferred = pending

    def data(self, ctx: str | None = None, *, device: str | None = None) -> ndarray:
        """The array itself, on a device that may be left out if there is only one."""
        if ctx is None and device is None and self._sole is not None:
            return self._sole
        arrays, wanted = self._initialized(), _devices.either(ctx, device)
        if wanted is None and self._sole is not None:
            return self._sole
        if wanted not in arrays and (wanted := _devices.canonical(wanted)) not in arrays:
            raise RuntimeError(f"{self.name} is on {self.list_ctx()}, and not on {wanted}")
        return arrays[wanted]

    def grad(self, ctx: str | None = None, *, device: str | None = None) -> ndarray:
        """The gradient buffer of `data(ctx)`."""
        buffer: ndarray | None = self.data(ctx, device=device).grad
        if buffer is None:
            raise RuntimeError(f'{self.name} has no gradient, since its grad_req is "null"')
        return buffer

    def list_data(self) -> list[ndarray]:
        """The array on each device."""
        return list(self._initialized().values())

    def list_grad(self) -> list[ndarray]:
        """The gradient buffer on each device."""
        return [self.grad(device) for device in self._initialized()]

    def list_ctx(self) -> list[Device]:
        """The devices that it is on, or will be."""
        return list(self._deferred.devices if self._deferred else self._initialized())

    list_device = list_ctx

    def set_data(self, data: ArrayLike) -> None:
        """Copies values into its arrays on all devices."""
        with autograd.pause():
            values = np.asarray(data)
            if not self._deferred:
                self._initialized()
            self._store(values, None)

    def zero_grad(self) -> None:
        """Clears the gradient buffers, as `grad_req="add"` needs between steps."""
        if self._grad_req != "null":
            for array in self._arrays.values():
                array.grad[...] = 0

    def reset_ctx(self, ctx: Devices = None, *, device: Devices = None) -> None:
        """Moves it to other devices."""
        devices = _devices.listed(_devices.either(ctx, device))
        if self._deferred:
            self._deferred = self._deferred._replace(devices=devices)
        elif devices != self.list_ctx():
            self._spread(self.list_data()[0], devices)

    reset_device = reset_ctx

    def cast(self, dtype: DTypeLike) -> None:
        """Converts it to another dtype. Its gradient starts again from zero."""
        dtype = np.result_type(dtype)
        if dtype != self._dtype:
            self._adopt([array.detach().astype(dtype) for array in self._arrays.values()])
            self._dtype = dtype

    def _is_shaped(self) -> bool:
        return self._shape is not None and UNKNOWN not in self._shape

    def _merged(self, shape: int | Sequence[int]) -> tuple[int, ...]:
        """Its shape with the unknown extents taken from one that agrees with the rest."""
        new = _extents(shape)
        old = new if self._shape is None else self._shape
        pairs = list(zip(old, new, strict=False))
        if len(old) != len(new) or any(a != b and UNKNOWN not in (a, b) for a, b in pairs):
            raise ValueError(f"{self.name} has shape {old}, which does not fit {new}")
        return tuple(map(max, pairs))

    def _initialized(self) -> dict[Device, ndarray]:
        self._finish_deferred_init()
        if self._deferred:
            raise DeferredInitializationError(
                f"{self.name} has no values yet, since its shape {self.shape} is not known. Call "
                "the network once, or state the size of the layer's input. A block of your own "
                "sets the shapes of its parameters in infer_shape(self, *inputs)"
            )
        if not self._arrays:
            raise RuntimeError(f"{self.name} has no values; call initialize() on its network")
        return self._arrays

    def _finish_deferred_init(self) -> None:
        if self._deferred and self._is_shaped():
            self._draw(self._deferred)

    def _draw(self, pending: _Deferred) -> None:
        def draw() -> None:
            values = F.adopt(np.zeros(self.shape, self._dtype, device=pending.devices[0]))
            initializers.fill(pending.init, self.name, values)
            self._spread(values, pending.devices)
            if self._on_new_values:
                self._on_new_values(True)

        # The first input may arrive under jit or another transform, and the values must outlast it.
        _core.outside_transforms(draw)

    def _store(self, values: ndarray, devices: list[Device] | None) -> None:
        """Takes on values, and keeps its arrays if it has them on the right devices."""
        self.shape = values.shape
        if self._arrays and devices in (None, list(self._arrays)):
            for device, array in self._arrays.items():
                array[...] = np.asarray(values, device=device)
            Revision.advance()
        else:
            default = self.list_ctx() if self._deferred else _devices.listed(None)
            self._spread(values, devices or default)
        if self._on_new_values:
            self._on_new_values(False)

    def _spread(self, values: ndarray, devices: list[Device]) -> None:
        arrays = [F.adopt(np.zeros(values.shape, self._dtype, device=own)) for own in devices]
        for array in arrays:
            array[...] = np.asarray(values.detach(), device=array.device)
        self._adopt(arrays)
        self._deferred = None

    def _adopt(self, arrays: list[Any]) -> None:
        sparse = {} if self._grad_stype == "default" else {"stype": self._grad_stype}
        for array in arrays:
            array.attach_grad(self._grad_req, **sparse)
            _core.mark_grad_stale(array)
        self._arrays = {array.device: array for array in arrays}
        self._sole = arrays[0] if len(arrays) == 1 else None
        Revision.advance()


class Constant(Parameter):
    """A parameter that keeps the value it is given: `Constant(name, value)` or `Constant(value)`.

    An array keeps its dtype, and Python's numbers become float32.
    """

    def __init__(self, name: "str | ArrayLike" = "const", value: ArrayLike = None) -> None:
        if not isinstance(name, str):
            name, value = "const", name
        if value is None:
            raise TypeError(f"the constant {name} needs a value")
        self.value = np.array(value, dtype=getattr(value, "dtype", "float32")).detach()
        init = initializers.Constant(self.value)
        super().__init__(
            name, "null", self.value.shape, self.value.dtype, init=init, differentiable=False
        )


def _extents(shape: Any) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if min(extents, default=0) < UNKNOWN:
        raise ValueError(f"{extents} is not a shape: an unknown extent is -1")
    return tuple(extent or UNKNOWN for extent in extents)
