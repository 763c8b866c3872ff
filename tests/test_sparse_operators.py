"""The operators that work on a sparse array's parts, and gradients through them."""

import os
import subprocess
import sys

import arrax
import numpy
import pytest
from arrax import autograd, np, npx, sparse
from harness import NUMPY_DTYPES, check
from harness.sparse import HUGE, STYPES, huge_matrix, thin

each_stype = pytest.mark.parametrize("stype", STYPES)
A, B = thin((7, 5)), thin((7, 5), seed=1)
D, W = thin((7, 5), seed=2, density=1) + 3, thin((5, 3), seed=3, density=1) + 3

# Each takes a namespace, two sparse arrays and a dense one.
STAY_SPARSE = {
    "add": lambda xp, a, b, d: a + b,
    "subtract": lambda xp, a, b, d: a - 2 * b,
    "multiply": lambda xp, a, b, d: a * b,
    "by dense": lambda xp, a, b, d: d * a,
    "by a row": lambda xp, a, b, d: a * d[0],
    "over a column": lambda xp, a, b, d: a / d[:, :1],
    "by a scalar": lambda xp, a, b, d: -a * d[1, 1],
    "functions": lambda xp, a, b, d: xp.tanh(a) + xp.expm1(b) ** 2,
    "rows": lambda xp, a, b, d: a[1:6],
    "picks": lambda xp, a, b, d: a[[4, 0, -1, 4, 2]],
    "mask": lambda xp, a, b, d: a[d[:, 0] > 3],
    "astype": lambda xp, a, b, d: a.astype("complex128"),
}
GIVE_DENSE = {
    "plus dense": lambda xp, a, b, d: d - a,
    "exp": lambda xp, a, b, d: xp.exp(a),
    "product": lambda xp, a, b, d: a @ d[:5],
    "by a vector": lambda xp, a, b, d: xp.dot(a, d[0]),
    "by a transpose": lambda xp, a, b, d: a[:1] @ d.T,
    "transposed": lambda xp, a, b, d: a.T @ d,
    "on the right": lambda xp, a, b, d: d.T @ a,
    "both": lambda xp, a, b, d: d[0] @ a.T,
    "stacks": lambda xp, a, b, d: xp.stack([d, d * d]) @ a.T @ b,
    "by a stack": lambda xp, a, b, d: a @ xp.stack([d.T, d.T + 1]),
    "two sparse": lambda xp, a, b, d: a.T @ b + d[:5],
    "sum": lambda xp, a, b, d: a.sum(),
    "row sums": lambda xp, a, b, d: a.sum(1, keepdims=True),
    "column means": lambda xp, a, b, d: a.mean(0),
    "element": lambda xp, a, b, d: a[3, 1] + a[0][2],
    "elements": lambda xp, a, b, d: a[[0, 3, 3], [1, 2, -1]],
    "columns": lambda xp, a, b, d: a[:, [3, 0]] + 1,
    "table": lambda xp, a, b, d: a[xp.array([[0, 1], [2, 0]])],
    "cumsum": lambda xp, a, b, d: a.cumsum(1),
}
CALLS = STAY_SPARSE | GIVE_DENSE
each_call = pytest.mark.parametrize("name", CALLS)


def operands(stype):
    return np.array(A).tostype(stype), np.array(B).tostype(stype), np.array(D)


def stored(x):
    """Where a sparse array has an element."""
    marks = x.detach().copy()
    marks.data = 1
    return marks.asnumpy()


@each_stype
@each_call
def test_values_and_storage_type(name, stype):
    got, want = CALLS[name](np, *operands(stype)), CALLS[name](numpy, A, B, D)
    assert got.stype == (stype if name in STAY_SPARSE else "default")
    check(got, want, want.dtype, atol=1e-13)


@each_stype
@each_call
def test_gradients_under_each_transform(name, stype):
    def loss(*arrays):
        return np.sin(CALLS[name](np, *arrays) + 1).real.sum() + sum(x.sum() for x in arrays)

    arrays, dense = operands(stype), operands("default")
    masks = stored(arrays[0]), stored(arrays[1]), 1
    gradient = arrax.grad(loss, argnums=(0, 1, 2))
    wanted = [whole * mask for whole, mask in zip(gradient(*dense), masks, strict=True)]
    for got in (gradient(*arrays), arrax.jit(gradient)(*arrays)):
        assert [part.stype for part in got] == [stype, stype, "default"]
        check(np.stack(got), np.stack(wanted), atol=1e-12)
    check(arrax.jvp(loss, arrays, (dense[2],) * 3)[1], (sum(wanted) * D).sum(), atol=1e-11)

    for x in arrays:
        x.attach_grad()
    with autograd.record():
        value = loss(*arrays)
    value.backward()
    check(np.stack([x.grad for x in arrays]), np.stack(wanted), atol=1e-12)


@each_stype
@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"mask"}))
def test_batches_and_second_derivatives(name, stype):
    def loss(d, a, b):
        return np.sin(CALLS[name](np, a * d[0], b, d) + 1).real.sum()

    batch = np.stack([D, D + 1, D * 2])
    for transform in (lambda f: f, arrax.grad, arrax.hessian):
        got, want = (
            arrax.vmap(transform(loss), in_axes=(0, None, None))(batch, *operands(kind)[:2])
            for kind in (stype, "default")
        )
        check(got, want, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_products_and_sums_in_every_dtype(dtype):
    a, d = ((numpy.abs(x) * 4).astype(dtype) for x in (A, W))
    x = sparse.csr_matrix(a)
    for call in (lambda x: x @ d, lambda x: a.T @ x, lambda x: x @ x.T, lambda x: x + x[::-1]):
        check(call(x), call(a), call(a).dtype)
    for reduce in ("sum", "any", "all", "max", "min"):
        for axis in (None, 0, 1):
            want = getattr(a, reduce)(axis)
            check(getattr(x, reduce)(axis), want, want.dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_products_of_every_width(dtype):
    a = thin((5, 1300)).astype(dtype)
    x = sparse.csr_matrix(a)
    for width in [*range(20), 31, 33, 63, 64, 70, 129]:
        d = thin((1300, width), seed=width, density=1).astype(dtype)
        check(x @ d, a @ d, dtype)
        check(x @ np.array(d)[::-1], a @ d[::-1], dtype)
        gradient = arrax.grad(lambda x, d=d: (x @ d).real.sum())(x)
        check(gradient, d.sum(1) * (a != 0), dtype)


def test_a_product_of_two_matrices_in_blocks():
    a = thin((300, 200))
    product = sparse.csr_matrix(a) @ sparse.csr_matrix(a).T
    assert product.stype == "csr"
    check(product, a @ a.T)


def test_patterns_merge_in_pieces():
    a, b, c = (thin((400, 500), seed, density) for seed, density in enumerate([0.9, 0.3, 0.01]))
    x, y, z = map(sparse.csr_matrix, (a, b, c))
    check(y - x, b - a)
    check(np.where(z, x, y), numpy.where(c, a, b))
    assert (x * y).nnz == numpy.count_nonzero(a * b)


def test_complex_gradients_are_conjugated():
    a, w = np.array(A + 1j * A[:, ::-1] * (A != 0)), np.array(W * (1 + 2j))
    gradient = arrax.grad(lambda a, w: abs(a @ w + 1).sum(), argnums=(0, 1))
    got, want = gradient(a.tostype("csr"), w), gradient(a, w)
    check(got[0], want[0] * (A != 0), "complex128", atol=1e-13)
    check(got[1], want[1], "complex128", atol=1e-13)


def test_threads_change_no_bits():
    program = """if True:
        import zlib
        from arrax import np, sparse
        rng = np.random.default_rng(0)
        skewed = rng.integers(0, 900, (2, 90_000)) ** 2 // 900
        x = sparse.csr_matrix((rng.normal(size=90_000), skewed))
        d = rng.normal(size=(x.shape[1], 37))
        print([zlib.crc32(y.tobytes()) for y in (x @ d, x.T @ (x @ d), x.sum(0), x.sum(1))])
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"ARRAX_NUM_THREADS": threads}
        )
        for threads in "13"
    }
    assert len(outputs) == 1


def test_dot():
    a, _, d = operands("csr")
    cases = [
        (sparse.dot(a, d, transpose_a=True), A.T @ D, "row_sparse"),
        (sparse.dot(a, d, transpose_a=True, forward_stype="default"), A.T @ D, "default"),
        (sparse.dot(a, d, transpose_b=True), A @ D.T, "default"),
        (sparse.dot(d, a, transpose_b=True, forward_stype="csr"), D @ A.T, "csr"),
        (sparse.dot(a, np.array(W).tostype("row_sparse")), A @ W, "default"),
    ]
    for got, want, stype in cases:
        assert got.stype == stype
        check(got, want)
    with pytest.raises(ValueError, match=r"\(7, 5\) and \(7, 5\)"):
        sparse.dot(a, d)


def test_zeros_meet_infinities():
    x, special = sparse.csr_matrix([[0.0, 2.0]]), np.array([np.inf, 1.0])
    check(x * special, [[np.nan, 2]])
    check(x * np.nan, [[np.nan, np.nan]])
    check(x / x, [[np.nan, 1]])
    check(x * sparse.csr_matrix([[np.inf, 0]]), [[np.nan, 0]])
    check(x @ special, [2])


def test_nothing_is_made_dense():
    x, ones = huge_matrix(), np.broadcast_to(1.0, HUGE[1])
    for y in (x + x, x * x[::-1], np.sqrt(x) * 2, x > 1, x[7:], x[[7, 0]], x[:, 5:], x.astype(int)):
        assert y.stype == "csr" and y.nnz <= 3
    assert (x.max(), x.min(), x[7, 5], np.count_nonzero(x), (x @ x.T).sum()) == (3, 0, 3, 3, 14)
    assert (x @ ones).sum() == x.sum(1).sum() == x[:, 5].sum() * 2 == 6
    assert sparse.dot(x, ones[: HUGE[0]], transpose_a=True).nnz == 3
    x *= 2
    x[3:5] = x[:2]
    assert x.sum() == 18


@each_stype
def test_a_conversion_passes_on_the_whole_gradient(stype):
    def loss(x, kind):
        y = x.tostype(kind)
        y[2] = x[5] * 3
        return np.sin(y @ W).sum() + (y * D).sum()

    x = np.array(A)
    check(arrax.grad(loss)(x, stype), arrax.grad(loss)(x, "default"), atol=1e-13)


def test_gradients_reach_the_values_that_a_matrix_was_made_of():
    def loss(values):
        x = sparse.csr_matrix((values, ([1, 0, 1], [2, 0, 2])))
        x *= 2
        return (x @ np.array([1.0, 2.0, 3.0])).sum() + x.detach().sum()

    check(arrax.grad(loss)(np.ones(3)), [6, 2, 6])


def test_a_sparse_variable_stays_one_through_writes():
    x = sparse.csr_matrix([[1.0, 0.0]])
    x.attach_grad()
    buffer = x.grad
    for expected in ([[2, 0]], [[2, 6]], [[2, 12]]):
        with autograd.record():
            y = x * x
        x += sparse.csr_matrix([[0.0, 3.0]])
        y.backward()
        check(buffer, expected)
    with autograd.record():
        y = x * x
    check(autograd.grad(y, [x])[0], [[2, 18]])


LOOKUPS = {
    "index": lambda w, x: w[np.array([[5, 0], [5, -1]])],
    "take": lambda w, x: np.take(w, [5, 0, 5, -1], axis=0),
    "embedding": lambda w, x: npx.embedding(np.array([5, 0, 5, len(w) - 1]), w.reshape(len(w), -1)),
    "slices": lambda w, x: w[:1].sum() + w[5].sum() * 2 + w[-1].sum(),
    "product": lambda w, x: x @ w,
    "promoted product": lambda w, x: x.astype("float64") @ w,
    "jitted product": lambda w, x: arrax.jit(lambda w: x @ w)(w),
}


@pytest.mark.parametrize("lookup", LOOKUPS.values(), ids=LOOKUPS)
@pytest.mark.parametrize("request_", ["write", "add"])
@pytest.mark.parametrize("row", [(), (3,)])
def test_a_row_sparse_gradient_has_only_the_rows_used(lookup, request_, row):
    w = np.zeros((9, *row), "float32")
    x = sparse.csr_matrix(([1, 1, 1, 1], [5, 0, 5, 8], [0, 2, 4]), dtype="float32")
    w.attach_grad(request_, stype="row_sparse")
    buffer = w.grad
    for step in (1, 2):
        with autograd.record():
            loss = lookup(w, x).sum()
        loss.backward()
        assert w.grad is buffer and buffer.stype == "row_sparse"
        check(buffer.indices, [0, 5, 8], "int64")
        sums = numpy.array([1, 2, 1]) * (step if request_ == "add" else 1)
        check(buffer.data, numpy.multiply.outer(sums, numpy.ones(row)), "float32")
    w -= 0.5 * w.grad
    check(w, -0.5 * buffer.asnumpy(), "float32")


def test_a_step_needs_no_memory_for_the_rows_that_it_leaves():
    w = sparse.zeros("row_sparse", (10**12, 2))
    w += sparse.row_sparse_array(([[1.0, 2.0]], [10**11]), w.shape)
    w.attach_grad()
    with autograd.record():
        loss = (w[[10**11, 10**11]] ** 2).sum()
    loss.backward()
    w -= 0.125 * w.grad
    check(w.data, [[0.5, 1]])


def test_a_row_sparse_buffer_takes_dense_gradients_too():
    w = np.array(A)
    w.attach_grad(stype="row_sparse")
    with autograd.record():
        loss = (w * w).sum() + w[[2]].sum() + w[:, 0][[5]].sum()
    loss.backward()
    want = 2 * A
    want[2] = want[5, 0] = 1
    assert w.grad.stype == "row_sparse"
    check(w.grad, want)


def test_jit_calls_a_function_with_sparse_arrays_as_it_is():
    x, w = sparse.csr_matrix(A), np.array(W)
    captured, passed = arrax.jit(lambda w: x @ w), arrax.jit(lambda x, w: x @ w)
    for scale in (1, 2):
        check(captured(w), scale * A @ W)
        check(passed(x, w), scale * A @ W)
        x += sparse.csr_matrix(A)
    assert "not fused" in captured.explain(w)
    assert "kernel" in passed.explain(np.array(A), w)
    assert arrax.jit(lambda: x)() is x
    assert arrax.jit(lambda w: w.tostype("csr"))(w).stype == "csr"

    @arrax.jit
    def step(ids):
        with autograd.record():
            loss = w[ids].sum()
        loss.backward()
        w[...] -= w.grad

    for stype in ("default", "row_sparse", "row_sparse"):
        w.attach_grad(stype=stype)
        step(np.array([1]))
    check(w[1], W[1] - 3)


def test_checkpoints():
    x, w = sparse.csr_matrix(A), np.array(W)
    gradient = arrax.grad(arrax.checkpoint(lambda w: np.sin(x[1:] @ w).sum() + (x * 2).sum()))
    check(gradient(w), A[1:].T @ numpy.cos(A[1:] @ W), atol=1e-13)


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("density", [0.02, 0.6])
def test_products_with_vectors(dtype, density):
    a, v = thin((300, 200), density=density), numpy.arange(600) % 3 - 1
    a[[0, 7, 8, -1]] = 0
    a, v = numpy.sign(a).astype(dtype), v.astype(dtype)
    x = sparse.csr_matrix(a)
    check(x @ np.array(v)[::3], a @ v[::3], dtype)
    check(x.T @ np.array(v)[::2], a.T @ v[::2], dtype)
    check(x.sum(0, dtype=dtype), a.sum(0, dtype=dtype), dtype)
    check(x.T.tostype("csr"), a.T, dtype)


def test_rows_of_any_length_times_a_vector():
    lengths = numpy.array([0, 1, 15, 16, 17, 1024, 3, 1025, 0, 2500, 990, 34, 1, *[0] * 1100, 2])
    a = (numpy.arange(2500) < lengths[:, None]).astype("float32")
    # A NaN must stay in its own row.
    a[3, 2], v = numpy.nan, (numpy.arange(2500) % 7).astype("float32")
    check(sparse.csr_matrix(a) @ np.array(v), a @ v, "float32")


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("shape", [(3, 5), (400, 300), (20, 9000)])
def test_two_patterns(dtype, shape):
    rng = numpy.random.default_rng(0)
    a, b = (rng.integers(-9, 9, (2, *shape)) * (rng.random((2, *shape)) < 0.1)).astype(dtype)
    a[[0, -1]] = 0
    inner = rng.integers(-1, 2, (50, shape[0])).astype(dtype)
    x, y, z = map(sparse.csr_matrix, (a, b, inner))
    for got, want in [(x + y, a + b), (y - x, b - a), (x * y, a * b), (z @ y, inner @ b)]:
        check(got, want, dtype)
        assert got.asscipy().has_canonical_format
    assert (x * y).nnz == numpy.count_nonzero(a * b)


def test_an_infinity_times_what_is_not_stored_is_nan():
    x, y = sparse.csr_matrix([[numpy.inf, 0, 2]]), sparse.csr_matrix([[0, 3.0, 4]])
    assert str((x * y).data.tolist()) == "[nan, 8.0]"
