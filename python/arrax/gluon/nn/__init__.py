"""The standard layers."""

from arrax.gluon.block import Block, HybridBlock
from arrax.gluon.nn import _activations, _basic, _containers, _convolutions, _norms, _pools
from arrax.gluon.nn._activations import *
from arrax.gluon.nn._basic import *
from arrax.gluon.nn._containers import *
from arrax.gluon.nn._convolutions import *
from arrax.gluon.nn._norms import *
from arrax.gluon.nn._pools import *

__all__ = ["Block", "HybridBlock"]
__all__ += _activations.__all__
__all__ += _basic.__all__
__all__ += _containers.__all__
__all__ += _convolutions.__all__
__all__ += _norms.__all__
__all__ += _pools.__all__
