"""The constructors of sparse arrays, which take SciPy's too, and the way back to those."""

import sys
from collections.abc import Sequence
from typing import Any

from arrax._core import ndarray
from arrax._ops import sparse
from arrax._typing import DTypeLike

Shape = int | Sequence[int] | None


def csr_matrix(
    arg1: Any, shape: Shape = None, device: str | None = None, dtype: DTypeLike = None
) -> ndarray:
    """A matrix in compressed sparse row form, with a copy of what `arg1` holds.

    That is `(data, indices, indptr)`, `(data, (row, column))`, an array of any storage type, a
    SciPy matrix of any format, or the shape of a matrix of zeros. Elements may come in any order,
    and those for one place are summed. Without `shape` the matrix is as small as they allow.
    """
    return sparse.csr_matrix(_adopted(arg1), shape, device, dtype)


def row_sparse_array(
    arg1: Any, shape: Shape = None, device: str | None = None, dtype: DTypeLike = None
) -> ndarray:
    """An array that stores only some rows, with a copy of what `arg1` holds.

    That is `(data, indices)`, an array of any storage type, a SciPy matrix, or the shape of an
    array of zeros. Rows may come in any order, and those for one index are summed. Without `shape`
    the array ends at the last of them.
    """
    return sparse.row_sparse_array(_adopted(arg1), shape, device, dtype)


def array(source_array: Any, device: str | None = None, dtype: DTypeLike = None) -> ndarray:
    """A copy of a sparse array under its own storage type, or of a SciPy matrix as CSR."""
    source = _adopted(source_array)
    if not isinstance(source, ndarray) or source.stype == "default":
        raise TypeError(f"expected a sparse array, not a dense {type(source).__name__}")
    make = sparse.csr_matrix if source.stype == "csr" else sparse.row_sparse_array
    return make(source, None, device, dtype)


def to_scipy(matrix: ndarray) -> Any:
    from scipy.sparse import csr_matrix

    matrix = matrix.detach().tostype("csr")
    # SciPy has no 16-bit floats.
    data = matrix.data.astype("float32") if matrix.dtype.name.endswith("float16") else matrix.data
    parts = tuple(part.asnumpy() for part in (data, matrix.indices, matrix.indptr))
    return csr_matrix(parts, shape=matrix.shape)


def is_sparse(source: Any) -> bool:
    """Whether something is a sparse array, ours or SciPy's."""
    return source.stype != "default" if isinstance(source, ndarray) else _is_scipys(source)


def _is_scipys(source: Any) -> bool:
    # Whoever has such a matrix has imported its module.
    scipy = sys.modules.get("scipy.sparse")
    return scipy is not None and bool(scipy.issparse(source))


def _adopted(source: Any) -> Any:
    """A SciPy matrix as one of ours, and anything else as it is."""
    if not _is_scipys(source):
        return source
    if source.ndim != 2:
        raise ValueError(f"expected a SciPy matrix, not an array of shape {source.shape}")
    if source.format == "csr":
        used = slice(source.indptr[-1])
        parts = source.data[used], source.indices[used], source.indptr
        return sparse.csr_matrix(parts, source.shape)
    triples = source.tocoo()
    return sparse.csr_matrix((triples.data, (triples.row, triples.col)), source.shape)
