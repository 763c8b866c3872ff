"""Every ufunc's attributes and methods, against NumPy's."""

import pickle

import numpy
import pytest
from arrax import autograd, np
from harness import check
from harness.expressions import assert_like_numpy

NAMES = sorted({f.__name__ for f in vars(np).values() if isinstance(f, np.ufunc)} & set(dir(numpy)))
CALLS = [
    "{f}.reduce(a)",
    "{f}.reduce(a, None)",
    "{f}.reduce(a, ())",
    "{f}.reduce(a[:0])",
    "{f}.reduce(a[:1], keepdims=True)",
    "{f}.accumulate(a, 1)",
    "{f}.reduceat(a, [0, 2, 1], 1)",
    "{f}.outer(a[0], a[1])",
    "{f}.at(a, ([0, -2, 1], [1, 1, 2]), *[a[1]][: {f}.nin - 1]); a",
]


@pytest.mark.parametrize("name", NAMES)
def test_attributes(name):
    ours, theirs = getattr(np, name), getattr(numpy, name)
    for attribute in ["nin", "nout", "nargs", "identity"]:
        assert repr(getattr(ours, attribute)) == repr(getattr(theirs, attribute)), attribute
    assert ours.__doc__
    assert pickle.loads(pickle.dumps(ours)) is ours


# NumPy reduces integers with `ldexp` but refuses to accumulate them.
@pytest.mark.parametrize("name", [name for name in NAMES if name != "ldexp"])
@pytest.mark.parametrize("dtype", ["float64", "int32", "bool"])
def test_methods(name, dtype):
    start = f"a = np.array([[3, 1, 2], [2, 0, 1]], {dtype!r}); "
    # `at` takes the tangent of tan(1), which lies near a pole.
    ulps = 128 if name == "tan" else 8
    for call in CALLS:
        assert_like_numpy(start + call.format(f=f"np.{name}"), ulps)


@pytest.mark.parametrize(
    "source",
    [
        "np.add.reduce(3)",
        "np.subtract.reduce(3)",
        "np.add.reduce(x, dtype='int8')",
        "np.divide.reduce(n, dtype='int8')",
        "np.ldexp.reduce([1, 2])",
        "np.ldexp.accumulate(x)",
        "np.gcd.reduce([-4])",
        "np.bitwise_and.reduce(np.zeros(0, 'uint8'))",
        "np.subtract.reduce(n, where=[True, False, True])",
        "np.power.reduce(-n)",
        "np.add.accumulate(3)",
        "np.add.accumulate(x, None)",
        "out = np.zeros(3); np.maximum.accumulate(n, out=out); out",
        "np.add.reduceat(n, [3])",
        "np.add.reduceat(n, [-1])",
        "np.add.reduceat(n, [])",
        "np.subtract.reduceat(np.arange(2000), [5, 1500, 1502, 0])",
        "np.add.outer(n, n, dtype='float32')",
        "np.add.at(x, 0)",
        "np.negative.at(x, 0, 1)",
        "np.add.at([1, 2], [0], 1)",
        "np.add.at(n, [0, 0], 1.5); n",
        "np.maximum.at(n, [0, 0, 1], [5, 4, 0]); n",
        "np.multiply.at(x, x > 2, 2); x",
        "np.add.at(n, [1, 2, 1], n); n",
        "np.heaviside.at(x, [0, 2], 1)",
        "np.heaviside.at(x, [], 1); x",
    ],
)
def test_options_and_errors(source):
    assert_like_numpy(source)


def test_at_writes_nothing_if_an_index_is_out_of_range():
    x = np.arange(3.0)
    with pytest.raises(IndexError):
        np.negative.at(x, [1, 1, 1, 3])
    check(x, [0, 1, 2])


def test_segment_maximum_sends_the_gradient_to_each_winner():
    x = np.array([1.0, 5.0, 2.0, 7.0])
    x.attach_grad()
    with autograd.record():
        best = np.full(2, -np.inf)
        np.maximum.at(best, [0, 0, 0, 1], x)
    best.backward()
    check(x.grad, [0, 1, 0, 1])
