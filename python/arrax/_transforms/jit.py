"""`jit`: sorts a call's arguments into arrays and the rest, and finds the cache for the rest."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

import numpy

from arrax import _core
from arrax._core import Callback, MXNetArray, ndarray
from arrax._ops import internal
from arrax._transforms import trees
from arrax._typing import ArrayLike

MAX_VARIANTS = 64
"""The most combinations of nesting and static values for which a function keeps its traces."""

_ARRAYS = (ndarray, numpy.ndarray, numpy.generic)


class _Static:
    """Keeps a container or a float from being taken apart or made an input."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Call:
    """The arguments of one call."""

    def __init__(self, function: Callable[..., Any], arguments: Any) -> None:
        self.function, self.arguments = function, arguments
        self.key: Any
        self.key, self.arrays = _core.outline(arguments) or self._sort()

    def _sort(self) -> tuple[Any, list[ArrayLike]]:
        """The key of the function's cache, and the inputs."""
        leaves, self.nesting = trees.flatten(self.arguments)
        arrays: list[ArrayLike] = []
        # For each leaf, its position among the arrays or else its value. One array given twice has
        # one position, so that the function sees it as one.
        self.slots: list[Any] = []
        positions: dict[int, int] = {}
        dialects: tuple[type, ...] = ()
        for leaf in leaves:
            if type(leaf) is float:
                self.slots.append(len(arrays))
                arrays.append(internal.weak(leaf))
            elif isinstance(leaf, _ARRAYS):
                if id(leaf) not in positions:
                    positions[id(leaf)] = len(arrays)
                    arrays.append(leaf)
                    if isinstance(leaf, MXNetArray):
                        dialects += (type(leaf),)
                self.slots.append(positions[id(leaf)])
            else:
                value = leaf.value if type(leaf) is _Static else leaf
                self.slots.append((value, _kinds(value)))
        return (self.nesting, tuple(self.slots), dialects), arrays

    def trace(self, arrays: list[ndarray]) -> list[Any]:
        self._sort()
        leaves = [arrays[slot] if isinstance(slot, int) else slot[0] for slot in self.slots]
        arguments = trees.rebuild(self.nesting, leaves)
        before = trees.flatten(arguments)
        args, kwargs = arguments
        self.output = trees.Mixed(self.function(*args, **kwargs), _varies)
        after = trees.flatten(arguments)
        if before[1] != after[1] or any(
            a is not b for a, b in zip(before[0], after[0], strict=True)
        ):
            raise TypeError(
                "a jitted function gets copies of its lists, dicts and dataclasses, so a change to "
                "one would be lost; write into its arrays, or return the new values"
            )
        results = self.output.take()
        self.classes = [(n, type(x)) for n, x in enumerate(results) if isinstance(x, MXNetArray)]
        return results

    def note(self) -> tuple[trees.Mixed, list[tuple[int, type]]]:
        """How the results are nested, and which of them have one of MXNet's classes."""
        return self.output, self.classes


def _varies(leaf: Any) -> bool:
    return isinstance(leaf, ndarray | _core.Handle | numpy.ndarray)


def _kinds(value: Any) -> Any:
    """Tells apart what Python holds equal: 1, 1.0 and True."""
    return tuple(map(_kinds, value)) if type(value) is tuple else type(value)


class Jitted:
    """A function that runs as fused kernels. `jit` makes one."""

    def __init__(self, fun: Callable[..., Any], numbers: set[int], names: set[str]) -> None:
        functools.update_wrapper(self, fun, updated=())
        self._fun, self._static_numbers, self._static_names = fun, numbers, names
        # It takes no lock that a fork or a signal handler could find held.
        self._compiler_for = functools.lru_cache(MAX_VARIANTS)(lambda _key: _core.Compiler())

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _core.is_tracing() or _core.is_detecting_nan():
            return self._fun(*args, **kwargs)
        call, compiler = self._prepare(args, kwargs)
        outcome = compiler.call(Callback(call.trace), call.note, call.arrays)
        if outcome is None:
            return self._fun(*args, **kwargs)
        results, (output, classes) = outcome
        for position, kind in classes:
            if type(results[position]) is not kind:
                results[position] = kind(results[position])
        return output.rebuild(results)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """The fused plan for these arguments, as text. Nothing is computed."""
        call, compiler = self._prepare(args, kwargs)
        return compiler.explain(Callback(call.trace), call.note, call.arrays)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        module = inspect.getmodule(self._fun)
        name = getattr(self, "__qualname__", "")
        if getattr(module, name, None) is self:
            if self.__module__ != "__main__":
                return name
            # A remote worker has another `__main__`, so cloudpickle must get the function itself.
            # Plain pickle looks it up by this name.
            self._fun.__qualname__ = f"{name}.__wrapped__"
        return Jitted, (self._fun, self._static_numbers, self._static_names)

    def _prepare(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[_Call, _core.Compiler]:
        if self._static_numbers or self._static_names:
            numbers = {n % max(len(args), 1) if n < 0 else n for n in self._static_numbers}
            args = [_Static(arg) if n in numbers else arg for n, arg in enumerate(args)]
            kwargs = {k: _Static(v) if k in self._static_names else v for k, v in kwargs.items()}
        call = _Call(self._fun, (args, kwargs))
        try:
            return call, self._compiler_for(call.key)
        except TypeError as error:
            message = f"arguments of a jitted function are arrays, floats or hashable: {error}"
            raise TypeError(message) from None


def jit(
    fun: Callable[..., Any] | None = None,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
) -> Any:
    """The same function, run as fused kernels with no Python between them.

    It is traced once, on arrays without data, and that trace serves every size. Arrays and floats
    are inputs; other arguments, and those named as static, must be hashable, and each value gets
    its own trace. Arrays that it captures are held by reference, and other Python state is read
    once. Its writes are replayed, and it draws fresh random numbers in each call.

    A function that uses sparse arrays is called as it is, and not fused.
    """
    if fun is None:
        return functools.partial(
            jit, static_argnums=static_argnums, static_argnames=static_argnames
        )
    numbers = {static_argnums} if isinstance(static_argnums, int) else set(static_argnums)
    names = {static_argnames} if isinstance(static_argnames, str) else set(static_argnames)
    if numbers or names:
        parameters = inspect.signature(fun).parameters.values()
        for number, parameter in enumerate(parameters):
            is_both = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            if is_both and (number in numbers or parameter.name in names):
                numbers.add(number)
                names.add(parameter.name)
    return Jitted(fun, numbers, names)
