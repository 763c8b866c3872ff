"""Making, reading, writing and exchanging sparse arrays."""

import copy
import pickle
import threading

import numpy
import pytest
from arrax import np, sparse
from harness import ALL, assert_same, check
from harness.sparse import HUGE, STYPES, huge_matrix, thin
from harness.values import Case
from rows import ROWS
from test_operators import expectation

each_stype = pytest.mark.parametrize("stype", STYPES)


def check_parts(x, data, indices, indptr=None):
    check(x.data, data, x.dtype)
    check(x.indices, indices, "int64")
    if indptr is not None:
        check(x.indptr, indptr, "int64")


def test_a_matrix_from_each_kind_of_source():
    dense = [[0, 1, 0], [2, 0, 3], [0, 0, 0]]
    sources = [
        ([1, 2, 3], [1, 0, 2], [0, 1, 3, 3]),
        ([1, 4, 2, -1], numpy.array([1, 2, 0, 2], "uint8"), [0, 1, 4, 4]),
        ([3, 1, 1, 1], ([1, 0, 1, 1], [2, 1, 0, 0])),
        dense,
        np.array(dense).tostype("row_sparse"),
    ]
    for source in sources:
        x = sparse.csr_matrix(source, shape=(3, 3))
        assert (x.stype, x.nnz, x.dtype) == ("csr", 3, "int64")
        check_parts(x, [1, 2, 3], [1, 0, 2], [0, 1, 3, 3])
        check(x, dense, "int64")
    assert sparse.csr_matrix(sources[2]).shape == (2, 3)
    check(sparse.csr_matrix((2, 3), dtype="float32"), numpy.zeros((2, 3)), "float32")
    check(sparse.csr_matrix(([], [], [0, 0]), (1, 2)), [[0, 0]])


def test_rows_are_sorted_and_summed():
    x = sparse.row_sparse_array(([[1, 2], [3, 4], [5, 6]], [4, 1, 4]), dtype="float32")
    assert (x.stype, x.shape, x.nnz) == ("row_sparse", (5, 2), 4)
    check_parts(x, [[3, 4], [6, 8]], [1, 4])
    check(sparse.row_sparse_array(([], []), (2, 3)), numpy.zeros((2, 3)))
    assert sparse.zeros("row_sparse", (10**12, 4, 2)).data.shape == (0, 4, 2)
    assert not hasattr(x, "indptr")
    assert not hasattr(np.ones(2), "indices")


@pytest.mark.parametrize(
    ("parts", "error", "message"),
    [
        (([1], [3], [0, 1, 1]), ValueError, "column index 3 is out of bounds for 3 columns"),
        (([1], [-1], [0, 1, 1]), ValueError, "column index -1"),
        (([1], numpy.array([2**63], "uint64"), [0, 1, 1]), ValueError, "out of bounds"),
        (([1], [0], [0, 2, 1]), ValueError, "falls from 2 to 1 at row 1"),
        (([1], [0], [1, 1, 1]), ValueError, "not from 1 to 1"),
        (([1], [0], [0, 1, 5]), ValueError, "not from 0 to 5"),
        (([1], [0], [0, 1]), ValueError, r"2 items.*\(2, 3\)"),
        (([1], [0], []), ValueError, "empty"),
        (([1, 2], [0], [0, 1, 1]), ValueError, r"shape \(2,\)"),
        (([1], [0.5], [0, 1, 1]), TypeError, "integers, not float64"),
        (([1], ([2], [0])), ValueError, "row index 2 is out of bounds for 2 rows"),
        (([1], [0]), ValueError, "must be"),
        ([[1, 2]], ValueError, r"\(2, 3\).*\(1, 2\)"),
    ],
)
def test_malformed_parts_are_refused(parts, error, message):
    with pytest.raises(error, match=message):
        sparse.csr_matrix(parts, shape=(2, 3))


def test_other_refusals():
    with pytest.raises(ValueError, match="row index 7"):
        sparse.row_sparse_array(([[1.0]], [7]), (7, 1))
    with pytest.raises(ValueError, match=r"\(1, 1\).*\(1, 2\)"):
        sparse.row_sparse_array(([[1.0]], [0]), (7, 2))
    with pytest.raises(ValueError, match="two axes"):
        np.ones(3).tostype("csr")
    with pytest.raises(ValueError, match="an axis"):
        np.array(1.0).tostype("row_sparse")
    with pytest.raises(ValueError, match="too big"):
        sparse.csr_matrix(([1.0], ([4], [2**62])))
    with pytest.raises(IndexError, match="index 9"):
        sparse.zeros("row_sparse", (9, 2)).retain([9])
    with pytest.raises(TypeError, match="dense"):
        sparse.retain(np.ones((2, 2)), [0])


def test_indices_are_out_of_reach():
    indices, indptr = numpy.array([1, 0]), np.array([0, 1, 2])
    x = sparse.csr_matrix(([2.0, 3.0], indices, indptr))
    indices[...] = indptr[...] = 10**9
    for part in (x.indices, x.indptr):
        with pytest.raises(ValueError, match="read-only"):
            part[...] = 10**9
    assert not np.shares_memory(x.indices, x.indices)
    check(x @ np.ones(2), [2, 3])


@each_stype
@pytest.mark.parametrize("dtype", ALL)
def test_conversions(stype, dtype):
    for shape in [(6, 5), (0, 3), (3, 0), (1, 1)]:
        dense = np.array(thin(shape) * 9).astype(dtype)
        x = dense.tostype(stype)
        copies = [x.copy(), copy.deepcopy(x), pickle.loads(pickle.dumps(x)), sparse.array(x)]
        assert {same.stype for same in [x, np.array(x), x.astype("int8"), *copies]} == {stype}
        for same in [*copies, *(x.tostype(other) for other in (*STYPES, "default"))]:
            assert (same.shape, same.dtype, same.tolist()) == (shape, dense.dtype, dense.tolist())
        assert x.tobytes() == (dense + np.zeros((), dtype)).tobytes()


@each_stype
def test_retain(stype):
    dense = thin((8, 3))
    kept = np.array(dense).tostype(stype).retain([5, 1, -1, 5, 2])
    assert kept.stype == stype
    check(kept, dense * numpy.isin(numpy.arange(8), [1, 2, 5, 7])[:, None])


def test_scipy():
    scipy = pytest.importorskip("scipy.sparse")
    dense = thin((7, 5)).astype("float32")
    for kind in ("csr_matrix", "csr_array", "csc_matrix", "coo_array", "lil_matrix"):
        x = sparse.csr_matrix(getattr(scipy, kind)(dense))
        check(x, dense, "float32")
    assert scipy.isspmatrix_csr(x.asscipy())
    check(x.T.asscipy().toarray(), dense.T, "float32")
    check(sparse.row_sparse_array(x.asscipy()).asscipy().toarray(), dense, "float32")


VIEWS = [
    lambda x: x[2:5],
    lambda x: x[4:2],
    lambda x: x[::-2, 1::2],
    lambda x: x[3],
    lambda x: x[:, 2],
    lambda x: x[1:, None, :3],
    lambda x: x.T,
    lambda x: x.T[1:3],
    lambda x: x.reshape(3, 14)[1:],
    lambda x: x.reshape(-1)[5:29].reshape(4, 6),
    lambda x: x[2:4].view("complex128"),
]


@each_stype
@pytest.mark.parametrize("view", VIEWS)
def test_views_read_and_write(stype, view):
    dense = thin((7, 6))
    x = np.array(dense).tostype(stype)
    ours, theirs = view(x), view(dense)
    for values in (theirs.copy() * 2, 3, 0, thin(theirs.shape, seed=1)):
        ours[...] = theirs[...] = values
        check(ours, theirs, theirs.dtype)
        ours *= 2
        theirs *= 2
        check(x, dense)
    assert x.stype == stype


@each_stype
def test_every_kind_of_write_arrives(stype):
    def write(xp, x, other):
        x += other
        x[1, 2] = 5
        x[[0, 3], [1, 1]] = 7, 8
        x[x < 0] = 0
        x[2:4] = other[1:3]
        x[:3] = x[2:]
        x -= 1
        xp.multiply(x, other, out=x)
        xp.add(x, 2, out=x, where=other > 0)
        xp.add.at(x, [1, 1], 1)
        xp.fill_diagonal(x, 0)
        xp.cumsum(x, 1, out=x)
        x.sort(axis=0)
        x.flat[3] = -2
        return x

    dense, other = thin((5, 4)), thin((5, 4), seed=1)
    x = np.array(dense).tostype(stype)
    earlier = x.copy()
    assert write(np, x, np.array(other).tostype(stype)) is x
    check(earlier, dense)
    check(x, write(numpy, dense, other))
    x[:] = 0
    assert (x.stype, x.nnz) == (stype, 0)


def test_the_values_are_the_arrays_own():
    x = sparse.csr_matrix([[0.0, 1.0], [2.0, 0.0]])
    values = x.data
    x.data *= 2
    x *= 2
    x[1:].data[0] = 9
    check(x, [[0, 4], [9, 0]])
    check(values, [4, 9])
    with pytest.raises(ValueError, match="read-only"):
        x.T.data[0] = 1


def test_threads_lose_no_writes_to_their_own_rows():
    x = sparse.zeros("csr", (4, 20_000))

    def fill(row):
        for value in range(1, 11):
            x[row] = x[row] + value

    threads = [threading.Thread(target=fill, args=[row]) for row in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    check(x, numpy.full(x.shape, 55))


def test_other_libraries_get_copies_that_lose_no_writes():
    x = sparse.csr_matrix([[0.0, 1.0]])
    assert not numpy.asarray(x).flags.writeable
    assert numpy.array(x).flags.writeable and x.asnumpy().flags.writeable
    check(numpy.from_dlpack(x, copy=True), [[0, 1]])
    for share in (memoryview, numpy.from_dlpack, lambda x: numpy.asarray(x, copy=False)):
        with pytest.raises(BufferError, match="tostype"):
            share(x)


def test_printing():
    x = sparse.csr_matrix([[0, 1], [2, 0]])
    assert repr(x) == "array([[0, 1],\n       [2, 0]], stype='csr')"
    assert str(x) == "[[0 1]\n [2 0]]"
    assert str(huge_matrix()).startswith("[[1. 0. 0. ... 0. 0. 2.]")


@pytest.mark.parametrize(
    "call", [np.exp, np.sort, numpy.asarray, lambda x: x + 1, lambda x: x.tostype("default")]
)
def test_a_dense_copy_that_would_not_fit_is_refused(call):
    with pytest.raises(MemoryError, match=str(8 * HUGE[0] * HUGE[1])):
        call(huge_matrix())


def test_a_refused_write_changes_nothing():
    x = huge_matrix()
    with pytest.raises(MemoryError):
        x += 1
    with pytest.raises(MemoryError):
        x[:] = 1
    assert x.sum() == 6


@pytest.mark.parametrize("row", [row for row in ROWS if row.inputs], ids=repr)
def test_every_operator_takes_sparse_arrays(row, is_full):
    def stored(base, stype):
        return base.tostype(stype if base.ndim == 2 else "row_sparse") if base.ndim else base

    kinds = [("csr", "contiguous"), ("row_sparse", "contiguous"), ("csr", "transposed")]
    kinds += [(stype, layout) for stype in STYPES for layout in ("stepped", "broadcast") if is_full]
    for stype, layout in kinds:
        case = Case(row, row.dtypes[0], layout=layout)
        for spec, base in zip(row.inputs, case.bases, strict=True):
            if spec.low <= 0 <= spec.high and not spec.prepare and base.ndim == 2:
                base.flat[1::3] = 0
        want = expectation(row, case)
        if not isinstance(want, type):
            inputs = case.viewed(np, [stored(base, stype) for base in case.our_bases()])
            assert_same(row.ours(*inputs), want, row.ulps, f"{case.label}, {stype}")
