"""Random numbers, with NumPy's interface and streams of our own."""

from arrax import _core
from arrax._ops import random as _operators
from arrax._ops.random import *
from arrax.numpy.random._generators import Generator, RandomState, default_rng
from arrax.numpy.random._streams import Philox, SeedSequence

# Programs name these to build a `Generator`. The name decides nothing here.
BitGenerator = MT19937 = PCG64 = PCG64DXSM = SFC64 = Philox

random_sample = ranf = sample = _operators.random

# These take Python objects that operators do not: lists, strings and seeds of any size.
_global = RandomState(_core.Stream(is_global=True))
bytes = _global.bytes
choice = _global.choice
get_state = _global.get_state
multivariate_normal = _global.multivariate_normal
permutation = _global.permutation
seed = _global.seed
set_state = _global.set_state
shuffle = _global.shuffle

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
    "choice",
    "default_rng",
    "get_state",
    "multivariate_normal",
    "permutation",
    "random_sample",
    "ranf",
    "sample",
    "seed",
    "set_state",
    "shuffle",
]
__all__ += _operators.__all__
