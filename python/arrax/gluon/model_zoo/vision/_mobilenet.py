"""Networks of depthwise convolutions: Howard et al. 2017, and Sandler et al. 2018 (v2)."""

from collections.abc import Iterator
from typing import Any

from arrax import numpy as np
from arrax._core import ndarray
from arrax.gluon import nn
from arrax.gluon._layer import Layer
from arrax.gluon.model_zoo.vision._parts import Classifier, chain, conv, relu


def _normed(channels: int, size: int, stride: int = 1, groups: int = 1) -> list[nn.Block]:
    return [conv(channels, size, stride, groups=groups), nn.BatchNorm()]


class MobileNet(Classifier):
    """`multiplier` scales the number of channels everywhere."""

    # Channels, and how many units have them. The first of each stage but the first has a stride.
    _STAGES = (64, 1), (128, 2), (256, 2), (512, 6), (1024, 2)

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            width = int(32 * multiplier)
            self.features = chain([*_normed(width, 3, 2), relu()])
            for stage, (channels, count) in enumerate(self._STAGES):
                for unit in range(count):
                    stride = 2 if stage and not unit else 1
                    self.features.add(*_normed(width, 3, stride, groups=width), relu())
                    width = int(channels * multiplier)
                    self.features.add(*_normed(width, 1), relu())
            self.features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            self.output = nn.Dense(classes)


class RELU6(Layer):
    """A rectifier that also stops at 6."""

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return np.clip(x, 0, 6)


class LinearBottleneck(Layer):
    """Widens `t` times, convolves depthwise and narrows, with a shortcut where shapes allow."""

    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut, wide = stride == 1 and in_channels == channels, in_channels * t
        with self.name_scope():
            self.out = chain([*_normed(wide, 1), RELU6(), *_normed(wide, 3, stride, wide), RELU6()])
            self.out.add(*_normed(channels, 1))

    def hybrid_forward(self, F: Any, x: ndarray) -> Any:
        return self.out(x) + x if self.use_shortcut else self.out(x)


class MobileNetV2(Classifier):
    """`multiplier` scales the number of channels everywhere."""

    # Widening, channels, number of units, and the stride of the first.
    _STAGES = (
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    )

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(self._layers(multiplier), "features_")
            self.output = chain([conv(classes, 1, prefix="output_pred_"), nn.Flatten()])

    def _layers(self, multiplier: float) -> Iterator[nn.Block]:
        width = int(32 * multiplier)
        yield from [*_normed(width, 3, 2), RELU6()]
        for widening, channels, count, stride in self._STAGES:
            for unit in range(count):
                inputs, width = width, int(channels * multiplier)
                yield LinearBottleneck(inputs, width, widening, 1 if unit else stride)
        yield from [*_normed(int(1280 * max(multiplier, 1)), 1), RELU6(), nn.GlobalAvgPool2D()]
