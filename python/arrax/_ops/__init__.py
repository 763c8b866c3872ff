"""The operator table, one module for each namespace.

The stubs beside those modules are generated: run `python -m arrax._ops.stubs`.
"""

import functools

from arrax import _core

# Python wraps these under the same name, or NumPy has them only as methods.
_UNEXPORTED = {
    "": {"einsum", "einsum_path", "pad", "reinterpret"},
    "image": {"imdecode"},
    "random": {
        "choice",
        "integers",
        "multivariate_normal",
        "permutation",
        "permuted",
        "seed",
        "shuffle",
    },
    "sparse": {"csr_matrix", "row_sparse_array", "tostype"},
}


@functools.cache
def namespace(name: str) -> dict[str, _core.Function]:
    """The operators of `npx`, of a submodule of NumPy, or, for "", of NumPy's top level."""
    return _core.operators(name)


def exports(name: str) -> list[str]:
    """The operators that the public module for a namespace takes as they are."""
    return sorted(namespace(name).keys() - _UNEXPORTED.get(name, set()))


def find(space: str, name: str) -> _core.Function:
    return namespace(space)[name]
