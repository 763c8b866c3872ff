"""The layers that networks.py needs, each in its library's fastest public spelling."""

from __future__ import annotations

from typing import Any

import numpy
from libraries import Arrax, Array, Function, Jax, Library, Torch


class Layers:
    """The NumPy spelling. Images have their channels wherever the library likes them best."""

    def __init__(self, lib: Any) -> None:
        self.lib, self.xp = lib, lib.xp

    def __getattr__(self, layer: str) -> Function:
        raise NotImplementedError(layer)

    def inference(self, function: Function) -> Function:
        return self.lib.compile(function)

    def with_state(self, advance: Function, state: Any) -> Function:
        """Keeps the state of `advance(state, *args)`, which gives a result and the next state."""
        run = self.inference(lambda *args: advance(*args)[0])
        return lambda *args: run(state, *args)

    def write(self, array: Array, index: Any, values: Array) -> Array:
        array[index] = values
        return array

    def fold(self, advance: Function, state: Any, items: Array) -> Any:
        for item in items:
            state = advance(state, item)
        return state

    def einsum(self, subscripts: str, *operands: Array) -> Array:
        # NumPy's default limit on intermediate results can rule out every cheap order.
        search = {"optimize": ("greedy", 2**31)} if self.xp is numpy else {}
        return self.xp.einsum(subscripts, *operands, **search)

    def images(self, host: numpy.ndarray) -> Array:
        return self.lib.put(host)

    def filters(self, host: numpy.ndarray) -> Array:
        return self.images(host)

    def average(self, images: Array) -> Array:
        return images.mean(axis=(2, 3))

    def relu6(self, x: Array) -> Array:
        return self.xp.clip(x, 0, 6)

    def silu(self, x: Array) -> Array:
        return x * self.lib.sigmoid(x)


class TorchLayers(Layers):
    def inference(self, function):
        return self.xp.inference_mode()(self.lib.compile(function))

    def images(self, host):
        return self.lib.put(host).contiguous(memory_format=self.xp.channels_last)

    def relu6(self, x):
        return self.lib.nn.relu6(x, inplace=True)

    def silu(self, x):
        return self.lib.nn.silu(x, inplace=True)

    def gelu(self, x):
        return self.lib.nn.gelu(x, approximate="tanh")

    def attention(self, query, key, value, causal):
        return self.lib.nn.scaled_dot_product_attention(query, key, value, is_causal=causal)

    def conv(self, x, filters, stride=1, groups=1):
        return self.lib.nn.conv2d(x, filters, None, stride, filters.shape[2] // 2, groups=groups)

    def max_pool(self, x):
        return self.lib.nn.max_pool2d(x, 3, 2, 1)

    def batch_norm(self, x, gain, bias, mean, variance):
        return self.lib.nn.batch_norm(x, mean, variance, gain, bias)

    def group_norm(self, x, groups, gain, bias):
        return self.lib.nn.group_norm(x, groups, gain, bias)

    def lstm(self, weights, batch):
        layer = self.xp.nn.LSTM(weights[0].shape[1], weights[1].shape[1], device=self.lib.device)
        for parameter, values in zip(layer.parameters(), weights, strict=True):
            parameter.detach().copy_(self.lib.put(values))
        return lambda x: layer(x)[0]


class JaxLayers(Layers):
    def with_state(self, advance, state):
        advance = self.lib.jax.jit(advance, donate_argnums=0)

        def run(*args):
            nonlocal state
            result, state = advance(state, *args)
            return result

        return run

    def write(self, array, index, values):
        return array.at[index].set(values)

    def fold(self, advance, state, items):
        return self.lib.jax.lax.scan(lambda *args: (advance(*args), None), state, items)[0]

    def images(self, host):
        return self.lib.put(host.transpose(0, 2, 3, 1))

    def filters(self, host):
        return self.lib.put(host.transpose(2, 3, 1, 0))

    def average(self, images):
        return images.mean(axis=(1, 2))

    def gelu(self, x):
        return self.lib.jax.nn.gelu(x)

    def attention(self, query, key, value, causal):
        scores = query @ key.swapaxes(2, 3) * query.shape[3] ** -0.5
        if causal:
            scores = self.xp.where(self.xp.tri(scores.shape[3], dtype=bool), scores, -numpy.inf)
        return self.lib.softmax(scores) @ value

    def conv(self, x, filters, stride=1, groups=1):
        pads, order = [(len(filters) // 2,) * 2] * 2, ("NHWC", "HWIO", "NHWC")
        return self.lib.jax.lax.conv_general_dilated(
            x, filters, (stride, stride), pads, dimension_numbers=order, feature_group_count=groups
        )

    def max_pool(self, x):
        lax, pads = self.lib.jax.lax, [(0, 0), (1, 1), (1, 1), (0, 0)]
        return lax.reduce_window(x, -numpy.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), pads)

    def batch_norm(self, x, gain, bias, mean, variance):
        return (x - mean) * (gain / self.xp.sqrt(variance + 1e-5)) + bias

    def group_norm(self, x, groups, gain, bias):
        grouped = x.reshape(len(x), -1, groups, len(gain) // groups)
        return self.lib.jax.nn.standardize(grouped, (1, 3)).reshape(x.shape) * gain + bias

    def lstm(self, weights, batch):
        for_input, for_state = (self.lib.put(matrix.T) for matrix in weights[:2])
        bias, sigmoid, tanh = self.lib.put(weights[2] + weights[3]), self.lib.sigmoid, self.xp.tanh

        def advance(state, gates):
            admit, forget, new, show = self.xp.split(gates + state[0] @ for_state, 4, axis=1)
            cell = sigmoid(admit) * tanh(new) + sigmoid(forget) * state[1]
            output = sigmoid(show) * tanh(cell)
            return (output, cell), output

        start = (self.xp.zeros((batch, len(for_state)), "float32"),) * 2
        return lambda x: self.lib.jax.lax.scan(advance, start, x @ for_input + bias)[1]


class ArraxLayers(Layers):
    def gelu(self, x):
        return self.lib.npx.gelu(x, approximate="tanh")

    def attention(self, query, key, value, causal):
        return self.lib.npx.attention(query, key, value, causal=causal)

    def conv(self, x, filters, stride=1, groups=1):
        pad = filters.shape[2] // 2
        return self.lib.npx.convolution(x, filters, stride=stride, pad=pad, num_group=groups)

    def max_pool(self, x):
        return self.lib.npx.pooling(x, kernel=3, stride=2, pad=1)

    def batch_norm(self, x, gain, bias, mean, variance):
        return self.lib.npx.batch_norm(x, gain, bias, mean, variance, eps=1e-5, fix_gamma=False)

    def group_norm(self, x, groups, gain, bias):
        return self.lib.npx.group_norm(x, gain, bias, num_groups=groups)

    def lstm(self, weights, batch):
        parameters = self.lib.put(numpy.concatenate([part.ravel() for part in weights]))
        start = self.xp.zeros((1, batch, weights[1].shape[1]), "float32")
        return lambda x: self.lib.npx.rnn(x, parameters, start, start, mode="lstm")


def layers_of(lib: Library) -> Layers:
    kinds = {Torch: TorchLayers, Jax: JaxLayers, Arrax: ArraxLayers}
    return next((own for kind, own in kinds.items() if isinstance(lib, kind)), Layers)(lib)
