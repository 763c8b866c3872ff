"""Factors that are right only up to sign or order are compared through an invariant of them."""

import numpy
from harness import NUMPY_DTYPES, Input, Row

INEXACT = ("float64", "float32", "complex128", "complex64")
DTYPES = (*INEXACT, "int32", "float16")
INF = float("inf")


def dominant(a):
    """Well conditioned, with singular values and eigenvalues that are far apart."""
    if a.ndim < 2:
        return a
    rows, columns = a.shape[-2:]
    step = 4 * max(rows, columns) ** 0.5
    return a + numpy.eye(rows, columns) * step * (2 + numpy.arange(columns))


def matrix(*shape):
    return Input(shape, -1, 1, prepare=dominant)


SQUARE, STACK, TALL, WIDE = matrix(3, 3), matrix(2, 3, 3), matrix(2, 4, 3), matrix(3, 4)


def row(name, call, *inputs, dtypes=DTYPES, ulps=256, **options):
    def in_linalg(np, *arrays):
        return call(np.linalg, *arrays)

    return Row(f"linalg.{name}", in_linalg, *inputs, dtypes=dtypes, ulps=ulps, **options)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def weighted(left, right):
    """A sum of the outer products of vectors, each with a weight of its own."""
    return (left * (0 * left + 1).cumsum(-1)) @ right


def svd(la, a, **options):
    u, s, vh = la.svd(a, **options)
    return s, weighted(u, vh)


def full_svd(la, a):
    u, s, vh = la.svd(a)
    k = s.shape[-1]
    return (u[..., :k] * s[..., None, :]) @ vh[..., :k, :], adjoint(u) @ u, vh @ adjoint(vh)


def eigh(la, a, *triangle):
    w, v = la.eigh(a, *triangle)
    return w, weighted(v, adjoint(v))


def eig(la, a):
    w, v = la.eig(a)
    return ((v * w[..., None, :]) @ adjoint(v)).real, (w * w).sum(-1).real


def norms(function, orders, **options):
    return lambda la, x: [getattr(la, function)(x, ord=order, **options) for order in orders]


VECTOR_ORDERS = (0, 1, 2, 2.5, 0.5, -1, INF)
MATRIX_ORDERS = ("fro", "nuc", 1, 2, INF)

ROWS = [
    row("solve", lambda la, a, b: la.solve(a, b), SQUARE, (3, 4)),
    row("solve, vector", lambda la, a, b: la.solve(a, b), STACK, (3,)),
    row("solve, stacks", lambda la, a, b: la.solve(a, b), STACK, (5, 1, 3, 2)),
    row("solve, pivoting", lambda la, a, b: la.solve(a[::-1], b), matrix(4, 4), (4, 2)),
    row("inv", lambda la, a: la.inv(a), STACK),
    row("det", lambda la, a: la.det(a[..., ::-1]), matrix(3, 5, 5)),
    row("slogdet", lambda la, a: la.slogdet(a[..., ::-1]), STACK),
    row("cholesky", lambda la, a: la.cholesky(a), STACK),
    row("cholesky, upper", lambda la, a: la.cholesky(a, upper=True), matrix(4, 4)),
    row("qr", lambda la, a: la.qr(a), TALL),
    row("qr, wide", lambda la, a: la.qr(a), WIDE),
    row("qr, r", lambda la, a: la.qr(a, "r"), TALL),
    row("qr, complete r", lambda la, a: la.qr(a, "complete").R, TALL),
    row("qr, complete", lambda la, a: la.qr(a, "complete"), TALL, smooth=False),
    row("qr, raw", lambda la, a: la.qr(a, "raw"), TALL, smooth=False),
    row("svd", svd, STACK, ulps=4000),
    row("svd, tall", lambda la, a: svd(la, a, full_matrices=False), TALL, ulps=4000),
    row("svd, wide", lambda la, a: svd(la, a, full_matrices=False), WIDE, ulps=4000),
    row("svd, hermitian", lambda la, a: svd(la, -a, hermitian=True), STACK, ulps=4000),
    row("svd, full", full_svd, TALL, smooth=False),
    row("svd, values of full", lambda la, a: la.svd(a).S, WIDE),
    row("svd, values", lambda la, a: la.svd(a, compute_uv=False, hermitian=True), STACK),
    row("svdvals", lambda la, a: la.svdvals(a), TALL),
    row("eigh", eigh, STACK, ulps=4000),
    row("eigh, upper", lambda la, a: eigh(la, a, "U"), SQUARE, ulps=4000),
    row("eigvalsh", lambda la, a: [la.eigvalsh(a), la.eigvalsh(a, UPLO="U")], STACK),
    row("eig", eig, STACK, ulps=4000),
    row("eig, complex pairs", lambda la, a: eig(la, a - 0.9 * a.T), Input((5, 5), -9, 9)),
    row("eigvals", lambda la, a: (la.eigvals(a) ** 3).sum(-1).real, STACK),
    row("pinv", lambda la, a: la.pinv(a), TALL, dtypes=INEXACT),
    row("pinv, wide", lambda la, a: la.pinv(a, rtol=None), WIDE, dtypes=INEXACT),
    row("pinv, hermitian", lambda la, a: la.pinv(a, hermitian=True), STACK, dtypes=INEXACT),
    row("pinv, low rank", lambda la, a, b: la.pinv(a @ b, 1e-4), matrix(5, 2), matrix(2, 6)),
    row("lstsq", lambda la, a, b: la.lstsq(a, b), matrix(4, 3), (4, 2)),
    row("lstsq, wide", lambda la, a, b: la.lstsq(a, b, rcond=-1), WIDE, (3,)),
    row("matrix_rank", lambda la, a: la.matrix_rank(a @ adjoint(a)), matrix(2, 6, 2)),
    row("matrix_rank, tol", lambda la, a: la.matrix_rank(a, [30, 0], hermitian=True), STACK),
    row("matrix_rank, rtol", lambda la, a: la.matrix_rank(a, rtol=0.6), matrix(5, 5)),
    row("cond", lambda la, a: [la.cond(a, p) for p in (None, -2, "fro", 1, -INF)], STACK),
    row("norm", lambda la, x: [la.norm(x), la.norm(x, keepdims=True)], (2, 3, 4)),
    row("norm, vectors", norms("norm", VECTOR_ORDERS, axis=1), (3, 4)),
    row("norm, matrices", norms("norm", MATRIX_ORDERS, axis=(2, 0), keepdims=True), (3, 2, 4)),
    row("norm, least", norms("norm", (-1, -2, -INF)), WIDE),
    row("vector_norm", norms("vector_norm", (*VECTOR_ORDERS, -INF), axis=(0, 2)), (2, 3, 4)),
    row("matrix_norm", norms("matrix_norm", MATRIX_ORDERS), TALL),
    row("matrix_power", lambda la, a: [la.matrix_power(a, n) for n in (0, 1, 2, 5)], (2, 3, 3)),
    row("matrix_power, inverse", lambda la, a: la.matrix_power(a, -3), STACK),
    row("multi_dot", lambda la, *chain: la.multi_dot(chain), (3, 2), (2, 4), (4, 5), (5, 2)),
    row("multi_dot, vectors", lambda la, *chain: la.multi_dot(chain), (3,), (3, 4), (4,)),
    row("tensorinv", lambda la, a: la.tensorinv(a.reshape(2, 3, 6)), matrix(6, 6)),
    row(
        "tensorsolve",
        lambda la, a, b: la.tensorsolve(a.T.reshape(2, 3, 6), b, axes=(0, 1)),
        *(matrix(6, 6), (6,)),
    ),
    row("matmul", lambda la, a, b: la.matmul(a, b), (3, 4), (4, 5)),
    row("matrix_transpose", lambda la, a: la.matrix_transpose(a), (2, 3, 4)),
    row("tensordot", lambda la, a, b: la.tensordot(a, b, axes=1), (3, 4), (4, 5)),
    row("vecdot", lambda la, a, b: la.vecdot(a, b, axis=-2), (2, 3, 4), (3, 4)),
    row("outer", lambda la, a, b: la.outer(a, b), (3,), (4,)),
    row("cross", lambda la, a, b: la.cross(a, b, axis=0), (3, 4), (3, 4)),
    row("diagonal", lambda la, a: la.diagonal(a, offset=1), (2, 3, 4)),
    row("trace", lambda la, a: la.trace(a, offset=-1), (2, 3, 4), dtypes=NUMPY_DTYPES),
]
