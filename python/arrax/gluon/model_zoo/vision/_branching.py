"""Networks whose units join the channels of several branches."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from arrax.gluon import nn
from arrax.gluon.model_zoo.vision._parts import Classifier, branches, chain, conv, relu, stem


class SqueezeNet(Classifier):
    """Iandola et al. 2016, in `version` "1.0" or the cheaper "1.1"."""

    # The first convolution, and after each pooling the channels that its units squeeze to.
    _VERSIONS: ClassVar = {
        "1.0": ((96, 7), [(16, 16, 32), (32, 48, 48, 64), (64,)]),
        "1.1": ((64, 3), [(16, 16), (32, 32), (48, 48, 64, 64)]),
    }

    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if version not in self._VERSIONS:
            raise ValueError(f'version is "1.0" or "1.1", not {version!r}')
        (channels, size), stages = self._VERSIONS[version]
        with self.name_scope():
            self.features = chain([nn.Conv2D(channels, size, 2), relu()])
            for widths in stages:
                self.features.add(nn.MaxPool2D(3, 2, ceil_mode=True), *map(_fire, widths))
            self.features.add(nn.Dropout(0.5))
            self.output = chain([nn.Conv2D(classes, 1), relu(), nn.AvgPool2D(13), nn.Flatten()])


def _fire(squeezed: int) -> nn.Block:
    def layer(channels: int, size: int) -> nn.Block:
        return chain([conv(channels, size, use_bias=True), relu()])

    return chain([layer(squeezed, 1), branches(layer(4 * squeezed, size) for size in (1, 3))])


class DenseNet(Classifier):
    """Huang et al. 2016: each unit adds `growth_rate` channels to all that came before."""

    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)

        def unit() -> nn.Block:
            layers = [*_preactivated(bn_size * growth_rate, 1), *_preactivated(growth_rate, 3)]
            return branches([nn.Identity(), chain(layers + [nn.Dropout(dropout)] * bool(dropout))])

        with self.name_scope():
            self.features, width = chain(stem(num_init_features)), num_init_features
            for number, count in enumerate(block_config, 1):
                if number > 1:
                    width //= 2
                    self.features.add(chain([*_preactivated(width, 1), nn.AvgPool2D()]))
                self.features.add(chain((unit() for _ in range(count)), f"stage{number}_"))
                width += count * growth_rate
            self.features.add(nn.BatchNorm(), relu(), nn.AvgPool2D(7), nn.Flatten())
            self.output = nn.Dense(classes)


def _preactivated(channels: int, size: int) -> list[nn.Block]:
    return [nn.BatchNorm(), relu(), conv(channels, size)]


_DENSENETS = {
    121: (64, 32, (6, 12, 24, 16)),
    161: (96, 48, (6, 12, 36, 24)),
    169: (64, 32, (6, 12, 32, 32)),
    201: (64, 32, (6, 12, 48, 32)),
}


def densenet(depth: int, **kwargs: Any) -> Classifier:
    return DenseNet(*_DENSENETS[depth], **kwargs)


class Inception3(Classifier):
    """Szegedy et al. 2015, for images of 299 by 299, without the auxiliary classifier."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        units = {
            "A1": _wide(32),
            "A2": _wide(64),
            "A3": _wide(64),
            "B": _first_reduction(),
            "C1": _factored(128),
            "C2": _factored(160),
            "C3": _factored(160),
            "C4": _factored(192),
            "D": _second_reduction(),
            "E1": _forked(),
            "E2": _forked(),
        }
        with self.name_scope():
            self.features = chain([_valid(32, 2), _valid(32), _same(64, 3), nn.MaxPool2D(3, 2)])
            self.features.add(_same(80), _valid(192), nn.MaxPool2D(3, 2))
            self.features.add(*(branches(paths, f"{name}_") for name, paths in units.items()))
            self.features.add(nn.AvgPool2D(8), nn.Dropout(0.5))
            self.output = nn.Dense(classes)


def _normed(convolution: nn.Block) -> nn.Block:
    return chain([convolution, nn.BatchNorm(epsilon=0.001), relu()])


def _same(channels: int, height: int = 1, width: int | None = None) -> nn.Block:
    size = height, width or height
    return _normed(nn.Conv2D(channels, size, padding=[n // 2 for n in size], use_bias=False))


def _valid(channels: int, stride: int = 1) -> nn.Block:
    return _normed(nn.Conv2D(channels, 3, stride, use_bias=False))


def _pooled(channels: int) -> nn.Block:
    return chain([nn.AvgPool2D(3, 1, 1), _same(channels)])


def _wide(pooled: int) -> Iterator[nn.Block]:
    yield chain([_same(64)])
    yield chain([_same(48), _same(64, 5)])
    yield chain([_same(64), _same(96, 3), _same(96, 3)])
    yield _pooled(pooled)


def _first_reduction() -> Iterator[nn.Block]:
    yield chain([_valid(384, 2)])
    yield chain([_same(64), _same(96, 3), _valid(96, 2)])
    yield chain([nn.MaxPool2D(3, 2)])


def _factored(n: int) -> Iterator[nn.Block]:
    yield chain([_same(192)])
    yield chain([_same(n), _same(n, 1, 7), _same(192, 7, 1)])
    yield chain([_same(n), _same(n, 7, 1), _same(n, 1, 7), _same(n, 7, 1), _same(192, 1, 7)])
    yield _pooled(192)


def _second_reduction() -> Iterator[nn.Block]:
    yield chain([_same(192), _valid(320, 2)])
    yield chain([_same(192), _same(192, 1, 7), _same(192, 7, 1), _valid(192, 2)])
    yield chain([nn.MaxPool2D(3, 2)])


def _forked() -> Iterator[nn.Block]:
    def fork() -> nn.Block:
        return branches([chain([_same(384, 1, 3)]), chain([_same(384, 3, 1)])])

    yield chain([_same(320)])
    yield chain([chain([_same(384)]), fork()])
    yield chain([chain([_same(448), _same(384, 3)]), fork()])
    yield _pooled(192)
