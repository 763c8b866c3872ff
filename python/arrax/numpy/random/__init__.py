"""Random numbers, with NumPy's interface and streams of our own."""

from arrax._core import Stream
from arrax._ops import random as _operators
from arrax._ops.random import *
from arrax.numpy.random._generators import Generator, RandomState, default_rng
from arrax.numpy.random._streams import Philox, SeedSequence

# Programs name these to build a `Generator`. The name decides nothing here.
BitGenerator = MT19937 = PCG64 = PCG64DXSM = SFC64 = Philox

random_sample = ranf = sample = _operators.random

# These take Python objects that operators do not: lists, strings and seeds of any size.
_global = RandomState(Stream(is_global=True))
bytes = _global.bytes
choice = _global.choice  # type: ignore[assignment]
get_state = _global.get_state
multivariate_normal = _global.multivariate_normal  # type: ignore[assignment]
permutation = _global.permutation  # type: ignore[assignment]
seed = _global.seed
set_state = _global.set_state
shuffle = _global.shuffle  # type: ignore[assignment]

__all__ = [
    "MT19937",
    "PCG64",
    "PCG64DXSM",
    "SFC64",
    "BitGenerator",
    "Generator",
    "Philox",
    "RandomState",
    "SeedSequence",
    "bytes",
    "default_rng",
    "get_state",
    "random_sample",
    "ranf",
    "sample",
    "set_state",
]
__all__ += _operators.__all__
