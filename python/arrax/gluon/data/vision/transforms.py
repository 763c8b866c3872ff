"""Blocks that transform images, for `Dataset.transform_first`. Each also takes a batch.

`ToTensor` turns an image, `(height, width, channels)`, into a tensor, `(channels, height, width)`.
`Normalize` and the rotations take tensors, and the others images. A size is a number, or the width
and then the height. `interpolation` is as for `image.imresize`.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from arrax import image
from arrax import numpy as np
from arrax._typing import ArrayLike, DTypeLike
from arrax.gluon import nn
from arrax.gluon.block import Block, HybridBlock
from arrax.gluon.data._arrays import batched

__all__ = [
    "Cast",
    "CenterCrop",
    "Compose",
    "CropResize",
    "Normalize",
    "RandomApply",
    "RandomBrightness",
    "RandomColorJitter",
    "RandomContrast",
    "RandomFlipLeftRight",
    "RandomFlipTopBottom",
    "RandomHue",
    "RandomLighting",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSaturation",
    "Resize",
    "Rotate",
    "ToTensor",
]

Function: TypeAlias = Callable[[Any], Any]
Size: TypeAlias = int | Sequence[int]

_RANDOM_INTERPOLATION = 10


class _Operator(HybridBlock):
    """An operator whose other arguments are fixed.

    `in_bulk` says that a batch gives exactly what its samples do, which random draws would not.
    """

    def __init__(
        self, operator: Callable[..., Any], *arguments: Any, in_bulk: bool = False
    ) -> None:
        super().__init__()
        self._operator, self._arguments, self._in_bulk = operator, arguments, in_bulk

    def forward(self, x: Any) -> Any:
        return self._operator(x, *self._arguments)

    def _batched(self) -> Function | None:
        return self._forward_batch if self._in_bulk and not self._has_hooks() else None

    def _forward_batch(self, samples: Any) -> Any:
        # Samples with too few axes would pass for one image when they are stacked.
        return self(samples) if samples.ndim > 3 else np.stack([self(one) for one in samples])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._arguments))})"


class Compose(nn.Sequential):
    """Applies transforms, or any functions, one after another."""

    def __init__(self, transforms: Iterable[Function] = ()) -> None:
        super().__init__()
        self.add(*(step if isinstance(step, Block) else nn.Lambda(step) for step in transforms))

    def _empty(self) -> "Compose":
        return Compose()

    def _batched(self) -> Function | None:
        steps = [function for step in self if (function := batched(step)) is not None]
        if len(steps) < len(self) or self._has_hooks():
            return None
        return lambda samples: functools.reduce(lambda x, step: step(x), steps, samples)


class RandomApply(Block):
    """Applies a transform, or a list of them, with probability `p`."""

    _is_traceable = False

    def __init__(self, transforms: Function | Iterable[Function], p: float = 0.5) -> None:
        super().__init__()
        self.transforms = transforms if callable(transforms) else Compose(transforms)
        self.p = _probability(p)

    def forward(self, x: Any) -> Any:
        return self.transforms(x) if float(np.random.random()) < self.p else x


def _probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"a probability is from 0 to 1, not {p}")
    return p


class Cast(_Operator):
    """Converts to a dtype."""

    def __init__(self, dtype: DTypeLike = "float32") -> None:
        super().__init__(np.astype, dtype, in_bulk=True)

    def _forward_batch(self, samples: Any) -> Any:
        return self(samples)


class _Resizing(_Operator):
    """An operator whose last argument is a way to interpolate."""

    def __init__(self, operator: Callable[..., Any], *arguments: Any, is_random: bool = False):
        is_fixed = not is_random and arguments[-1] != _RANDOM_INTERPOLATION
        super().__init__(operator, *arguments, in_bulk=is_fixed)
        # These draws choose a kernel, which a trace cannot leave open.
        self._is_traceable = is_fixed


class ToTensor(_Operator):
    """Turns an image with levels from 0 to 255 into a `float32` tensor from 0 to 1."""

    def __init__(self) -> None:
        super().__init__(image.to_tensor, in_bulk=True)


class Normalize(_Operator):
    """`(x - mean) / std` for a tensor. Each is a number, or one for each channel."""

    def __init__(self, mean: ArrayLike = 0.0, std: ArrayLike = 1.0) -> None:
        super().__init__(image.normalize, mean, std, in_bulk=True)


class Resize(_Resizing):
    """Resizes to `size`. With `keep_ratio`, one number is the length of the shorter side."""

    def __init__(self, size: Size, keep_ratio: bool = False, interpolation: int = 1) -> None:
        super().__init__(image.resize, size, keep_ratio, interpolation)


class CropResize(_Resizing):
    """Cuts out the window that starts at column `x` and row `y`, and resizes it to any `size`."""

    def __init__(
        self,
        x: int,
        y: int,
        width: int,
        height: int,
        size: Size | None = None,
        interpolation: int | None = None,
    ) -> None:
        arguments = x, y, width, height, size, 1 if interpolation is None else interpolation
        super().__init__(image.fixed_crop, *arguments)


class CenterCrop(_Resizing):
    """Cuts out the middle. An image that is smaller than `size` is enlarged."""

    def __init__(self, size: Size, interpolation: int = 1) -> None:
        super().__init__(_center_crop, size, interpolation)


def _center_crop(x: Any, *arguments: Any) -> np.ndarray:
    return image.center_crop(x, *arguments)[0]


class RandomResizedCrop(_Resizing):
    """Cuts out a random window, and resizes it to `size`.

    `scale` bounds the window's share of the area, and `ratio` its width over its height.
    """

    def __init__(
        self,
        size: Size,
        scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (3 / 4, 4 / 3),
        interpolation: int = 1,
    ) -> None:
        super().__init__(_random_size_crop, size, scale, ratio, interpolation, is_random=True)


def _random_size_crop(x: Any, *arguments: Any) -> np.ndarray:
    if np.ndim(x) > 3:
        return np.stack([_random_size_crop(one, *arguments) for one in x])
    return image.random_size_crop(x, *arguments)[0]


class Rotate(_Operator):
    """Turns a tensor anticlockwise. The options are those of `image.imrotate`."""

    def __init__(self, rotation_degrees: float, zoom_in: bool = False, zoom_out: bool = False):
        arguments = rotation_degrees, zoom_in, zoom_out
        super().__init__(image.imrotate, *arguments, in_bulk=np.ndim(rotation_degrees) == 0)


class RandomRotation(RandomApply):
    """As `Rotate`, by an angle between the `angle_limits` and only with `rotate_with_proba`."""

    def __init__(
        self,
        angle_limits: tuple[float, float],
        zoom_in: bool = False,
        zoom_out: bool = False,
        rotate_with_proba: float = 1.0,
    ) -> None:
        if not angle_limits[0] <= angle_limits[1]:
            raise ValueError(f"`angle_limits` must be in order, unlike {angle_limits}")
        options: Any = {"angle_limits": angle_limits, "zoom_in": zoom_in, "zoom_out": zoom_out}
        super().__init__(functools.partial(image.random_rotate, **options), rotate_with_proba)


class RandomFlipLeftRight(_Operator):
    """Reverses the columns, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(image.random_flip_left_right, _probability(p))


class RandomFlipTopBottom(_Operator):
    """Reverses the rows, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(image.random_flip_top_bottom, _probability(p))


def _around_one(amount: float) -> tuple[float, float]:
    if not amount >= 0:
        raise ValueError(f"an amount of change must be at least 0, not {amount}")
    return max(0, 1 - amount), 1 + amount


class RandomBrightness(_Operator):
    """Scales the levels by a factor that is within `brightness` of 1."""

    def __init__(self, brightness: float) -> None:
        super().__init__(image.random_brightness, *_around_one(brightness))


class RandomContrast(_Operator):
    """Scales the distance from the mean grey by a factor that is within `contrast` of 1."""

    def __init__(self, contrast: float) -> None:
        super().__init__(image.random_contrast, *_around_one(contrast))


class RandomSaturation(_Operator):
    """Scales each pixel's distance from grey by a factor that is within `saturation` of 1."""

    def __init__(self, saturation: float) -> None:
        super().__init__(image.random_saturation, *_around_one(saturation))


class RandomHue(_Operator):
    """Moves the hues round the colour wheel by up to `hue` turns, in either direction."""

    def __init__(self, hue: float) -> None:
        super().__init__(image.random_hue, *_around_one(hue))


class RandomColorJitter(_Operator):
    """`RandomBrightness`, `RandomContrast`, `RandomSaturation` and `RandomHue`, in that order."""

    def __init__(
        self, brightness: float = 0, contrast: float = 0, saturation: float = 0, hue: float = 0
    ) -> None:
        amounts = brightness, contrast, saturation, hue
        super().__init__(image.random_color_jitter, *amounts)


class RandomLighting(_Operator):
    """Adds AlexNet's noise along the principal components of colour, of deviation `alpha`."""

    def __init__(self, alpha: float) -> None:
        super().__init__(image.random_lighting, alpha)
