"""Views with strides of one's own choosing, which cannot leave their array's memory."""

from arrax._ops.stride_tricks import *
from arrax._ops.stride_tricks import __all__ as __all__
