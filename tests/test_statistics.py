"""Histograms, sets, order statistics and calculus, on the inputs that random rows do not draw."""

import warnings

import numpy
import pytest
from arrax import autograd, np
from harness import assert_same, check
from numpy import inf, nan

HOLES = [[1.0, nan, 3.0], [nan, nan, nan], [-inf, 2.0, 2.0]]
REPEATS = [2.0, nan, -0.0, 2.0, 0.0, nan, inf]
SPREAD = numpy.r_[numpy.arange(-2000, 22000, 5) / 1000, nan, inf, -inf]
EXTREME = numpy.array([-(2**63), -1, 0, 2**63 - 1, 2**63 - 2, 3, 4, 5, 6, 7])
UNSIGNED = numpy.array([2**64 - 1, 2**63, 2**63 - 1, 0, 3], "uint64")

CALLS = {
    "values on edges": lambda np: np.histogram(np.arange(101) / 100, 10),
    "values on many edges": lambda np: np.histogram(np.arange(5001) / 5000, 100),
    "single precision": lambda np: np.histogram(np.arange(5001, dtype="f") / 50, 100, (0.1, 90.1)),
    "nearly even edges": lambda np: np.histogram(SPREAD, np.arange(20) + np.arange(20) % 3 / 10),
    "uneven edges": lambda np: np.histogram(SPREAD, np.arange(20) ** 2 / 20),
    "equal values": lambda np: np.histogram([3, 3], 4),
    "NaN beyond a range": lambda np: np.histogram([nan, 1, inf, 2], 2, np.array([1, 2])),
    "repeated edges": lambda np: np.histogram([1, 2, 2, 3], [1, 2, 2, 3, 3]),
    "infinite edges": lambda np: np.histogram([-inf, 0, inf], [-inf, 0, inf]),
    "complex weights": lambda np: np.histogram([1, 2, 2], 2, weights=[1j, 2, 3]),
    "integer weights": lambda np: np.histogram([1, 2, 2], 2, weights=np.array([1, 2, 3], "int8")),
    "a grid of one axis": lambda np: np.histogramdd(np.array([1, 2, 4]), 3),
    "rows of edges": lambda np: np.histogram2d([1, 2], [3, 4], np.array([[0, 2, 3], [0, 4, 5]])),
    "nothing to count": lambda np: np.bincount(np.array([], "int64"), minlength=2),
    "digitize NaN": lambda np: np.digitize([nan, 1, -inf], [3, 1, 1, 0]),
    "digitize without edges": lambda np: np.digitize([1.0], []),
    "NaNs merge": lambda np: np.unique(REPEATS, True, True, True),
    "NaNs stay apart": lambda np: np.unique(REPEATS, return_counts=True, equal_nan=False),
    "complex NaNs merge": lambda np: np.unique([1j, complex(nan, 0), 1j, nan], return_counts=True),
    "rows with NaN": lambda np: np.unique([[1, nan], [0, 2], [1, nan], [0, 2]], axis=0),
    "NaN is in no set": lambda np: np.isin(REPEATS, REPEATS * 2),
    "sets with NaN": lambda np: [f(REPEATS, [nan, 2]) for f in (np.setxor1d, np.intersect1d)],
    "the widest range": lambda np: np.isin(EXTREME[:5], EXTREME[1:][::-1]),
    "a table at the limit": lambda np: np.isin(EXTREME, EXTREME[3:5], kind="table"),
    "across signs": lambda np: (np.isin(UNSIGNED, EXTREME), np.isin(EXTREME, UNSIGNED)),
    "order is kept": lambda np: np.setdiff1d([3, 1, 2], [1], assume_unique=True),
    "keys without axes": lambda np: np.lexsort([3, 1, 2]),
    "infinite medians": lambda np: np.median([[inf, inf], [1, inf], [-inf, inf]], 1),
    "a huge median": lambda np: np.median([1e308, 1.5e308, 1.7e308]),
    "nanmedian": lambda np: np.nanmedian(HOLES, 1),
    "quantile of NaN": lambda np: np.quantile(HOLES, [0.5, 1], 1, method="lower"),
    "nanquantile": lambda np: np.nanquantile(HOLES, [0.5, 1], 1),
    "many quantiles": lambda np: np.quantile(np.arange(129)[::-1], np.arange(129) / 128),
    "weights of zero": lambda np: np.quantile(
        [4, 1, 2, 3], [0, 0.5, 1], method="inverted_cdf", weights=[0, 0, 1, 1]
    ),
    **{
        name: lambda np, name=name: getattr(np, name)(HOLES, axis=1)
        for name in ["nansum", "nanprod", "nanmean", "nanvar", "nanmax", "nanmin", "nancumsum"]
    },
    "no freedom": lambda np: np.nanvar([1, nan, 2], ddof=2),
    "NaN before a cast": lambda np: np.nansum([1.5, nan], dtype="int64"),
    "one observation": lambda np: np.cov([[1.0], [2.0]]),
    "many differences": lambda np: np.diff([1, 2], 1000),
    "even coordinates": lambda np: np.gradient([1, nan, 3, 5], [0, 2, 4, 6]),
    "on the knots": lambda np: np.interp([0, 1, 2, 3, nan], [0, 1, 2, 3], [0.1, inf, 0.7, 0.3]),
    "beside infinity": lambda np: np.interp([0.5, 1.5, 2.5, inf], [0, 1, 2, 3], [1, inf, inf, 2]),
    "one knot": lambda np: np.interp([0, 1, 2], [1], [5], -1, 9),
    "repeated knots": lambda np: np.interp([0, 0.5, 1, 1.5, 2], [0, 0, 1, 1, 2, 2], range(6)),
    "half a period": lambda np: np.unwrap([0, 2, 0, 6, 0], period=4),
}

ERRORS = {
    "NaN without a range": (ValueError, lambda np: np.histogram([1, nan])),
    "a falling range": (ValueError, lambda np: np.histogram([1], range=(2, 1))),
    "falling edges": (ValueError, lambda np: np.histogram([1], [2, 1])),
    "no bins": (ValueError, lambda np: np.histogram([1], 0)),
    "half a bin": (TypeError, lambda np: np.histogram([1], 2.5)),
    "too many bins": (ValueError, lambda np: np.histogram([1, 1 + 2e-16], 10)),
    "an unknown rule": (ValueError, lambda np: np.histogram([1], "best")),
    "a rule with weights": (TypeError, lambda np: np.histogram([1], "auto", weights=[1])),
    "bins for other axes": (ValueError, lambda np: np.histogramdd(np.ones((3, 2)), [1, 2, 3])),
    "a negative bin": (ValueError, lambda np: np.bincount([5, -1])),
    "edges that turn": (ValueError, lambda np: np.digitize([1], [1, 3, 2])),
    "a rank outside": (ValueError, lambda np: np.partition([1, 2], 2)),
    "sorting flat in place": (TypeError, lambda np: np.ones((2, 2)).sort(axis=None)),
    "sorting what is read-only": (ValueError, lambda np: np.broadcast_to(1, 3).sort()),
    "no keys": (TypeError, lambda np: np.lexsort([])),
    "a share outside": (ValueError, lambda np: np.percentile([1], 101)),
    "a share of NaN": (ValueError, lambda np: np.quantile([1], nan)),
    "weights to interpolate": (ValueError, lambda np: np.quantile([1], 0.5, weights=[1])),
    "no weight": (ValueError, lambda np: np.quantile([1], 1, method="inverted_cdf", weights=[0])),
    "weights that cancel": (ZeroDivisionError, lambda np: np.average([1, 2], weights=[1, -1])),
    "weights without an axis": (TypeError, lambda np: np.average([[1, 2]], weights=[1, 1])),
    "nothing but NaN": (ValueError, lambda np: np.nanargmax(HOLES, 1)),
    "an integer mean": (TypeError, lambda np: np.nanmean([1.0], dtype="int64")),
    "half an observation": (TypeError, lambda np: np.cov([1, 2], fweights=[1, 1.5])),
    "a running sum without an axis": (ValueError, lambda np: np.cumulative_sum([[1]])),
    "a negative order": (ValueError, lambda np: np.diff([1], -1)),
    "a float among integers": (TypeError, lambda np: np.ediff1d([1], 0.5)),
    "too many spacings": (TypeError, lambda np: np.gradient([1, 2], 1, 1)),
    "no period": (ValueError, lambda np: np.interp(1, [1], [1], period=0)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_special_inputs(call):
    with warnings.catch_warnings(action="ignore"):
        expected = call(numpy)
    assert_same(call(np), expected)


@pytest.mark.parametrize("library", [numpy, np], ids=["numpy", "arrax"])
@pytest.mark.parametrize(("error", "call"), ERRORS.values(), ids=ERRORS)
def test_errors(library, error, call):
    with warnings.catch_warnings(action="ignore"), pytest.raises(error):
        call(library)


def test_partition_in_place_writes_through_a_view():
    x = np.array([[5, 1, 4, 2, 3], [9, 8, 7, 6, 5]])
    assert x[0].partition(kth=2) is None
    check(x[:, 2], [3, 7], "int64")
    check(np.sort(x[0, :2]), [1, 2], "int64")


def test_results_have_names():
    assert np.unique_all([1])._fields == numpy.unique_all([1])._fields


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nansum", [1, 0, 1]),
        ("nanprod", [3, 0, 1]),
        ("nanmean", [0.5, 0, 0.5]),
        ("nanvar", [-1, 0, 1]),
        ("nanstd", [-0.5, 0, 0.5]),
        ("nanmax", [0, 0, 1]),
        ("nanmedian", [0.5, 0, 0.5]),
    ],
)
def test_nan_gets_no_gradient(name, expected):
    x = np.array(HOLES[0])
    x.attach_grad()
    with autograd.record():
        y = getattr(np, name)(x)
    y.backward()
    check(x.grad, expected)
