"""`arrax.numpy.linalg`, in MXNet's dialect."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import _core
from arrax import npx as _npx
from arrax import numpy as _np

from mxnet import _modules

if _TYPE_CHECKING:
    from arrax.numpy.linalg import *

_members = _modules.in_dialect(_np.linalg)
globals().update(_members)

_symmetric = _npx.custom(_np.copy, lambda inputs, output, grad: (grad + grad.mT) / 2)


def cholesky(a: _Any) -> _Any:
    """The lower factor, from the lower triangle. Its gradient is shared between both triangles."""
    return _members["cholesky"](_symmetric(_np.asarray(a)) if _core.is_recording() else a)


def norm(x: _Any, ord: _Any = None, axis: _Any = None, keepdims: bool = False) -> _Any:
    """A norm of vectors or of matrices. `ord` may also be "inf" or "-inf"."""
    return _members["norm"](x, float(ord) if ord in ("inf", "-inf") else ord, axis, keepdims)


def svd(a: _Any) -> _Any:
    """The singular value decomposition, whose factors are no larger than they need be."""
    return _members["svd"](a, full_matrices=False)


_modules.finish(__name__)
