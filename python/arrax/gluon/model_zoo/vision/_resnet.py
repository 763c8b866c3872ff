"""Residual networks: He et al. 2015 (v1), and 2016 (v2), which normalises before it convolves."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from arrax import npx
from arrax._core import ndarray
from arrax.gluon import nn
from arrax.gluon._layer import Layer
from arrax.gluon.model_zoo.vision._parts import Classifier, chain, conv, relu, stem


class _UnitV1(Layer):
    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        first, *others = self._convolutions(channels, stride, in_channels)
        self.body = chain([first, nn.BatchNorm()])
        for other in others:
            self.body.add(relu(), other, nn.BatchNorm())
        self.downsample: nn.Block | None = None
        if downsample:
            shortcut = conv(channels, 1, stride, in_channels=in_channels)
            self.downsample = chain([shortcut, nn.BatchNorm()])

    def _convolutions(self, channels: int, stride: int, inputs: int) -> list[nn.Block]:
        raise NotImplementedError

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.relu(self.body(x) + (x if self.downsample is None else self.downsample(x)))


class _UnitV2(Layer):
    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        convolutions = self._convolutions(channels, stride, in_channels)
        self._steps = [(f"bn{n + 1}", f"conv{n + 1}") for n in range(len(convolutions))]
        for (norm_name, name), convolution in zip(self._steps, convolutions, strict=True):
            setattr(self, norm_name, nn.BatchNorm())
            setattr(self, name, convolution)
        self.downsample = conv(channels, 1, stride, in_channels=in_channels) if downsample else None

    def _convolutions(self, channels: int, stride: int, inputs: int) -> list[nn.Block]:
        raise NotImplementedError

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        shortcut = x
        for number, (norm, convolution) in enumerate(self._steps):
            x = npx.relu(self._children[norm](x))
            if number == 0 and self.downsample is not None:
                shortcut = self.downsample(x)
            x = self._children[convolution](x)
        return x + shortcut


class _Basic:
    def _convolutions(self, channels: int, stride: int, inputs: int) -> list[nn.Block]:
        first = conv(channels, 3, stride, in_channels=inputs)
        return [first, conv(channels, 3, in_channels=channels)]


class BasicBlockV1(_Basic, _UnitV1):
    """Two 3 by 3 convolutions, and a shortcut that is a convolution too with `downsample`."""


class BasicBlockV2(_Basic, _UnitV2):
    """`BasicBlockV1` with normalisation and activation before each convolution."""


class BottleneckV1(_UnitV1):
    """A 3 by 3 convolution on a quarter of the channels, between two 1 by 1."""

    def _convolutions(self, channels: int, stride: int, inputs: int) -> list[nn.Block]:
        narrow = channels // 4
        return [
            conv(narrow, 1, stride, use_bias=True),
            conv(narrow, 3, in_channels=narrow),
            conv(channels, 1, use_bias=True),
        ]


class BottleneckV2(_UnitV2):
    """`BottleneckV1` with normalisation and activation before each convolution."""

    def _convolutions(self, channels: int, stride: int, inputs: int) -> list[nn.Block]:
        narrow = channels // 4
        return [conv(narrow, 1), conv(narrow, 3, stride, in_channels=narrow), conv(channels, 1)]


class ResNetV1(Classifier):
    """Stages of `layers[i]` blocks that are `channels[i + 1]` wide. `thumbnail` is for CIFAR."""

    def __init__(
        self,
        block: Callable[..., nn.Block],
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(self._opening())
            self.features.add(*([conv(channels[0], 3)] if thumbnail else stem(channels[0])))
            stages = zip(layers, channels[:-1], channels[1:], strict=True)
            for number, (count, inputs, outputs) in enumerate(stages, 1):
                units = _units(block, count, inputs, outputs, stride=min(number, 2))
                self.features.add(chain(units, f"stage{number}_"))
            self.features.add(*self._closing())
            self.output = nn.Dense(classes, in_units=channels[-1])

    def _opening(self) -> list[nn.Block]:
        return []

    def _closing(self) -> list[nn.Block]:
        return [nn.GlobalAvgPool2D()]


class ResNetV2(ResNetV1):
    """`ResNetV1` for blocks that normalise first."""

    def _opening(self) -> list[nn.Block]:
        return [nn.BatchNorm(scale=False, center=False)]

    def _closing(self) -> list[nn.Block]:
        return [nn.BatchNorm(), relu(), nn.GlobalAvgPool2D(), nn.Flatten()]


def _units(
    block: Callable[..., nn.Block], count: int, inputs: int, outputs: int, stride: int
) -> Iterator[nn.Block]:
    yield block(outputs, stride, outputs != inputs or stride > 1, inputs, prefix="")
    for _ in range(count - 1):
        yield block(outputs, 1, False, outputs, prefix="")


_STAGES = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
_VERSIONS = {1: (ResNetV1, BasicBlockV1, BottleneckV1), 2: (ResNetV2, BasicBlockV2, BottleneckV2)}


def resnet(version: int, depth: int, **kwargs: Any) -> Classifier:
    network, basic, bottleneck = _VERSIONS[version]
    block, width = (basic, 64) if depth < 50 else (bottleneck, 256)
    return network(block, _STAGES[depth], [64, *(width << stage for stage in range(4))], **kwargs)
