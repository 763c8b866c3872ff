import numpy
from harness import REAL, Input, Row

SORTED = Input((4,), prepare=lambda x: numpy.sort(x, axis=None).reshape(x.shape))
WIDE = {"dtypes": [dtype for dtype in REAL if "float16" not in dtype], "static": False}

ROWS = [
    *[Row(f"sort, {a}", lambda np, x, a=a: np.sort(x, a), Input()) for a in (-1, 0, None)],
    *[
        Row(f"argsort, {axis}", lambda np, x, a=axis: x.argsort(a, kind="stable"), Input())
        for axis in (-1, 0, None)
    ],
    Row("searchsorted", lambda np, a, v: a.searchsorted(v, "right"), SORTED, Input()),
    Row(
        "searchsorted, sorter",
        lambda np, a, v: np.searchsorted(a, v, sorter=np.argsort(a)),
        *((4,), Input()),
    ),
    Row("histogram", lambda np, x: np.histogram(x, 5), Input(), ulps=2, smooth=False, **WIDE),
    Row("histogram, edges", lambda np, x: np.histogram(x, [-2, 0, 0.5, 3]), Input(), **WIDE),
    Row(
        "histogram, weights",
        lambda np, x, w: np.histogram(x, 4, (-2, 2), density=True, weights=w),
        *(Input(), Input(low=1, dtype="float64")),
        ulps=512,
        **WIDE,
    ),
]
