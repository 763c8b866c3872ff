"""The functions that read and write by index, and those that make indices."""

import numpy
from arrax import npx
from harness import ALL, INEXACT, REAL, Input, Row

from rows.extensions import extension

CUBE, MATRIX = (2, 3, 4), (3, 4)
PICKS, STRAYS = Input((2, 5), -3, 2, dtype="int32"), Input((5,), -20, 20, dtype="int64")
MASK, SOME = Input(dtype="bool"), Input((3,), dtype="bool")
POINTS = Input((2, 6), -2, 1, dtype="int64")


def changing(name, *inputs, extra=(), **options):
    def call(np, x, *arguments):
        assert getattr(np, name.partition(",")[0])(x, *arguments, *extra) is None
        return x

    return Row(name, call, *inputs, **options)


def updated(x, points, values):
    x = x.copy()
    x[tuple(points)] = values
    return x


def added(x, points, values):
    x = x.copy()
    numpy.add.at(x, tuple(points), values)
    return x


def past_lengths(x, lengths):
    return numpy.where((numpy.arange(x.shape[1]) < lengths[:, None])[..., None], x, 7).astype(
        x.dtype
    )


ROWS = [
    Row("take", lambda np, x, i: [np.take(x, i), x.take(i, -1), np.take(x, -1)], CUBE, PICKS),
    *[
        Row(f"take, {mode}", lambda np, x, i, mode=mode: x.take(i, 1, mode=mode), CUBE, STRAYS)
        for mode in ["wrap", "clip"]
    ],
    *[
        Row(name, lambda np, x, name=name: getattr(np, name)(x), CUBE, static=False)
        for name in ["argwhere", "flatnonzero"]
    ],
    Row("where, alone", lambda np, x: np.where(x), MATRIX, static=False),
    Row(
        "compress",
        lambda np, x, m: [np.compress(m, x, 0), x.T.compress(m, axis=-1), x.compress(m[:1])],
        MATRIX,
        SOME,
        static=False,
    ),
    Row("extract", lambda np, m, x: np.extract(m, x), MASK, MATRIX, static=False),
    Row(
        "choose",
        lambda np, i, a, b: np.choose(i, [a, 1, b]),
        Input((3, 1), 0, 2, dtype="int8"),
        MATRIX,
        (4,),
    ),
    Row(
        "choose, modes",
        lambda np, i, x: [i.choose(x, mode=mode) for mode in ("wrap", "clip")],
        STRAYS,
        (6, 3, 1),
    ),
    Row(
        "select",
        lambda np, p, q, a, b: np.select([p, q, ~q[:1]], [a, 1, b], 2),
        MASK,
        MASK,
        MATRIX,
        (4,),
        dtypes=(*INEXACT, "int32"),
    ),
    changing("put", MATRIX, PICKS, (7,)),
    changing("put, wrap", MATRIX, STRAYS, (), extra=["wrap"]),
    changing("put_along_axis", MATRIX, Input((3, 2), -4, 3, dtype="int64"), (3, 1), extra=[1]),
    changing("putmask", MATRIX, MASK, (5,)),
    changing("place", MATRIX, MASK, (2,), static=False),
    changing("fill_diagonal", MATRIX, (2,)),
    changing("fill_diagonal, cube", (3, 3, 3), ()),
    changing("fill_diagonal, wrap", (9, 2), (2,), extra=[True]),
    Row("diag", lambda np, x, v: [np.diag(y, k) for y in (x, v) for k in (-1, 0, 2)], MATRIX, (4,)),
    Row("diagflat", lambda np, x: np.diagflat(x, -1), (3, 2)),
    Row("diag_indices", lambda np: [np.diag_indices(4), np.diag_indices(2, 3)]),
    Row("diag_indices_from", lambda np, x: np.diag_indices_from(x), (3, 3)),
    Row(
        "tri",
        lambda np: [np.tri(3), np.tri(2, 5, 1, "int8"), np.tri(4, 0), np.tri(3, k=-1, dtype=bool)],
    ),
    *[
        row
        for name in ["tril", "triu"]
        for row in [
            Row(
                name,
                lambda np, x, v, f=name: [getattr(np, f)(y, k) for y in (x, v) for k in (-1, 0, 2)],
                CUBE,
                (4,),
            ),
            Row(
                f"{name}_indices",
                lambda np, f=f"{name}_indices": [getattr(np, f)(4), getattr(np, f)(3, -1, 5)],
            ),
            Row(
                f"{name}_indices_from",
                lambda np, x, f=f"{name}_indices_from": getattr(np, f)(x, 1),
                MATRIX,
            ),
        ]
    ],
    Row(
        "ravel_multi_index",
        lambda np, i: np.ravel_multi_index(i, (5, 7)),
        Input((2, 4), 0, 4, dtype="uint8"),
    ),
    Row(
        "ravel_multi_index, modes",
        lambda np, i, j: np.ravel_multi_index((i, j), (5, 7), ("wrap", "clip"), "F"),
        STRAYS,
        PICKS,
    ),
    Row(
        "unravel_index",
        lambda np, i: [np.unravel_index(i, (2, 5, 7), order) for order in "CF"],
        Input(low=0, high=69, dtype="int16"),
    ),
    extension(
        "sequence_mask",
        lambda x, n: [
            npx.sequence_mask(x, n, True, 7, 1),
            npx.sequence_mask(x.swapaxes(0, 1), n, value=7),
        ],
        lambda x, n: [past_lengths(x, n), past_lengths(x, n).swapaxes(0, 1)],
        *((3, 4, 2), Input((3,), 0, 5, dtype="int32")),
        dtypes=REAL,
    ),
    extension(
        "boolean_mask",
        lambda x, m: npx.boolean_mask(x, m, 1),
        lambda x, m: x[:, m],
        CUBE,
        SOME,
        dtypes=ALL,
        static=False,
    ),
    extension("gather_nd", npx.gather_nd, lambda x, i: x[tuple(i)], CUBE, POINTS, dtypes=ALL),
    extension(
        "scatter_nd",
        lambda x, i: npx.scatter_nd(x, i, (2, 5, x.shape[1])),
        lambda x, i: updated(numpy.zeros((2, 5, x.shape[1]), x.dtype), i, x),
        *((6, 4), POINTS),
        dtypes=ALL,
    ),
    extension("index_add", npx.index_add, added, CUBE, POINTS, (6, 1), dtypes=ALL, ulps=4),
    extension("index_update", npx.index_update, updated, CUBE, POINTS, (4,), dtypes=ALL),
    extension(
        "arange_like",
        lambda x: [npx.arange_like(x, 1, 0.5, 2), npx.arange_like(x, axis=-1)],
        lambda x: [
            (1 + 0.5 * (numpy.arange(x.size) // 2)).astype(x.dtype).reshape(x.shape),
            numpy.arange(x.shape[-1]).astype(x.dtype),
        ],
        MATRIX,
        dtypes=REAL,
    ),
    extension("shape_array", npx.shape_array, lambda x: numpy.array(x.shape, "int64"), CUBE),
    extension(
        "flatten",
        lambda x: [npx.flatten(x), npx.flatten(x, 1), npx.flatten(x, start_dim=0, end_dim=-2)],
        lambda x: [x.ravel(), x.reshape(2, x[0].size), x.reshape(2 * x.shape[1], x.shape[2])],
        CUBE,
    ),
]
