import numpy
from harness import Input, Row

SORTED = Input((4,), prepare=lambda x: numpy.sort(x, axis=None).reshape(x.shape))


def settled(np, partitioned):
    """What a partition at ranks 2 and -2 fixes, whatever the algorithm."""
    return np.sort(partitioned[:2], 0), partitioned[2], partitioned[-2]


def in_place(np, x):
    copy = x.copy()
    assert copy.T.sort() is None
    return copy


ROWS = [
    *[Row(f"sort, {a}", lambda np, x, a=a: np.sort(x, a), Input()) for a in (-1, 0, None)],
    Row("sort, in place", in_place, Input()),
    *[
        Row(f"argsort, {axis}", lambda np, x, a=axis: x.argsort(a, kind="stable"), Input())
        for axis in (-1, 0, None)
    ],
    Row("searchsorted", lambda np, a, v: a.searchsorted(v, "right"), SORTED, Input()),
    Row(
        "searchsorted, sorter",
        lambda np, a, v: np.searchsorted(a, v, sorter=np.argsort(a)),
        *((4,), Input()),
    ),
    Row("partition", lambda np, x: settled(np, np.partition(x, (2, -2), 0)), (9, 4)),
    Row("partition, flat", lambda np, x: np.partition(x, 5, None)[5], Input()),
    Row(
        "argpartition",
        lambda np, x: settled(np, np.take_along_axis(x, x.argpartition([-2, 2], 0), 0)),
        (9, 4),
    ),
    Row("lexsort", lambda np, x: np.lexsort(x), (5, 4)),
    Row("lexsort, axis", lambda np, a, b: np.lexsort((a, b.real > 0), 0), Input(), Input()),
    Row("sort_complex", lambda np, x: np.sort_complex(x), Input()),
]
