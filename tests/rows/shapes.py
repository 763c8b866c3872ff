from harness import Input, Row

CUBE = (2, 3, 4)
COUNTS = Input((4,), 0, 3, dtype="int64")

ROWS = [
    Row("reshape", lambda np, x: x.reshape(2, -1), CUBE),
    Row("reshape, column-major", lambda np, x: np.reshape(x, (-1, 2), order="F"), CUBE),
    *[Row(f"ravel, {order}", lambda np, x, o=order: np.ravel(x, o), CUBE) for order in "CFAK"],
    Row("ravel, flatten", lambda np, x: x.flatten("F"), CUBE),
    Row("transpose", lambda np, x: x.transpose(1, -1, 0), CUBE),
    Row("swapaxes", lambda np, x: np.swapaxes(x, 0, -1), CUBE),
    Row("matrix_transpose", lambda np, x: x.mT, CUBE),
    Row("expand_dims", lambda np, x: np.expand_dims(x, (-1, 0)), Input()),
    Row("squeeze", lambda np, x: np.squeeze(x), (1, 3, 1, 4)),
    Row("squeeze, axis", lambda np, x: x.squeeze(-2), (1, 3, 1, 4)),
    Row("flip", lambda np, x: [np.flip(x), np.flip(x, (0, -1))], CUBE),
    Row("broadcast_to", lambda np, x: np.broadcast_to(x, (2, *x.shape[:1], 5)), (3, 1)),
    Row("diagonal", lambda np, x: [x.diagonal(k, -1, 1) for k in (-1, 0, 2, 900)], CUBE),
    Row("concatenate", lambda np, a, b: np.concatenate([a, b, a], axis=1), (3, 4), (3, 2)),
    Row("concatenate, flat", lambda np, a, b: np.concatenate((a, b), axis=None), (3, 4), (5,)),
    Row("concatenate, mixed", lambda np, *xs: np.concatenate(xs), Input(), Input(dtype="int16")),
    Row("stack", lambda np, a, b: np.stack([a, b], -1), Input(), Input()),
    Row("split", lambda np, x: np.split(x, 3, axis=1), (4, 6)),
    Row("split, indices", lambda np, x: np.split(x, [1, -1, 9, 2], -1), Input()),
    Row("array_split", lambda np, x: np.array_split(x, 3, -1), Input()),
    Row("roll", lambda np, x: np.roll(x, -5), Input()),
    Row("roll, axes", lambda np, x: np.roll(x, (1, -7, 2), (0, 2, -1)), CUBE),
    Row("roll, one shift", lambda np, x: np.roll(x, 13, (0, 1, 2)), CUBE),
    Row("tile", lambda np, x: [np.tile(x, reps) for reps in (2, (2, 1, 3), (0, 1), ())], Input()),
    Row("repeat", lambda np, x: [np.repeat(x, 2), x.repeat(3, -1), x.repeat(0, 0)], Input()),
    Row("repeat, counts", lambda np, x, n: np.repeat(x, n, -1), Input(), COUNTS, static=False),
]
