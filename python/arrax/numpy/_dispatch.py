"""What happens when one of NumPy's own functions is called on an array of ours.

It runs our function of that name. If there is none, or the arguments are beyond it (strings, say,
or another library's arrays), NumPy's own runs on the same memory.
"""

import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy

from arrax._core import bfloat16, is_scalar, is_transformed, ndarray

Function = Callable[..., Any]


def array_function(
    function: Function, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    name = f"{function.__module__}.{function.__name__}"
    if not all(map(_is_plain, types)):
        return _run_theirs(name, function, args, kwargs)
    ours = getattr(sys.modules.get(f"arrax.{function.__module__}"), function.__name__, None)
    return _run(name, ours, getattr(function, "_implementation", function), args, kwargs)


def array_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name, ours = ufunc.__name__, None
    kinds = map(type, inputs + kwargs.get("out", ()))
    is_plain = all(_is_plain(kind) for kind in kinds if hasattr(kind, "__array_ufunc__"))
    # SciPy's ufuncs come here too, and may share a name with one of NumPy's.
    if is_plain and getattr(numpy, name, None) is ufunc:
        ours = getattr(getattr(sys.modules["arrax.numpy"], name, None), method, None)
    return _run(name, ours, getattr(ufunc, method), inputs, kwargs)


def _is_plain(kind: type) -> bool:
    return kind is numpy.ndarray or issubclass(kind, ndarray)


def _run(
    name: str,
    ours: Function | None,
    theirs: Function,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if ours is None:
        return _run_theirs(name, theirs, args, kwargs)
    out = kwargs.get("out")
    outs = out if isinstance(out, tuple) else (out,)
    if any(isinstance(target, numpy.ndarray) for target in outs):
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
    out = kwargs.get("out")
    return _with_outs(result, out if isinstance(out, tuple) else (out,))


def _with_outs(result: Any, outs: tuple[Any, ...]) -> Any:
    """The caller's own objects in place of other arrays over their memory."""
    if len(outs) == 1:
        return result if outs[0] is None else outs[0]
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
