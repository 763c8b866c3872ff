"""Neural networks and their data, with the names and the behaviour of MXNet's Gluon."""

from arrax import init, lr_scheduler, optimizer
from arrax._core import Symbol
from arrax.gluon import block, data, loss, metric, model_zoo, nn, parameter, rnn, trainer, utils
from arrax.gluon._symbol_block import SymbolBlock
from arrax.gluon.block import Block, HybridBlock
from arrax.gluon.parameter import Constant, DeferredInitializationError, Parameter, ParameterDict
from arrax.gluon.trainer import Trainer

__all__ = [
    "Block",
    "Constant",
    "DeferredInitializationError",
    "HybridBlock",
    "Parameter",
    "ParameterDict",
    "Symbol",
    "SymbolBlock",
    "Trainer",
    "block",
    "data",
    "init",
    "loss",
    "lr_scheduler",
    "metric",
    "model_zoo",
    "nn",
    "optimizer",
    "parameter",
    "rnn",
    "trainer",
    "utils",
]
