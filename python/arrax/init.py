"""Initializers, which give parameters their first values."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeAlias

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._files import untagged
from arrax._registry import Registry
from arrax._typing import ArrayLike, PathLike

__all__ = [
    "Bilinear",
    "Constant",
    "InitDesc",
    "Initializer",
    "LSTMBias",
    "Load",
    "MSRAPrelu",
    "Mixed",
    "Normal",
    "One",
    "Orthogonal",
    "Uniform",
    "Xavier",
    "Zero",
    "create",
    "register",
]


class InitDesc(str):
    """The name of an array that is to be initialized, with whatever else is known of it."""

    attrs: Mapping[str, Any]
    global_init: Any

    def __new__(
        cls, name: str, attrs: Mapping[str, Any] | None = None, global_init: Any = None
    ) -> Self:
        self = super().__new__(cls, name)
        self.attrs, self.global_init = attrs or {}, global_init
        return self


class Initializer:
    """A subclass defines `_init_weight(name, data)`, which writes into `data`."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def __call__(self, desc: str, arr: ndarray) -> None:
        """Fills an array as its name suggests: biases and means get 0, and scales 1."""
        if desc.endswith(("bias", "beta", "mean")):
            arr[...] = 0
        elif desc.endswith(("gamma", "var")):
            arr[...] = 1
        else:
            self._init_weight(desc, arr)

    def _init_weight(self, name: str, data: ndarray) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _init_weight(name, data)")

    def __repr__(self) -> str:
        settings = (f"{key}={value!r}" for key, value in vars(self).items() if key[0] != "_")
        return f"{type(self).__name__}({', '.join(settings)})"


InitLike: TypeAlias = Initializer | str | Callable[[str, ndarray], object]
"""An initializer, the name of one, or a function that takes a name and fills an array."""

_registry = Registry[Initializer]("initializer")
register = _registry.register


def create(init: InitLike, **kwargs: Any) -> Callable[[str, ndarray], object]:
    """The initializer of this name, or `init` itself if it is one already."""
    if isinstance(init, type):
        raise TypeError(f"an initializer is an instance, such as {init.__name__}(), not a class")
    if not callable(init):
        return _registry.create(init, **kwargs)
    if kwargs:
        raise TypeError(f"{init!r} is made already, so it cannot take {', '.join(kwargs)}")
    return init


def fill(init: InitLike, name: str, data: ndarray) -> None:
    """Applies an initializer that was chosen for this array, whatever its name suggests."""
    chosen = create(init)
    has_own_call = type(chosen).__call__ is not Initializer.__call__
    write = chosen._init_weight if isinstance(chosen, Initializer) and not has_own_call else chosen
    write(InitDesc(name), data)


def _one_of(what: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise ValueError(f"{what} is one of {', '.join(choices)}, not {value!r}")
    return value


def _check_rank(init: Initializer, name: str, data: ndarray, least: int) -> None:
    if data.ndim < least:
        raise ValueError(
            f"{type(init).__name__} needs at least {least} axes, but {name} has shape "
            f"{data.shape}; give that parameter an `init` of its own"
        )


@register
class Constant(Initializer):
    """A number, or an array that broadcasts to the parameter."""

    def __init__(self, value: ArrayLike) -> None:
        self.value = value

    def _init_weight(self, name: str, data: ndarray) -> None:
        data[...] = np.asarray(self.value, device=data.device)


class Zero(Initializer):
    """Zeros."""

    def _init_weight(self, name: str, data: ndarray) -> None:
        data[...] = 0


class One(Initializer):
    """Ones."""

    def _init_weight(self, name: str, data: ndarray) -> None:
        data[...] = 1


register(Zero, "zeros")
register(One, "ones")


def _draw(sampler: Any, first: float, second: float, data: ndarray) -> None:
    dtype = "float64" if data.dtype == np.float64 else "float32"
    data[...] = sampler(first, second, data.shape, dtype=dtype, device=data.device)


@register
class Uniform(Initializer):
    """Uniform between `-scale` and `scale`. It is the default."""

    def __init__(self, scale: float = 0.07) -> None:
        self.scale = scale

    def _init_weight(self, name: str, data: ndarray) -> None:
        _draw(np.random.uniform, -self.scale, self.scale, data)


@register
class Normal(Initializer):
    """Normal about zero, with the standard deviation `sigma`."""

    def __init__(self, sigma: float = 0.01) -> None:
        self.sigma = sigma

    def _init_weight(self, name: str, data: ndarray) -> None:
        _draw(np.random.normal, 0, self.sigma, data)


@register
class Xavier(Initializer):
    """Random, at a scale of `√(magnitude / fan)`: the bound if uniform, or else the deviation.

    The fan counts the inputs of a unit ("in"), its outputs ("out"), or their mean ("avg").
    """

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        self.rnd_type = _one_of("rnd_type", rnd_type, "uniform", "gaussian")
        self.factor_type = _one_of("factor_type", factor_type, "avg", "in", "out")
        self.magnitude = float(magnitude)

    def _init_weight(self, name: str, data: ndarray) -> None:
        _check_rank(self, name, data, 2)
        outputs, inputs, *window = data.shape
        units = {"in": inputs, "out": outputs, "avg": (inputs + outputs) / 2}[self.factor_type]
        scale = math.sqrt(self.magnitude / (units * math.prod(window)))
        (Uniform if self.rnd_type == "uniform" else Normal)(scale)._init_weight(name, data)


@register
class MSRAPrelu(Xavier):
    """He's initialization, for rectifiers whose negative side has this `slope`."""

    def __init__(self, factor_type: str = "avg", slope: float = 0.25) -> None:
        super().__init__("gaussian", factor_type, 2 / (1 + slope**2))


@register
class Orthogonal(Initializer):
    """`scale` times a random matrix with orthonormal rows or columns. Later axes are merged."""

    def __init__(self, scale: float = 1.414, rand_type: str = "uniform") -> None:
        self.scale = scale
        self.rand_type = _one_of("rand_type", rand_type, "uniform", "normal")

    def _init_weight(self, name: str, data: ndarray) -> None:
        _check_rank(self, name, data, 1)
        noise = np.empty((data.shape[0], math.prod(data.shape[1:])), device=data.device)
        (Uniform if self.rand_type == "uniform" else Normal)(1)._init_weight(name, noise)
        left, _, right = np.linalg.svd(noise, full_matrices=False)
        data[...] = (self.scale * (left @ right)).reshape(data.shape)


@register
class Bilinear(Initializer):
    """The window with which a transposed convolution interpolates, in every pair of channels."""

    def _init_weight(self, name: str, data: ndarray) -> None:
        _check_rank(self, name, data, 3)
        data[...] = 1
        for trailing, extent in enumerate(reversed(data.shape[2:])):
            factor = (extent + 1) // 2
            centre = factor - (1 + factor % 2) / 2
            tent = 1 - abs(np.arange(extent, device=data.device) - centre) / factor
            data *= tent.reshape((extent,) + (1,) * trailing)


@register
class LSTMBias(Initializer):
    """Zeros, but `forget_bias` in the second quarter, which is an LSTM's forget gate."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        self.forget_bias = forget_bias

    def _init_weight(self, name: str, data: ndarray) -> None:
        size = len(data) // 4
        data[...] = 0
        data[size : 2 * size] = self.forget_bias


class Mixed(Initializer):
    """For each array, the initializer whose pattern is the first to match the start of its name."""

    def __init__(self, patterns: Sequence[str], initializers: Sequence[InitLike]) -> None:
        self.rules = list(zip(patterns, initializers, strict=True))

    def __call__(self, desc: str, arr: ndarray) -> None:
        for pattern, init in self.rules:
            if re.match(pattern, desc):
                return fill(init, desc, arr)
        raise ValueError(f'no pattern matches {desc}; end the list with ".*" to catch the rest')


class Load(Initializer):
    """Arrays by name from a dict or a file, and `default_init` for names that it lacks."""

    def __init__(
        self,
        param: Mapping[str, ArrayLike] | PathLike,
        default_init: InitLike | None = None,
        verbose: bool = False,
    ) -> None:
        self._arrays = untagged(param if isinstance(param, Mapping) else npx.load(param))
        self.default_init, self.verbose = default_init, verbose

    def __call__(self, desc: str, arr: ndarray) -> None:
        if desc in self._arrays:
            saved = np.asarray(self._arrays[desc], device=arr.device)
            if saved.shape != arr.shape:
                raise ValueError(f"{desc} has shape {arr.shape}, but was saved as {saved.shape}")
            arr[...] = saved
        elif self.default_init is None:
            raise ValueError(f"{desc} is not among the saved arrays, and there is no default_init")
        else:
            fill(self.default_init, desc, arr)
        if self.verbose:
            print(desc, "is loaded" if desc in self._arrays else f"gets {self.default_init}")
