"""The `F` that `hybrid_forward` is given."""

from collections.abc import Callable
from typing import Any

from arrax import npx
from arrax import numpy as np


class Functions:
    """`np`, `npx`, and under any other name whatever `resolve` gives for it.

    A dialect may replace all three, and `adopt`. Each array that Gluon makes out of no other, such
    as a parameter or a batch, goes through that to get its class.
    """

    def __init__(self) -> None:
        self.np: Any = np
        self.npx: Any = npx
        self.resolve: Callable[[str], Any] = _from_own_namespaces
        self.adopt: Callable[[np.ndarray], np.ndarray] = lambda array: array

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.resolve(name)


def _from_own_namespaces(name: str) -> Any:
    for namespace in (npx, np):
        if hasattr(namespace, name):
            return getattr(namespace, name)
    raise AttributeError(f"F has no {name!r}: it has F.np, F.npx and the functions of those two")


F = Functions()
