"""Joining, editing and padding, and the views that go with them."""

from harness import FLOAT, INEXACT, NUMPY_DTYPES, Input, Row

CUBE, MATRIX, VECTOR = (2, 3, 4), (3, 4), (4,)
BYTES = Input(low=0, high=255, dtype="uint8")
WIDTHS = ((2, 9), (7, 0))
SLICES = [slice(1, 3), slice(None, None, 2), slice(-2, None, -3), slice(9, 2)]


def plain(name, *inputs, **options):
    return Row(name, lambda np, *xs: getattr(np, name)(*xs), *inputs, **options)


def padded(mode, *, ulps=0, dtypes=NUMPY_DTYPES, **options):
    label = ", ".join(["pad", mode, *options])
    return Row(
        label, lambda np, x: np.pad(x, WIDTHS, mode, **options), MATRIX, ulps=ulps, dtypes=dtypes
    )


def strided(np, x):
    x = x.copy()
    return np.lib.stride_tricks.as_strided(x[1], (2, 5), (-x.itemsize, 2 * x.itemsize))


def copied(np, x, values, mask):
    np.copyto(x, values, where=mask)
    return x


ROWS = [
    *[plain(f"atleast_{rank}d", (), VECTOR, MATRIX, CUBE) for rank in (1, 2, 3)],
    Row("atleast_2d, alone", lambda np, x: np.atleast_2d(x), VECTOR),
    *[plain(name, CUBE) for name in ["fliplr", "flipud", "unstack"]],
    plain("broadcast_arrays", (3, 1), VECTOR, ()),
    Row("broadcast_shapes", lambda np: np.broadcast_shapes((6, 1, 1), 7, (5, 1), ())),
    Row("moveaxis", lambda np, x: [np.moveaxis(x, 0, -1), np.moveaxis(x, (0, 2), (1, 0))], CUBE),
    Row("rollaxis", lambda np, x: [np.rollaxis(x, 1, start) for start in range(-3, 4)], CUBE),
    Row("rot90", lambda np, x: [np.rot90(x, k, (2, 0)) for k in range(-1, 4)], CUBE),
    *[
        Row(
            f"{name}, {len(shape)} axes",
            lambda np, *xs, name=name: getattr(np, name)(xs),
            shape,
            shape,
        )
        for name in ["vstack", "hstack", "dstack", "column_stack"]
        for shape in [VECTOR, CUBE]
    ],
    *[
        Row(
            name,
            lambda np, x, name=name: [getattr(np, name)(x, at) for at in (2, [1, 9])],
            (2, 6, 8),
        )
        for name in ["vsplit", "hsplit", "dsplit"]
    ],
    Row("block", lambda np, a, b, c: np.block([[a, b], [c, 1, 2]]), MATRIX, (3, 2), VECTOR),
    Row("block, shallow", lambda np, x: [np.block(x), np.block([x, x]), np.block([[[x]]])], MATRIX),
    Row("append", lambda np, a, b: [np.append(a, b), np.append(a, b, 0)], MATRIX, (2, 4)),
    Row("delete", lambda np, x: [np.delete(x, at, -1) for at in [-1, *SLICES]], MATRIX),
    Row(
        "delete, listed",
        lambda np, x: [np.delete(x, at) for at in ([0, -1, 0], [])],
        MATRIX,
        static=False,
    ),
    Row(
        "delete, mask",
        lambda np, x, m: np.delete(x, m, 1),
        MATRIX,
        Input(VECTOR, dtype="bool"),
        static=False,
    ),
    Row("insert", lambda np, x, v: [np.insert(x, -1, v, 1), np.insert(x, 1, v)], MATRIX, (3,)),
    Row(
        "insert, listed",
        lambda np, x, v: [np.insert(x, at, v, 1) for at in ([1, -1, 1, 0, 1], [0])],
        MATRIX,
        (3, 5),
    ),
    Row("insert, slices", lambda np, x: [np.insert(x, at, 1, 1) for at in SLICES], MATRIX),
    Row("resize", lambda np, x: [np.resize(x, shape) for shape in (5, (7, 5), (0, 2), ())], MATRIX),
    Row(
        "trim_zeros",
        lambda np, x: [np.trim_zeros(np.pad(x, 2), trim) for trim in ("fb", "f", "B")],
        MATRIX,
        static=False,
    ),
    Row("copyto", copied, MATRIX, VECTOR, Input(dtype="bool")),
    Row("meshgrid", lambda np, *xs: np.meshgrid(*xs), (3,), VECTOR, (2,)),
    Row(
        "meshgrid, sparse",
        lambda np, *xs: np.meshgrid(*xs, indexing="ij", sparse=True),
        (3,),
        VECTOR,
    ),
    Row(
        "logspace",
        lambda np, a, b: np.logspace(a, b, 5, False, 2, axis=-1),
        (3, 1),
        VECTOR,
        ulps=16,
    ),
    Row("logspace, bases", lambda np, base: np.logspace(0, 2, 3, base=base), Input(low=1), ulps=16),
    Row(
        "geomspace",
        lambda np, a, b: np.geomspace(a, b, 5, axis=-1),
        Input((3, 1), 1),
        Input(VECTOR, 1),
        ulps=16,
        dtypes=("float64", "float32", "complex128"),
    ),
    Row("packbits", lambda np, x: [np.packbits(x), np.packbits(x, 0, bitorder="little")], MATRIX),
    Row(
        "unpackbits",
        lambda np, x: [np.unpackbits(x), np.unpackbits(x, 0, bitorder="little")],
        BYTES,
    ),
    Row(
        "unpackbits, count",
        lambda np, x: [np.unpackbits(x, 1, count) for count in (0, 11, -3, 45)],
        Input((3, 5), 0, 255, dtype="uint8"),
    ),
    *[padded(mode) for mode in ["constant", "edge", "reflect", "symmetric", "wrap", "maximum"]],
    *[padded(mode, reflect_type="odd", ulps=16) for mode in ["reflect", "symmetric"]],
    *[padded(mode, ulps=16) for mode in ["mean", "median"]],
    *[padded(mode, stat_length=((1, 2), (3, 9)), ulps=8) for mode in ["minimum", "mean", "median"]],
    padded("constant", constant_values=((1, 2), (3, 0))),
    padded("linear_ramp", end_values=(1, 5), ulps=8, dtypes=INEXACT),
    Row(
        "pad, learnt values",
        lambda np, x, v: np.pad(x, 1, constant_values=v),
        MATRIX,
        (2,),
        dtypes=FLOAT,
    ),
    Row(
        "stride_tricks.sliding_window_view",
        lambda np, x: np.lib.stride_tricks.sliding_window_view(x, (2, 2, 1), (1, -1, 0)),
        MATRIX,
    ),
    Row("stride_tricks.as_strided", strided, (5, 6)),
]
