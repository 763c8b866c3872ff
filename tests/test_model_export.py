"""`export`: a graph must give what its block gives, at sizes that it was not traced at too."""

import json
import math
import warnings
from pathlib import Path

import numpy
import pytest
from arrax import autograd, gluon, np, npx
from arrax.gluon import SymbolBlock, nn, rnn
from harness.compare import leaves
from harness.real_mxnet import in_mxnet, needs_mxnet

# The batch size B and the length T: as traced, and two others.
SIZES = [{"B": 2, "T": 6}, {"B": 3, "T": 9}, {"B": 1, "T": 5}]
STEPS, IMAGES, TOKENS = ("B", "T", 8), ("B", 4, "T", 7), ["B", "T"]
TABLE = np.linspace(0, 1, 16 * 8, dtype="float32").reshape(16, 8)


class Using(gluon.HybridBlock):
    """A function of some layers, and then of the inputs."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function = function
        for layer in layers:
            self.register_child(layer)

    def forward(self, *inputs):
        return self.function(*self._children.values(), *inputs)


def last(units):
    return nn.Dense(units, flatten=False)


def transformer(embed, norm, qkv, out, tokens):
    batch, length = tokens.shape
    assert length <= len(TABLE)
    x = embed(tokens) + TABLE[:length]
    heads = (part.reshape(batch, length, 2, -1) for part in np.split(qkv(norm(x)), 3, axis=-1))
    q, k, v = (part.transpose(0, 2, 1, 3) for part in heads)
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])
    is_seen = (np.tril(np.ones((length, length))) == 1) & (tokens != 9)[:, None, None]
    mixed = npx.softmax(np.where(is_seen, scores, -np.inf)) @ v
    x += out(mixed.transpose(0, 2, 1, 3).reshape(batch, length, -1))
    return x[:, -1], x.mean(axis=1)


def merged_heads(dense, x):
    batch, length, width = x.shape
    y = dense(x).reshape(batch, length, 2, width // 2).swapaxes(1, 2).reshape(batch * 2, length, -1)
    y = npx.batch_dot(npx.softmax(npx.batch_dot(y, y, transpose_b=True)), y)
    return y.reshape(batch, 2, length, -1).swapaxes(1, 2).reshape(x.shape)


def with_states(layer, x, h, c):
    return layer(x, [h, c])


def lengths_of(x):
    return np.arange(x.shape[0]) * 2


def sequential(*layers):
    net = nn.HybridSequential()
    net.add(*layers)
    return net


# Each has the shapes of its inputs; a list stands for tokens.
FUNCTIONS = {
    "arithmetic": lambda x: (1 - x) * x / 3 + 2 / (x**2 + 1) - 2**x % 3 + np.maximum(x, x[:1]),
    "functions": lambda x: np.log1p(abs(x)) + np.tanh(-x) * npx.erf(x) + np.floor(x).clip(-1, 0.5),
    "truth": lambda x: [
        (x > 0) & ~np.less_equal(1, x) | (x == x[:, :1]),
        (x < 0).sum(1),
        (x > 2).any(-1),
    ],
    "dtypes": lambda x: [(x * 9).astype("int32") * 2 / 4, x.astype("float64") + x, x.argmax(1)],
    "activations": lambda x: [npx.activation(x, name) for name in ("silu", "mish", "log_sigmoid")],
    "gelus": lambda x: [npx.gelu(x, approximate=name) for name in ("none", "tanh", "sigmoid")],
    "reductions": lambda x: [
        x.sum((0, -1)),
        x.max(1, keepdims=True),
        x.std(1, ddof=1),
        x - x.min(),
    ],
    "scans": lambda x: [x.cumsum(1), x[:, :2].prod(1), x.var(-1)],
    "slices": lambda x: [x[:, 1:-1:2, ::-1], x[0, ..., None, -3:], x[:, -2], np.flip(x, 1)],
    "by_extents": lambda x: [x[:, : x.shape[1] - 2], x[:, x.shape[1] // 2], x / x.shape[1] ** 0.5],
    "gathers": lambda x: [x[:, [0, -1]], np.take(x, np.arange(x.shape[1])[::-1], 1)],
    "labels": lambda x: [npx.pick(x, x.argmin(-1)), npx.one_hot(x.argmax(1), x.shape[1])],
    "joins": lambda x: [np.concatenate([x, x[:, :2] * 2], 1), np.stack([x, -x], -1)],
    "splits": lambda x: [*np.split(x, [1, 3], 1), *np.unstack(x[:, :, :1], axis=2)],
    "axes": lambda x: [x.T, x.mT, np.moveaxis(x, 0, -1), np.expand_dims(x, (0, 2)).squeeze(2)],
    "reshapes": lambda x: [
        x.reshape(x.shape[0], -1),
        x.reshape(-1, 4),
        x.ravel(),
        npx.flatten(x, 1),
    ],
    "regrouped": lambda x: x.ravel().reshape(1, x.shape[1], x.shape[0], -1, 1),
    "repeats": lambda x: [
        x.repeat(2, 1),
        np.tile(x, (2, 1, 2)),
        np.tile(TABLE, (x.shape[0], 1, 1)),
    ],
    "made": lambda x: [np.full((x.shape[0] * x.shape[1], 2), 3), np.triu(np.ones_like(x), 1)],
    "padded": lambda x: np.pad(x, ((0, 0), (2, 1), (0, 3)), constant_values=4),
    "products": lambda x: [x @ TABLE.T, x @ x.mT, TABLE @ x.mT, x @ TABLE[0], np.dot(x, TABLE.T)],
    "einsum": lambda x: [
        np.einsum("btc, bsc -> bts", x, x).reshape(x.shape[0], x.shape[1], -1, 1),
        np.einsum("...c,dc", x, TABLE),
    ],
    "softmaxes": lambda x: [
        npx.log_softmax(x, 1, temperature=2.0),
        npx.masked_softmax(x, x > 1),
        npx.softmax(x[..., 0], length=lengths_of(x)),
        npx.sequence_mask(x, lengths_of(x), value=-1, axis=1),
    ],
    "attention": lambda x: [
        npx.attention(x, x, x, causal=True),
        npx.attention(x, x, TABLE[: x.shape[1]], mask=(x[..., 0] > 0)[:, None], scale=0.1),
        npx.attention(x, x, x, mask=x[..., :1] * x[..., :1].mT),
    ],
}
CASES = {name: (lambda f=function: Using(f), STEPS) for name, function in FUNCTIONS.items()}
CASES |= {
    "transformer": (
        lambda: Using(transformer, nn.Embedding(4, 8), nn.LayerNorm(), last(24), last(8)),
        TOKENS,
    ),
    "merged_heads": (lambda: Using(merged_heads, last(8)), STEPS),
    "two_inputs": (lambda: Using(lambda x, y: (x + y).reshape(*y.shape, -1)), STEPS, STEPS),
    "dense": (lambda: sequential(nn.Flatten(), nn.Dropout(0.5), nn.Dense(3, "relu")), ("B", 2, 3)),
    "activation_layers": (
        lambda: sequential(
            nn.PReLU(), nn.ELU(), nn.SELU(), nn.GELU(), nn.Swish(), nn.LeakyReLU(0.1)
        ),
        STEPS,
    ),
    "norms": (
        lambda: sequential(
            *[nn.BatchNorm(), nn.GroupNorm(2), nn.BatchNormReLU(scale=False), nn.InstanceNorm()],
            *[nn.GroupNorm(2, in_channels=4), nn.LayerNorm(), nn.InstanceNorm(axis=3)],
        ),
        IMAGES,
    ),
    "channels_last": (
        lambda: sequential(nn.Conv2D(3, 2, layout="NHWC"), nn.MaxPool2D(layout="NHWC")),
        ("B", "T", 5, 4),
    ),
    "reflection": (lambda: nn.ReflectionPad2D(2), IMAGES),
    "rnn": (lambda: rnn.RNN(5, layout="NTC"), STEPS),
    "gru": (lambda: rnn.GRU(5, 2, bidirectional=True, dropout=0.5), ("T", "B", 8)),
    "lstm": (lambda: Using(with_states, rnn.LSTM(5, 2)), ("T", "B", 8), (2, "B", 5), (2, "B", 5)),
    "cells": (
        lambda: Using(
            lambda cell, x: cell.unroll(3, np.stack([x, -x, x], 1), merge_outputs=True),
            rnn.BidirectionalCell(rnn.LSTMCell(4), rnn.ZoneoutCell(rnn.GRUCell(3), 0.1)),
        ),
        ("B", 8),
    ),
}


def windows(rank):
    def layer(name, *args, **kwargs):
        return getattr(nn, name.format(f"{rank}D"))(*args, **kwargs)

    def branches(*layers_and_input):
        return [own(layers_and_input[-1]) for own in layers_and_input[:-1]]

    return Using(
        branches,
        layer("Conv{}", 6, 3, 2, 1, groups=2, activation="tanh"),
        layer("Conv{}", 3, 2, dilation=2, use_bias=False),
        layer("Conv{}Transpose", 3, 3, 2, 1, output_padding=1),
        layer("MaxPool{}", 3, 2, ceil_mode=True),
        layer("AvgPool{}", 3, 2, 1, count_include_pad=False),
        layer("GlobalMaxPool{}"),
        layer("GlobalAvgPool{}"),
    )


CASES |= {f"windows{n}": (lambda n=n: windows(n), ("B", 4, "T", 7, 4)[: n + 2]) for n in (1, 2, 3)}


def inputs_for(shapes, sizes):
    generator = numpy.random.default_rng(0)

    def draw(shape):
        extents = [sizes.get(extent, extent) for extent in shape]
        is_tokens = isinstance(shape, list)
        return generator.integers(4, size=extents) if is_tokens else generator.normal(size=extents)

    names = ["data"] if len(shapes) == 1 else [f"data{n}" for n in range(len(shapes))]
    arrays = (x.astype("float32") if x.dtype.kind == "f" else x for x in map(draw, shapes))
    return dict(zip(names, map(np.array, arrays), strict=True))


def exported(name, folder, **options):
    """A case's block, its files, and inputs of each size."""
    make, *shapes = CASES[name]
    np.random.seed(0)
    net, inputs = make(), [inputs_for(shapes, sizes) for sizes in SIZES]
    net.initialize(gluon.init.Uniform(0.5))
    net(*inputs[0].values())
    for parameter in net.collect_params().values():
        parameter.set_data(parameter.data() + np.random.uniform(0, 0.2, parameter.shape))
    with warnings.catch_warnings(action="error"):
        files = net.export(folder / name, inputs=tuple(inputs[0].values()), **options)
    return net, files, inputs


def check_same(outputs, expected):
    for got, want in zip(leaves(outputs), leaves(expected), strict=True):
        numpy.testing.assert_allclose(numpy.asarray(got), want.asnumpy(), 2e-4, 2e-5, strict=True)


def round_trip(function, x, folder, *layers):
    net = Using(function, *layers)
    net.initialize()
    symbol_file, param_file = net.export(folder / "net", inputs=x)
    return SymbolBlock.imports(symbol_file, "data", param_file)


@pytest.mark.parametrize("name", CASES)
def test_a_graph_serves_other_sizes(name, tmp_path):
    net, (symbol_file, param_file), inputs = exported(name, tmp_path)
    again = SymbolBlock.imports(symbol_file, list(inputs[0]), param_file)
    for is_hybrid, arrays in zip([False, False, True], inputs, strict=True):
        again.hybridize(is_hybrid)
        check_same(again(*arrays.values()), net(*arrays.values()))


@needs_mxnet
@pytest.mark.parametrize("mode", ["classic", "numpy"])
def test_mxnet_runs_what_we_export(mode, tmp_path, subtests):
    expected = {}
    for name in CASES:
        net, _, inputs = exported(name, tmp_path, numpy_mode=mode == "numpy")
        for number, arrays in enumerate(inputs):
            np.savez(tmp_path / f"{name}.{number}.inputs.npz", **arrays)
            expected[f"{name}.{number}"] = net(*arrays.values())
    in_mxnet("run", mode, tmp_path)
    for name, outputs in expected.items():
        with subtests.test(name):
            theirs = dict(numpy.load(tmp_path / f"{name}.outputs.npz"))
            assert "error" not in theirs, str(theirs["error"])[-400:]
            check_same(list(theirs.values()), outputs)


# A function of shape (2, 6), a shape at which its graph must run too, and one at which it must not.
LIMITED = {
    "length": (lambda x: x * len(x), (2, 4), (3, 6)),
    "loop": (lambda x: sum(x[:, step] for step in range(x.shape[1])), (3, 6), (2, 7)),
    "at_least": (lambda x: x + (x.shape[1] > 4), (2, 5), (2, 4)),
    "at_most": (lambda x: x + (x.shape[1] < 8), (2, 7), (2, 8)),
    "unequal": (lambda x: x + (x.shape[1] != 3), (2, 4), (2, 3)),
    "equal": (lambda x: x + (x.shape[0] * 3 == x.shape[1]), (3, 9), (3, 6)),
}


def export_limited(name, folder):
    net = Using(LIMITED[name][0])
    with warnings.catch_warnings(record=True, action="always") as caught:
        files = net.export(folder / name, inputs=np.ones((2, 6), "float32"))
    return net, files, [str(warning.message) for warning in caught]


@pytest.mark.parametrize("name", LIMITED)
def test_a_graph_fails_at_sizes_where_python_would_differ(name, tmp_path):
    net, (symbol_file, param_file), messages = export_limited(name, tmp_path)
    fixed = {"length": ["axis 0 of `data` is 2"], "loop": ["axis 1 of `data` is 6"]}.get(name, [])
    assert all(part in message for part, message in zip(fixed, messages, strict=True))
    again = SymbolBlock.imports(symbol_file, "data", param_file)
    good, bad = (np.ones(shape, "float32") for shape in LIMITED[name][1:])
    check_same(again(good), net(good))
    with pytest.raises(ValueError, match="node"):
        again(bad)


@needs_mxnet
def test_it_fails_at_those_in_mxnet_too(tmp_path):
    for name, (_, *shapes) in LIMITED.items():
        export_limited(name, tmp_path)
        for number, shape in enumerate(shapes):
            np.savez(tmp_path / f"{name}.{number}.inputs.npz", data=np.ones(shape, "float32"))
    in_mxnet("run", "classic", tmp_path)
    for name in LIMITED:
        keys = [list(numpy.load(tmp_path / f"{name}.{number}.outputs.npz")) for number in (0, 1)]
        assert keys == [["output0"], ["error"]], name


def test_all_that_cannot_be_exported_is_named_at_once(tmp_path):
    def function(x):
        y = np.sort(np.fft.fft(x).real) + np.random.normal(size=3)
        view, z = y[0], x.sum(where=x > 0)
        y += 1
        x *= 2
        TABLE[0] = 0
        return view, z, y[[0], [1]]

    with pytest.raises(ValueError, match="cannot be exported") as raised:
        round_trip(function, np.ones((2, 3)), tmp_path)
    parts = ["`fft.fft`", "`sort`", "`random.normal`", "`sum`: its argument `where`", "complex128"]
    parts += ["`multiply`: it writes to an input", "`setitem`", "another view", "index array"]
    assert [part for part in parts if part not in str(raised.value)] == []
    assert TABLE[0].any() and not list(tmp_path.iterdir())


def test_the_first_hybridized_call_is_the_example(tmp_path):
    net = sequential(nn.Dense(4), nn.BatchNorm(), nn.Dropout(0.5))
    net.initialize()
    with pytest.raises(RuntimeError, match="hybridize"):
        net.export(tmp_path / "net")
    net.hybridize()
    with autograd.record():
        net(np.arange(6.0).reshape(2, 3))
    symbol_file, param_file = net.export(tmp_path / "net")
    operators = [node["op"] for node in json.loads(Path(symbol_file).read_text())["nodes"]]
    assert [op for op in operators if op != "null"][-3:] == [
        "FullyConnected",
        "BatchNorm",
        "Dropout",
    ]
    assert list(npx.load(param_file))[-3:] == [
        "arg:1.beta",
        "aux:1.running_mean",
        "aux:1.running_var",
    ]

    twin = sequential(nn.Dense(4), nn.BatchNorm(), nn.Dropout(0.5))
    twin.load_parameters(param_file)
    check_same(twin(np.ones((5, 3))), net(np.ones((5, 3))))


def test_constants_are_saved_as_they_were_when_used_and_are_not_learned(tmp_path):
    def function(dense, x):
        scale = np.zeros(3, "float32")
        scale[1:] = 2
        y = dense(x) * scale
        scale += 1
        return y + scale * np.sinc(TABLE[0, :3])

    dense, x = last(3), np.ones((2, 4), "float32")
    again = round_trip(function, x, tmp_path, dense)
    check_same(again(x), function(dense, x))
    learned = [name for name, own in again.collect_params().items() if own.grad_req != "null"]
    assert learned == ["0.weight", "0.bias"]


def test_a_result_without_axes_has_one(tmp_path):
    x = np.ones((2, 3), "float32")
    check_same(round_trip(lambda x: x.sum() + x[0, 1], x, tmp_path)(x), np.array([7], "float32"))
