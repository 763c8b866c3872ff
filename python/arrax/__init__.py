"""NumPy arrays with gradients and fusion.

`np` has NumPy's names and meaning, and `npx` what NumPy lacks. `autograd` takes gradients by
recording, and the functions here transform functions.
"""

from arrax import autograd, gluon, image, init, lr_scheduler, npx, optimizer, sparse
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
