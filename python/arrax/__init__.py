"""NumPy arrays with gradients and fusion.

`np` has NumPy's names and meaning, and `npx` what NumPy lacks. `autograd` takes gradients by
recording, and the functions here transform functions.
"""

import importlib as _importlib
from typing import TYPE_CHECKING

from arrax import autograd, image, npx, sparse
from arrax import numpy as np
from arrax._core import __version__
from arrax._profile import profile
from arrax._transforms.batching import vmap
from arrax._transforms.derivatives import (
    checkpoint,
    grad,
    hessian,
    jacobian,
    jvp,
    value_and_grad,
    vjp,
)
from arrax._transforms.jit import jit

__all__ = [
    "__version__",
    "autograd",
    "checkpoint",
    "gluon",
    "grad",
    "hessian",
    "image",
    "init",
    "jacobian",
    "jit",
    "jvp",
    "lr_scheduler",
    "np",
    "npx",
    "optimizer",
    "profile",
    "sparse",
    "value_and_grad",
    "vjp",
    "vmap",
]

# Networks take several times as long to import as arrays do, so they wait to be asked for. Dask
# looks for `random` at the top of the package that a bit generator comes from.
_LATE = {name: name for name in ("gluon", "init", "lr_scheduler", "optimizer")}
_LATE["random"] = "numpy.random"

if TYPE_CHECKING:
    from arrax import gluon, init, lr_scheduler, optimizer
else:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module 'arrax' has no attribute {name!r}")
        return _importlib.import_module(f"arrax.{_LATE[name]}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
