from harness import NUMPY_DTYPES, Input, Row


def overlaps(function, x):
    return [function(x[:, ::2], other) for other in (x[:, 1::2], x[0], x.copy(), x[:0])]


ROWS = [
    Row("asfortranarray", lambda np, x: np.asfortranarray(x).ravel("K"), Input()),
    Row("asarray_chkfinite", lambda np, x: np.asarray_chkfinite(x), Input()),
    Row("shares_memory", lambda np, x: overlaps(np.shares_memory, x), Input()),
    Row("may_share_memory", lambda np, x: overlaps(np.may_share_memory, x), Input()),
    Row(
        "reinterpret",
        lambda np, x: x.copy().view("uint8"),
        Input(),
        dtypes=NUMPY_DTYPES,
        static=False,
    ),
    Row(
        "reinterpret, parts",
        lambda np, x: x.copy().view("float64"),
        Input(),
        dtypes=["complex128"],
    ),
]
