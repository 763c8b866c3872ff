from harness import INTEGER, NUMPY_DTYPES, Input, Row

VARYING = {"static": False}
EVERYTHING = {"return_index": True, "return_inverse": True, "return_counts": True}
PAIR = (Input(), Input((4,), -1, 5))
WIDE = Input((40,), -100, 100)

ROWS = [
    Row("unique", lambda np, x: np.unique(x), Input(), **VARYING),
    Row("unique, counts", lambda np, x: np.unique(x, return_counts=True), Input(), **VARYING),
    *[
        Row(
            f"unique, everything along {axis}",
            lambda np, x, axis=axis: np.unique(x, axis=axis, **EVERYTHING),
            Input((4, 2, 2), 0, 1),
            dtypes=NUMPY_DTYPES,
            **VARYING,
        )
        for axis in (None, 0, -1)
    ],
    Row("unique_all", lambda np, x: np.unique_all(x), Input(), **VARYING),
    Row("unique_counts", lambda np, x: np.unique_counts(x), Input(), **VARYING),
    Row("unique_inverse", lambda np, x: np.unique_inverse(x), Input(), **VARYING),
    Row("unique_values", lambda np, x: np.sort(np.unique_values(x)), Input(), **VARYING),
    Row("isin", lambda np, a, b: np.isin(a, b), *PAIR),
    Row("isin, invert", lambda np, a: np.isin(a, a[::2], invert=True), WIDE),
    Row("isin, sort", lambda np, a, b: np.isin(a, b, kind="sort"), *PAIR),
    Row("isin, table", lambda np, a, b: np.isin(a, b, kind="table"), *PAIR),
    Row(
        "isin, of two dtypes",
        lambda np, a, b: np.isin(a, b),
        *(WIDE, Input((40,), -100, 100, "int16")),
        dtypes=(*INTEGER, "float32"),
    ),
    Row("intersect1d", lambda np, a, b: np.intersect1d(a, b), *PAIR, **VARYING),
    Row(
        "intersect1d, indices",
        lambda np, a: np.intersect1d(a[5:], a[:-5], return_indices=True),
        WIDE,
        **VARYING,
    ),
    Row("union1d", lambda np, a, b: np.union1d(a, b), *PAIR, **VARYING),
    Row("setdiff1d", lambda np, a, b: np.setdiff1d(a, b), *PAIR, **VARYING),
    Row("setxor1d", lambda np, a, b: np.setxor1d(a, b), *PAIR, **VARYING),
]
