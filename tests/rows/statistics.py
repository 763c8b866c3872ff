import numpy
from harness import ALL, FLOAT, INEXACT, Input, Row


def with_holes(x):
    """Makes every fifth element NaN, if the dtype has that."""
    holes = numpy.arange(x.size).reshape(x.shape) % 5 == 2
    return numpy.where(holes, numpy.nan, x) if x.dtype.kind in "fc" else x


CUBE = (2, 3, 4)
HOLED = Input((6, 4), -1, prepare=with_holes)
HOLED_NEAR_ONE = Input((6, 7), 0.9, 1.1, prepare=with_holes)
SUMS = {"ulps": 64}
METHODS = [
    *["inverted_cdf", "averaged_inverted_cdf", "closest_observation"],
    *["interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased"],
    *["normal_unbiased", "lower", "higher", "midpoint", "nearest"],
]
SHARES = [0, 0.1, 0.25, 0.3125, 0.5, 0.93, 1]
WEIGHTS = Input((7,), 1, 4, "int64")


def varied(*shape):
    """An input that is never broadcast, which would leave only rounding errors to compare."""
    return Input(shape, prepare=numpy.copy)


def over_axes(name, spec, axes=(None, 0, -1), **options):
    return [
        Row(f"{name}, {axis}", lambda np, x, a=axis: getattr(np, name)(x, axis=a), spec, **options)
        for axis in axes
    ]


ROWS = [
    *over_axes("ptp", CUBE, [None, (0, 2)]),
    *over_axes("count_nonzero", CUBE, [None, 1, (0, 2)]),
    *over_axes("average", (2, 5), **SUMS),
    Row(
        "average, weights",
        lambda np, x, w: np.average(x, (2, 0), w, returned=True, keepdims=True),
        *(Input(CUBE, 0), Input((4, 2), 1)),
        dtypes=(*INEXACT, "int8", "uint64"),
        ulps=256,
    ),
    Row("cumulative_sum", lambda np, x: np.cumulative_sum(x), Input((4,), 0), **SUMS),
    Row(
        "cumulative_prod",
        lambda np, x: np.cumulative_prod(x, axis=0, include_initial=True),
        (5, 4),
        **SUMS,
    ),
    *over_axes("median", CUBE, [None, 0, 1], ulps=1),
    *over_axes("median", (2, 5, 6), [(0, 2), ()], ulps=1),
    Row(
        "median, NaN wins",
        lambda np, x: np.median(x, 1, keepdims=True),
        HOLED,
        dtypes=FLOAT,
        ulps=1,
        smooth=False,
    ),
    *over_axes("nanmedian", HOLED, ulps=1),
    *[
        Row(
            f"quantile, {method}",
            lambda np, x, method=method: np.quantile(x, SHARES, 0, method=method),
            (8, 4),
            dtypes=("float64", "float32", "uint8", "complex64"),
            ulps=4,
        )
        for method in METHODS
    ],
    Row("quantile, of a number", lambda np, x: np.quantile(x, 0.3), Input(), ulps=4),
    Row("quantile, at an end", lambda np, x: np.quantile(x, 1, 1, keepdims=True), Input()),
    Row(
        "quantile, varying shares",
        lambda np, x, q: np.quantile(x, q, (0, 1), keepdims=True),
        *((2, 5, 6), Input((2, 2), 0, 1)),
        dtypes=("float64", "float32"),
        ulps=16,
    ),
    Row(
        "percentile",
        lambda np, x: np.percentile(x, [25, 99.5], -1),
        (3, 7),
        ulps=4,
        dtypes=FLOAT[:2],
    ),
    Row(
        "percentile, weights",
        lambda np, x, w: np.percentile(x, [0, 30, 50, 100], 1, method="inverted_cdf", weights=w),
        *((3, 7), WEIGHTS),
    ),
    Row("nanquantile", lambda np, x: np.nanquantile(x, 0.4, 0), HOLED, ulps=4),
    Row(
        "nanpercentile",
        lambda np, x: np.nanpercentile(x, [10, 50], 1),
        HOLED_NEAR_ONE,
        ulps=4,
        dtypes=["float64"],
    ),
    Row(
        "nanquantile, weights",
        lambda np, x, w: np.nanquantile(x, SHARES, 1, method="inverted_cdf", weights=w),
        *(HOLED_NEAR_ONE, Input((6, 7), 1, 4, "int64")),
    ),
    *[
        row
        for name in ["nansum", "nanmean", "nanvar", "nanstd", "nancumsum"]
        for row in over_axes(name, HOLED, **SUMS)
    ],
    *[row for name in ["nanprod", "nancumprod"] for row in over_axes(name, HOLED_NEAR_ONE, **SUMS)],
    *[
        row
        for name in ["nanmax", "nanmin", "nanargmax", "nanargmin"]
        for row in over_axes(name, HOLED, dtypes=ALL)
    ],
    Row(
        "nanvar, options",
        lambda np, x: np.nanvar(x, 0, ddof=1, keepdims=True, where=~(x.real > 2.7)),
        HOLED,
        **SUMS,
    ),
    Row("cov", lambda np, x: np.cov(x), varied(3, 9), **SUMS),
    Row("cov, of a vector", lambda np, x: np.cov(x, bias=True), varied(9), **SUMS),
    Row(
        "cov, weights",
        lambda np, x, y, f, a: np.cov(x, y, False, fweights=f, aweights=a),
        *(varied(7, 2), varied(7), WEIGHTS, Input((7,), 1, dtype="float64")),
        **SUMS,
    ).where_numpy_answers(),
    Row("corrcoef", lambda np, x, y: np.corrcoef(x, y), varied(3, 19), varied(19), **SUMS),
]
