"""The methods of ufuncs, for one of each way that they are computed."""

from harness import NUMPY_DTYPES, Input, Row

TERMS = Input(low=1, high=2)
PICKS = Input((6,), -3, 2, dtype="int64")
MASK = Input(dtype="bool")
NAMES = [
    "add",
    "multiply",
    "maximum",
    "logaddexp",
    "gcd",
    "logical_xor",
    "subtract",
    "divide",
    "heaviside",
]
# Sequential sums and products in a narrow float drift from pairwise ones, or overflow.
DTYPES = tuple(dtype for dtype in NUMPY_DTYPES if dtype != "float16")


def method(label, call, *inputs, names=NAMES, **options):
    verb, comma, detail = label.partition(",")
    return [
        Row(
            f"ufunc.{verb}, {name}{comma}{detail}",
            lambda np, *xs, name=name: call(getattr(np, name), *xs),
            *inputs,
            dtypes=DTYPES,
            ulps=64,
            **options,
        )
        for name in names
    ]


def updated(ufunc, x, *arguments):
    assert ufunc.at(x, *arguments) is None
    return x


ROWS = [
    *method(
        "reduce",
        lambda f, x: [f.reduce(x), f.reduce(x, 0, keepdims=True, initial=1)],
        Input((5, 4), 1, 2),
    ),
    *method("reduce, all axes", lambda f, x: f.reduce(x, None), (2, 4), names=["fmin", "hypot"]),
    *method(
        "reduce, where",
        lambda f, x, mask: f.reduce(x, -1, initial=2, where=mask),
        *(TERMS, MASK),
        names=["minimum", "subtract"],
    ),
    *method("accumulate", lambda f, x: f.accumulate(x, -1), Input((3, 5), 1, 2)),
    *method(
        "reduceat",
        lambda f, x: f.reduceat(x, [0, 3, 1, 1, 2]),
        Input((6, 4), 1, 2),
        names=["add", "subtract"],
    ),
    *method(
        "reduceat",
        lambda f, x: f.reduceat(x, [4, 0, 2], -1),
        Input((3, 6), 1, 2),
        names=["multiply", "maximum", "heaviside"],
        static=False,
    ),
    *method(
        "outer",
        lambda f, a, b: f.outer(a, b),
        TERMS,
        Input((2,), 1, 2),
        names=["subtract", "less", "divmod"],
    ),
    *method("at", updated, Input((5, 4), 1, 2), PICKS, Input((6, 1), 1, 2), static=False),
    *method("at, unary", updated, Input((5, 4), 1, 2), PICKS, names=["negative"], static=False),
    *method(
        "at, columns",
        lambda f, x, i: updated(f, x, (slice(1, None), i), 2),
        *(Input((3, 5), 1, 2), PICKS),
        names=["add", "power"],
        static=False,
    ),
    *method("at, a view", lambda f, x: updated(f, x, -1, 2), TERMS, names=["multiply"]),
]
