"""The seed, and the samplers of `nd.random`."""

from arrax import numpy as _np

from mxnet import _modules
from mxnet.ndarray.random import *


def seed(seed_state: int, ctx: str = "all") -> None:
    """Restarts the stream of random numbers. There is one, which serves every `ctx`."""
    _np.random.seed(seed_state)


_modules.finish(__name__)
