"""Workloads from programs that spend their time in products, convolutions and factorisations."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy
from layers import Layers, layers_of
from libraries import Array, Function
from workloads import Inputs, call, group

Prepare = Callable[[Inputs], Function]


class Model:
    """Random weights whose shapes, being an architecture's, do not move with the seed."""

    def __init__(self, i: Inputs) -> None:
        self.lib, self.nn = i.lib, layers_of(i.lib)
        self.rng = numpy.random.default_rng(i.seed)

    def host(self, *shape: int, mean: float = 0.0, deviation: float = 1.0) -> numpy.ndarray:
        values = self.rng.random(shape, "float32")
        values *= deviation * 12**0.5
        values += mean - deviation * 3**0.5
        return values

    def array(self, *shape: int, mean: float = 0.0, deviation: float = 1.0) -> Array:
        return self.lib.put(self.host(*shape, mean=mean, deviation=deviation))

    def images(self, *shape: int) -> Array:
        return self.nn.images(self.host(*shape))

    def dense(self, outputs: int, inputs: int) -> list[Array]:
        weight = self.array(outputs, inputs, deviation=inputs**-0.5)
        return [weight, self.array(outputs, deviation=0.1)]

    def filters(self, outputs: int, inputs: int, side: int) -> Array:
        deviation = (inputs * side * side) ** -0.5
        return self.nn.filters(self.host(outputs, inputs, side, side, deviation=deviation))

    def affine(self, size: int) -> list[Array]:
        return [self.array(size, mean=1, deviation=0.1), self.array(size, deviation=0.1)]

    def normed_filters(self, outputs: int, inputs: int, side: int) -> list[Array]:
        """Filters, and then the gain, bias, mean and variance of a batch normalisation."""
        statistics = self.affine(outputs)[::-1]
        return [self.filters(outputs, inputs, side), *self.affine(outputs), *statistics]

    def run(self, function: Function, *args: Any) -> Function:
        return call(self.nn.inference(function), *args)


WIDTH, HEADS, VOCABULARY, CONTEXT = 768, 12, 50_257, 256


def gpt2_weights(m: Model, depth: int) -> list[Any]:
    def block() -> list[list[Array]]:
        attention = [m.affine(WIDTH), m.dense(3 * WIDTH, WIDTH), m.dense(WIDTH, WIDTH)]
        return [*attention, m.affine(WIDTH), m.dense(4 * WIDTH, WIDTH), m.dense(WIDTH, 4 * WIDTH)]

    tables = [m.array(rows, WIDTH, deviation=0.05) for rows in (VOCABULARY, CONTEXT)]
    return [*tables, [block() for _ in range(depth)], m.affine(WIDTH)]


def gpt2(m: Model, weights: list[Any], tokens: Array, start: int, attend: Function) -> Array:
    """The logits after the last token. `attend` takes a block's number and its three streams."""
    lib, (words, places, blocks, last_norm), count = m.lib, weights, len(tokens)
    x = words[tokens] + places[start : start + count]
    for number, (norm, streams, joined, second_norm, wide, narrow) in enumerate(blocks):
        split = lib.linear(lib.layer_norm(x, *norm), *streams).reshape(1, count, 3 * HEADS, -1)
        query, key, value = (split[:, :, n * HEADS : (n + 1) * HEADS] for n in range(3))
        seen = attend(number, *(part.swapaxes(1, 2) for part in (query, key, value)))
        x = x + lib.linear(seen.swapaxes(1, 2).reshape(count, WIDTH), *joined)
        x = x + lib.linear(m.nn.gelu(lib.linear(lib.layer_norm(x, *second_norm), *wide)), *narrow)
    return lib.layer_norm(x[-1:], *last_norm) @ words.T


def gpt2_prefill(i: Inputs) -> Function:
    """A prompt, through four of the twelve blocks."""
    m = Model(i)

    def logits(weights, tokens):
        return gpt2(m, weights, tokens, 0, lambda _, *streams: m.nn.attention(*streams, True))

    return m.run(logits, gpt2_weights(m, 4), i.integers(40_000, 128))


def gpt2_decode(i: Inputs) -> Function:
    """One more token, whose keys and values join a cache."""
    m, place = Model(i), i.size(128)

    def advance(cache, weights, token):
        cache = list(cache)

        def attend(number, query, *fresh):
            for at, part in enumerate(fresh, 2 * number):
                cache[at] = m.nn.write(cache[at], numpy.s_[:, :, place : place + 1], part)
            key, value = (part[:, :, : place + 1] for part in cache[2 * number : 2 * number + 2])
            return m.nn.attention(query, key, value, False)

        return gpt2(m, weights, token, place, attend), cache

    cache = [m.array(1, HEADS, CONTEXT, WIDTH // HEADS) for _ in range(24)]
    return call(m.nn.with_state(advance, cache), gpt2_weights(m, 12), i.integers(40_000, 1))


def normed(nn: Layers, x: Array, weights: list[Array], stride: int = 1, groups: int = 1) -> Array:
    return nn.batch_norm(nn.conv(x, weights[0], stride, groups), *weights[1:])


def resnet18(batch: int) -> Prepare:
    def prepare(i: Inputs) -> Function:
        m, lib = Model(i), i.lib

        def logits(stem, blocks, head, x):
            x = m.nn.max_pool(lib.relu(normed(m.nn, x, stem, 2)))
            for first, second, *shortcut in blocks:
                inner = lib.relu(normed(m.nn, x, first, 2 if shortcut else 1))
                x = normed(m.nn, x, shortcut[0], 2) if shortcut else x
                x = lib.relu(normed(m.nn, inner, second) + x)
            return lib.linear(m.nn.average(x), *head)

        def block(inputs: int, outputs: int) -> list[list[Array]]:
            main = [m.normed_filters(outputs, inputs, 3), m.normed_filters(outputs, outputs, 3)]
            return main if inputs == outputs else [*main, m.normed_filters(outputs, inputs, 1)]

        widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
        blocks = [block(*pair) for pair in pairwise(widths)]
        images = m.images(batch, 3, *i.shape(224, 224))
        return m.run(logits, m.normed_filters(64, 3, 7), blocks, m.dense(1000, 512), images)

    return prepare


def mobilenet_block(i: Inputs) -> Function:
    """An inverted residual: widen, filter each channel by itself, and narrow."""
    m = Model(i)

    def block(widen, depthwise, narrow, x):
        wide = m.nn.relu6(normed(m.nn, x, widen))
        return x + normed(m.nn, m.nn.relu6(normed(m.nn, wide, depthwise, groups=192)), narrow)

    weights = [m.normed_filters(*sizes) for sizes in [(192, 32, 1), (192, 1, 3), (32, 192, 1)]]
    return m.run(block, *weights, m.images(8, 32, 28, 28))


def unet_block(i: Inputs) -> Function:
    """The residual block of a diffusion model."""
    m = Model(i)

    def block(halves, x):
        inner = x
        for norm, filters in halves:
            inner = m.nn.conv(m.nn.silu(m.nn.group_norm(inner, 32, *norm)), filters)
        return x + inner

    halves = [[m.affine(128), m.filters(128, 128, 3)] for _ in range(2)]
    return m.run(block, halves, m.images(2, 128, *i.shape(48, 48)))


def lstm(i: Inputs) -> Function:
    m, (steps, batch, features, size) = Model(i), i.shape(64, 32, 128, 256)
    shapes = [(4 * size, features), (4 * size, size), (4 * size,), (4 * size,)]
    weights = [m.host(*shape, deviation=size**-0.5) for shape in shapes]
    return m.run(m.nn.lstm(weights, batch), m.array(steps, batch, features))


def attention(batch: int, length: int, causal: bool) -> Prepare:
    def prepare(i: Inputs) -> Function:
        m = Model(i)
        streams = [m.array(batch, 8, i.size(length), 64) for _ in range(3)]
        return m.run(lambda *streams: m.nn.attention(*streams, causal), *streams)

    return prepare


def einsum(subscripts: str, dtype: str = "float32", **extents: int) -> Prepare:
    def prepare(i: Inputs) -> Function:
        labels = subscripts.partition("->")[0].split(",")
        operands = [i.normal(*map(extents.__getitem__, each), dtype=dtype) for each in labels]
        contract = layers_of(i.lib).einsum
        return call(i.lib.compile(lambda *operands: contract(subscripts, *operands)), *operands)

    return prepare


def least_squares(i: Inputs) -> Function:
    design, targets = (i.normal(5000, columns, dtype="float64") for columns in (100, 4))
    return call(i.lib.compile(lambda a, b: i.xp.linalg.lstsq(a, b)[0]), design, targets)


def pca(i: Inputs) -> Function:
    def components(x):
        centred = x - x.mean(axis=0)
        _, values, axes = i.xp.linalg.svd(centred, full_matrices=False)
        return values, abs(centred @ axes[:10].T)

    return call(i.lib.compile(components), i.normal(2000, 200, dtype="float64"))


def kalman(i: Inputs) -> Function:
    """Fifty steps of a filter with six states and three readings."""
    motion, sensor = (i.normal(rows, 6, dtype="float64", scale=0.3) for rows in (6, 3))
    drift, noise = (i.lib.put(numpy.eye(order) * 0.1) for order in (6, 3))

    def advance(state, reading):
        mean, spread = motion @ state[0], motion @ state[1] @ motion.T + drift
        seen = sensor @ spread
        gain = i.xp.linalg.solve(seen @ sensor.T + noise, seen).T
        return mean + gain @ (reading - sensor @ mean), spread - gain @ seen

    start, fold = (i.normal(6, dtype="float64"), drift), layers_of(i.lib).fold
    filtered = i.lib.compile(lambda start, readings: fold(advance, start, readings))
    return call(filtered, start, i.normal(50, 3, dtype="float64"))


group(
    "networks",
    gpt2_decode=gpt2_decode,
    gpt2_prefill=gpt2_prefill,
    resnet18=resnet18(1),
    resnet18_batch=resnet18(8),
    mobilenet_block=mobilenet_block,
    unet_block=unet_block,
    lstm=lstm,
    causal_attention=attention(4, 512, True),
    long_attention=attention(1, 2048, False),
    einsum_scores=einsum("bqhd,bkhd->bhqk", b=8, q=128, k=128, h=12, d=64),
    einsum_network=einsum(
        "xay,xsu,abst,ytv->ubv", "float64", **dict.fromkeys("xyuv", 96), a=5, b=5, s=4, t=4
    ),
    einsum_outer=einsum("bi,bj->bij", b=4096, i=24, j=24),
    least_squares=least_squares,
    pca=pca,
    kalman=kalman,
)
