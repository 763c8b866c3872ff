"""Classifiers of images, with the structure and the parameter names of MXNet's."""

from functools import partial

from arrax.gluon.model_zoo.vision._branching import DenseNet, Inception3, SqueezeNet
from arrax.gluon.model_zoo.vision._catalogue import (
    get_mobilenet,
    get_mobilenet_v2,
    get_model,
    get_resnet,
    get_vgg,
)
from arrax.gluon.model_zoo.vision._mobilenet import MobileNet, MobileNetV2
from arrax.gluon.model_zoo.vision._plain import VGG, AlexNet
from arrax.gluon.model_zoo.vision._resnet import (
    BasicBlockV1,
    BasicBlockV2,
    BottleneckV1,
    BottleneckV2,
    ResNetV1,
    ResNetV2,
)

__all__ = [
    "VGG",
    "AlexNet",
    "BasicBlockV1",
    "BasicBlockV2",
    "BottleneckV1",
    "BottleneckV2",
    "DenseNet",
    "Inception3",
    "MobileNet",
    "MobileNetV2",
    "ResNetV1",
    "ResNetV2",
    "SqueezeNet",
    "alexnet",
    "densenet121",
    "densenet161",
    "densenet169",
    "densenet201",
    "get_mobilenet",
    "get_mobilenet_v2",
    "get_model",
    "get_resnet",
    "get_vgg",
    "inception_v3",
    "mobilenet0_5",
    "mobilenet0_25",
    "mobilenet0_75",
    "mobilenet1_0",
    "mobilenet_v2_0_5",
    "mobilenet_v2_0_25",
    "mobilenet_v2_0_75",
    "mobilenet_v2_1_0",
    "resnet18_v1",
    "resnet18_v2",
    "resnet34_v1",
    "resnet34_v2",
    "resnet50_v1",
    "resnet50_v2",
    "resnet101_v1",
    "resnet101_v2",
    "resnet152_v1",
    "resnet152_v2",
    "squeezenet1_0",
    "squeezenet1_1",
    "vgg11",
    "vgg11_bn",
    "vgg13",
    "vgg13_bn",
    "vgg16",
    "vgg16_bn",
    "vgg19",
    "vgg19_bn",
]

alexnet = partial(get_model, "alexnet")
densenet121 = partial(get_model, "densenet121")
densenet161 = partial(get_model, "densenet161")
densenet169 = partial(get_model, "densenet169")
densenet201 = partial(get_model, "densenet201")
inception_v3 = partial(get_model, "inceptionv3")
mobilenet0_25 = partial(get_model, "mobilenet0.25")
mobilenet0_5 = partial(get_model, "mobilenet0.5")
mobilenet0_75 = partial(get_model, "mobilenet0.75")
mobilenet1_0 = partial(get_model, "mobilenet1.0")
mobilenet_v2_0_25 = partial(get_model, "mobilenetv2_0.25")
mobilenet_v2_0_5 = partial(get_model, "mobilenetv2_0.5")
mobilenet_v2_0_75 = partial(get_model, "mobilenetv2_0.75")
mobilenet_v2_1_0 = partial(get_model, "mobilenetv2_1.0")
resnet18_v1 = partial(get_model, "resnet18_v1")
resnet18_v2 = partial(get_model, "resnet18_v2")
resnet34_v1 = partial(get_model, "resnet34_v1")
resnet34_v2 = partial(get_model, "resnet34_v2")
resnet50_v1 = partial(get_model, "resnet50_v1")
resnet50_v2 = partial(get_model, "resnet50_v2")
resnet101_v1 = partial(get_model, "resnet101_v1")
resnet101_v2 = partial(get_model, "resnet101_v2")
resnet152_v1 = partial(get_model, "resnet152_v1")
resnet152_v2 = partial(get_model, "resnet152_v2")
squeezenet1_0 = partial(get_model, "squeezenet1.0")
squeezenet1_1 = partial(get_model, "squeezenet1.1")
vgg11 = partial(get_model, "vgg11")
vgg11_bn = partial(get_model, "vgg11_bn")
vgg13 = partial(get_model, "vgg13")
vgg13_bn = partial(get_model, "vgg13_bn")
vgg16 = partial(get_model, "vgg16")
vgg16_bn = partial(get_model, "vgg16_bn")
vgg19 = partial(get_model, "vgg19")
vgg19_bn = partial(get_model, "vgg19_bn")
