"""Parameters, and dicts of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from arrax import numpy as np
from arrax._devices import Device
from arrax._files import untagged
from arrax._typing import ArrayLike, PathLike
from arrax.gluon import _devices, _files
from arrax.gluon._devices import Devices
from arrax.gluon._parameter import Constant, DeferredInitializationError, Parameter, Revision
from arrax.init import InitLike

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict"]


class ParameterDict(Mapping[str, Parameter]):
    """Parameters by their full names. `get` looks in `shared` before it makes a new one."""

    def __init__(self, prefix: str = "", shared: "ParameterDict | None" = None) -> None:
        self._prefix, self._shared = prefix, shared
        self._params: dict[str, Parameter] = {}
        # What `collect_params` found, also by where it lies in the block, as in "0.weight".
        self._paths: dict[str, Parameter] = {}

    @property
    def prefix(self) -> str:
        """What `get` puts before a name."""
        return self._prefix

    def __getitem__(self, name: str) -> Parameter:
        return self._paths[name] if name not in self._params else self._params[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def __repr__(self) -> str:
        lines = "".join(f"  {parameter}\n" for parameter in self.values())
        return f"{self._prefix} (\n{lines})".lstrip()

    def get(self, name: str, **kwargs: Any) -> Parameter:  # type: ignore[override]
        """The parameter `prefix + name`, which is made with these arguments if there is none."""
        parameter = self._find(name)
        if parameter is None:
            return self._add(Parameter(self._prefix + name, **kwargs))
        if kwargs.get("shape") is not None:
            parameter.shape = kwargs["shape"]
        if kwargs.get("dtype") is not None and np.result_type(kwargs["dtype"]) != parameter.dtype:
            raise ValueError(f"{parameter} cannot be shared as {np.result_type(kwargs['dtype'])}")
        if parameter.init is None:
            parameter.init = kwargs.get("init")
        return parameter

    def get_constant(self, name: str, value: ArrayLike = None) -> Constant:
        """The constant `prefix + name`, which is made with this value if there is none."""
        constant = self._find(name)
        if constant is None:
            constant = self._add(Constant(self._prefix + name, value))
        if not isinstance(constant, Constant):
            raise ValueError(f"{constant.name} exists already, and is not a constant")
        if value is not None:
            wanted = np.asarray(value, dtype=constant.value.dtype)
            if not np.array_equal(wanted, constant.value, equal_nan=True):
                raise ValueError(f"{constant.name} exists already, with another value")
        return constant

    def update(self, other: Mapping[str, Parameter]) -> None:
        """Adds the parameters of another dict."""
        for name, parameter in other.items():
            if self._params.get(name, parameter) is not parameter:
                raise ValueError(f"two parameters have the name {name}; give a block a prefix")
        self._params.update(other)

    def initialize(
        self,
        init: InitLike | None = None,
        ctx: Devices = None,
        verbose: bool = False,
        force_reinit: bool = False,
        *,
        device: Devices = None,
    ) -> None:
        """Initializes each parameter: by its own `init`, or else by this one or `Uniform()`."""
        for parameter in self.values():
            parameter.initialize(None, ctx, init, force_reinit, device=device)
            if verbose:
                print(f"{parameter}: {parameter.init or init or 'uniform'}")

    def zero_grad(self) -> None:
        """Clears all gradient buffers."""
        for parameter in self.values():
            parameter.zero_grad()

    def reset_ctx(self, ctx: Devices = None, *, device: Devices = None) -> None:
        """Moves all parameters to other devices."""
        for parameter in self.values():
            parameter.reset_ctx(ctx, device=device)

    reset_device = reset_ctx

    def list_ctx(self) -> list[Device]:
        """The devices that any of the parameters is on."""
        return list(dict.fromkeys(device for own in self.values() for device in own.list_ctx()))

    def setattr(self, name: str, value: Any) -> None:
        """Sets an attribute, such as `grad_req` or `lr_mult`, of every parameter."""
        for parameter in self.values():
            if not hasattr(parameter, name):
                raise AttributeError(f"a parameter has no attribute {name!r}")
            setattr(parameter, name, value)

    def save(self, filename: PathLike, strip_prefix: str = "") -> None:
        """Writes the values to a file by their full names, less a prefix that all must have."""
        for name in self:
            if not name.startswith(strip_prefix):
                raise ValueError(f"{name} does not start with {strip_prefix!r}")
        _files.write(filename, {name.removeprefix(strip_prefix): self[name] for name in self})

    def load(
        self,
        filename: PathLike,
        ctx: Devices = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        cast_dtype: bool = False,
        dtype_source: str = "current",
        *,
        device: Devices = None,
    ) -> None:
        """Reads what `save` wrote. `Block.load_parameters` describes the options."""
        arrays, ctx = _files.read(filename), _devices.either(ctx, device)
        conversion = cast_dtype, dtype_source
        self.load_dict(
            arrays, ctx, allow_missing, ignore_extra, restore_prefix, filename, *conversion
        )

    def load_dict(
        self,
        param_dict: Mapping[str, ArrayLike],
        ctx: Devices = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        filename: PathLike | None = None,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """As `load`, from a dict of arrays. Errors name it `filename`."""
        arrays = {restore_prefix + name: x for name, x in untagged(param_dict).items()}
        options = ctx, allow_missing, ignore_extra, cast_dtype, dtype_source
        _files.restore(self._params, arrays, filename or "the dict", *options)

    def _find(self, name: str) -> Parameter | None:
        name = self._prefix + name
        if name not in self._params and self._shared is not None and name in self._shared:
            self._add(self._shared[name])
        return self._params.get(name)

    def _add(self, parameter: Parameter) -> Parameter:
        parameter._has_owner = True
        self._params[parameter.name] = parameter
        Revision.advance()
        return parameter
