"""Recurrent layers, which take a whole sequence, and cells, which take one step of it."""

from arrax.gluon.rnn import _cell, _combinators, _gated, _layers
from arrax.gluon.rnn._cell import *
from arrax.gluon.rnn._combinators import *
from arrax.gluon.rnn._gated import *
from arrax.gluon.rnn._layers import *

__all__: list[str] = []
__all__ += _cell.__all__
__all__ += _combinators.__all__
__all__ += _gated.__all__
__all__ += _layers.__all__
