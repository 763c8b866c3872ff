"""Linear algebra at its edges: hard matrices, bad input, and derivatives at singular points."""

import os
import subprocess
import sys

import arrax
import numpy
import pytest
from arrax import autograd, np
from harness import check, leaves

la = np.linalg
NAN, INF = float("nan"), float("inf")
SQUARE_ONLY = [la.inv, la.det, la.slogdet, la.cholesky, la.eig, la.eigvals, la.eigh, la.eigvalsh]
ANY_SHAPE = [la.qr, la.svd, la.svdvals, la.pinv, la.cond]


def gradient(function, at):
    x = np.array(at)
    x.attach_grad()
    with autograd.record():
        y = function(x)
    y.backward()
    return x.grad


def test_a_singular_matrix_is_an_error_that_leaves_the_library_working():
    singular = np.array([[4.0, 8], [1, 2]])
    with pytest.raises(numpy.linalg.LinAlgError, match="Singular matrix"):
        la.inv(singular)
    with pytest.raises(la.LinAlgError):
        la.solve(singular, np.ones(2))
    check(la.inv([[2, 0], [0, 4]]), [[0.5, 0], [0, 0.25]])
    check(la.det(singular), 0)
    check(la.slogdet(singular), [0, -INF])
    check(la.cond(singular, 1), INF)


def test_the_first_bad_matrix_of_a_stack_is_named():
    stack = np.tile(np.eye(3), (50, 100, 1, 1))
    stack[7, 9] = stack[40, 2] = 0
    for function in (la.inv, la.cholesky):
        with pytest.raises(la.LinAlgError, match=r"\(7, 9\)"):
            function(stack)


@pytest.mark.parametrize("order", [5, 40, 300])
def test_late_failures_are_found(order):
    a = np.eye(order)
    a[-2, -2] = 0
    check(la.det(a), 0)
    with pytest.raises(la.LinAlgError):
        la.inv(a)
    with pytest.raises(la.LinAlgError, match=f"order {order - 1}"):
        la.cholesky(a)


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("order", [65, 200])
def test_inverses_of_several_panels(order, kind):
    matrices = hard_matrices(order, kind)
    for name in ("noise", "cycle", "unitary", "laplacian", "huge"):
        a = matrices[name]
        check(a @ la.inv(a).asnumpy(), numpy.eye(order), kind, atol=1e-11)


def test_wrong_shapes_are_refused():
    for function in SQUARE_ONLY + ANY_SHAPE:
        with pytest.raises(la.LinAlgError):
            function(np.ones(3))
    for function in SQUARE_ONLY:
        with pytest.raises(la.LinAlgError, match=r"\(2, 3\)"):
            function(np.ones((2, 3)))
    with pytest.raises(ValueError):
        la.solve(np.eye(3), np.ones(2))


def test_results_have_numpys_names():
    for name in ("qr", "svd", "eig", "eigh", "slogdet"):
        ours, theirs = getattr(la, name)(np.eye(2)), getattr(numpy.linalg, name)(numpy.eye(2))
        assert (type(ours).__name__, ours._fields) == (type(theirs).__name__, theirs._fields)


@pytest.mark.parametrize("bad", [NAN, INF, complex(1, NAN)])
@pytest.mark.parametrize("order", [1, 3, 150])
def test_values_that_are_not_finite_spread_or_are_refused(bad, order):
    a = np.eye(order, dtype=type(bad))
    a[-1, 0] = bad
    for function in (la.det, la.slogdet, la.qr, la.svd, la.eig, la.eigh, la.cholesky):
        try:
            results = leaves(function(a))
        except la.LinAlgError:
            continue
        ignores_it = order == 1 and isinstance(bad, complex) and function in (la.eigh, la.cholesky)
        assert ignores_it or not all(np.isfinite(x).all() for x in results), function


def test_determinants_survive_products_out_of_range():
    check(la.det(numpy.diag([1e200, 1e200, -1e-200, 1e-200])), -1, rtol=1e-14)
    check(la.slogdet(np.eye(400) * 0.01), [1, 400 * numpy.log(0.01)], rtol=1e-14)


def hard_matrices(order, kind):
    rng = numpy.random.default_rng(order)
    noise = rng.standard_normal((order, order))
    if kind is complex:
        noise = noise + 1j * rng.standard_normal((order, order))
    index, unitary = numpy.arange(order), numpy.linalg.qr(noise).Q
    scattered = 10.0 ** rng.integers(-300, 1, order)
    matrices = {
        "noise": noise,
        "zero": 0 * noise,
        "identity": numpy.eye(order),
        "ones": numpy.ones((order, order)),
        "unitary": unitary,
        "cycle": numpy.roll(numpy.eye(order), 1, 0),
        "jordan": numpy.eye(order, k=1),
        "triangle": numpy.tril(noise),
        "hilbert": 1 / (1 + index + index[:, None]),
        "low rank": noise[:, :2] @ noise[:2],
        "clusters": (unitary * (1 + index % 3)) @ unitary.conj().T,
        "graded": noise * 0.5**index,
        "laplacian": 2 * numpy.eye(order) - numpy.eye(order, k=1) - numpy.eye(order, k=-1),
        "wilkinson": numpy.diag(abs(index - order // 2)) + numpy.eye(order, k=-1),
        "underflowing": numpy.diag(scattered) + numpy.diag(scattered[:0:-1], 1),
        "huge": noise * 1e300,
        "tiny": noise * 1e-300,
    }
    return {name: a.astype(kind) for name, a in matrices.items()}


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("order", [2, 3, 7, 40, 150])
@pytest.mark.parametrize("routine", ["qr", "svd", "svdvals", "eigh", "eigvalsh", "eig"])
def test_factors_of_hard_matrices(routine, order, kind):
    for name, a in hard_matrices(order, kind).items():
        if routine.startswith("eig") and routine != "eig":
            a = a + a.conj().T
        size, bases = abs(a).max() or 1, []
        match routine, [numpy.asarray(x) for x in leaves(getattr(la, routine)(a))]:
            case "qr", [q, r]:
                error, bases = q @ r - a, [q]
            case "svd", [u, s, vh]:
                error, bases = (u * s) @ vh - a, [u, vh]
            case "eigh", [w, v]:
                error, bases = a @ v - v * w, [v]
            case "eig", [w, v]:
                error = a @ v - v * w
                check(numpy.linalg.norm(v, axis=0), numpy.ones(order), rtol=1e-13)
            case _, [values]:
                error = values - getattr(numpy.linalg, routine)(a)
        assert abs(error).max() / size < 1e-13 * order, name
        for basis in bases:
            assert abs(basis.conj().T @ basis - numpy.eye(order)).max() < 1e-14 * order, name


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize(("rows", "columns"), [(9, 2), (70, 50), (330, 290), (3001, 45)])
def test_tall_and_wide_hard_matrices(rows, columns, kind):
    rng = numpy.random.default_rng(rows)
    basis = numpy.linalg.qr(rng.standard_normal((rows, columns))).Q
    b = rng.standard_normal((rows, 2)).astype(kind)
    squares = hard_matrices(columns, kind)
    for name in squares if columns < 100 else ["clusters", "graded"]:
        a, size = basis @ squares[name], abs(squares[name]).max() or 1
        values = numpy.linalg.svdvals(a)
        for x in (a, a.T):
            u, s, vh = map(numpy.asarray, la.svd(x, full_matrices=False))
            assert abs((u * s) @ vh - x).max() / size < 1e-13 * columns, name
            for found in (s, numpy.asarray(la.svdvals(x))):
                assert abs(found - values).max() / size < 1e-13 * columns, name
            for vectors in (u, vh.T):
                assert abs(vectors.conj().T @ vectors - numpy.eye(columns)).max() < 1e-13, name
        if name in ("noise", "zero", "ones", "low rank", "clusters", "huge", "tiny"):
            ours, theirs = la.lstsq(a, b, 1e-9), numpy.linalg.lstsq(a, b, 1e-9)
            assert ours[2] == theirs[2], name
            check(ours[0] * size, theirs[0] * size, kind, rtol=1e-9, atol=1e-10)
            check(ours[1], theirs[1], rtol=1e-10)


def test_small_singular_values_of_a_bidiagonal_matrix_keep_their_digits():
    scales = 10.0 ** -numpy.arange(0, 200, 2)
    a = numpy.diag(scales) + numpy.diag(scales[1:] * 3, 1)
    check(la.svdvals(a), numpy.linalg.svdvals(a), rtol=1e-13)
    check(la.svdvals(numpy.diag([1e150, 0, -1e-150])), [1e150, 1e-150, 0], rtol=1e-15)


def test_nearly_dependent_columns_keep_their_singular_value():
    rng = numpy.random.default_rng(0)
    a = 1 + 1e-12 * rng.standard_normal((20_000, 2))
    check(la.svdvals(a), numpy.linalg.svdvals(a), rtol=1e-2)


def test_eigenvalues_are_always_complex():
    check(np.sort(la.eigvals([[2, 1], [1, 2]]), -1), [1, 3], "complex128", rtol=1e-15)
    turn = np.array([[0, -1], [1, 0]], "float32")
    check(la.eigvals(turn), [1j, -1j], "complex64")


def test_roots_of_a_badly_scaled_polynomial():
    roots = 10.0 ** numpy.arange(-6, 7, 2)
    check(np.sort(np.roots(numpy.poly(roots))), roots, rtol=1e-10)


def test_polynomials_with_zeros_at_the_ends():
    check(np.roots([0, 0, 2, -4, 0]), [2, 0])
    check(np.roots([3, 0]), [0])
    check(np.roots([0, 0]), [])
    check(np.polymul([0, 1, 2], [0, 0, 3]), [3, 6], "int64")
    check(np.polydiv([1, -3, 2], [1, -1])[1], [0])
    check(np.poly([1j, -1j]), [1, 0, 1])
    check(np.poly([]), 1)


def test_the_gradient_of_det_at_singular_matrices():
    stack = [[[1.0, 2], [2, 4]], [[1, 2], [3, 4]], [[0, 0], [0, 0]], [[1, 0], [0, 1]]]
    cofactors = [[[4, -2], [-2, 1]], [[4, -3], [-2, 1]], [[0, 0], [0, 0]], [[1, 0], [0, 1]]]
    check(gradient(lambda a: la.det(a).sum(), stack), cofactors, atol=1e-14)
    check(gradient(la.det, [[0.0]]), [[1]])
    at = [[1, 1j], [2, 2j]]
    check(gradient(lambda a: la.det(a).real, at), [[-2j, -2], [1j, 1]], "complex128", atol=1e-14)


def test_the_gradient_of_a_norm_at_zero_is_zero():
    for order in (None, 1, 2, 3, 0.5, INF):
        check(gradient(lambda x, p=order: la.norm(x, p), np.zeros(3)), [0, 0, 0])
    for order in ("fro", "nuc", 1, 2, INF):
        check(gradient(lambda x, p=order: la.norm(x, p), np.zeros((2, 2))), [[0, 0], [0, 0]])


def test_gradients_that_exist_where_values_repeat():
    check(gradient(lambda a: la.pinv(a)[0, 1], np.eye(2)), [[0, -1], [0, 0]], atol=1e-15)
    check(gradient(lambda a: la.eigvalsh(a).sum(), np.eye(2)), numpy.eye(2), atol=1e-15)
    top = gradient(lambda a: la.eigh(a)[1][1:, -1].prod(), numpy.diag([1.0, 1, 3]))
    check(top, [[0, 0, 0], [0, 0, 0], [0, 0.5, 0]], atol=1e-15)


@pytest.mark.parametrize(
    "function",
    [lambda a: la.svd(a).U, lambda a: la.qr(a, "complete").Q, lambda a: la.qr(a, "raw")[0]],
)
def test_a_derivative_that_does_not_exist_is_an_error(function):
    with pytest.raises(RuntimeError, match="no derivative"):
        gradient(lambda a: function(a).sum(), [[1.0, 2], [3, 5], [7, 1]])


def test_only_the_spare_vectors_have_no_tangent():
    a = np.array([[1.0, 2], [3, 5], [7, 1]])
    _, tangent = arrax.jvp(lambda a: la.svd(a).U, (a,), (np.ones_like(a),))
    check(np.isnan(tangent), [[False, False, True]] * 3, "bool")


def test_a_stack_too_large_for_memory_is_an_error():
    with pytest.raises(MemoryError):
        la.det(np.broadcast_to(np.ones(1), (10**8, 10**8)))


DIGEST = """
import hashlib, numpy
from arrax import np
la, digest = np.linalg, hashlib.sha256()
for shape in [(420, 420), (3, 140, 140), (500, 4, 4)]:
    a = np.array(numpy.random.default_rng(0).standard_normal(shape))
    square = a @ a.swapaxes(-1, -2)
    for x in [la.inv(a), la.cholesky(square), *la.qr(a), *la.svd(a), *la.eigh(square)]:
        digest.update(x.asnumpy().tobytes())
tall = np.array(numpy.random.default_rng(0).standard_normal((4000, 130)))
for x in [*la.svd(tall, False), la.svdvals(tall), la.lstsq(tall, tall[:, 0] + 1)[0], tall.T @ tall]:
    digest.update(x.asnumpy().tobytes())
print(digest.hexdigest())
"""


def test_results_do_not_depend_on_the_number_of_threads():
    def digest(threads):
        env = {**os.environ, "ARRAX_NUM_THREADS": threads, "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output([sys.executable, "-c", DIGEST], env=env)

    assert digest("1") == digest("3")


@pytest.mark.parametrize(
    ("a", "b"), [((1, 1), (1,) * 5), ((4, 2, 2), (1, 1, 1, 4)), ((1, 1), (1, 1))]
)
def test_tensorsolve_with_a_right_side_of_many_axes(a, b):
    a, b = (numpy.random.default_rng(0).standard_normal(shape) for shape in (a, b))
    check(np.linalg.tensorsolve(a, b), numpy.linalg.tensorsolve(a, b), rtol=1e-10)
