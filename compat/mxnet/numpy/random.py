"""`arrax.numpy.random`, in MXNet's dialect: draws are `float32`."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import _core, _ops
from arrax import numpy as _np

from mxnet import _modules

if _TYPE_CHECKING:
    from arrax.numpy.random import *

_members = _modules.in_dialect(_np.random)
# MXNet has none of the forms that Python adds to these operators.
for _name in "choice", "multivariate_normal", "permutation":
    _members[_name] = _core.in_dialect(_ops.find("random", _name))
globals().update(_members)


def multivariate_normal(mean: _Any, cov: _Any, size: _Any = None, **options: _Any) -> _Any:
    """Normal vectors. `mean` and `cov` may be stacks, whose shape then follows `size`."""
    if _np.ndim(mean) < 2 and _np.ndim(cov) < 3:
        return _members["multivariate_normal"](mean, cov, size, **options)
    front = () if size is None else size if isinstance(size, list | tuple) else (size,)
    shape = (*front, *_np.broadcast_shapes(_np.shape(mean), _np.shape(cov)[:-1]))
    # Factorisations have no 16-bit floats.
    factor = _np.linalg.cholesky(_np.asarray(cov, "float64"))
    noise = _members["standard_normal"](shape, device=factor.device, **options)
    return (_np.matvec(factor, noise) + mean).astype(noise.dtype)


_modules.finish(__name__)
