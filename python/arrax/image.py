"""Reading, resizing and augmenting images. `npx.image` is this module too.

An image has the shape `(height, width, channels)`, and a tensor `(channels, height, width)`. Any
axes in front of those are a batch. A size is a number, or the width and then the height.
"""

from typing import Any as _Any

from arrax import _core, _typing
from arrax._ops import image as _operators
from arrax._ops.image import *
from arrax.numpy import _bytes

__all__ = ["imdecode", "imread"]
__all__ += _operators.__all__


def imdecode(buf: _Any, flag: int = 1, to_rgb: bool = True) -> _core.ndarray:
    """The `uint8` image in the bytes of a JPEG, PNG or BMP file, turned as its EXIF data asks.

    `flag` 0 gives one grey channel. 1 gives red, green and blue, or without `to_rgb` the reverse.
    """
    if isinstance(buf, bytes):
        buf = _bytes.frombuffer(buf, "uint8")
    return _operators.imdecode(buf, flag, to_rgb)


def imread(filename: _typing.PathLike, flag: int = 1, to_rgb: bool = True) -> _core.ndarray:
    """The image in a file, as `imdecode` gives it."""
    with open(filename, "rb") as file:
        content = file.read()
    try:
        return imdecode(content, flag, to_rgb)
    except ValueError as fault:
        raise ValueError(f"{filename}: {str(fault).removeprefix('imdecode: ')}") from None
