"""What happens when one of NumPy's own functions is called on an array of ours.

It runs our function of that name. If there is none, or the arguments are beyond it (strings, say,
or another library's arrays), NumPy's own runs on the same memory. Dask takes ours as they are.
"""

import functools
import importlib
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy

from arrax import _ops
from arrax._core import bfloat16, is_scalar, is_transformed, ndarray

Function = Callable[..., Any]


def array_function(
    function: Function, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    name = f"{function.__module__}.{function.__name__}"
    if not all(map(_is_plain, types)):
        if any(map(_is_dasks, types)):
            return _leave_to_dask(function, args, kwargs)
        return _run_theirs(name, function, args, kwargs)
    if function is numpy.empty_like and isinstance(kwargs.get("dtype"), list):
        # Dask asks this to learn whether `argmax` can keep its chunks' class.
        raise TypeError("arrax has no structured dtypes; use numpy.empty for an array of them")
    ours = getattr(sys.modules.get(f"arrax.{function.__module__}"), function.__name__, None)
    return _run(name, ours, getattr(function, "_implementation", function), args, kwargs)


def array_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    types = list(map(type, inputs + kwargs.get("out", ())))
    is_plain = all(map(_is_plain, types))
    if not is_plain and any(map(_is_dasks, types)):
        return _leave_to_dask(getattr(ufunc, method), inputs, kwargs)
    ours = _our_ufunc(ufunc.__name__, method) if is_plain and _is_numpys(ufunc) else None
    return _run(ufunc.__name__, ours, getattr(ufunc, method), inputs, kwargs)


def _is_numpys(ufunc: Any) -> bool:
    """SciPy's ufuncs come here too, and may share a name with one of NumPy's."""
    return vars(numpy).get(ufunc.__name__) is ufunc


@functools.cache
def _our_ufunc(name: str, method: str) -> Function | None:
    ours = _ops.namespace("").get(name)
    return ours if method == "__call__" else getattr(ours, method, None)


@functools.lru_cache
def _is_plain(kind: type) -> bool:
    """Whether objects of a class leave NumPy's functions to us."""
    has_hook = hasattr(kind, "__array_ufunc__") or hasattr(kind, "__array_function__")
    return not has_hook or kind is numpy.ndarray or issubclass(kind, ndarray)


def _is_dasks(kind: type) -> bool:
    return kind.__module__.startswith("dask.array")


def _leave_to_dask(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Dask declines arrays that it has not been told about, so the first call is made again."""
    _check_untransformed("a Dask array", [args, *kwargs.values()])
    if "arrax._dask" in sys.modules:
        return NotImplemented
    importlib.import_module("arrax._dask")
    return function(*args, **kwargs)


def _run(
    name: str,
    ours: Function | None,
    theirs: Function,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if ours is None:
        return _run_theirs(name, theirs, args, kwargs)
    outs = _outs(kwargs)
    if outs and any(isinstance(target, numpy.ndarray) for target in outs):
        _check_untransformed(f"{name} into a NumPy array", args)
    try:
        result = ours(*args, **kwargs)
    except TypeError:
        if _is_any_transformed([args, *kwargs.values()]):
            raise
    else:
        return _with_outs(result, outs)
    return _run_theirs(name, theirs, args, kwargs)


def _run_theirs(
    name: str, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    _check_untransformed(f"NumPy's own {name}", [args, *kwargs.values()])
    result = function(*_shared(args), **{key: _shared(item) for key, item in kwargs.items()})
    return _with_outs(result, _outs(kwargs))


def _outs(kwargs: dict[str, Any]) -> tuple[Any, ...]:
    out = kwargs.get("out")
    return out if isinstance(out, tuple) else (out,) if hasattr(out, "shape") else ()


def _with_outs(result: Any, outs: tuple[Any, ...]) -> Any:
    """The caller's own objects in place of other arrays over their memory."""
    if len(outs) <= 1:
        return outs[0] if outs else result
    return tuple(part if out is None else out for part, out in zip(result, outs, strict=True))


def _arrays(item: Any) -> Iterator[ndarray]:
    if isinstance(item, ndarray):
        yield item
    elif isinstance(item, list | tuple | deque):
        for part in item:
            yield from _arrays(part)


def _is_any_transformed(item: Any) -> bool:
    return any(map(is_transformed, _arrays(item)))


def _check_untransformed(what: str, item: Any) -> None:
    if _is_any_transformed(item):
        raise TypeError(
            f"gradients and transforms cannot follow {what}; "
            "use a function of arrax.numpy, or pass `x.detach()`"
        )


def _shared(item: Any) -> Any:
    """The item with NumPy's arrays in place of ours."""
    if type(item) in (list, tuple, deque):
        return type(item)(map(_shared, item))
    if not isinstance(item, ndarray):
        return item
    view = numpy.asarray(item)
    if item.dtype is bfloat16:
        # This one is a copy, so a write to it would be lost.
        view.flags.writeable = False
    return view[()] if is_scalar(item) else view
