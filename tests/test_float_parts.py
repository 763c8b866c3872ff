"""The rarer elementwise functions at zeros, infinities, NaN and the ends of each format."""

import numpy
import pytest
from arrax import autograd, np
from harness import check, leaves
from harness.expressions import assert_like_numpy

UNARY = "fabs frexp isfinite isinf isnan isneginf isposinf modf nan_to_num round signbit spacing"
BINARY = "copysign divmod fmod heaviside isclose nextafter"


def specials(dtype):
    info = numpy.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 2.5, info.max, numpy.inf]
    return numpy.array([*sizes, *[-float(size) for size in sizes], numpy.nan], dtype)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize("name", [*UNARY.split(), *BINARY.split()])
def test_special_values(name, dtype):
    x = specials(dtype)
    operands = (x,) if name in UNARY.split() else (x[:, None], x)
    with numpy.errstate(all="ignore"):
        theirs = getattr(numpy, name)(*operands)
    for got, want in zip(leaves(getattr(np, name)(*operands)), leaves(theirs), strict=True):
        check(got, want, want.dtype)
        # Between two zeros NumPy's float16 keeps the first, and C the second.
        is_signed = (want == want) & ~((name == "nextafter") & (x == 0))
        check(numpy.signbit(got.asnumpy())[is_signed], numpy.signbit(want)[is_signed], bool)


@pytest.mark.parametrize("goal", [numpy.inf, -numpy.inf, 0.0])
def test_nextafter_of_every_float16(goal):
    x = numpy.arange(2**16, dtype="uint16").view("float16")
    with numpy.errstate(all="ignore"):
        check(np.nextafter(x, goal), numpy.nextafter(x, numpy.float16(goal)), "float16")


def test_nextafter_of_every_positive_bfloat16():
    ladder = (numpy.arange(0x7F81, dtype="uint32") << 16).view("float32")
    x = np.array(ladder, dtype=np.bfloat16)
    check(np.nextafter(x[:-1], np.inf).astype("float32"), ladder[1:], "float32")
    check(np.nextafter(x[1:], 0).astype("float32"), ladder[:-1], "float32")


@pytest.mark.parametrize(
    "source",
    [
        "np.ldexp(5, np.arange(4))",
        "np.ldexp(5, 2)",
        "np.ldexp(x, 1.0)",
        "np.ldexp(x.astype('float16'), -20)",
        "np.float_power(n, -1)",
        "np.float_power(np.array([-np.inf, -0.0, 4]), 0.5)",
        "np.float_power(n, 2, dtype='float32')",
        "np.fmax([np.nan, 1], [2, np.nan])",
        "np.round([0.5, 1.5, -2.5])",
        "np.round(np.array([1250, -1350]), -2)",
        "np.isclose([np.nan, 1], [np.nan, 1.5], atol=[0, 1], equal_nan=True)",
        "np.array_equal([np.nan], [np.nan], equal_nan=True)",
        "y = np.array([np.nan, np.inf]); np.nan_to_num(y, copy=False, posinf=9); y",
        "np.nan_to_num(complex(np.nan, -np.inf))",
        "np.real_if_close([1 + 1e-15j])",
        "a, b = np.zeros(3), np.zeros(3, 'int64'); np.frexp(x[1], a, b); (a, b)",
        "np.modf(x, out=(None, np.zeros((2, 3), 'int8')))",
        "np.isnan(x, dtype='float64')",
    ],
)
def test_options_and_errors(source):
    assert_like_numpy(source)


def test_round_keeps_what_is_too_large_to_scale():
    check(np.round(np.array([1e300, 0.25]), 20), [1e300, 0.25])
    check(np.round(np.array([1e300, 0.25]), -400), [0, 0])


def test_sinc_is_curved_at_zero():
    x = np.zeros(1)
    x.attach_grad()
    with autograd.record():
        (slope,) = autograd.grad(np.sinc(x), [x], create_graph=True)
    slope.backward()
    check(slope, [0])
    check(x.grad, [-(np.pi**2) / 3], rtol=1e-15)
