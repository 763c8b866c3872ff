"""Extents, and other numbers that a trace follows from one size to the next."""

import operator
from collections.abc import Callable
from typing import Any

import numpy

from arrax import _core
from arrax._ops import internal


class Number(_core.Handle):
    """A number inside a jitted function, such as an item of `x.shape`.

    Arithmetic on it, and passing it to an operator, hold for every size. Any other use fixes its
    value, and the function is traced again where that differs.
    """

    def __init__(self, handle: _core.Handle, value: Any) -> None:
        self._value = value

    def fixed(self) -> Any:
        """The plain number, which the trace now depends on."""
        if _core.is_tracing():
            traced: Any = self  # Operators take it for the number that it stands for.
            internal.guard(traced, self._value)
        return self._value

    # The plain number's class, so that `isinstance` takes this for one.
    __class__: Any = property(lambda self: type(self._value))

    def __repr__(self) -> str:
        return repr(self._value)

    def __format__(self, spec: str) -> str:
        return format(self._value, spec)

    def __bool__(self) -> bool:
        return bool(self.fixed() if isinstance(self._value, bool) else operator.ne(self, 0))

    def __neg__(self) -> Any:
        return _apply("mul", self, -1)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return -self if _apply("lt", self, 0).fixed() else self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return numpy.array(self.fixed(), dtype)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.fixed(), name)


def fixed(value: Any) -> Any:
    return value.fixed() if isinstance(value, Number) else value


def _apply(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, _core.ndarray) or isinstance(b, _core.ndarray):
        return NotImplemented
    if _core.is_tracing() and all(type(x) in (Number, int, float) for x in (a, b)):
        try:
            return internal.arithmetic(name, a, b)
        except ValueError:
            pass  # Python has the answer, or the right error.
    return getattr(operator, f"__{name}__")(fixed(a), fixed(b))


def _forward(name: str) -> Callable[..., Any]:
    return lambda self, other: _apply(name, self, other)


def _reflected(name: str) -> Callable[..., Any]:
    return lambda self, other: _apply(name, other, self)


def _comparison(name: str) -> Callable[..., Any]:
    """Only the outcome is fixed, so `n > 1` holds one trace to all sizes above 1."""
    return lambda self, other: fixed(_apply(name, self, other))


def _of_value(name: str) -> Callable[..., Any]:
    return lambda self, *others: getattr(self.fixed(), name)(*map(fixed, others))


for _name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():
    setattr(Number, f"__{_name}__", _forward(_name))
    setattr(Number, f"__r{_name}__", _reflected(_name))
for _name in "eq ne lt le gt ge".split():
    setattr(Number, f"__{_name}__", _comparison(_name))
for _name in "index int float hash round trunc floor ceil invert divmod rdivmod".split():
    setattr(Number, f"__{_name}__", _of_value(f"__{_name}__"))
