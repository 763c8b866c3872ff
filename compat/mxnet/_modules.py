"""Builds MXNet's modules out of arrax's."""

import functools
import importlib.util
import sys
from collections.abc import Callable, Collection
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from arrax import _core

from mxnet import _absent

_Module = TypeVar("_Module", bound=ModuleType)

sys.meta_path.append(_absent.Finder())


def new(name: str, members: dict[str, Any]) -> Any:
    """A module that can be imported, though it has no file."""
    module = sys.modules[name] = importlib.util.module_from_spec(ModuleSpec(name, None))
    vars(module).update(members)
    finish(name)
    return module


def mirror(name: str, source: _Module) -> _Module:
    """A module with the same public members as one of arrax's."""
    module: _Module = new(name, members_of(source, name))
    return module


def members_of(source: ModuleType, name: str) -> dict[str, Any]:
    """What a module exports, and mirrors under `name` of the public modules in it."""
    members = {key: getattr(source, key) for key in ["__doc__", *source.__all__]}
    for key, value in vars(source).items():
        is_child = isinstance(value, ModuleType) and value.__name__ == f"{source.__name__}.{key}"
        if is_child and not key.startswith("_"):
            members[key] = mirror(f"{name}.{key}", value)
    return members


def alias(name: str, module: _Module) -> _Module:
    """Makes a module, and those in it, importable under a second name."""
    for known, inner in list(sys.modules.items()):
        if f"{known}.".startswith(f"{module.__name__}."):
            sys.modules[name + known.removeprefix(module.__name__)] = inner
    return module


def finish(name: str, late: Collection[str] = ()) -> None:
    """Lists what a module exports, and has it explain the names that it lacks.

    The modules in it that are `late` are imported when they are first used.
    """

    def look_up(key: str) -> Any:
        if key in late:
            return importlib.import_module(f"{name}.{key}")
        reason = _absent.explain(name, key)
        raise AttributeError(reason or f"module {name!r} has no attribute {key!r}")

    members = vars(sys.modules[name])
    members.setdefault("__all__", [key for key in (*members, *late) if not key.startswith("_")])
    # Only for a package does `from module import name` go on to ask the finders.
    members.setdefault("__path__", [])
    members["__getattr__"] = look_up


def in_dialect(source: ModuleType) -> dict[str, Any]:
    """What a module exports, with functions that have the dialect and give `mxnet.np.ndarray`."""

    def convert(member: Any) -> Any:
        if isinstance(member, _core.Function):
            return _core.in_dialect(member)
        return giving(_core.with_dialect, member) if isinstance(member, FunctionType) else member

    return {key: convert(getattr(source, key)) for key in source.__all__}


def giving(convert: Callable[[Any], Any], function: Callable[..., Any]) -> Callable[..., Any]:
    """A function whose result goes through `convert`."""

    @functools.wraps(function)
    def converting(*args: Any, **kwargs: Any) -> Any:
        return convert(function(*args, **kwargs))

    return converting
