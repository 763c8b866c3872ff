# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "dot",
    "retain",
    "zeros",
]

def csr_matrix(arg1: Any, shape: int | Sequence[int] | None = None, device: str | None = None, dtype: DTypeLike | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A matrix in compressed sparse row form, with a copy of `(data, indices, indptr)`, of
    `(data, (row, column))` or of another array; or one of zeros, from a shape.

    Row `i` has the values `data[indptr[i]:indptr[i + 1]]`, in the columns that the same part of
    `indices` lists. They may come in any order, and those for one element are summed. Without
    `shape` the matrix is as small as they allow.
    """

def dot(lhs: ArrayLike, rhs: ArrayLike, transpose_a: bool = False, transpose_b: bool = False, forward_stype: Literal["default", "csr", "row_sparse"] | None = None) -> ndarray:
    r"""The product of two matrices or vectors of any storage type, either of them transposed.

    The result has the storage type `forward_stype`. By default it is row-sparse for a
    transposed CSR matrix times a dense array, and otherwise as `matmul`(crate::matmul)'s is.
    """

def retain(data: ArrayLike, indices: ArrayLike) -> ndarray:
    r"""A copy of a sparse array in which only the rows at `indices` are left, and the others are
    zero. The indices may come in any order, repeat, and count from the end.
    """

def row_sparse_array(arg1: Any, shape: int | Sequence[int] | None = None, device: str | None = None, dtype: DTypeLike | None = None, *, ctx: str | None = None) -> ndarray:
    r"""An array that stores only some subarrays along its first axis, with a copy of
    `(data, indices)` or of another array; or one of zeros, from a shape.

    `data[i]` is the row at `indices[i]`. Rows may come in any order, and those for one index are
    summed. Without `shape` the array ends at the last of them.
    """

def tostype(a: ArrayLike, stype: Literal["default", "csr", "row_sparse"]) -> ndarray:
    r"""A copy of the array under a storage type: "default", "csr" or "row_sparse".

    Zeros of a dense array are not stored; for "row_sparse", rows of them.
    """

def zeros(stype: Literal["default", "csr", "row_sparse"], shape: int | Sequence[int], device: str | None = None, dtype: DTypeLike | None = None, *, ctx: str | None = None) -> ndarray:
    r"""An array of zeros under a storage type, `float64` by default.
    """
