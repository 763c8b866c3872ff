"""What the standard layers have in common."""

from typing import Any

from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike
from arrax.gluon._parameter import Parameter
from arrax.gluon.block import HybridBlock


class Layer(HybridBlock):
    """A block whose parameters may wait for its first input."""

    # Each layer has arguments of its own.
    hybrid_forward: Any
    infer_shape: Any

    def _parameter(self, name: str, shape: tuple[int, ...], init: Any, **options: Any) -> Parameter:
        return self.params.get(name, shape=shape, init=init, allow_deferred_init=True, **options)


def cast_like(x: ArrayLike, parameter: ndarray) -> ndarray:
    """An input in the dtype of a parameter."""
    if not isinstance(x, ndarray):
        x = np.asarray(x, device=parameter.device)
    if x.dtype == parameter.dtype or x.dtype.kind == "c":
        return x  # type: ignore[no-any-return]
    return x.astype(parameter.dtype)  # type: ignore[no-any-return]


def extent(layer: HybridBlock, x: ArrayLike, axis: int, rank: int | None = None) -> int:
    """An extent of the input that a layer is about to take its shapes from."""
    shape = np.shape(x)
    if not -len(shape) <= axis < len(shape) or rank not in (None, len(shape)):
        wanted = f"an axis {axis}" if rank is None else f"{rank} axes"
        raise ValueError(f"{type(layer).__name__} needs input with {wanted}, not of shape {shape}")
    return int(shape[axis])


def positive(name: str, count: int) -> int:
    """Refuses a size that would be taken for an unknown one."""
    if count <= 0:
        raise ValueError(f"{name} must be positive, not {count}")
    return count
