"""`image`, against its definitions written out in NumPy. The colours are every second of six."""

import colorsys
import math
from fractions import Fraction

import numpy
from arrax import image
from harness import FLOAT, Input, Row
from scipy import ndimage

IMAGE, BATCH, TENSOR = Input((3, 4, 2)), Input((2, 3, 4, 6)), Input((2, 3, 4))
LUMA = numpy.array([0.299, 0.587, 0.114])


def row(name, call, reference, *inputs, dtypes=FLOAT, **options):
    def checked(np, x, *rest):
        if x.ndim < 3:
            raise ValueError("not an image")
        return reference(x, *rest)

    return Row(
        f"image.{name}",
        lambda np, *xs: call(*xs),
        *inputs,
        reference=checked,
        dtypes=dtypes,
        **options,
    )


def rounded_once(function):
    return lambda x, *rest: function(x.astype("float64"), *rest).astype(x.dtype)


def colour_row(name, call, reference, **options):
    def on_colours(x):
        if x.size == 0 or x.size > 10_000:
            raise ValueError("no mean, or too slow")
        return reference(x[..., ::2])

    return row(name, lambda x: call(x[..., ::2]), rounded_once(on_colours), BATCH, **options)


def keys(t):
    t = abs(t)
    return 1.25 * t**3 - 2.25 * t**2 + 1 if t <= 1 else -0.75 * (t**3 - 5 * t**2 + 8 * t - 4)


CURVES = {
    1: (1, lambda t: 1 - abs(t)),
    2: (2, keys),
    4: (4, lambda t: numpy.sinc(t) * numpy.sinc(t / 4)),
}


def weights(old, new, interp):
    """The matrix that resizes one axis."""
    if old == 0:
        raise ValueError("nothing to resize")
    if interp == 0:
        return numpy.eye(old)[numpy.arange(new) * old // new]
    if interp == 3:
        return numpy.eye(old).repeat(new, 0).reshape(new, old, old).mean(1)
    radius, curve = CURVES[interp]
    matrix = numpy.zeros((new, old))
    for i in range(new):
        centre = Fraction((2 * i + 1) * old - new, 2 * new)
        for j in range(math.floor(centre) - radius + 1, math.floor(centre) + radius + 1):
            matrix[i, min(max(j, 0), old - 1)] += curve(float(j - centre))
    return matrix / matrix.sum(1, keepdims=True)


def resized(width, height, interp):
    def reference(x):
        if interp == 3 and (height > x.shape[-3] or width > x.shape[-2]):
            raise ValueError("areas are for shrinking")
        down, across = weights(x.shape[-3], height, interp), weights(x.shape[-2], width, interp)
        return numpy.einsum("ij,kl,...jlc->...ikc", down, across, x, optimize=True)

    return rounded_once(reference)


def resize_row(width, height, interp, spec):
    def call(x):
        return image.imresize(x, width, height, interp)

    name = f"imresize, {width} by {height}, interp {interp}"
    return row(name, call, resized(width, height, interp), spec, ulps=64)


def short_side(x):
    if x.shape[:2] != (3, 4):
        raise ValueError("another size")
    return resized(8, 6, 2)(x)


def window(x, left, top, width, height):
    if x.shape[-3] < top + height or x.shape[-2] < left + width:
        raise ValueError("too small")
    return x[..., top : top + height, left : left + width, :]


def middle(x):
    height, width, _ = x.shape
    return window(x, max(width - 2, 0) // 2, max(height - 2, 0) // 2, 2, 2)


def stretched(x, centre, factor):
    return centre + (x - centre) * factor


def turned_hues(x, turns):
    def turn(pixel):
        hue, saturation, value = colorsys.rgb_to_hsv(*pixel + 10)
        return numpy.array(colorsys.hsv_to_rgb((hue + turns) % 1, saturation, value)) - 10

    return numpy.apply_along_axis(turn, -1, x)


def rotated(x):
    if x.size == 0 or x.size > 10_000:
        raise ValueError("nothing to turn, or too far out for half precision")
    return ndimage.rotate(x, 30, (-1, -2), reshape=False, order=1, mode="grid-constant")


ROWS = [
    resize_row(5, 2, 0, IMAGE),
    resize_row(7, 5, 1, BATCH),
    resize_row(2, 40, 2, IMAGE),
    resize_row(3, 2, 3, IMAGE),
    resize_row(6, 2, 4, Input((3, 4, 1))),
    row("resize", lambda x: image.resize(x, (5, 2)), resized(5, 2, 1), IMAGE, ulps=64),
    row("resize_short", lambda x: image.resize_short(x, 6), short_side, IMAGE, ulps=64),
    row("crop", lambda x: image.crop(x, 1, 0, 3, 2), lambda x: window(x, 1, 0, 3, 2), BATCH),
    row(
        "fixed_crop",
        lambda x: image.fixed_crop(x, 1, 0, 3, 2, (4, 5)),
        lambda x: resized(4, 5, 2)(window(x, 1, 0, 3, 2)),
        IMAGE,
        ulps=64,
    ),
    row("center_crop", lambda x: image.center_crop(x, 2)[0], middle, IMAGE),
    row("flip_left_right", image.flip_left_right, lambda x: x[..., ::-1, :], BATCH),
    row("flip_top_bottom", image.flip_top_bottom, lambda x: x[::-1], IMAGE),
    row(
        "random_flip_left_right",
        lambda x: image.random_flip_left_right(x, p=1),
        lambda x: x[..., ::-1, :],
        BATCH,
    ),
    row(
        "to_tensor",
        image.to_tensor,
        lambda x: numpy.moveaxis(x, -1, -3).astype("float32") / 255,
        Input((2, 3, 4, 2), 0, 255),
        dtypes=("uint8", "float32", "float64", "int32"),
        smooth=False,
    ),
    row(
        "normalize",
        lambda x: image.normalize(x, (1, 2), 0.5),
        rounded_once(lambda x: (x - [[[1]], [[2]]]) / 0.5),
        TENSOR,
        ulps=2,
    ),
    row(
        "color_normalize",
        lambda x: image.color_normalize(x, 1, [2, 4]),
        rounded_once(lambda x: (x - 1) / [2, 4]),
        IMAGE,
        ulps=2,
    ),
    row("imrotate", lambda x: image.imrotate(x, 30), rounded_once(rotated), TENSOR, ulps=64),
    colour_row(
        "random_brightness",
        lambda x: image.random_brightness(x, 1.5, 1.5),
        lambda x: x * 1.5,
        ulps=2,
    ),
    colour_row(
        "random_contrast",
        lambda x: image.random_contrast(x, 0.5, 0.5),
        lambda x: stretched(x, (x @ LUMA).mean((1, 2))[:, None, None, None], 0.5),
        ulps=16,
    ),
    colour_row(
        "random_saturation",
        lambda x: image.random_saturation(x, 1.5, 1.5),
        lambda x: stretched(x, (x @ LUMA)[..., None], 1.5),
        ulps=16,
    ),
    colour_row(
        "random_hue",
        lambda x: image.random_hue(x, 0.7, 0.7),
        lambda x: turned_hues(x, 0.7),
        ulps=64,
    ),
    colour_row(
        "adjust_lighting",
        lambda x: image.adjust_lighting(x, (0, 0.5, 0)),
        lambda x: x + 0.5 * 4.794 * numpy.array([0.7192, -0.0045, -0.6948]),
        ulps=8,
    ),
]
