"""NumPy arrays with gradients and fusion.

`np` has NumPy's names and meaning, and `npx` what NumPy lacks. `autograd` takes gradients by
recording, and the functions here transform functions.
"""

from typing import TYPE_CHECKING

from arrax import _late
from arrax import numpy as np
from arrax._core import __version__

if TYPE_CHECKING:
    from arrax import autograd, gluon, image, init, lr_scheduler, npx, optimizer, sparse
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

_MODULES = "autograd gluon image init lr_scheduler npx optimizer sparse"
_DERIVATIVES = "checkpoint grad hessian jacobian jvp value_and_grad vjp"
_late.offer(
    globals(),
    {
        **{name: f"arrax.{name}" for name in _MODULES.split()},
        **{name: f"arrax._transforms.derivatives:{name}" for name in _DERIVATIVES.split()},
        "jit": "arrax._transforms.jit:jit",
        "profile": "arrax._profile:profile",
        "vmap": "arrax._transforms.batching:vmap",
        # Dask looks for this at the top of the package that a bit generator comes from.
        "random": "arrax.numpy.random",
    },
)
