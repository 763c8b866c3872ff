"""Special functions, against the standard library's and against their definitions."""

import math
import statistics

import numpy
from arrax import npx
from harness import Input, Row

from rows.extensions import extension, log_softmax, widened

MASK = Input((4,), dtype="bool")
POSITIVE = Input(low=0.2)


def each(function):
    return widened(numpy.vectorize(function, otypes=["float64"]))


def erfinv(y):
    return statistics.NormalDist().inv_cdf((y + 1) / 2) / math.sqrt(2)


def digamma(x):
    """The series for it, with its tail as an integral and two corrections."""
    far = x + 2000
    tail = math.log(far) - 0.5 / far - 1 / (12 * far**2)
    return tail - (1 / (x + numpy.arange(2000))).sum()


def masked(x, mask, axis):
    return numpy.where(mask, log_softmax(numpy.where(mask, x, -numpy.inf), axis), -numpy.inf)


def logsumexp(x, axis):
    return numpy.log(numpy.exp(x).sum(axis))


def normalize(x, p, axis):
    return x / numpy.maximum(numpy.linalg.norm(x, p, axis, keepdims=True), 1e-12)


ROWS = [
    Row("i0", lambda np, x: np.i0(x), Input(low=-10, high=10), ulps=16),
    Row("kaiser", lambda np: [np.kaiser(m, 8.6) for m in (0, 1, 2, 11, 12)], ulps=16),
    extension("erf", npx.erf, each(math.erf), Input(), ulps=2),
    extension("erfc", npx.erfc, each(math.erfc), Input(), ulps=2),
    extension("erfinv", npx.erfinv, each(erfinv), Input((5, 6), -0.9, 0.9), ulps=8),
    extension("gamma", npx.gamma, each(math.gamma), POSITIVE, ulps=8),
    extension("gammaln", npx.gammaln, each(math.lgamma), Input((5, 6), 0.2), ulps=8),
    extension("digamma", npx.digamma, each(digamma), Input((5, 6), 0.2, 20), ulps=16),
    extension(
        "xlogy",
        npx.xlogy,
        widened(lambda x, y: x * numpy.log(y.astype("float64"))),
        Input(),
        POSITIVE,
        ulps=2,
    ),
    *[
        extension(
            f"logsumexp, {axis}",
            lambda x, axis=axis: npx.logsumexp(x, axis),
            widened(lambda x, axis=axis: logsumexp(x, axis)),
            Input((2, 3, 4), 1),
            ulps=4,
        )
        for axis in (None, 1, (0, 2))
    ],
    extension(
        "masked_softmax",
        lambda x, mask: npx.masked_softmax(x, mask, temperature=2),
        widened(lambda x, mask: numpy.exp(masked(x / 2, mask, -1))),
        *(Input(), MASK),
        ulps=8,
    ),
    extension(
        "masked_log_softmax",
        lambda x, mask: npx.masked_log_softmax(x, mask, 0),
        widened(lambda x, mask: masked(x, mask, 0)),
        *((5, 4), MASK),
        ulps=8,
        smooth=False,
    ),
    extension("normalize", npx.normalize, widened(lambda x: normalize(x, 2, 1)), Input(), ulps=4),
    extension(
        "normalize, p",
        lambda x: npx.normalize(x, 1, 0),
        widened(lambda x: normalize(x, 1, 0)),
        Input(),
        ulps=8,
    ),
]
