"""The operator table, one module for each namespace.

The stubs beside those modules are generated: run `python -m arrax._ops.stubs`.
"""

import functools

from arrax import _core


@functools.cache
def namespace(name: str) -> dict[str, _core.Function]:
    """The operators of `npx`, of a submodule of NumPy, or, for "", of NumPy's top level."""
    return _core.operators(name)


def find(space: str, name: str) -> _core.Function:
    return namespace(space)[name]
