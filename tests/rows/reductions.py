from harness import ALL, INEXACT, REAL, Input, Row

CUBE = (2, 3, 4)
MASK = Input(dtype="bool")
NEAR_ONE = Input(CUBE, 0.99, 1.01)
AXES = [None, 0, -1, (0, 2), ()]
SUMS = {"ulps": 64}
# The imaginary parts would make a long product overflow.
PRODUCTS = {"ulps": 512, "dtypes": (*REAL, "bool")}


def over_axes(name, spec=CUBE, axes=AXES, **options):
    return [
        Row(f"{name}, {axis}", lambda np, x, a=axis: getattr(np, name)(x, axis=a), spec, **options)
        for axis in axes
    ]


def into(np, x, out):
    assert x.sum(axis=0, out=out) is out
    return out


ROWS = [
    *over_axes("sum", Input(CUBE, -1), **SUMS),
    *over_axes("mean", Input(CUBE, -1), **SUMS),
    *over_axes("var", **SUMS),
    *over_axes("std", **SUMS),
    *over_axes("prod", NEAR_ONE, **PRODUCTS),
    *[row for name in ["max", "min", "all", "any"] for row in over_axes(name)],
    *[row for name in ["argmax", "argmin"] for row in over_axes(name, axes=[None, 0, -1])],
    *over_axes("cumsum", Input(CUBE, -1), [None, 1, -1], **SUMS),
    *over_axes("cumprod", NEAR_ONE, [1, -1], **PRODUCTS),
    Row("prod, of any sign", lambda np, x: x.prod(axis=0), (5, 4), ulps=8),
    Row("cumprod, of any sign", lambda np, x: x.cumprod(axis=0), (5, 4), ulps=8),
    Row("sum, keepdims", lambda np, x: x.sum(1, keepdims=True), Input(CUBE, 0), **SUMS),
    Row("sum, dtype", lambda np, x: x.sum(dtype="int8"), Input(), dtypes=(*REAL, "bool")),
    Row("sum, out", into, Input(low=0), (4,), **SUMS),
    Row("sum, where", lambda np, x, m: x.sum(1, initial=2, where=m), Input(low=0), MASK, **SUMS),
    Row("max, where", lambda np, x, m: x.max(0, initial=1, where=m), Input(), MASK, dtypes=ALL),
    Row("all, where", lambda np, x, m: x.all(0, where=m), Input(), MASK),
    Row("argmax, keepdims", lambda np, x: x.argmax(keepdims=True), CUBE),
    Row(
        "mean, where",
        lambda np, x, m: x.mean(where=m),
        *(Input(low=0), MASK),
        **SUMS,
    ),
    Row("std, ddof", lambda np, x: x.std(-1, ddof=1, keepdims=True), Input(), **SUMS),
    Row("var, where", lambda np, x: x.var(-1, where=x.real > -2), (3, 9), **SUMS),
    Row(
        "var, mean", lambda np, x, m: np.var(x, 1, mean=m), Input(), (3, 1), dtypes=INEXACT, **SUMS
    ),
]
