"""NumPy's names and meaning, on arrays that gradients can flow through."""

import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from arrax import _late
from arrax._core import from_dlpack as from_dlpack
from arrax._core import ndarray as ndarray
from arrax._core import ufunc as ufunc
from arrax._ops.numpy import *
from arrax.numpy import _absent, _members
from arrax.numpy import exceptions as exceptions
from arrax.numpy import fft as fft
from arrax.numpy import lib as lib
from arrax.numpy import linalg as linalg
from arrax.numpy import random as random
from arrax.numpy._array_api import *
from arrax.numpy._brackets import *
from arrax.numpy._bytes import *
from arrax.numpy._callbacks import *
from arrax.numpy._dtypes import *
from arrax.numpy._einsum import *
from arrax.numpy._faults import *
from arrax.numpy._flags import *
from arrax.numpy._flat import *
from arrax.numpy._iterators import *
from arrax.numpy._kinds import *
from arrax.numpy._limits import *
from arrax.numpy._npy import *
from arrax.numpy._pad import *
from arrax.numpy._printing import *

__version__ = "2.4.0"
"""The release of NumPy whose behaviour this follows, for programs that check it."""

newaxis = None
euler_gamma = 0.5772156649015329

_members.install()

if _typing.TYPE_CHECKING:
    from arrax.numpy._digits import *
    from arrax.numpy._text import *
    from arrax.numpy._vectorize import *
else:
    _SLOW_TO_IMPORT = {
        "format_float_positional": "_digits",
        "format_float_scientific": "_digits",
        "genfromtxt": "_text",
        "loadtxt": "_text",
        "savetxt": "_text",
        "vectorize": "_vectorize",
    }
    _sources = {name: f"{__name__}.{module}:{name}" for name, module in _SLOW_TO_IMPORT.items()}
    _late.offer(globals(), _sources, _absent.look_up)
    __all__ = sorted(name for name in (*dir(), *_sources) if not name.startswith("_"))
