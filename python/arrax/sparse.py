"""Arrays that store only some of their elements: CSR matrices, and row-sparse arrays.

They are `ndarray`s like any other, whose `stype` is "csr" or "row_sparse".
"""

from arrax._ops import sparse as _operators
from arrax._ops.sparse import *
from arrax._scipy import array, csr_matrix, row_sparse_array

__all__ = ["array", "csr_matrix", "row_sparse_array"]
__all__ += _operators.__all__
