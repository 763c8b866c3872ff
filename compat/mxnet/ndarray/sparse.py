"""CSR and row-sparse arrays, and the operators that MXNet offers for them."""

import operator as _operator
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import sparse as _source

from mxnet import _modules, _operators
from mxnet._arrays import BaseSparseNDArray, CSRNDArray, NDArray, RowSparseNDArray

# Every operator takes sparse arrays.
globals().update(_operators.under("") | _operators.under("_sparse_"))
add, divide, multiply, subtract = _operator.add, _operator.truediv, _operator.mul, _operator.sub


def csr_matrix(arg1: _Any, shape: _Any = None, ctx: _Any = None, dtype: _Any = None) -> NDArray:
    """`arrax.sparse.csr_matrix`. Lists become `float32`."""
    return NDArray(_source.csr_matrix(_with_indices(arg1), shape, ctx, _dtype(arg1, dtype)))


def row_sparse_array(
    arg1: _Any, shape: _Any = None, ctx: _Any = None, dtype: _Any = None
) -> NDArray:
    """`arrax.sparse.row_sparse_array`. Lists become `float32`."""
    return NDArray(_source.row_sparse_array(_with_indices(arg1), shape, ctx, _dtype(arg1, dtype)))


def array(source_array: _Any, ctx: _Any = None, dtype: _Any = None) -> NDArray:
    """A copy of a sparse array, or of a SciPy matrix."""
    return NDArray(_source.array(source_array, ctx, dtype))


def zeros(stype: _Any, shape: _Any, ctx: _Any = None, dtype: _Any = None) -> NDArray:
    """An array that stores nothing."""
    return NDArray(_source.zeros(stype, shape, ctx, "float32" if dtype is None else dtype))


empty = zeros


def _dtype(source: _Any, dtype: _Any) -> _Any:
    values = source[0] if isinstance(source, tuple) and source else source
    return getattr(values, "dtype", "float32") if dtype is None else dtype


def _with_indices(source: _Any) -> _Any:
    """The parts of a sparse array, whose indices `nd.array` may have made floats."""

    def whole(part: _Any) -> _Any:
        if isinstance(part, tuple):
            return tuple(map(whole, part))
        return part.astype("int64") if isinstance(part, NDArray) else part

    return (*source[:1], *whole(source[1:])) if isinstance(source, tuple) else source


if _TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


_modules.finish(__name__)
