from harness import Input, Row

CUBE = (2, 3, 4)
PICKS = Input((6,), -3, 2, dtype="int32")
MASK = Input(dtype="bool")


def assigned(select):
    def call(np, x, values, *indices):
        x[select(*indices)] = values
        return x

    return call


def shifted(np, x):
    x[1:] = x[:-1]
    x[:, 0] *= x[:, -1]
    return x


ROWS = [
    Row("getitem", lambda np, x: [x[-1, ::-2], x[..., None, 1:], x[1, 0, 2]], CUBE),
    Row("getitem, array", lambda np, x, i: [x[:, i], x[1, :, i], x[..., i, i]], CUBE, PICKS),
    Row("getitem, mask", lambda np, x, m: [x[0][m], x[:, m]], CUBE, MASK, static=False),
    Row("setitem", assigned(lambda: (slice(None, None, -2), ...)), Input(), (4,)),
    Row("setitem, overlapping", shifted, Input(), ulps=2),
    Row("setitem, repeated indices", assigned(lambda i: i), Input(), (6, 4), PICKS),
    Row("setitem, mask", assigned(lambda m: m), Input(), (), MASK),
    Row(
        "setitem, mask of rows",
        assigned(lambda m: m),
        *(Input(), (4,), Input((3,), dtype="bool")),
        static=False,
    ),
    Row("nonzero", lambda np, x: np.nonzero(x), Input(), static=False),
    Row(
        "take_along_axis",
        lambda np, x, i: np.take_along_axis(x, i, 1),
        *(Input(), Input((3, 5), -4, 3, dtype="int64")),
    ),
]
