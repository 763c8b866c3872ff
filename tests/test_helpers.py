"""The names that are written in Python: dtype queries, index helpers and callbacks."""

import itertools
import math

import numpy
import pytest
from arrax import autograd, jit, np
from harness import NUMPY_DTYPES, assert_same, check

FAMILIES = ["generic", "number", "integer", "signedinteger", "unsignedinteger", "inexact"]
FAMILIES += ["floating", "complexfloating"]


def cube(np):
    return np.arange(24.0).reshape(2, 3, 4)


def walk(np, order):
    x = cube(np).transpose(1, 2, 0)
    with np.nditer([x, np.arange(2)], ["multi_index"], [["readwrite"], ["readonly"]]) as both:
        for element, addend in both:
            element[...] += 100 * addend
    visits, each = [], np.nditer(x, flags=["multi_index"], order=order)
    while not each.finished:
        visits.append((each.multi_index, each[0]))
        each.iternext()
    return visits


CALLS = [
    lambda np: [walk(np, order) for order in "CFK"],
    lambda np: [(b := np.broadcast([[1], [2]], [3.0, 4.0])).shape, b.size, list(b)],
    lambda np: [np.require(cube(np).T, "int8", keys).strides for keys in ("C", "FW", ["O"], None)],
    lambda np: [np.isfortran(cube(np).T), np.require(np.broadcast_to(1, 2), None, "W").flags["W"]],
    lambda np: [np.binary_repr(*args) for args in [(0,), (-5,), (7, 3), (-4, 3), (-1, 8)]],
    lambda np: [np.base_repr(*args) for args in [(0,), (0, 2, 2), (-255, 16, 1), (35, 36)]],
    lambda np: np.r_[1:4, 0, [7, 8], -1:1:5j],
    lambda np: np.r_[np.ones(2, "float32"), 2.5, True],
    lambda np: [np.r_[key, [1, 2], [3, 4]] for key in ("0,2", "1,2,0", "0,3,1", "-1,3,-2")],
    lambda np: [np.c_[1:3, [5, 6], np.ones((2, 2))], np.c_[1, 2], np.c_[cube(np), cube(np)]],
    lambda np: [np.mgrid[:3], np.mgrid[0:1:3j], np.mgrid[:2, 1:7:2], np.mgrid[0:1:0.25, -1:1:3j]],
    lambda np: [np.ogrid[:3], np.ogrid[:2, 5:1:-2, 0:1:2j], np.ogrid[:2,]],
    lambda np: [cube(np)[np.s_[1, ::2]], np.index_exp[1], np.s_[1]],
    lambda np: [list(np.ndindex(2, 3)), list(np.ndindex((2, 0))), list(np.ndindex())],
    lambda np: list(np.ndenumerate(cube(np)[0].T)),
    lambda np: np.fromfunction(lambda i, j, k: i * k + j, (2, 3), dtype=int, k=10),
    lambda np: [np.fromiter(itertools.count(), "int8", 3), np.fromiter({1.5}, float)],
    lambda np: np.apply_along_axis(lambda lane, k: lane.sum() * k, 1, cube(np), 2),
    lambda np: np.apply_along_axis(lambda lane: lane[:2, None] * lane, -2, cube(np)),
    lambda np: [np.apply_over_axes(np.sum, cube(np), axes) for axes in (1, [0, -1])],
    lambda np: np.piecewise(x := cube(np), [x < 9, x < 3], [lambda v: -v, 5, np.sqrt]),
    lambda np: [np.piecewise(x := np.arange(3), x > 1, [7]), np.piecewise(2.0, [0, 1], [3, 4])],
    lambda np: np.piecewise(np.arange(2.0), [True, False], [3]),
    lambda np: np.mask_indices(3, lambda x, k: x * np.eye(3, k=k), 1),
    lambda np: np.vectorize(lambda a, b: a - b if a > b else 0.5)([[1], [5]], [2, 3]),
    lambda np: np.vectorize(divmod, otypes="if")(np.arange(5), 2),
    lambda np: np.vectorize(lambda a, p, b: a + len(p) + b, excluded=["p"])([1], p="xy", b=[1, 2]),
    lambda np: np.vectorize(otypes=[float])(math.sqrt)(np.zeros((0, 2))),
    lambda np: np.vectorize(math.erf)(0.5),
    lambda np: np.vectorize(np.dot, signature="(m,n), (n)->(m)")(cube(np), cube(np)[0, 0]),
    lambda np: [np.shape([[1, 2]]), np.ndim(3), np.size(cube(np)), np.size(cube(np), -1)],
    lambda np: [np.isscalar(x) for x in (1, "a", [1], np.array(1), cube(np).sum(), np.int8(1))],
    lambda np: [np.iterable(x) for x in (1, "a", np.array(1), cube(np))],
    lambda np: [np.fromiter([(1, 3), (2, 4)], (int, 2))],
    lambda np: [np.fromiter([], (int, 2)), np.isrealobj("text"), np.isrealobj(None)],
    lambda np: [np.iscomplexobj([1, 1j]), np.isrealobj(cube(np)), np.euler_gamma],
    lambda np: [np.min_scalar_type(x) for x in (10, -260, 3.1, 1e50, 1j, np.arange(2))],
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"line {call.__code__.co_firstlineno}")
def test_agrees_with_numpy(call):
    assert_same(call(np), call(numpy))


def test_vectorize_under_jit():
    check(jit(np.vectorize(lambda v: 2 * v))(np.arange(3.0)), [0, 2, 4])


def test_gradients_flow_through_callbacks():
    x = np.array([[1.0, -2.0]])
    x.attach_grad()
    with autograd.record():
        y = np.vectorize(lambda v: v * v if v > 0 else -v)(x)
        y = y + np.piecewise(x, [x > 0], [lambda v: 10 * v, 0])
        y = y + np.apply_along_axis(lambda lane: 100 * lane, 0, x) + np.r_[x.flat[1], 0]
    y.backward()
    check(x.grad, [[112, 100]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: np.fromiter([1], int, 2), "1 items, not 2"),
        (lambda: np.vectorize(abs)([]), "otypes"),
        (lambda: np.vectorize(np.dot, signature="(n),(n)->()")([1], [1, 2]), r"\(2,\)"),
        (lambda: np.piecewise([1], [[True]], [1, 2, 3]), "3 functions"),
        (lambda: np.r_["r", 1], "matrix"),
        (lambda: np.asarray_chkfinite([1, np.inf]), "infinity"),
        (lambda: np.errstate(divide="raise"), "raise"),
        (lambda: np.finfo(int), "int64"),
        (lambda: np.iinfo(bool), "bool"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_promotion_and_casting():
    for a, b in itertools.product(NUMPY_DTYPES, repeat=2):
        assert np.promote_types(a, b) == numpy.promote_types(a, b)
        for third in (True, 1, 1.0, 1j, "float16", "complex64", numpy.int8(1)):
            assert np.result_type(np.zeros(1, a), b, third) == numpy.result_type(a, b, third)
        for casting in ("no", "equiv", "safe", "same_kind", "unsafe"):
            assert np.can_cast(np.zeros(1, a), b, casting) == numpy.can_cast(a, b, casting)
    assert np.result_type(np.bfloat16, "float16") == np.float32


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("dtype", [*NUMPY_DTYPES, "bfloat16"])
def test_families(family, dtype):
    like = numpy.dtype(dtype.replace("bfloat", "float"))
    ours, expected = getattr(np, family), numpy.issubdtype(like, getattr(numpy, family))
    x = np.zeros(1, dtype)
    assert np.issubdtype(x.dtype, ours) == numpy.issubdtype(like, ours) == expected
    assert isinstance(x[0], ours) == isinstance(like.type(0), ours) == expected
    assert not isinstance(x, ours)
    for kind in ("integral", ("bool", "real floating"), np.int8, "numeric"):
        assert np.isdtype(x.dtype, kind) == numpy.isdtype(like, kind)


@pytest.mark.parametrize("dtype", [dtype for dtype in NUMPY_DTYPES if dtype != "bool"])
def test_limits(dtype):
    query = "iinfo" if "int" in dtype else "finfo"
    ours, theirs = getattr(np, query)(np.zeros(1, dtype)), getattr(numpy, query)(dtype)
    assert vars(ours) == {name: getattr(theirs, name) for name in vars(ours)}


def test_limits_of_bfloat16():
    info = np.finfo(np.bfloat16)
    assert (info.eps, info.max, info.tiny) == (2**-7, (2 - 2**-7) * 2.0**127, 2**-126)
    assert repr(info) == "finfo(resolution=0.01, min=-3.39e+38, max=3.39e+38, dtype=bfloat16)"


def test_faults_are_ignored():
    with np.errstate(all="ignore"):
        assert np.seterr(**np.geterr()) == dict.fromkeys(numpy.geterr(), "ignore")
        check(np.ones(1) / 0, [np.inf])


def test_names():
    assert np.exceptions.AxisError is numpy.exceptions.AxisError
    assert (np.double, np.intp, np.bool_) == (np.float64, np.int64, np.bool)
    np.testing.assert_allclose(np.ones(2), 1)
    for name, subject in [("ma", "masked"), ("datetime64", "dates"), ("longdouble", "long")]:
        with pytest.raises(AttributeError, match=subject):
            getattr(np, name)
