"""Parameters to and from MXNet's `.params` files."""

from collections.abc import Mapping

from arrax import autograd, npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike, PathLike
from arrax.gluon import _devices
from arrax.gluon._devices import Devices
from arrax.gluon._parameter import Parameter


def write(filename: PathLike, parameters: Mapping[str, Parameter]) -> None:
    npx.save(filename, {name: own.list_data()[0].detach() for name, own in parameters.items()})


def read(filename: PathLike) -> dict[str, ndarray]:
    arrays = npx.load(filename)
    if isinstance(arrays, Mapping):
        return dict(arrays)
    if len(arrays):
        raise ValueError(f"{filename} holds arrays without names, so they are not parameters")
    return {}


def restore(
    parameters: Mapping[str, Parameter],
    arrays: Mapping[str, ArrayLike],
    source: object,
    ctx: Devices,
    allow_missing: bool,
    ignore_extra: bool,
    cast_dtype: bool,
    dtype_source: str,
) -> None:
    """Gives each parameter the array of its name. If anything is amiss, none is changed."""
    if dtype_source not in ("current", "saved"):
        raise ValueError(f'dtype_source is "current" or "saved", not {dtype_source!r}')
    devices = None if ctx is None else _devices.listed(ctx)
    # A shared parameter has several names, and needs only one of them.
    found = {parameters[name]: np.asarray(arrays[name]) for name in arrays if name in parameters}
    missing = [name for name, parameter in parameters.items() if parameter not in found]
    extra = [name for name in arrays if name not in parameters]
    if missing and not allow_missing:
        raise ValueError(
            f"{source} lacks {_brief(missing)}; it has {_brief(list(arrays))}. "
            "Pass allow_missing=True to load the rest"
        )
    if extra and not ignore_extra:
        raise ValueError(
            f"{source} has {_brief(extra)}, which the network lacks. "
            "Pass ignore_extra=True to load the rest"
        )
    for parameter, values in found.items():
        parameter._merged(values.shape)
        if values.dtype != parameter.dtype and not cast_dtype:
            raise ValueError(
                f"{parameter.name} is {parameter.dtype}, but {values.dtype} in {source}. "
                "Pass cast_dtype=True to convert"
            )
    with autograd.pause():
        for parameter, values in found.items():
            if dtype_source == "saved":
                parameter.cast(values.dtype)
            parameter._store(values, devices)


def _brief(names: list[str]) -> str:
    rest = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return (", ".join(names[:5]) or "nothing") + rest
