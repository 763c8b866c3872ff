"""What the vision networks are put together from.

Layers are made in MXNet's order and nested as there, since both decide the names in its files.
"""

from collections.abc import Iterable
from typing import Any

from arrax._core import ndarray
from arrax.gluon import nn
from arrax.gluon._layer import Layer


class Classifier(Layer):
    """`features` and then `output`. To fine-tune one, give it another `output`."""

    features: nn.HybridSequential
    output: nn.HybridBlock

    def hybrid_forward(self, F: Any, x: ndarray) -> Any:
        return self.output(self.features(x))


def chain(blocks: Iterable[nn.Block], prefix: str = "") -> nn.HybridSequential:
    """Blocks in turn. Those that a generator makes on demand get the prefix."""
    return _filled(nn.HybridSequential(prefix), blocks)


def branches(blocks: Iterable[nn.Block], prefix: str = "") -> nn.HybridSequential:
    """Blocks side by side, whose channels are joined."""
    return _filled(nn.HybridConcatenate(1, prefix), blocks)


def _filled(container: nn.HybridSequential, blocks: Iterable[nn.Block]) -> nn.HybridSequential:
    with container.name_scope():
        container.add(*blocks)
    return container


def conv(channels: int, size: int, stride: int = 1, **options: Any) -> nn.Conv2D:
    """A convolution that keeps the size of an image but for its stride, by default with no bias."""
    return nn.Conv2D(channels, size, stride, size // 2, **{"use_bias": False, **options})


def relu() -> nn.Activation:
    return nn.Activation("relu")


def stem(channels: int) -> list[nn.Block]:
    """The opening that ResNet and DenseNet share, which quarters the height and the width."""
    return [conv(channels, 7, 2), nn.BatchNorm(), relu(), nn.MaxPool2D(3, 2, 1)]
