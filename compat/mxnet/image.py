"""Reading, resizing and cropping images. Their class is the one that `is_np_array` chooses."""

from arrax import image as _source

from mxnet import _modules, util

globals().update(
    (name, _modules.giving(util.adopt, getattr(_source, name))) for name in _source.__all__
)

_modules.finish(__name__)
