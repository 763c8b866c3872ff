"""All of `arrax.npx`, in MXNet's dialect, and the switches of `mxnet.util`."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import _core
from arrax import image as _image
from arrax import npx as _source
from arrax import numpy as _np

from mxnet import _files, _modules, _operators
from mxnet.context import Context, current_context
from mxnet.numpy_extension import random
from mxnet.util import is_np_array, is_np_shape, reset_np, set_np

if _TYPE_CHECKING:
    from arrax.npx import *

    def __getattr__(name: str) -> _Any: ...


globals().update(_operators.under("_npx_") | _modules.in_dialect(_source))
image = _modules.new(f"{__name__}.image", _modules.in_dialect(_image))
save = _files.save


def load(file: _Any) -> _Any:
    """The arrays of a file: a dict if they have names, and otherwise a list, even of one."""
    return _files.load(file, is_classic=False)


def constraint_check(data: _Any, msg: str = "Constraint violated.") -> _Any:
    """True as an array, or a `ValueError` if any element of `data` is false."""
    if not _np.all(data):
        raise ValueError(msg)
    return _core.with_dialect(_np.ones((), "bool", device=data.device))


_modules.finish(__name__)
