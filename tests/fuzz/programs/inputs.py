"""The arrays that programs start from."""

import functools
import math

import numpy

POOL_SIZE = 4096
KINDS = ("whole", "whole", "plain", "plain", "special")


def values(dtype, shape, kind, start):
    """A NumPy array of small whole numbers, of any numbers, or with the dtype's edge cases."""
    pool, size = pool_of(dtype, kind), math.prod(shape)
    if size > POOL_SIZE:
        return pool[numpy.random.default_rng(start).integers(len(pool), size=shape)]
    return pool[start : start + size].reshape(shape).copy()


@functools.cache
def pool_of(dtype, kind):
    dtype, rng = numpy.dtype(dtype), numpy.random.default_rng(0)
    if dtype.kind != "c":
        return reals(rng, dtype, kind)
    pool = numpy.empty(2 * POOL_SIZE, dtype)
    pool.real, pool.imag = (reals(rng, pool.real.dtype, kind) for _ in range(2))
    return pool


def reals(rng, dtype, kind):
    size = 2 * POOL_SIZE
    if dtype.kind == "b":
        return rng.random(size) < {"whole": 0.5, "plain": 0.9, "special": 0.1}[kind]
    whole = rng.integers(0 if dtype.kind == "u" else -4, 6, size).astype(dtype)
    if kind == "whole":
        return whole
    if dtype.kind == "f":
        if kind == "plain":
            return (rng.normal(size=size) * 4.0 ** rng.integers(-2, 3, size)).astype(dtype)
        info = numpy.finfo(dtype)
        edges = [0, 0.5, 1, 1.5, 2.5, math.inf, math.nan, math.pi, 2.0**info.nmant + 1, 1e4]
        edges += [info.max, info.tiny, info.eps, info.smallest_subnormal, 1 + info.eps]
        edges += [-edge for edge in edges]
    else:
        info = numpy.iinfo(dtype)
        if kind == "plain":
            any_bits = rng.integers(info.min, info.max, size, dtype, endpoint=True)
            return any_bits >> rng.integers(info.bits, size=size).astype(dtype)
        edges = [info.min, info.min + 1, info.max, info.max - 1, info.max // 2 + 1, info.bits]
    return numpy.where(rng.random(size) < 0.6, rng.choice(numpy.array(edges, dtype), size), whole)
