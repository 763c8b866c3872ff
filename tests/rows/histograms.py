import numpy
from harness import REAL, Input, Row

WIDE = {"dtypes": [dtype for dtype in REAL if "float16" not in dtype]}
WEIGHTS = Input(low=1, dtype="float64")
RISING = Input((5,), prepare=lambda x: numpy.sort(x, axis=None).reshape(x.shape))
ESTIMATORS = ["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"]

ROWS = [
    Row("histogram", lambda np, x: np.histogram(x, 5), Input(), ulps=2, **WIDE),
    Row("histogram, edges", lambda np, x: np.histogram(x, [-2, 0, 0.5, 3]), Input(), **WIDE),
    Row(
        "histogram, weights",
        lambda np, x, w: np.histogram(x, 4, (-2, 2), density=True, weights=w),
        *(Input(), WEIGHTS),
        ulps=512,
        **WIDE,
    ),
    *[
        Row(
            f"histogram_bin_edges, {rule}",
            lambda np, x, rule=rule, span=span: np.histogram_bin_edges(x, rule, span),
            Input((4, 5), -20, 20),
            ulps=2,
            static=False,
            **WIDE,
        )
        for rule, span in [*((rule, None) for rule in ESTIMATORS), ("auto", (-5, 9))]
    ],
    Row("histogramdd", lambda np, x: np.histogramdd(x, (2, 3)), (4, 2), ulps=2, **WIDE),
    Row(
        "histogramdd, options",
        lambda np, x, w: np.histogramdd(list(x), [[-4, 0, 1, 4], 2], [None, (-4, 4)], True, w),
        *((2, 9), Input((9,), 1, dtype="float64")),
        ulps=16,
        **WIDE,
    ),
    *[
        Row(
            f"histogram2d, {bins}",
            lambda np, x, y, bins=bins: np.histogram2d(x, y, bins),
            *((4,), (4,)),
            ulps=2,
            **WIDE,
        )
        for bins in (3, [2, 5], [-1, 0, 2])
    ],
    Row(
        "bincount", lambda np, x: np.bincount(x), Input((4,), 0, 50), static=False
    ).where_numpy_answers(),
    Row(
        "bincount, weights",
        lambda np, x, w: np.bincount(x, w, minlength=12),
        *(Input((9,), 0, 9, "int64"), (9,)),
        ulps=2,
        static=False,
    ),
    Row("digitize", lambda np, x, edges: np.digitize(x, edges), Input(), RISING, dtypes=REAL),
    Row(
        "digitize, falling",
        lambda np, x, edges: np.digitize(x, edges[::-1], right=True),
        *(Input(), RISING),
        dtypes=REAL,
    ),
]
