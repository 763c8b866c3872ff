"""What every library is timed on. A workload prepares its inputs and returns the call to time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from libraries import Array, Function, Library


class Inputs:
    """Seeded inputs on one library. Any seed but 0 also moves each size by up to 15%."""

    def __init__(self, lib: Library, seed: int) -> None:
        self.lib, self.xp, self.seed = lib, lib.xp, seed
        self.rng = numpy.random.RandomState(seed)

    def size(self, n: int) -> int:
        if self.seed == 0 or n < 32:
            return n
        return round(n * numpy.random.RandomState([self.seed, n]).uniform(0.85, 1.15))

    def shape(self, *dims: int) -> tuple[int, ...]:
        return tuple(map(self.size, dims))

    def normal(self, *dims: int, dtype: str = "float32", scale: float = 1.0) -> Array:
        return self.lib.put((self.rng.standard_normal(self.shape(*dims)) * scale).astype(dtype))

    def positive(self, *dims: int) -> Array:
        return self.lib.put(self.rng.uniform(0.1, 4, self.shape(*dims)).astype("float32"))

    def integers(self, below: int, *dims: int) -> Array:
        return self.lib.put(
            self.rng.randint(0, self.size(below), self.shape(*dims)).astype("int64")
        )

    def distinct(self, n: int) -> Array:
        return self.lib.put(self.rng.permutation(self.size(n)).astype("float32"))

    def dense(self, outputs: int, inputs: int) -> list[Array]:
        return [self.normal(outputs, inputs, scale=inputs**-0.5), self.normal(outputs, scale=0.1)]


@dataclass(frozen=True)
class Workload:
    group: str
    prepare: Callable[[Inputs], Function]


WORKLOADS: dict[str, Workload] = {}


def group(name: str, **workloads: Callable[[Inputs], Function]) -> None:
    WORKLOADS.update({label: Workload(name, prepare) for label, prepare in workloads.items()})


def call(function: Function, *args: Any, **options: Any) -> Function:
    return lambda: function(*args, **options)


CACHED, LARGE = 65_536, 8_000_000

group(
    "overhead",
    tiny_add=lambda i: call(lambda a, b: a + b, i.normal(8), i.normal(8)),
    tiny_scale=lambda i: call(lambda a: a * 2.5, i.normal(8)),
    tiny_exp=lambda i: call(i.xp.exp, i.normal(8)),
    tiny_sum=lambda i: call(lambda a: a.sum(), i.normal(8)),
    tiny_slice=lambda i: call(lambda a: a[1:, ::2], i.normal(4, 4)),
    tiny_matmul=lambda i: call(lambda a: a @ a, i.normal(4, 4)),
)
group(
    "elementwise",
    add_cached=lambda i: call(lambda a, b: a + b, i.normal(CACHED), i.normal(CACHED)),
    add_large=lambda i: call(lambda a, b: a + b, i.normal(LARGE), i.normal(LARGE)),
    add_row=lambda i: call(lambda a, b: a + b, i.normal(2000, 1000), i.normal(1000)),
    add_short_row=lambda i: call(lambda a, b: a + b, i.normal(500_000, 3), i.normal(3)),
    add_transposed=lambda i: call(lambda a, b: a + b.T, i.normal(2000, 2000), i.normal(2000, 2000)),
    exp=lambda i: call(i.xp.exp, i.normal(1_000_000)),
    exp_f64=lambda i: call(i.xp.exp, i.normal(1_000_000, dtype="float64")),
    log=lambda i: call(i.xp.log, i.positive(1_000_000)),
    sin=lambda i: call(i.xp.sin, i.normal(1_000_000)),
    tanh=lambda i: call(i.xp.tanh, i.normal(1_000_000)),
    power=lambda i: call(lambda a, b: a**b, i.positive(1_000_000), i.normal(1_000_000)),
    where=lambda i: call(
        i.xp.where, i.normal(1_000_000) > 0, i.normal(1_000_000), i.normal(1_000_000)
    ),
    to_float16=lambda i: call(i.lib.astype, i.normal(1_000_000), "float16"),
)
group(
    "reduce",
    sum_all=lambda i: call(i.xp.sum, i.positive(LARGE)),
    sum_columns=lambda i: call(i.xp.sum, i.positive(2000, 2000), axis=0),
    sum_short_rows=lambda i: call(i.xp.sum, i.positive(400_000, 10), axis=1),
    mean_channels=lambda i: call(i.xp.mean, i.positive(64, 48, 28, 28), axis=(0, 2, 3)),
    max_rows=lambda i: call(i.xp.amax, i.normal(2000, 2000), axis=1),
    argmax_rows=lambda i: call(i.xp.argmax, i.normal(2000, 2000), axis=1),
    std_rows=lambda i: call(i.lib.std, i.normal(2000, 2000), 1),
    cumsum_rows=lambda i: call(i.xp.cumsum, i.positive(2000, 2000), axis=1),
)
group(
    "move",
    transpose=lambda i: call(lambda a: i.lib.contiguous(a.T), i.normal(2000, 2000)),
    roll=lambda i: call(i.xp.roll, i.normal(200, 100, 200), (3, -7), (0, 2)),
    concatenate=lambda i: call(i.xp.concatenate, [i.normal(2000, 500) for _ in range(4)], axis=1),
    tile=lambda i: call(i.xp.tile, i.normal(500, 500), (4, 4)),
    take_rows=lambda i: call(
        lambda a, rows: a[rows], i.normal(50_000, 128), i.integers(50_000, 20_000)
    ),
    boolean_mask=lambda i: call(
        lambda a, mask: a[mask], i.normal(2_000_000), i.normal(2_000_000) > 0
    ),
    indices=lambda i: call(i.lib.indices, i.shape(100, 120, 140)),
)
group(
    "sort",
    sort=lambda i: call(i.lib.sort, i.normal(1_000_000)),
    sort_rows=lambda i: call(i.lib.sort, i.normal(2000, 500)),
    argsort=lambda i: call(i.xp.argsort, i.distinct(1_000_000)),
    top_10=lambda i: call(i.lib.top_values, i.normal(256, 10_000), 10),
    unique=lambda i: call(i.xp.unique, i.integers(5000, 1_000_000)),
)


def product(*dims: tuple[int, ...], dtype: str = "float32") -> Callable[[Inputs], Function]:
    return lambda i: call(lambda a, b: a @ b, *(i.normal(*shape, dtype=dtype) for shape in dims))


def sparse_product(i: Inputs) -> Function:
    from scipy.sparse import csr_matrix

    n, stored = i.shape(20_000, 400_000)
    rows, columns = i.rng.randint(0, n, (2, stored))
    matrix = csr_matrix((i.rng.standard_normal(stored).astype("float32"), (rows, columns)), (n, n))
    return call(lambda a, b: a @ b, i.lib.csr(matrix), i.normal(20_000, 64))


group(
    "matmul",
    matmul_64=product((64, 64), (64, 64)),
    matmul_256=product((256, 256), (256, 256)),
    matmul_1536=product((1536, 1536), (1536, 1536)),
    matmul_f64=product((1024, 1024), (1024, 1024), dtype="float64"),
    matmul_batch=product((96, 128, 64), (96, 64, 128)),
    matmul_3x3_batch=product((100_000, 3, 3), (100_000, 3, 3)),
    matvec=product((2000, 2000), (2000,)),
    csr_matmul=sparse_product,
)


def symmetric(i: Inputs) -> Array:
    a = i.normal(400, 400, dtype="float64")
    return a + a.T


group(
    "science",
    solve=lambda i: call(
        i.xp.linalg.solve, i.normal(800, 800, dtype="float64"), i.normal(800, 8, dtype="float64")
    ),
    svd=lambda i: call(lambda a: i.xp.linalg.svd(a)[1], i.normal(400, 400, dtype="float64")),
    eigh=lambda i: call(lambda a: i.xp.linalg.eigh(a)[0], symmetric(i)),
    fft=lambda i: call(i.xp.fft.fft, i.normal(1 << 18, dtype="complex128")),
    rfft_rows=lambda i: call(i.xp.fft.rfft, i.normal(2000, 1024)),
    random_normal=lambda i: i.lib.sampler("standard_normal", i.size(2_000_000)),
    random_uniform=lambda i: i.lib.sampler("random", i.size(2_000_000)),
)


def gelu(i: Inputs) -> Function:
    def f(x: Array) -> Array:
        return 0.5 * x * (1 + i.xp.tanh(0.79788456 * (x + 0.044715 * x * x * x)))

    return call(i.lib.compile(f), i.normal(2_000_000))


def written_softmax(i: Inputs) -> Function:
    def f(x: Array) -> Array:
        e = i.xp.exp(x - i.xp.amax(x, axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    return call(i.lib.compile(f), i.normal(2000, 1000))


def written_layer_norm(i: Inputs) -> Function:
    def f(x: Array, gain: Array, bias: Array) -> Array:
        centred = x - x.mean(axis=1, keepdims=True)
        return (
            centred / i.xp.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-5) * gain
            + bias
        )

    return call(i.lib.compile(f), i.normal(4000, 512), i.normal(512), i.normal(512))


def adam(i: Inputs) -> Function:
    def f(weight: Array, gradient: Array, first: Array, second: Array) -> Array:
        first = 0.9 * first + 0.1 * gradient
        second = 0.999 * second + 0.001 * gradient * gradient
        return weight - 0.01 * first / (i.xp.sqrt(second) + 1e-8), first, second

    n = 2_000_000
    return call(i.lib.compile(f), i.normal(n), i.normal(n), i.normal(n), i.positive(n))


def distances(i: Inputs) -> Function:
    def f(a: Array, b: Array) -> Array:
        return i.xp.sqrt(((a[:, None, :] - b[None, :, :]) ** 2).sum(axis=2))

    return call(i.lib.compile(f), i.normal(1000, 16), i.normal(500, 16))


def stencil(i: Inputs) -> Function:
    def f(u: Array) -> Array:
        return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    return call(i.lib.compile(f), i.normal(1500, 1500, dtype="float64"))


group(
    "fused",
    gelu=gelu,
    written_softmax=written_softmax,
    written_layer_norm=written_layer_norm,
    adam=adam,
    distances=distances,
    stencil=stencil,
)


def step(i: Inputs, loss: Function, params: list[Array], *data: Array) -> Function:
    """Forward and backward. The result checked is the loss and every gradient."""
    return call(i.lib.value_and_grad(loss), params, *data)


def mlp_step(i: Inputs) -> Function:
    def loss(p: list[Array], x: Array, y: Array) -> Array:
        return i.lib.cross_entropy(i.lib.linear(i.lib.relu(i.lib.linear(x, *p[:2])), *p[2:]), y)

    return step(
        i, loss, i.dense(256, 784) + i.dense(10, 256), i.normal(256, 784), i.integers(10, 256)
    )


def convnet_step(i: Inputs, first: int, second: int, kernel: int, batch: int) -> Function:
    lib = i.lib

    def loss(p: list[Array], x: Array, y: Array) -> Array:
        x = lib.max_pool(lib.relu(lib.conv(x, *p[0:2], kernel // 2)))
        x = lib.max_pool(lib.relu(lib.conv(x, *p[2:4], kernel // 2)))
        return lib.cross_entropy(lib.linear(x.reshape(x.shape[0], -1), *p[4:]), y)

    head = lib.put((i.rng.standard_normal((10, i.size(second) * 49)) * 0.02).astype("float32"))
    params = [i.normal(first, 1, kernel, kernel, scale=0.2), i.normal(first, scale=0.1)]
    params += [
        i.normal(second, first, kernel, kernel, scale=0.05),
        i.normal(second, scale=0.1),
        head,
        i.normal(10),
    ]
    return step(i, loss, params, i.normal(batch, 1, 28, 28), i.integers(10, batch))


def gated_rnn_step(i: Inputs) -> Function:
    lib = i.lib

    def loss(p: list[Array], xs: Array, state: Array, y: Array) -> Array:
        for t in range(xs.shape[0]):
            gate = lib.sigmoid(lib.linear(xs[t], *p[0:2]) + lib.linear(state, *p[2:4]))
            fresh = i.xp.tanh(lib.linear(xs[t], *p[4:6]) + lib.linear(state, *p[6:8]))
            state = gate * state + (1 - gate) * fresh
        return lib.cross_entropy(lib.linear(state, *p[8:]), y)

    params = i.dense(64, 28) + i.dense(64, 64) + i.dense(64, 28) + i.dense(64, 64) + i.dense(28, 64)
    return step(i, loss, params, i.normal(24, 32, 28), i.normal(32, 64), i.integers(28, 32))


def transformer_step(i: Inputs) -> Function:
    lib, xp = i.lib, i.xp

    def loss(p: list[Array], x: Array) -> Array:
        normed = lib.layer_norm(x, *p[0:2])
        query, key, value = (lib.linear(normed, *p[n : n + 2]) for n in (2, 4, 6))
        x = x + lib.softmax(query @ xp.swapaxes(key, 1, 2) * 0.0625) @ value
        x = x + lib.linear(lib.relu(lib.linear(lib.layer_norm(x, *p[8:10]), *p[10:12])), *p[12:14])
        return (x * x).mean()

    params = [
        i.positive(256),
        i.normal(256),
        *i.dense(256, 256),
        *i.dense(256, 256),
        *i.dense(256, 256),
    ]
    params += [i.positive(256), i.normal(256), *i.dense(1024, 256), *i.dense(256, 1024)]
    return step(i, loss, params, i.normal(16, 128, 256))


def convolution(i: Inputs) -> Function:
    filters = i.normal(128, 128, 3, 3, scale=0.03)
    return call(i.lib.conv, i.normal(32, 128, 28, 28), filters, i.normal(128), 1)


group("convolution", convolution=convolution)
group(
    "train",
    mlp_step=mlp_step,
    lenet_step=lambda i: convnet_step(i, 6, 16, 5, 256),
    wide_convnet_step=lambda i: convnet_step(i, 64, 128, 3, 48),
    gated_rnn_step=gated_rnn_step,
    transformer_step=transformer_step,
)
