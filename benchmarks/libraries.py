"""One adapter per contestant. Each uses its library's fastest public spelling of an operation."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy

Array = Any
Function = Callable[..., Any]


class Library:
    """The NumPy spelling. A method that a library lacks raises NotImplementedError."""

    xp: Any = numpy

    def use(self, device: str) -> None:
        """Puts all arrays from now on on "cpu" or "cuda", and computes in full precision."""
        if device != "cpu":
            raise SystemExit(f"this contestant has no device {device}; leave it out of --peers")

    def put(self, host: numpy.ndarray) -> Array:
        return self.xp.array(host, dtype=host.dtype)

    def get(self, array: Array) -> numpy.ndarray:
        return numpy.asarray(array)

    def finish(self, result: Any) -> None:
        """Blocks until `result` is computed."""

    def compile(self, function: Function) -> Function:
        return function

    def value_and_grad(self, loss: Function) -> Function:
        """Turns `loss(params, *data)` into a function giving `(loss, one gradient per param)`."""
        raise NotImplementedError

    def astype(self, x: Array, dtype: str) -> Array:
        return x.astype(dtype)

    def contiguous(self, x: Array) -> Array:
        return self.xp.ascontiguousarray(x)

    def sort(self, x: Array) -> Array:
        return self.xp.sort(x)

    def std(self, x: Array, axis: int) -> Array:
        return self.xp.std(x, axis=axis)

    def top_values(self, x: Array, k: int) -> Array:
        return self.xp.sort(self.xp.partition(x, -k)[..., -k:])[..., ::-1]

    def indices(self, shape: Sequence[int]) -> Array:
        return self.xp.indices(shape, dtype="int32")

    def sampler(self, name: str, size: int) -> Function:
        draw = getattr(self.xp.random.default_rng(0), name)
        return lambda: draw(size, dtype="float32")

    def csr(self, matrix: Any) -> Any:
        return matrix

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        return x @ weight.T + bias

    def copy(self, x: Array) -> Array:
        return x.copy()

    def assign(self, x: Array, key: Any, value: Array) -> Array:
        """Gives `x` with a part replaced. Like `add_at` and `max_at`, it may change `x` itself."""
        x[key] = value
        return x

    def add_at(self, x: Array, rows: Array, values: Array) -> Array:
        self.xp.add.at(x, rows, values)
        return x

    def max_at(self, x: Array, places: Array, values: Array) -> Array:
        self.xp.maximum.at(x, places, values)
        return x

    def look_up(self, table: Array, indices: Array) -> Array:
        return table.take(indices)

    def bincount(self, keys: Array, weights: Array, least: int) -> Array:
        """With `least` above 0, every key is less than it."""
        return self.xp.bincount(keys, weights, minlength=least)

    def histogram(self, x: Array, bins: int, low: float, high: float) -> Array:
        return self.xp.histogram(x, bins, (low, high))[0]

    def running_max(self, x: Array) -> Array:
        return self.xp.maximum.accumulate(x)

    def top_indices(self, x: Array, k: int) -> Array:
        """The places of the `k` greatest in each row, in any order."""
        return self.xp.argpartition(x, -k)[..., -k:]

    def erf(self, x: Array) -> Array:
        from scipy.special import erf

        return erf(x)

    def relu(self, x: Array) -> Array:
        raise NotImplementedError

    def sigmoid(self, x: Array) -> Array:
        raise NotImplementedError

    def softmax(self, x: Array) -> Array:
        raise NotImplementedError

    def layer_norm(self, x: Array, gain: Array, bias: Array) -> Array:
        raise NotImplementedError

    def conv(self, x: Array, weight: Array, bias: Array, pad: int) -> Array:
        raise NotImplementedError

    def max_pool(self, x: Array) -> Array:
        raise NotImplementedError

    def cross_entropy(self, logits: Array, labels: Array) -> Array:
        raise NotImplementedError


class Torch(Library):
    def __init__(self) -> None:
        import torch

        self.xp, self.nn = torch, torch.nn.functional

    def use(self, device: str) -> None:
        # A default device would slow each of its calls.
        self.device = device
        self.xp.backends.cudnn.allow_tf32 = False

    def put(self, host: numpy.ndarray) -> Array:
        return self.xp.tensor(host, device=self.device)

    def get(self, array: Array) -> numpy.ndarray:
        return array.detach().cpu().numpy()

    def finish(self, result: Any) -> None:
        if self.device == "cuda":
            self.xp.cuda.synchronize()

    def value_and_grad(self, loss: Function) -> Function:
        loss = self.compile(loss)

        def step(params: list[Array], *data: Array) -> Any:
            value = loss([p.requires_grad_() for p in params], *data)
            return value, self.xp.autograd.grad(value, params)

        return step

    def astype(self, x: Array, dtype: str) -> Array:
        return x.to(getattr(self.xp, dtype))

    def contiguous(self, x: Array) -> Array:
        return x.contiguous()

    def sort(self, x: Array) -> Array:
        return self.xp.sort(x).values

    def std(self, x: Array, axis: int) -> Array:
        return x.std(axis, correction=0)

    def top_values(self, x: Array, k: int) -> Array:
        return x.topk(k).values

    def indices(self, shape: Sequence[int]) -> Array:
        axes = [self.xp.arange(n, dtype=self.xp.int32, device=self.device) for n in shape]
        return self.xp.stack(self.xp.meshgrid(*axes, indexing="ij"))

    def sampler(self, name: str, size: int) -> Function:
        draw = {"standard_normal": self.xp.randn, "random": self.xp.rand}[name]
        return lambda: draw(size, device=self.device)

    def csr(self, matrix: Any) -> Any:
        parts = matrix.indptr, matrix.indices, matrix.data
        return self.xp.sparse_csr_tensor(*parts, matrix.shape, device=self.device)

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        return self.nn.linear(x, weight, bias)

    def copy(self, x: Array) -> Array:
        return x.clone()

    def add_at(self, x: Array, rows: Array, values: Array) -> Array:
        return x.index_add_(0, rows, values)

    def max_at(self, x: Array, places: Array, values: Array) -> Array:
        return x.scatter_reduce_(0, places, values, "amax")

    def look_up(self, table: Array, indices: Array) -> Array:
        return table.index_select(0, indices.ravel().int()).reshape(indices.shape)

    def histogram(self, x: Array, bins: int, low: float, high: float) -> Array:
        return x.histc(bins, low, high)

    def running_max(self, x: Array) -> Array:
        return x.cummax(0).values

    def top_indices(self, x: Array, k: int) -> Array:
        return x.topk(k, sorted=False).indices

    def erf(self, x: Array) -> Array:
        return x.erf()

    def relu(self, x: Array) -> Array:
        return self.nn.relu(x)

    def sigmoid(self, x: Array) -> Array:
        return x.sigmoid()

    def softmax(self, x: Array) -> Array:
        return x.softmax(-1)

    def layer_norm(self, x: Array, gain: Array, bias: Array) -> Array:
        return self.nn.layer_norm(x, gain.shape, gain, bias)

    def conv(self, x: Array, weight: Array, bias: Array, pad: int) -> Array:
        return self.nn.conv2d(x, weight, bias, padding=pad)

    def max_pool(self, x: Array) -> Array:
        return self.nn.max_pool2d(x, 2)

    def cross_entropy(self, logits: Array, labels: Array) -> Array:
        return self.nn.cross_entropy(logits, labels)


class TorchCompiled(Torch):
    def compile(self, function: Function) -> Function:
        return self.xp.compile(function, dynamic=False)


class Jax(Library):
    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax, self.xp = jax, jax.numpy

    def use(self, device: str) -> None:
        # Otherwise it takes most of the memory that the contestants share.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.jax.config.update("jax_platforms", device)
        self.jax.config.update("jax_default_matmul_precision", "highest")

    def finish(self, result: Any) -> None:
        self.jax.block_until_ready(result)

    def compile(self, function: Function) -> Function:
        return self.jax.jit(function)

    def value_and_grad(self, loss: Function) -> Function:
        return self.compile(self.jax.value_and_grad(loss))

    def contiguous(self, x: Array) -> Array:
        return x

    def top_values(self, x: Array, k: int) -> Array:
        return self.jax.lax.top_k(x, k)[0]

    def sampler(self, name: str, size: int) -> Function:
        draw = getattr(self.jax.random, {"standard_normal": "normal", "random": "uniform"}[name])
        key = self.jax.random.key(0)
        return lambda: draw(key, (size,), "float32")

    def csr(self, matrix: Any) -> Any:
        raise NotImplementedError

    def copy(self, x: Array) -> Array:
        return x

    def assign(self, x: Array, key: Any, value: Array) -> Array:
        return x.at[key].set(value)

    def add_at(self, x: Array, rows: Array, values: Array) -> Array:
        return x.at[rows].add(values)

    def max_at(self, x: Array, places: Array, values: Array) -> Array:
        return x.at[places].max(values)

    def bincount(self, keys: Array, weights: Array, least: int) -> Array:
        return self.xp.bincount(keys, weights, length=least or None)

    def running_max(self, x: Array) -> Array:
        return self.jax.lax.cummax(x)

    def top_indices(self, x: Array, k: int) -> Array:
        return self.jax.lax.top_k(x, k)[1]

    def erf(self, x: Array) -> Array:
        return self.jax.lax.erf(x)

    def relu(self, x: Array) -> Array:
        return self.jax.nn.relu(x)

    def sigmoid(self, x: Array) -> Array:
        return self.jax.nn.sigmoid(x)

    def softmax(self, x: Array) -> Array:
        return self.jax.nn.softmax(x)

    def layer_norm(self, x: Array, gain: Array, bias: Array) -> Array:
        return self.jax.nn.standardize(x, epsilon=1e-5) * gain + bias

    def conv(self, x: Array, weight: Array, bias: Array, pad: int) -> Array:
        return self.jax.lax.conv(x, weight, (1, 1), [(pad, pad)] * 2) + bias[:, None, None]

    def max_pool(self, x: Array) -> Array:
        window = (1, 1, 2, 2)
        return self.jax.lax.reduce_window(x, -numpy.inf, self.jax.lax.max, window, window, "VALID")

    def cross_entropy(self, logits: Array, labels: Array) -> Array:
        return -self.xp.take_along_axis(self.jax.nn.log_softmax(logits), labels[:, None], 1).mean()


class WithNpx(Library):
    """What arrax and MXNet spell alike."""

    npx: Any

    def get(self, array: Array) -> numpy.ndarray:
        return array.asnumpy()

    def finish(self, result: Any) -> None:
        self.npx.waitall()

    def top_values(self, x: Array, k: int) -> Array:
        return self.npx.topk(x, k=k, ret_typ="value")

    def top_indices(self, x: Array, k: int) -> Array:
        return self.npx.topk(x, k=k)

    def erf(self, x: Array) -> Array:
        return self.npx.erf(x)

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        return self.npx.fully_connected(
            x, weight, bias, num_hidden=len(bias), no_bias=False, flatten=False
        )

    def relu(self, x: Array) -> Array:
        return self.npx.relu(x)

    def sigmoid(self, x: Array) -> Array:
        return self.npx.sigmoid(x)

    def softmax(self, x: Array) -> Array:
        return self.npx.softmax(x, axis=-1)

    def layer_norm(self, x: Array, gain: Array, bias: Array) -> Array:
        return self.npx.layer_norm(x, gain, bias, axis=-1)

    def conv(self, x: Array, weight: Array, bias: Array, pad: int) -> Array:
        return self.npx.convolution(
            x, weight, bias, kernel=weight.shape[2:], num_filter=len(bias), pad=(pad, pad)
        )

    def max_pool(self, x: Array) -> Array:
        return self.npx.pooling(x, kernel=(2, 2), stride=(2, 2), pool_type="max")

    def cross_entropy(self, logits: Array, labels: Array) -> Array:
        return -self.npx.pick(self.npx.log_softmax(logits, axis=-1), labels, axis=-1).mean()


class Mxnet(WithNpx):
    def __init__(self) -> None:
        import mxnet

        mxnet.npx.set_np()
        self.xp, self.npx, self.autograd = mxnet.np, mxnet.npx, mxnet.autograd

    def value_and_grad(self, loss: Function) -> Function:
        def step(params: list[Array], *data: Array) -> Any:
            for param in params:
                if param.grad is None:
                    param.attach_grad()
            with self.autograd.record():
                value = loss(params, *data)
            value.backward()
            return value, [param.grad for param in params]

        return step

    def contiguous(self, x: Array) -> Array:
        return x

    def sampler(self, name: str, size: int) -> Function:
        draw = getattr(self.xp.random, {"standard_normal": "normal", "random": "uniform"}[name])
        return lambda: draw(size=size)

    def csr(self, matrix: Any) -> Any:
        raise NotImplementedError


class Arrax(WithNpx):
    def __init__(self) -> None:
        import arrax

        self.arrax, self.xp, self.npx = arrax, arrax.np, arrax.npx

    def use(self, device: str) -> None:
        if device == "cuda":
            self.npx.gpu().__enter__()

    def compile(self, function: Function) -> Function:
        return self.arrax.jit(function)

    def value_and_grad(self, loss: Function) -> Function:
        return self.compile(self.arrax.value_and_grad(loss))

    def csr(self, matrix: Any) -> Any:
        parts = tuple(self.put(part) for part in (matrix.data, matrix.indices, matrix.indptr))
        return self.arrax.sparse.csr_matrix(parts, shape=matrix.shape)


class ArraxEager(Arrax):
    def compile(self, function: Function) -> Function:
        return function


LIBRARIES: dict[str, Callable[[], Library]] = {
    "numpy": Library,
    "torch": Torch,
    "torch-compile": TorchCompiled,
    "jax": Jax,
    "mxnet": Mxnet,
    "arrax": Arrax,
    "arrax-eager": ArraxEager,
}
