# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "adjust_lighting",
    "center_crop",
    "color_normalize",
    "crop",
    "fixed_crop",
    "flip_left_right",
    "flip_top_bottom",
    "imresize",
    "imrotate",
    "normalize",
    "random_brightness",
    "random_color_jitter",
    "random_contrast",
    "random_crop",
    "random_flip_left_right",
    "random_flip_top_bottom",
    "random_hue",
    "random_lighting",
    "random_rotate",
    "random_saturation",
    "random_size_crop",
    "resize",
    "resize_short",
    "scale_down",
    "to_tensor",
]

def adjust_lighting(data: ArrayLike, alpha: ArrayLike) -> ndarray:
    r"""An image moved along the three principal components of ImageNet's colours, as in AlexNet.

    `alpha` has a weight for each, or three for each image of a batch. Levels are taken to run up
    to 255. A grey image stays as it is.
    """

def center_crop(src: ArrayLike, size: int | Sequence[int], interp: int = 2) -> tuple[ndarray, tuple[int, int, int, int]]:
    r"""The middle of an image with this `size`, and the window `(x, y, width, height)` that it had.

    If the image is too small, the largest window of that shape is enlarged with `interp`.
    """

def color_normalize(src: ArrayLike, mean: ArrayLike | None, std: ArrayLike | None = None) -> ndarray:
    r"""`(src - mean) / std` for an image, whose channels come last. Integers give `float32`.
    """

def crop(data: ArrayLike, x: int, y: int, width: int, height: int) -> ndarray:
    r"""The part of an image that starts at column `x` and row `y`. It must lie within the image.
    """

def fixed_crop(src: ArrayLike, x0: int, y0: int, w: int, h: int, size: int | Sequence[int] | None = None, interp: int = 2) -> ndarray:
    r"""As `crop`, and then resized to `size` if that is given. `interp` is as for `imresize`.
    """

def flip_left_right(data: ArrayLike) -> ndarray:
    r"""An image with its columns in reverse order.
    """

def flip_top_bottom(data: ArrayLike) -> ndarray:
    r"""An image with its rows in reverse order.
    """

def imdecode(buf: ArrayLike, flag: int = 1, to_rgb: bool = True) -> ndarray:
    r"""The `uint8` image in the bytes of a JPEG, PNG or BMP file, turned as its EXIF data asks.

    `flag` 0 gives one grey channel. 1 gives red, green and blue, or without `to_rgb` the reverse.
    Alpha is dropped, and 16-bit levels keep their high byte. The limit is 2^28 pixels.
    """

def imresize(src: ArrayLike, w: int, h: int, interp: int = 1) -> ndarray:
    r"""An image resized to the width `w` and the height `h`, as OpenCV does it.

    `interp` is 0 for the nearest pixel, 1 for bilinear, 2 for bicubic, 3 for the mean over the area
    and 4 for Lanczos. 9 is bicubic to enlarge, the area to shrink and otherwise bilinear, and 10 is
    any at random. Integers are computed as floats, and then rounded and clipped to their dtype.
    """

def imrotate(src: ArrayLike, rotation_degrees: ArrayLike, zoom_in: bool = False, zoom_out: bool = False) -> ndarray:
    r"""A tensor of floats, whose channels come first, turned anticlockwise about its middle.

    There is one angle, or one for each member of a batch. Pixels are bilinear, and zero outside.
    `zoom_in` enlarges until none of those zeros shows, and `zoom_out` shrinks until all fits.
    """

def normalize(data: ArrayLike, mean: ArrayLike = 0.0, std: ArrayLike = 1.0) -> ndarray:
    r"""`(data - mean) / std` for a tensor, whose channels come first.

    Each of `mean` and `std` is a number, or one for each channel. Integers give `float32`.
    """

def random_brightness(data: ArrayLike, min_factor: float, max_factor: float, generator: Any | None = None) -> ndarray:
    r"""An image multiplied by a random factor. Integers are rounded and clipped to their dtype.
    """

def random_color_jitter(data: ArrayLike, brightness: float, contrast: float, saturation: float, hue: float, generator: Any | None = None) -> ndarray:
    r"""Changes brightness, contrast, saturation and hue at random, in that order.

    Each of the first three is the most by which its factor differs from 1, and `hue` is the most
    turns in either direction.
    """

def random_contrast(data: ArrayLike, min_factor: float, max_factor: float, generator: Any | None = None) -> ndarray:
    r"""An image whose distance from its mean grey is multiplied by a random factor.
    """

def random_crop(src: ArrayLike, size: int | Sequence[int], interp: int = 2, generator: Any | None = None) -> tuple[ndarray, tuple[int, int, int, int]]:
    r"""As `center_crop`, at a random place.
    """

def random_flip_left_right(data: ArrayLike, p: float = 0.5, generator: Any | None = None) -> ndarray:
    r"""`flip_left_right` for each image with probability `p`.
    """

def random_flip_top_bottom(data: ArrayLike, p: float = 0.5, generator: Any | None = None) -> ndarray:
    r"""`flip_top_bottom` for each image with probability `p`.
    """

def random_hue(data: ArrayLike, min_factor: float, max_factor: float, generator: Any | None = None) -> ndarray:
    r"""An image whose hues go round the colour wheel by a random number of turns.
    """

def random_lighting(data: ArrayLike, alpha_std: float = 0.05, generator: Any | None = None) -> ndarray:
    r"""`adjust_lighting` with normal weights, whose standard deviation is `alpha_std`.
    """

def random_rotate(src: ArrayLike, angle_limits: tuple[float, float], zoom_in: bool = False, zoom_out: bool = False, generator: Any | None = None) -> ndarray:
    r"""`imrotate` by an angle between the `angle_limits`, drawn for each member of a batch.
    """

def random_saturation(data: ArrayLike, min_factor: float, max_factor: float, generator: Any | None = None) -> ndarray:
    r"""An image in which each pixel's distance from its own grey is multiplied by a random factor.
    """

def random_size_crop(src: ArrayLike, size: int | Sequence[int], area: float | tuple[float, float], ratio: tuple[float, float], interp: int = 2, generator: Any | None = None) -> tuple[ndarray, tuple[int, int, int, int]]:
    r"""A random window resized to `size`, and that window as `(x, y, width, height)`.

    `area` bounds its share of the image, and `ratio` its width over its height. If none of ten
    such windows fits, the result is that of `center_crop`.
    """

def resize(data: ArrayLike, size: int | Sequence[int], keep_ratio: bool = False, interp: int = 1) -> ndarray:
    r"""An image resized to `size`. `interp` is as for `imresize`.

    One number is both sides, or with `keep_ratio` the shorter. Two are the width and the height.
    """

def resize_short(src: ArrayLike, size: int, interp: int = 2) -> ndarray:
    r"""An image resized so that its shorter side is `size`. `interp` is as for `imresize`.
    """

def scale_down(src_size: tuple[int, int], size: tuple[int, int]) -> tuple[int, int]:
    r"""`size`, shrunk in proportion as far as it takes to fit `src_size`. Widths come first.
    """

def to_tensor(data: ArrayLike) -> ndarray:
    r"""An image with levels from 0 to 255 as a `float32` tensor from 0 to 1, with the channels first.
    """
