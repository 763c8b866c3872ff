"""Linear algebra on stacks of matrices, which are the last two axes of an array."""

from numpy.linalg import LinAlgError as LinAlgError

from arrax._ops import linalg as _operators
from arrax._ops.linalg import *

__all__ = ["LinAlgError"]
__all__ += _operators.__all__
