"""Reading, resizing and cropping images. Their class is the one that `is_np_array` chooses."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from arrax import image as _source

from mxnet import _modules, util

if _TYPE_CHECKING:
    from arrax.image import *

globals().update(
    (name, _modules.giving(util.adopt, getattr(_source, name))) for name in _source.__all__
)

_modules.finish(__name__)
