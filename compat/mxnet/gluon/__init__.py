"""`arrax.gluon`. From here on it makes MXNet's arrays, and `F` has MXNet's operators."""

import functools as _functools
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import _core
from arrax import gluon as _source
from arrax.gluon._functions import F as _F

from mxnet import _arrays, _modules
from mxnet import ndarray as _nd
from mxnet import numpy as _np
from mxnet import numpy_extension as _npx
from mxnet import util as _util

if _TYPE_CHECKING:
    from arrax.gluon import *

_members = _modules.members_of(_source, __name__)
globals().update(_members)

_F.np, _F.npx, _F.adopt = _np, _npx, _util.adopt
_F.resolve = _functools.partial(getattr, _nd)


class _ArrayDataset(_source.data.ArrayDataset):
    """Tuples of the items at one index in several arrays, lists or data sets."""

    def __init__(self, *args: _Any) -> None:
        # An item of a classic vector would have an axis, and so a batch of them two.
        are_vectors = (type(field) is _arrays.NDArray and field.ndim == 1 for field in args)
        pairs = zip(args, are_vectors, strict=True)
        super().__init__(*(_core.without_dialect(x) if is_vector else x for x, is_vector in pairs))


_members["data"].ArrayDataset = _members["data"].dataset.ArrayDataset = _ArrayDataset

_layers = {
    "Concurrent": _source.nn.Concatenate,
    "HybridConcurrent": _source.nn.HybridConcatenate,
    "Identity": _source.nn.Identity,
}
contrib = _modules.new(
    f"{__name__}.contrib", {"nn": _modules.new(f"{__name__}.contrib.nn", _layers)}
)

_modules.finish(__name__)
