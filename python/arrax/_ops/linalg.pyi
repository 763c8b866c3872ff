# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

def cholesky(a: ArrayLike, upper: bool = False) -> ndarray:
    r"""The lower triangular `L` with `L @ L.conj().mT == a`, for Hermitian positive definite matrices.
    With `upper` it is the conjugate transpose of that.

    Only the triangle of `a` that the result fills is read, and only it has a gradient.
    """

def cond(x: ArrayLike, p: float | str | None = None) -> ndarray:
    r"""The condition number of each matrix: its norm of order `p` times that of its inverse.

    By default, and for 2 and -2, it is a ratio of singular values, and any shape will do. It is
    infinite for a singular matrix.
    """

def cross(x1: ArrayLike, x2: ArrayLike, axis: int = -1) -> ndarray:
    r"""The cross products of vectors of three elements along `axis`.
    """

def det(a: ArrayLike) -> ndarray:
    r"""The determinant of each matrix. Its gradient is right at singular matrices too.
    """

def diagonal(x: ArrayLike, offset: int = 0) -> ndarray:
    r"""A read-only view of the diagonal of each matrix that lies `offset` above the main one.
    """

def eig(a: ArrayLike) -> Any:
    r"""The eigenvalues of square matrices, in no particular order, and right eigenvectors as columns.

    The results are always complex, as the Array API standard has them; NumPy 2.4 makes them real
    if all eigenvalues are. `eigh` gives real results for symmetric matrices.
    """

def eigh(a: ArrayLike, UPLO: Literal["L", "U"] = 'L') -> Any:
    r"""The eigenvalues of Hermitian matrices, the least first, and orthonormal eigenvectors as columns.

    Only the triangle that `UPLO` names is read, and only it has a gradient.
    """

def eigvals(a: ArrayLike) -> ndarray:
    r"""The eigenvalues of `eig` alone.
    """

def eigvalsh(a: ArrayLike, UPLO: Literal["L", "U"] = 'L') -> ndarray:
    r"""The eigenvalues of `eigh` alone.
    """

def inv(a: ArrayLike) -> ndarray:
    r"""The inverse of each matrix. One that is found exactly singular is an error.
    """

def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    r"""The shortest `x` that minimises the norm of `a @ x - b`, for one matrix and one or several
    right-hand sides. After it come the squared residuals, the rank and the singular values.

    The residuals are empty unless `a` is taller than wide and has full rank, which a trace takes
    for granted. Singular values up to `rcond` times the largest count as zero; by default that is
    epsilon times the longer side.
    """

def matmul(x1: ArrayLike, x2: ArrayLike) -> ndarray:
    r"""The matrix product over the last two axes, as the top-level `matmul` gives it.
    """

def matrix_norm(x: ArrayLike, keepdims: bool = False, ord: float | str = 'fro') -> ndarray:
    r"""The norm of each matrix.

    `ord` is "fro" for the root of the sum of squares, "nuc" for the sum of the singular values, 2
    for the greatest of those, and 1 or infinity for the greatest sum of magnitudes in a column or
    a row. A negative order takes the least instead.
    """

def matrix_power(a: ArrayLike, n: int) -> ndarray:
    r"""Each matrix to an integer power, by repeated squaring. A negative power is that of the inverse.
    """

def matrix_rank(A: ArrayLike, tol: ArrayLike | None = None, hermitian: bool = False, rtol: ArrayLike | None = None) -> ndarray:
    r"""The number of singular values of each matrix that exceed `tol`, or `rtol` times the largest.

    By default `rtol` is the dtype's epsilon times the longer side. `hermitian` reads the lower
    triangle alone. A vector has rank 1 unless it is zero.
    """

def matrix_transpose(x: ArrayLike) -> ndarray:
    r"""A view with the last two axes exchanged.
    """

def multi_dot(arrays: Sequence[ArrayLike] | ndarray, out: ArrayLike | None = None) -> ndarray:
    r"""The product of two or more matrices, in the order that takes the fewest multiplications. The
    first and the last may be vectors.
    """

def norm(x: ArrayLike, ord: float | str | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> ndarray:
    r"""The norm of vectors along one axis, or of matrices along two.

    `ord` is as for `vector_norm` or `matrix_norm`, and by default the root of the sum of
    squares. Without `axis` the array is one vector or one matrix, or has any shape for that default.
    """

def outer(x1: ArrayLike, x2: ArrayLike) -> ndarray:
    r"""The matrix of products of the elements of two vectors.
    """

def pinv(a: ArrayLike, rcond: ArrayLike | None = None, hermitian: bool = False, rtol: Any = Ellipsis) -> ndarray:
    r"""The Moore-Penrose pseudo-inverse of each matrix.

    Singular values up to `rcond` times the largest count as zero; by default that is 1e-15. `rtol`
    means the same, but as `None` it is the dtype's epsilon times the longer side. `hermitian`
    reads the lower triangle alone. Derivatives hold the rank fixed.
    """

def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r", "raw"] = 'reduced') -> Any:
    r"""Each matrix as `Q @ R`, with orthonormal columns in `Q` and an upper triangular `R`.

    `mode` is "reduced", "complete" for a square `Q`, "r" for `R` alone, or "raw" for Householder
    reflectors. The signs are those that LAPACK gives.
    """

def slogdet(a: ArrayLike) -> Any:
    r"""The sign and the logarithm of each determinant, which stay in range where `det` does not.
    """

def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    r"""The `x` with `a @ x == b`, by elimination with partial pivoting.

    `b` is one vector if it has one axis, and otherwise a stack of matrices that broadcasts with
    `a`. A matrix that is found exactly singular is an error.
    """

def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    r"""The singular value decomposition: each matrix as `(U * S) @ Vh`, with `S` falling.

    With `full_matrices` both `U` and `Vh` are square, and the larger has no derivative. Without
    `compute_uv` only `S` is given. `hermitian` reads the lower triangle alone, which is faster.
    """

def svdvals(x: ArrayLike) -> ndarray:
    r"""The singular values of each matrix, the largest first.
    """

def tensordot(x1: ArrayLike, x2: ArrayLike, axes: int | Sequence[int | Sequence[int]] = 2) -> ndarray:
    r"""The sum of products over pairs of axes, as the top-level `tensordot` gives it.
    """

def tensorinv(a: ArrayLike, ind: int = 2) -> ndarray:
    r"""The inverse of `a` as a map from its later axes to its first `ind`. The two groups of axes
    change places.
    """

def tensorsolve(a: ArrayLike, b: ArrayLike, axes: int | Sequence[int] | None = None) -> ndarray:
    r"""The `x` with `tensordot(a, x, x.ndim) == b`, once `axes` of `a` have been moved to the end.
    """

def trace(x: ArrayLike, offset: int = 0, dtype: DTypeLike | None = None) -> ndarray:
    r"""The sum along the `diagonal` of each matrix.
    """

def vecdot(x1: ArrayLike, x2: ArrayLike, axis: int = -1) -> ndarray:
    r"""The sum of `conj(x1) * x2` along `axis`. The other axes broadcast.
    """

def vector_norm(x: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False, ord: float = 2.0) -> ndarray:
    r"""The `ord`-norm over some axes, or all: `sum(abs(x) ** ord) ** (1 / ord)`.

    An infinite order gives the greatest or the least magnitude, and 0 counts what is not zero.
    """
