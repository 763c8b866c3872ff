"""Writes the type stubs of the operator table."""

import inspect
import textwrap
from pathlib import Path

from arrax import _core, _ops

FOLDER = Path(__file__).parent
HEADER = """\
# Generated from the operator table by `python -m arrax._ops.stubs`.
from collections.abc import Sequence
from typing import Any, Literal

from arrax._core import ndarray
from arrax._typing import ArrayLike, DTypeLike, dtype
"""


class Source(str):
    """Text that a signature shows as it is."""

    def __repr__(self) -> str:
        return self


def declare(name: str, function: _core.Function, is_method: bool) -> str:
    signature = inspect.signature(function)
    parameters = [p.replace(annotation=Source(p.annotation)) for p in signature.parameters.values()]
    if is_method:
        parameters[0] = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    returns = Source(signature.return_annotation)
    signature = signature.replace(parameters=parameters, return_annotation=returns)
    doc = textwrap.indent(f'r"""{function.__doc__}\n"""', "    ")
    return f"def {name}{signature}:\n{doc}\n"


def module_stub(namespace: str) -> str:
    functions = sorted(_ops.namespace(namespace).items())
    declarations = [
        declare(name, function, False)
        if name == function.__name__
        else f"{name} = {function.__name__}\n"
        for name, function in sorted(functions, key=lambda item: item[0] != item[1].__name__)
    ]
    exported = "".join(f'    "{name}",\n' for name, _ in functions)
    return "\n".join([HEADER, f"__all__ = [\n{exported}]\n", *declarations])


def methods_stub() -> str:
    members = sorted(vars(_core.ndarray).items())
    names = [name for name, member in members if isinstance(member, _core.Method)]
    methods = [declare(name, getattr(_core.ndarray, name), True) for name in names]
    return f"{HEADER}\nclass Methods:\n" + textwrap.indent("\n".join(methods), "    ")


def stubs() -> dict[Path, str]:
    """The text that each stub should have."""
    modules = {path.stem for path in FOLDER.glob("*.py")} - {"__init__", "stubs"}
    texts = {name: module_stub("" if name == "numpy" else name) for name in modules}
    texts["methods"] = methods_stub()
    return {FOLDER / f"{name}.pyi": text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, encoding="utf-8")
