"""Special functions, against values that mpmath worked out to 40 digits."""

import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from numpy import inf, nan


def derivative(function):
    def slope(x):
        with autograd.record():
            return autograd.grad(function(x).sum(), [x], create_graph=True)[0]

    return slope


# The function, its bound in ULP, and its values.
TABLE = {
    "erf": (
        npx.erf,
        4,
        {
            1e-30: 1.1283791670955127e-30,
            -0.25: -0.27632639016823696,
            0.9375: 0.8151024010343998,
            1.0: 0.8427007929497149,
            2.5: 0.999593047982555,
            5.75: 0.9999999999999996,
        },
    ),
    "erfc": (
        npx.erfc,
        4,
        {
            -3.0: 1.9999779095030015,
            1e-05: 0.9999887162083294,
            0.5: 0.4795001221869535,
            2.125: 0.0026540293594823415,
            9.0: 4.13703174651381e-37,
            26.5: 2.2109076642637343e-307,
        },
    ),
    "erfinv": (
        npx.erfinv,
        4,
        {
            1e-30: 8.862269254527581e-31,
            -0.25: -0.2253120550121781,
            0.5: 0.4769362762044699,
            0.9375: 1.3171503349861307,
            0.9999999403953552: 3.832506856900711,
            0.9999999999999999: 5.8635847487551676,
        },
    ),
    "gamma": (
        npx.gamma,
        8,
        {
            -20.5: -2.834656574391335e-19,
            -0.25: -4.901666809860711,
            1e-30: 9.999999999999999e29,
            0.5: 1.772453850905516,
            11.0: 3628800.0,
            171.5: 9.4833675668248e307,
        },
    ),
    "gammaln": (
        npx.gammaln,
        4,
        {
            -0.5: 1.2655121234846454,
            1e-30: 69.07755278982137,
            1.0625: -0.03295710029357782,
            2.5: 0.2846828704729192,
            11.0: 15.104412573075516,
            1e30: 6.807755278982137e31,
        },
    ),
    "digamma": (
        npx.digamma,
        4,
        {
            -100.25: 7.754238959208646,
            -0.75: -2.894120200042932,
            1e-30: -9.999999999999999e29,
            1.0: -0.5772156649015329,
            1.4616321449683622: -9.241265521729427e-17,
            9.5: 2.1977378764029494,
            10.0: 2.251752589066721,
            1e30: 69.07755278982137,
        },
    ),
    "i0": (
        np.i0,
        10,
        {
            0.0: 1.0,
            -0.5: 1.0634833707413236,
            8.0: 427.5641157218048,
            19.875: 38562339.117651016,
            20.0: 43558282.559553534,
            713.0: 6.705128263670996e307,
        },
    ),
    "digamma'": (
        derivative(npx.digamma),
        8,
        {
            -100.25: 19.729283325349364,
            -1e-30: 9.999999999999998e59,
            0.5: 4.934802200544679,
            11.5: 0.09084666127454623,
            12.0: 0.08690187287176838,
            1e30: 9.999999999999999e-31,
        },
    ),
    "digamma''": (
        derivative(derivative(npx.digamma)),
        8,
        {-2.25: 123.89694977406016, 0.5: -16.82879664423432, 13.0: -0.006389797961591504},
    ),
    "i0'": (
        derivative(np.i0),
        10,
        {
            0.0: 0.0,
            -0.5: -0.2578943053908963,
            20.5: 69170831.67918438,
            -21.0: -112729199.13777553,
            300.0: 4.468381385036955e128,
        },
    ),
    "i0''": (
        derivative(derivative(np.i0)),
        10,
        {0.0: 0.5, 3.0: 3.5630025133974876, -25.0: 5548246001.271162},
    ),
}

LIMITS = {
    npx.erf: {-inf: -1, 0: 0, inf: 1},
    npx.erfc: {-inf: 2, 0: 1, 30: 0, inf: 0},
    npx.erfinv: {-1: -inf, 0: 0, 1: inf, 1.5: nan},
    npx.gamma: {-1: nan, 0: inf, 200: inf},
    npx.gammaln: {-1: inf, 0: inf, 1: 0, 2: 0, inf: inf},
    npx.digamma: {-inf: nan, -1: nan, 0: -inf, inf: inf},
    np.i0: {-inf: inf, 800: inf, 1e30: inf},
}


@pytest.mark.parametrize(("function", "ulps", "values"), TABLE.values(), ids=TABLE)
def test_accuracy(function, ulps, values):
    x = np.array(list(values))
    x.attach_grad()
    numpy.testing.assert_array_max_ulp(function(x).asnumpy(), list(values.values()), ulps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("function", LIMITS, ids=lambda function: function.__name__)
def test_limits(function, dtype):
    values = LIMITS[function]
    check(function(np.array([*values, nan], dtype)), [*values.values(), nan], dtype)


def test_xlogy_is_zero_where_x_is():
    check(npx.xlogy(0, [0, -1, inf, nan]), [0, 0, 0, nan])
    x = np.zeros(2)
    x.attach_grad()
    check(derivative(lambda x: npx.xlogy(x, [0, np.e]))(x), [0, 1])


def test_logsumexp_neither_overflows_nor_minds_infinities():
    x = [[1000, 1000], [-inf, -inf], [inf, 0], [-inf, -1000]]
    check(npx.logsumexp(x, 1), [1000 + numpy.log(2), -inf, inf, -1000])
    check(npx.logsumexp(np.zeros((1, 0)), 1, keepdims=True), [[-inf]])


def test_a_lane_without_elements_has_no_probability():
    check(npx.masked_softmax(np.ones((2, 2)), [[0, 0], [1, 0]]), [[0, 0], [1, 0]])


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_normalize_leaves_zeros(dtype):
    check(npx.normalize(np.array([[0, 0], [0, -2]], dtype)), [[0, 0], [0, -1]], dtype)
