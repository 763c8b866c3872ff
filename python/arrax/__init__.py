"""NumPy arrays with gradients.

`np` has NumPy's names and meaning, `npx` what NumPy lacks, and `autograd` takes gradients.
"""

from arrax import autograd, npx
from arrax import numpy as np
from arrax._core import __version__

__all__ = ["__version__", "autograd", "np", "npx"]
