"""Writes the type stubs of the operator table."""

import builtins
import inspect
import re
import textwrap
from collections.abc import Collection
from pathlib import Path

import numpy

from arrax import _core, _ops

FOLDER = Path(__file__).parent
SELF = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
HEADER = """\
# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike
"""


class Source(str):
    """Text that a signature shows as it is."""

    def __repr__(self) -> str:
        return self


def annotation(hint: str, scope: Collection[str]) -> Source:
    """A hint whose types are spelled out where the functions in `scope` would hide them."""

    def qualify(match: re.Match[str]) -> str:
        word = match[0]
        if word == "dtype":
            return "_typing.dtype"
        return f"builtins.{word}" if word in scope and hasattr(builtins, word) else word

    return Source(re.sub(r'"[^"]*"|\w+', qualify, hint))


def default(value: object) -> object:
    """A default that a stub can show. A dtype goes by its name."""
    return value.name if isinstance(value, numpy.dtype) else value


def docstring(function: _core.Function) -> str:
    return indented(f'r"""{function.__doc__}\n"""\n')


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def signature(function: _core.Function, scope: Collection[str]) -> inspect.Signature:
    given = inspect.signature(function)
    parameters = [
        p.replace(annotation=annotation(p.annotation, scope), default=default(p.default))
        for p in given.parameters.values()
    ]
    returns = annotation(given.return_annotation, scope)
    return inspect.Signature(parameters, return_annotation=returns)


def declare(name: str, function: _core.Function, scope: Collection[str]) -> str:
    if name != function.__name__:
        return f"{name} = {function.__name__}\n"
    call = signature(function, scope)
    if not isinstance(function, _core.ufunc):
        return f"def {name}{call}:\n{docstring(function)}"
    # A class for each ufunc gives it both its own signature and the methods that all have.
    call = call.replace(parameters=[SELF, *call.parameters.values()])
    body = docstring(function) + indented(f"def __call__{call}: ...\n")
    return f"class _{name}(_core.ufunc):\n{body}\n{name}: _{name}\n"


def declare_method(name: str, scope: Collection[str]) -> str:
    function = getattr(_core.ndarray, name)
    call = signature(function, scope)
    _array, *rest = call.parameters.values()
    return f"def {name}{call.replace(parameters=[SELF, *rest])}:\n{docstring(function)}"


def module_stub(namespace: str) -> str:
    functions = _ops.namespace(namespace)
    aliases_last = sorted(functions, key=lambda name: (name != functions[name].__name__, name))
    declarations = [declare(name, functions[name], functions) for name in aliases_last]
    exported = "".join(f'    "{name}",\n' for name in _ops.exports(namespace))
    return "\n".join([HEADER, f"__all__ = [\n{exported}]\n", *declarations])


def methods_stub() -> str:
    members = sorted(vars(_core.ndarray).items())
    names = [name for name, member in members if isinstance(member, _core.Method)]
    methods = [declare_method(name, names) for name in names]
    return f"{HEADER}\nclass Methods:\n" + indented("\n".join(methods))


def stubs() -> dict[Path, str]:
    """The text that each stub should have."""
    modules = {path.stem for path in FOLDER.glob("*.py")} - {"__init__", "stubs"}
    texts = {name: module_stub("" if name == "numpy" else name) for name in modules}
    texts["methods"] = methods_stub()
    return {FOLDER / f"{name}.pyi": text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, encoding="utf-8")
