"""Four networks, each trained for 20 steps from fixed weights on fixed batches.

Run with the real MXNet 1.9.1, this prints curves.json.
"""

import json
import zlib

import numpy

import mxnet as mx
from mxnet import autograd, gluon, np, npx
from mxnet.gluon import nn, rnn

STEPS, BATCH, CLASSES, LENGTH, WIDTH, HEADS = 20, 8, 5, 6, 16, 2


class ByName(mx.init.Initializer):
    """Weights that depend on a parameter's name and shape alone."""

    def _init_weight(self, name, data):
        draws = numpy.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, data.shape)
        data[:] = np.array(draws / numpy.sqrt(data.size / data.shape[0]), dtype="float32")


def mlp(net):
    net.add(nn.Dense(32, activation="relu"), nn.Dense(16, activation="tanh"), nn.Dense(CLASSES))
    return "sgd", {"learning_rate": 0.1, "momentum": 0.9, "wd": 1e-3}, (20,)


class Residual(nn.HybridBlock):
    def __init__(self, channels):
        super().__init__()
        with self.name_scope():
            self.body = nn.HybridSequential()
            self.body.add(nn.Conv2D(channels, 3, strides=2, padding=1), nn.BatchNorm())
            self.body.add(nn.Activation("relu"), nn.Conv2D(channels, 3, padding=1), nn.BatchNorm())
            self.shortcut = nn.Conv2D(channels, 1, strides=2)

    def hybrid_forward(self, F, x):
        return F.npx.relu(self.body(x) + self.shortcut(x))


def resnet(net):
    net.add(Residual(8), nn.GlobalAvgPool2D(), nn.Dense(CLASSES))
    return "sgd", {"learning_rate": 0.1, "momentum": 0.9}, (3, 8, 8)


def lstm(net):
    net.add(nn.Embedding(CLASSES, WIDTH), rnn.LSTM(WIDTH, num_layers=2, layout="NTC"))
    net.add(nn.Dense(CLASSES, flatten=False))
    return "adam", {"learning_rate": 0.02}, None


class Encoder(nn.HybridBlock):
    def __init__(self):
        super().__init__()
        with self.name_scope():
            self.projection = nn.Dense(3 * WIDTH, flatten=False, use_bias=False)
            self.mixing = nn.Dense(WIDTH, flatten=False)
            self.wide = nn.Dense(2 * WIDTH, flatten=False, activation="relu")
            self.narrow = nn.Dense(WIDTH, flatten=False)
            self.first, self.second = nn.LayerNorm(), nn.LayerNorm()
            self.places = self.params.get("places", shape=(LENGTH, WIDTH))

    def hybrid_forward(self, F, x, places):
        x = x + places
        heads = self.projection(x).reshape(BATCH, LENGTH, 3 * HEADS, -1).transpose(0, 2, 1, 3)
        query, key, value = F.np.split(heads, 3, axis=1)
        scores = F.npx.batch_dot(query, key, transpose_b=True) / (WIDTH // HEADS) ** 0.5
        attended = F.npx.batch_dot(F.npx.softmax(scores), value).transpose(0, 2, 1, 3)
        x = self.first(x + self.mixing(attended.reshape(BATCH, LENGTH, WIDTH)))
        return self.second(x + self.narrow(self.wide(x)))


def transformer(net):
    net.add(nn.Embedding(CLASSES, WIDTH), Encoder(), Encoder(), nn.Dense(CLASSES, flatten=False))
    return "adam", {"learning_rate": 0.005}, None


MODELS = {model.__name__: model for model in (mlp, resnet, lstm, transformer)}


def batch(draws, shape):
    """Points that lie near their labels, or without a shape tokens, each after the one to name."""
    labels = draws.randint(CLASSES, size=BATCH if shape else (BATCH, LENGTH))
    if shape:
        inputs = draws.normal(size=(BATCH, *shape)) + labels.reshape(-1, *[1] * len(shape)) / 2
    else:
        inputs = numpy.roll(labels, 1, axis=1)
        labels = numpy.roll(labels, 2, axis=1)
    return np.array(inputs, dtype="float32"), np.array(labels, dtype="float32")


@mx.use_np
def curve(name, hybridize=False):
    """The loss at each step, and then that of a prediction."""
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        optimizer, options, shape = MODELS[name](net)
    net.initialize(ByName())
    net.hybridize(hybridize)
    trainer = gluon.Trainer(net.collect_params(), optimizer, options)
    loss, draws, losses = gluon.loss.SoftmaxCrossEntropyLoss(), numpy.random.RandomState(0), []
    for _ in range(STEPS):
        inputs, labels = batch(draws, shape)
        with autograd.record():
            each = loss(net(inputs), labels)
        each.backward()
        trainer.step(BATCH)
        losses.append(float(each.mean()))
    inputs, labels = batch(draws, shape)
    return [*losses, float(loss(net(inputs), labels).mean())]


if __name__ == "__main__":
    npx.set_np()
    lines = (f'"{name}": {json.dumps([round(x, 6) for x in curve(name)])}' for name in MODELS)
    print("{\n" + ",\n".join(lines) + "\n}")
