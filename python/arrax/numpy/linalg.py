"""Linear algebra on stacks of matrices, which are the last two axes of an array."""

from numpy.linalg import LinAlgError as LinAlgError

from arrax import _ops
from arrax._ops.linalg import *

__all__ = ["LinAlgError"]
__all__ += sorted(_ops.namespace("linalg"))
