"""Networks that are one chain of convolutions and then three dense layers."""

from collections.abc import Iterator, Sequence
from typing import Any

from arrax.gluon import nn
from arrax.gluon.model_zoo.vision._parts import Classifier, chain, conv, relu
from arrax.init import Xavier


def _hidden_layers(init: str | None) -> Iterator[nn.Block]:
    for _ in range(2):
        yield nn.Dense(4096, "relu", weight_initializer=init)
        yield nn.Dropout(0.5)


class AlexNet(Classifier):
    """The single-tower AlexNet of Krizhevsky 2014."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain([nn.Conv2D(64, 11, 4, 2, activation="relu"), nn.MaxPool2D(3, 2)])
            for size, widths in (5, [192]), (3, [384, 256, 256]):
                self.features.add(
                    *(conv(n, size, use_bias=True, activation="relu") for n in widths)
                )
                self.features.add(nn.MaxPool2D(3, 2))
            self.features.add(nn.Flatten(), *_hidden_layers(None))
            self.output = nn.Dense(classes)


class VGG(Classifier):
    """Simonyan and Zisserman 2014: stages of `layers[i]` convolutions to `filters[i]` channels."""

    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        init = Xavier("gaussian", "out", 2)
        with self.name_scope():
            self.features = chain([])
            for count, channels in zip(layers, filters, strict=True):
                for _ in range(count):
                    self.features.add(conv(channels, 3, use_bias=True, weight_initializer=init))
                    self.features.add(*([nn.BatchNorm()] if batch_norm else []), relu())
                self.features.add(nn.MaxPool2D())
            self.features.add(*_hidden_layers("normal"))
            self.output = nn.Dense(classes, weight_initializer="normal")


_STAGES = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


def vgg(depth: int, **kwargs: Any) -> Classifier:
    return VGG(_STAGES[depth], (64, 128, 256, 512, 512), **kwargs)
