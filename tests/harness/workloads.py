"""Calls that between them reach every family of kernels, at sizes where threads set in."""

import hashlib

import arrax
import numpy
from arrax import autograd, np, npx

from harness.compare import leaves
from harness.expressions import ERRORS

WORKLOADS = {
    "map": "np.exp(x) * x.T.T[::-1], np.sin(x.T), x.astype('float16') + 1, z**1.5, keys // 7",
    "sum": "x.sum(), x.sum(0), x.sum(1), x.T.mean(0), z.sum(), x.astype('bfloat16').sum(0)",
    "reduce": "x.std(), x.var(0), (1 + x / 999).prod(0), x.argmax(), x.min(0), np.nanmean(x, 1)",
    "scan": "x.cumsum(), x.cumsum(0), x.cumsum(1), np.maximum.accumulate(x), keys.cumsum()",
    "softmax": "npx.softmax(x), npx.log_softmax(x, 0), npx.softmax(x.ravel()), npx.logsumexp(x)",
    "product": "x.T @ x, x @ x[0], x[:, 0] @ x, x.ravel() @ x.ravel(), x[:, :3].T @ x[:, :3]",
    "batched product": "images @ images, np.einsum('abij,abkj->ik', images, images), z.T @ z",
    "sort": "np.sort(x, None), np.argsort(x, 0), np.argsort(keys), np.unique(keys), np.sort(z, 0)",
    "select": "np.partition(x, 9999, None), np.argpartition(keys, 9999), np.median(x, 0)",
    "search": "np.searchsorted(np.sort(x[0]), x), np.isin(keys, keys[:99]), npx.topk(x, k=5)",
    "gather": "x.ravel()[keys], x[keys[:999]], x[:, keys[:99] % 500], x[x > 0], x.nonzero()",
    "scatter": "added(x[:, 0], keys, x.ravel()), added(x, keys[:700], x), written(x, keys, x)",
    "histogram": "np.bincount(keys, x.ravel()), np.histogram(x, 99, weights=x)",
    "rearrange": "np.concatenate([x, x], 1), np.pad(x, 9, 'reflect'), x.repeat(2, 1), x.T.copy()",
    "fourier": "np.fft.fft(x.ravel()), np.fft.rfft2(x), np.fft.irfft(z)",
    "prime fourier": "np.fft.fft(x.ravel()[:30011]), np.fft.rfft(x[:, :509])",
    "correlate": "np.convolve(x.ravel(), x[0, :33]), np.correlate(x[:9].ravel(), x[:8].ravel())",
    "solve": "np.linalg.solve(square, square.T), np.linalg.cholesky(gram), np.linalg.det(images)",
    "factor": "np.linalg.qr(square), np.linalg.lstsq(square[:, :99], square)",
    "spectrum": "np.linalg.eigh(gram), np.linalg.svd(square), np.linalg.eig(square[:150, :150])",
    "random": "rng().normal(size=x.shape), rng().gamma(abs(x)), rng().poisson(abs(x) * 20)",
    "shuffle": "rng().permutation(keys), rng().integers(0, 99, x.shape), rng().choice(keys, 99999)",
    "convolution": "[slopes(convolved, images[:, :n], filters[:, :n]) for n in (3, 64)]",
    "pooling": "[slopes(lambda x: npx.pooling(x, (3, 3), how), images) for how in ('max', 'avg')]",
    "normalize": "slopes(npx.layer_norm, x, x[0], x[1]), slopes(batch_normalized, images)",
    "attention": "slopes(lambda x: npx.attention(x, x, x, causal=True), x.reshape(7, 4, -1, 40))",
    "embedding": "slopes(lambda table: npx.embedding(keys[:2000], table), x)",
    "resize": "slopes(lambda x: arrax.image.resize(x, (99, 77)), images.reshape(-1, 256, 256, 1))",
    "sparse": "csr @ x.T[:, :40], csr.T @ x[:, :40], (csr * csr).data, csr.sum(0), csr @ x[0]",
    "statistics": "np.quantile(x, 0.7), np.cov(x), np.average(x, 0, abs(x)), np.linalg.norm(x)",
    "interpolate": "np.interp(x, np.sort(x[0]), x[1]), np.gradient(x), np.polyval(x[0, :9], x)",
    "segments": "np.add.reduceat(x, np.sort(keys[:99])), np.unique(keys, return_inverse=True)",
    "recurrent": "slopes(recurrent, x[:640].reshape(10, 64, -1), x.ravel()[: 4 * 64 * 586] / 99)",
    "optimizer": "npx.adam_update(x, x[::-1], x / 2, x * x, 0.1), npx.sgd_update(x, x[::-1], 0.1)",
    "jit": "fused(x), fused(x.T), arrax.jit(arrax.grad(lambda x: fused(x)[1]))(x)",
}


def added(target, indices, values):
    target = target.copy()
    np.add.at(target, indices, values)
    return target


def written(target, indices, values):
    target = target.flatten()
    target[indices] = values.ravel()
    return target


def rng():
    return np.random.default_rng(0)


def slopes(function, *arguments):
    """A function's result, and the gradients of its squares."""
    variables = [x.copy() for x in arguments]
    for variable in variables:
        variable.attach_grad()
    with autograd.record():
        result = function(*variables)
    return result, autograd.grad(result, variables, result)


def convolved(images, filters):
    return npx.convolution(images, filters, kernel=(3, 3), num_filter=len(filters), no_bias=True)


def batch_normalized(images):
    return npx.batch_norm(images, *np.ones((4, images.shape[1]), "float32"))


def recurrent(sequence, weights):
    state = np.zeros((1, sequence.shape[1], 64), "float32")
    return npx.rnn(sequence, weights, state, state, mode="lstm", state_size=64)


@arrax.jit
def fused(x):
    weights = np.exp(x - x.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    return weights, (weights * np.tanh(x)).sum(), (x * x).mean(0)


def namespace():
    """The names that the workloads use."""
    source = numpy.random.default_rng(0)
    x = source.standard_normal((700, 520), "float32")
    square = source.standard_normal((300, 300))
    inputs = {
        "x": x,
        "z": x[:350, :200] + 1j * x[350:, :200],
        "keys": source.integers(0, len(x), x.size),
        "square": square,
        "gram": square + square.T + 99 * numpy.eye(len(square)),
        "images": source.standard_normal((4, 64, 32, 32), "float32"),
        "filters": source.standard_normal((64, 64, 3, 3), "float32"),
    }
    arrays = {name: np.array(values) for name, values in inputs.items()}
    return globals() | arrays | {"csr": np.array(x * (x > 1)).tostype("csr")}


def outcome(function, *arguments):
    """A function's result, or the class of the error with which it refuses its arguments."""
    try:
        return function(*arguments)
    except ERRORS as error:
        return type(error)


def digest(results):
    """A hash of all the bits of some results."""
    total = hashlib.sha1()
    for leaf in leaves(results):
        total.update(leaf.tobytes() if isinstance(leaf, np.ndarray) else repr(leaf).encode())
    return total.hexdigest()
