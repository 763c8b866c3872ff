"""The two switches between MXNet's classic interface and its NumPy one.

`np_shape` lets classic operators give arrays without axes. `np_array` has Gluon make its parameters
and batches as `np.ndarray`, and not as `nd.NDArray`.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FunctionType
from typing import Any, TypeVar

from arrax import _core
from arrax.npx import num_gpus as get_gpu_count

__all__ = [
    "get_gpu_count",
    "is_np_array",
    "is_np_shape",
    "np_array",
    "np_shape",
    "reset_np",
    "set_np",
    "set_np_shape",
    "use_np",
    "use_np_array",
    "use_np_shape",
]

_Decorated = TypeVar("_Decorated", bound=Callable[..., Any])

_is_np_array = False
_is_np_array_here: ContextVar[bool] = ContextVar("is_np_array")


def is_np_array() -> bool:
    """Whether Gluon makes `np.ndarray`s."""
    return _is_np_array_here.get(_is_np_array)


def is_np_shape() -> bool:
    """Whether classic operators may give arrays without axes."""
    return _core.is_numpy_shape()


def set_np(shape: bool = True, array: bool = True) -> None:
    """Sets both switches, for all threads. A `with` block that sets one still has its way."""
    global _is_np_array
    if array and not shape:
        raise ValueError("NumPy's arrays need NumPy's shapes: `array` is set, but `shape` is not")
    _is_np_array = bool(array)
    _core.set_numpy_shape(bool(shape))


def reset_np() -> None:
    """Goes back to the classic interface."""
    set_np(shape=False, array=False)


def set_np_shape(active: bool) -> bool:
    """Sets that switch alone, and gives what it was."""
    earlier = is_np_shape()
    set_np(active, _is_np_array)
    return earlier


@contextlib.contextmanager
def np_shape(active: bool = True) -> Iterator[None]:
    """A block with its own setting of `is_np_shape`."""
    outer = _core.set_numpy_shape_here(bool(active))
    try:
        yield
    finally:
        _core.set_numpy_shape_here(outer)


@contextlib.contextmanager
def np_array(active: bool = True) -> Iterator[None]:
    """A block with its own setting of `is_np_array`."""
    token = _is_np_array_here.set(bool(active))
    try:
        yield
    finally:
        _is_np_array_here.reset(token)


def use_np_shape(func: _Decorated) -> _Decorated:
    """Has a function, or each method of a class, run inside `np_shape()`."""
    return _inside(np_shape(), func)


def use_np_array(func: _Decorated) -> _Decorated:
    """Has a function, or each method of a class, run inside `np_array()`."""
    return _inside(np_array(), func)


def use_np(func: _Decorated) -> _Decorated:
    """`use_np_shape` and `use_np_array` together."""
    return use_np_shape(use_np_array(func))


def _inside(block: contextlib.ContextDecorator, func: _Decorated) -> _Decorated:
    if not isinstance(func, type):
        return block(func)
    for name, member in inspect.getmembers_static(func):
        is_special = name.startswith("__") and name not in ("__init__", "__call__")
        if isinstance(member, FunctionType) and not is_special:
            setattr(func, name, block(member))
    return func


def adopt(result: Any) -> Any:
    """Gives arrax's own arrays the class that the switch chooses."""
    if isinstance(result, _core.MXNetArray):
        return result
    return _core.with_dialect(result, not is_np_array())
