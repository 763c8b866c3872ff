"""The networks by name, and their trained weights from a folder."""

import glob
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from arrax._typing import PathLike
from arrax.gluon._devices import Devices
from arrax.gluon.model_zoo.vision._branching import Inception3, SqueezeNet, densenet
from arrax.gluon.model_zoo.vision._mobilenet import MobileNet, MobileNetV2
from arrax.gluon.model_zoo.vision._parts import Classifier
from arrax.gluon.model_zoo.vision._plain import AlexNet, vgg
from arrax.gluon.model_zoo.vision._resnet import resnet

_WIDTHS = 1.0, 0.75, 0.5, 0.25
_MODELS: dict[str, Callable[..., Classifier]] = {
    "alexnet": AlexNet,
    "inceptionv3": Inception3,
    **{f"densenet{n}": partial(densenet, n) for n in (121, 161, 169, 201)},
    **{f"mobilenet{width}": partial(MobileNet, width) for width in _WIDTHS},
    **{f"mobilenetv2_{width}": partial(MobileNetV2, width) for width in _WIDTHS},
    **{f"resnet{n}_v{v}": partial(resnet, v, n) for n in (18, 34, 50, 101, 152) for v in (1, 2)},
    **{f"squeezenet{version}": partial(SqueezeNet, version) for version in ("1.0", "1.1")},
    **{f"vgg{n}": partial(vgg, n) for n in (11, 13, 16, 19)},
    **{f"vgg{n}_bn": partial(vgg, n, batch_norm=True) for n in (11, 13, 16, 19)},
}


def get_model(
    name: str,
    pretrained: bool = False,
    ctx: Devices = None,
    root: PathLike | None = None,
    *,
    device: Devices = None,
    **kwargs: Any,
) -> Classifier:
    """A network such as "resnet18_v2". Other arguments, such as `classes`, go to its class.

    With `pretrained` it loads `NAME.params` or `NAME-HASH.params` from the folder `root`, by
    default the one that MXNet downloaded to. Nothing is downloaded.
    """
    name = name.lower()
    if name not in _MODELS:
        raise ValueError(f"there is no model named {name!r}; there are {', '.join(_MODELS)}")
    network = _MODELS[name](**kwargs)
    if pretrained:
        network.load_parameters(_weights(name, root), ctx, device=device)
    return network


def _weights(name: str, root: PathLike | None) -> Path:
    folder = Path(root or Path(os.environ.get("MXNET_HOME", "~/.mxnet"), "models")).expanduser()
    stem = glob.escape(name)
    files = [*folder.glob(f"{stem}.params")] or sorted(folder.glob(f"{stem}-*.params"))
    if not files:
        raise FileNotFoundError(
            f"arrax hosts no trained weights, and {folder} has no {name}.params or "
            f"{name}-HASH.params. Put MXNet's file there, or name its folder as `root`"
        )
    if len(files) > 1:
        raise ValueError(f"{folder} has several files for {name}; name one of them {name}.params")
    return files[0]


def get_resnet(version: int, num_layers: int, *args: Any, **kwargs: Any) -> Classifier:
    """ResNet 1 or 2, with 18, 34, 50, 101 or 152 layers. Further arguments are `get_model`'s."""
    return get_model(f"resnet{num_layers}_v{version}", *args, **kwargs)


def get_vgg(num_layers: int, *args: Any, batch_norm: bool = False, **kwargs: Any) -> Classifier:
    """VGG with 11, 13, 16 or 19 layers. Further arguments are `get_model`'s."""
    return get_model(f"vgg{num_layers}{'_bn' if batch_norm else ''}", *args, **kwargs)


def get_mobilenet(multiplier: float, *args: Any, **kwargs: Any) -> Classifier:
    """MobileNet at 1, 0.75, 0.5 or 0.25 of its width. Further arguments are `get_model`'s."""
    return get_model(f"mobilenet{float(multiplier)}", *args, **kwargs)


def get_mobilenet_v2(multiplier: float, *args: Any, **kwargs: Any) -> Classifier:
    """As `get_mobilenet`, for version 2."""
    return get_model(f"mobilenetv2_{float(multiplier)}", *args, **kwargs)
