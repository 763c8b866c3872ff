import numpy
from harness import COMPLEX, INEXACT, REAL, Input, Row
from harness.values import SIGNED


def rising(x):
    return numpy.cumsum(x).reshape(x.shape)


STEPS = Input((4,), 1, 3, "float64", prepare=rising)
# Never broadcast, since the slope of a constant is all rounding error in NumPy.
UNEVEN = Input(prepare=numpy.copy)
KNOTS = Input((5,), 1, 2, prepare=rising)
WITH_SIGNS = {"dtypes": INEXACT + SIGNED}

ROWS = [
    Row("diff", lambda np, x: np.diff(x), Input()),
    Row("diff, twice", lambda np, x: np.diff(x, 2, 0), Input(), ulps=2),
    Row("diff, ends", lambda np, x, end: np.diff(x, prepend=1, append=end), Input(), (3, 2)),
    Row("ediff1d", lambda np, x: np.ediff1d(x), Input()),
    Row("ediff1d, ends", lambda np, x, end: np.ediff1d(x, end, end.T), Input(), (2, 2)),
    Row("gradient", lambda np, x: np.gradient(x), Input(), ulps=2),
    Row("gradient, spacing", lambda np, x: np.gradient(x, 0.5, edge_order=2), UNEVEN, ulps=16),
    *[
        Row(
            f"gradient, coordinates with edges of order {order}",
            lambda np, x, at, order=order: np.gradient(x, at, axis=-1, edge_order=order),
            *(UNEVEN, STEPS),
            dtypes=REAL + COMPLEX,
            ulps=16,
        ).where_numpy_answers()
        for order in (1, 2)
    ],
    Row(
        "trapezoid",
        lambda np, y: np.trapezoid(y, dx=0.5, axis=0),
        Input(low=0),
        ulps=64,
        **WITH_SIGNS,
    ),
    Row(
        "trapezoid, vector",
        lambda np, y, x: np.trapezoid(y, x),
        Input(low=0),
        Input((4,), 1, 3, prepare=lambda x: numpy.sort(x, None).reshape(x.shape)),
        ulps=64,
        **WITH_SIGNS,
    ),
    Row(
        "trapezoid, grid",
        lambda np, y, x: np.trapezoid(y, x),
        (3, 5),
        (3, 5),
        ulps=64,
        **WITH_SIGNS,
    ),
    Row(
        "interp",
        lambda np, x, xp, fp: np.interp(x, xp, fp),
        *(Input(low=0, high=9), KNOTS, (5,)),
        ulps=4,
    ),
    Row(
        "interp, ends",
        lambda np, x, fp: np.interp(x, [-2, 0, 0.5, 1, 2], fp, -7, 7),
        *(Input(dtype="float64"), (5,)),
        ulps=4,
    ),
    Row(
        "interp, period",
        lambda np, x, fp: np.interp(x, [7, -1, 0.5, 1, 2], fp, period=-3.5),
        *(Input(dtype="float64"), (5,)),
        ulps=4,
    ),
    Row(
        "unwrap",
        lambda np, x: np.unwrap(x),
        Input((3, 9), -9, 9),
        ulps=16,
        dtypes=REAL[:2] + SIGNED,
    ),
    *[
        Row(
            f"unwrap, period {period}",
            lambda np, x, period=period: np.unwrap(x, 3, 0, period=period),
            Input((9, 4), -9, 9),
            ulps=64,
            dtypes=REAL[:2] + SIGNED,
        )
        for period in (4, 5)
    ],
]
