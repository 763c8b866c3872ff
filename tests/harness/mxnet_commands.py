"""What tests ask of the real MXNet: `COMMAND MODE FOLDER [NAME]`, in mode "classic" or "numpy".

A model is `NAME-symbol.json` and `NAME-0000.params`, with its inputs and outputs in an `.npz` file.
"""

import sys
from pathlib import Path

import mxnet as mx
import numpy
from mxnet.gluon import HybridBlock, SymbolBlock, nn, rnn
from mxnet.gluon.model_zoo import vision

command, mode, folder, *names = sys.argv[1:]
folder = Path(folder)
if mode == "numpy":
    mx.npx.set_np()
to_array = mx.np.array if mode == "numpy" else mx.nd.array
random = numpy.random.RandomState(0)


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, (list, tuple)) else [tree]


def numbered(prefix, arrays):
    return {f"{prefix}{number}": x.asnumpy() for number, x in enumerate(leaves(arrays))}


class Calling(HybridBlock):
    def __init__(self, inner, call):
        super().__init__()
        self.inner, self.call = inner, call

    def hybrid_forward(self, F, *inputs):
        return self.call(self.inner, *inputs)


def unrolled(cell):
    return Calling(cell, lambda cell, x: cell.unroll(3, x, merge_outputs=True))


def stacked(*cells):
    stack = rnn.HybridSequentialRNNCell()
    for cell in cells:
        stack.add(cell)
    return stack


def standard_layers():
    """Each layer with the shapes of its inputs."""
    line, image, volume, steps = (2, 4, 9), (2, 4, 9, 8), (2, 4, 5, 6, 7), (2, 3, 4)
    for rank, shape in enumerate([line, image, volume], 1):
        layer = {name.replace(f"{rank}D", ""): kind for name, kind in vars(nn).items()}
        yield f"conv{rank}", layer["Conv"](6, 3, 2, 1, groups=2, activation="relu"), shape
        yield f"dilated{rank}", layer["Conv"](3, 2, dilation=2, use_bias=False), shape
        yield f"transposed{rank}", layer["ConvTranspose"](3, 3, 2, 1, output_padding=1), shape
        yield f"max{rank}", layer["MaxPool"](3, 2, ceil_mode=True), shape
        yield f"avg{rank}", layer["AvgPool"](3, 2, 1, count_include_pad=False), shape
        yield f"global_max{rank}", layer["GlobalMaxPool"](), shape
        yield f"global_avg{rank}", layer["GlobalAvgPool"](), shape
    for name in "relu sigmoid tanh softrelu softsign".split():
        yield name, nn.Activation(name), line
    for name in "ELU SELU GELU PReLU Swish Flatten BatchNorm BatchNormReLU LayerNorm".split():
        yield name, getattr(nn, name)(), image
    yield "leaky", nn.LeakyReLU(0.1), line
    yield "dense", nn.Dense(5, "tanh"), line
    yield "dense_last", nn.Dense(5, flatten=False, use_bias=False), line
    yield "dropout", nn.Dropout(0.5), line
    yield "no_dropout", nn.Dropout(0), line
    yield "embedding", nn.Embedding(4, 3), (2, 5)
    yield "fixed_gamma", nn.BatchNorm(axis=2, scale=False), line
    yield "lambda", nn.HybridLambda(lambda F, x: 1 - x * x / 2), line
    for name, kind in [("rnn", rnn.RNN), ("gru", rnn.GRU), ("lstm", rnn.LSTM)]:
        yield name, kind(5, 2, layout="NTC", bidirectional=True, input_size=4), steps
        stateless = Calling(kind(5, input_size=4), lambda layer, x: layer(x))
        if mode == "classic":  # In NumPy mode MXNet cannot make the first state inside a graph.
            yield f"inner_{name}", stateless, steps
    for name, kind in [("rnn", rnn.RNNCell), ("gru", rnn.GRUCell), ("lstm", rnn.LSTMCell)]:
        if mode == "classic":  # Nor can it run these.
            yield f"{name}_cell", unrolled(kind(5)), steps
    if mode == "classic":
        yield "instance", nn.InstanceNorm(axis=2, scale=True), image
        yield "group", nn.GroupNorm(2), image
        yield "reflection", nn.ReflectionPad2D(2), image
        yield "both_ways", unrolled(rnn.BidirectionalCell(rnn.GRUCell(5), rnn.LSTMCell(3))), steps
        cells = rnn.ResidualCell(rnn.GRUCell(4)), rnn.DropoutCell(0.5)
        zoneout = rnn.ZoneoutCell(rnn.RNNCell(5), 0.2, 0.3)
        yield "stacked", unrolled(stacked(*cells, zoneout)), steps


def export(name, block, shape, init):
    x = random.randint(4, size=shape) if name == "embedding" else random.randn(*shape)
    inputs = [to_array(x, dtype="float32")]
    block.initialize(init)
    if isinstance(block, (rnn.RNN, rnn.GRU, rnn.LSTM)):
        states = [random.randn(*info["shape"]) for info in block.state_info(shape[0])]
        inputs.append([to_array(state, dtype="float32") for state in states])
    block.hybridize()
    block(*inputs)
    for parameter in block.collect_params().values():
        if len(parameter.shape) == 1:
            centre = 1 if parameter.name.endswith(("gamma", "var")) else 0
            parameter.set_data(to_array(centre + random.uniform(-0.2, 0.2, parameter.shape)))
    outputs = numbered("output", block(*inputs))
    block.export(str(folder / name))
    given = numbered("data", inputs) if len(inputs) > 1 else {"data": inputs[0].asnumpy()}
    numpy.savez(folder / f"{name}.expected.npz", **given, **outputs)


def run(path):
    """Saves a model's outputs for the inputs in a file, or else the error."""
    model, inputs = folder / path.name.split(".")[0], dict(numpy.load(path))
    try:
        block = SymbolBlock.imports(f"{model}-symbol.json", list(inputs), f"{model}-0000.params")
        arrays = [to_array(x, dtype=x.dtype) for x in inputs.values()]
        outputs = numbered("output", block(*arrays))
    except Exception as error:
        outputs = {"error": str(error)}
    numpy.savez(str(path).replace(".inputs.", ".outputs."), **outputs)


mx.random.seed(0)
if command == "layers":
    for case in standard_layers():
        export(*case, mx.init.Uniform(0.5))
elif command == "zoo":
    for name in names:
        # The smallest images that each network takes.
        sides = {"alexnet": 63, "densenet": 221, "inception": 299, "squeezenet": 213}
        side = next((side for start, side in sides.items() if name.startswith(start)), 32)
        # Weights that keep the signal alive, so that the first layers show in the output.
        init = mx.init.Xavier(factor_type="in", magnitude=6)
        export(name, vision.get_model(name, pretrained=False), (1, 3, side, side), init)
else:
    for path in folder.glob("*.inputs.npz"):
        run(path)
