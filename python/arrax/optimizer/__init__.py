"""Rules that update a weight from its gradient. `gluon.Trainer` applies one to a network."""

from arrax.optimizer._base import Optimizer, create, register
from arrax.optimizer._rules import NAG, SGD, AdaDelta, AdaGrad, Adam, AdamW, RMSProp

__all__ = [
    "NAG",
    "SGD",
    "AdaDelta",
    "AdaGrad",
    "Adam",
    "AdamW",
    "Optimizer",
    "RMSProp",
    "create",
    "register",
]
