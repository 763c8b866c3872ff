from harness import INEXACT, NUMPY_DTYPES, Input, Row


def for_dtypes(name, make, **options):
    """A row for a function that has no array to take its dtype from."""
    return Row(name, lambda np, x: make(np, x.dtype), (), smooth=False, **options)


def empty_like(np, x):
    made = np.empty_like(x)
    made[...] = x
    return made


ROWS = [
    Row("array", lambda np, x: np.array(x, ndmin=3), Input()),
    Row("array, of lists", lambda np, a, b: np.array([[a, b], [b, a]]), Input(), Input()),
    Row("asarray", lambda np, x: np.asarray(x, order="F"), Input()),
    Row("ascontiguousarray", lambda np, x: np.ascontiguousarray(x), Input()),
    Row("copy", lambda np, x: np.copy(x), Input()),
    Row("empty_like", empty_like, Input()),
    Row("zeros_like", lambda np, x: np.zeros_like(x), Input()),
    Row("ones_like", lambda np, x: np.ones_like(x, shape=(2, 5)), Input()),
    Row("full_like", lambda np, x: np.full_like(x, 2.5), Input()),
    Row("full, of an array", lambda np, x: np.full((2, *x.shape), x), Input()),
    for_dtypes("empty", lambda np, dtype: np.empty((2, 0), dtype)),
    for_dtypes("zeros", lambda np, dtype: np.zeros((2, 5), dtype)),
    for_dtypes("ones", lambda np, dtype: np.ones(3, dtype, order="F")),
    for_dtypes("full", lambda np, dtype: np.full((), 7, dtype)),
    for_dtypes("identity", lambda np, dtype: [np.identity(n, dtype) for n in (0, 1, 5)]),
    for_dtypes("eye", lambda np, dtype: [np.eye(3, 5, k, dtype) for k in (-9, -1, 0, 3, 9)]),
    for_dtypes(
        "indices",
        lambda np, dtype: [np.indices(shape, dtype) for shape in [(), (2,), (2, 0), (2, 1, 2)]],
    ),
    Row("indices, sparse", lambda np: [np.indices(s, sparse=True) for s in [(), (2,), (2, 3)]]),
    for_dtypes("arange, dtype", lambda np, dtype: np.arange(1, 9, 2, dtype), dtypes=NUMPY_DTYPES),
    Row(
        "arange",
        lambda np: [
            np.arange(*bounds)
            for bounds in [(0,), (5,), (3, -4, -2), (4, 2), (0.5, 2, 0.3), (2**62, 2**62 + 3)]
        ],
    ),
    Row(
        "linspace",
        lambda np: [np.linspace(2, 3, num, end, True) for num in (0, 1, 7) for end in (0, 1)],
    ),
    Row("linspace, integers", lambda np: np.linspace(-5, 5, 7, dtype="int32")),
    Row(
        "linspace, arrays",
        lambda np, a, b: np.linspace(a, b, 5, axis=-1),
        *((3, 1), (4,)),
        dtypes=INEXACT,
        ulps=4,
    ),
]
