"""Comparing the GPU with the CPU."""

import numpy
from arrax import np, npx
from harness import assert_same, leaves

GPU = npx.gpu(0)


def on_host(result):
    return [leaf.asnumpy() if isinstance(leaf, np.ndarray) else leaf for leaf in leaves(result)]


def assert_agrees(got, want, ulps=0, label=""):
    """`got` must be on the GPU, and within `ulps` of the largest element of `want`."""
    devices = {leaf.device for leaf in leaves(got) if isinstance(leaf, np.ndarray)}
    assert devices <= {GPU}, label
    assert_same(leaves(got), on_host(want), ulps, label)


def compare(function, *inputs, ulps=0, label=""):
    """Calls a function on each device, with copies of the inputs there."""
    want = function(*[np.array(x) for x in inputs])
    with GPU:
        got = function(*[np.array(x, device=GPU) for x in inputs])
    assert_agrees(got, want, ulps, label)


def noise(*shape, dtype="float32", seed=0):
    values = numpy.random.default_rng([seed, *shape]).standard_normal(shape)
    return np.array(values).astype(dtype)


def integers(below, *shape, seed=0):
    return np.array(numpy.random.default_rng([seed, *shape]).integers(below, size=shape))
