"""Rules that update a weight from its gradient."""

from collections.abc import Hashable as _Hashable
from typing import Any as _Any

from arrax import autograd as _autograd
from arrax.optimizer import *
from arrax.optimizer import Optimizer

from mxnet import _modules


class Updater:
    """Applies an optimizer to arrays that are not parameters, and keeps its state for each."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.states: dict[_Hashable, _Any] = {}

    def __call__(self, index: _Any, grad: _Any, weight: _Any) -> None:
        """Updates one weight, or a list of them."""
        triples = [(index, grad, weight)]
        if isinstance(index, list | tuple):
            triples = list(zip(index, grad, weight, strict=True))
        with _autograd.pause():
            for index, grad, weight in triples:
                if index not in self.states:
                    self.states[index] = self.optimizer.create_state_multi_precision(index, weight)
                self.optimizer.update_multi_precision(index, weight, grad, self.states[index])


get_updater = Updater

_modules.finish(__name__)
