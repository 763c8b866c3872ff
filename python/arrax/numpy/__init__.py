"""NumPy's names and meaning, on arrays that gradients can flow through."""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from arrax._core import ndarray as ndarray
from arrax._ops.numpy import *
from arrax.numpy._dtypes import *
from arrax.numpy._printing import *

newaxis = None
