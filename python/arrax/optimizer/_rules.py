"""The standard optimizers. Each update is one `npx` operator, whose page has the formula.

A row-sparse gradient changes only its own rows, unless `lazy_update` is off.
"""

import math
from typing import Any

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax.optimizer._base import Optimizer, register


def _zeros(weight: ndarray, count: int) -> tuple[ndarray, ...]:
    return tuple(np.zeros_like(weight) for _ in range(count))


def _renamed(old: float, new: float | None) -> float:
    """An argument that Gluon 2 gave a new name."""
    return old if new is None else new


@register
class SGD(Optimizer):
    """Gradient descent, perhaps with momentum."""

    _operator = staticmethod(npx.sgd_mom_update)

    def __init__(self, momentum: float = 0.0, lazy_update: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum, self.lazy_update = momentum, lazy_update

    def create_state(self, index: Any, weight: ndarray) -> ndarray | None:
        return np.zeros_like(weight) if self.momentum else None

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: ndarray | None) -> None:
        lr, wd, scale, limit = self._begin(index)
        if state is not None:
            options = lr, self.momentum, wd, scale, limit, self.lazy_update
            self._operator(weight, grad, state, *options, weight)
        elif self.momentum:
            raise ValueError("momentum was 0 when training began, so there is no state for it")
        else:
            npx.sgd_update(weight, grad, lr, wd, scale, limit, self.lazy_update, weight)


@register
class NAG(SGD):
    """Gradient descent with Nesterov's momentum."""

    _operator = staticmethod(npx.nag_mom_update)


@register
class Adam(Optimizer):
    """Adam. The decay is added to the gradient."""

    _default_rate = 0.001

    def __init__(
        self,
        learning_rate: float | None = None,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        lazy_update: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        if not (0 <= beta1 < 1 and 0 <= beta2 < 1):
            raise ValueError(f"beta1 and beta2 lie in [0, 1), and {beta1} and {beta2} do not")
        self.beta1, self.beta2, self.epsilon, self.lazy_update = beta1, beta2, epsilon, lazy_update

    def create_state(self, index: Any, weight: ndarray) -> Any:
        return _zeros(weight, 2)

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: Any) -> None:
        lr, wd, scale, limit = self._begin(index)
        rule = lr * self._correction(index), self.beta1, self.beta2, self.epsilon
        mean, var = state
        npx.adam_update(weight, grad, mean, var, *rule, wd, scale, limit, self.lazy_update, weight)

    def _correction(self, index: Any) -> float:
        """Makes up for averages that start from zero."""
        count = self._index_update_count[index]
        return math.sqrt(1 - self.beta2**count) / (1 - self.beta1**count)


@register
class AdamW(Adam):
    """Adam with its decay apart: each step also takes `learning_rate * wd` of the weight."""

    def __init__(self, *args: Any, correct_bias: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.correct_bias = correct_bias

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: Any) -> None:
        lr, wd, scale, limit = self._begin(index)
        step = lr * self._correction(index) if self.correct_bias else lr
        rule = step, self.beta1, self.beta2, self.epsilon, 1.0, lr * wd
        mean, var = state
        npx.adamw_update(weight, grad, mean, var, *rule, scale, limit, self.lazy_update, weight)


@register
class AdaGrad(Optimizer):
    """Divides by the root of the sum of all squared gradients so far."""

    def __init__(self, eps: float = 1e-7, *, epsilon: float | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.epsilon = _renamed(eps, epsilon)

    def create_state(self, index: Any, weight: ndarray) -> ndarray:
        return np.zeros_like(weight)

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: ndarray) -> None:
        lr, wd, scale, limit = self._begin(index)
        npx.adagrad_update(weight, grad, state, lr, self.epsilon, wd, scale, limit, True, weight)


@register
class RMSProp(Optimizer):
    """Divides by the root of an average of squared gradients, which decays by `gamma1` (or `rho`).

    `centered` subtracts the squared mean, and adds a momentum of `gamma2` (or `momentum`).
    """

    _default_rate = 0.001

    def __init__(
        self,
        learning_rate: float | None = None,
        gamma1: float = 0.9,
        gamma2: float = 0.9,
        epsilon: float = 1e-8,
        centered: bool = False,
        clip_weights: float | None = None,
        *,
        rho: float | None = None,
        momentum: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        if momentum and not centered:
            raise ValueError(f"RMSProp has a momentum, such as {momentum}, only if it is centered")
        self.gamma1, self.gamma2 = _renamed(gamma1, rho), _renamed(gamma2, momentum)
        self.epsilon, self.centered, self.clip_weights = epsilon, centered, clip_weights

    def create_state(self, index: Any, weight: ndarray) -> Any:
        return _zeros(weight, 3 if self.centered else 1)

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: Any) -> None:
        lr, wd, scale, limit = self._begin(index)
        rest = self.epsilon, self.clip_weights or -1.0, wd, scale, limit, True, weight
        if self.centered:
            squares, mean, step = state
            rule = lr, self.gamma1, self.gamma2, *rest
            npx.rmspropalex_update(weight, grad, squares, mean, step, *rule)
        else:
            npx.rmsprop_update(weight, grad, state[0], lr, self.gamma1, *rest)


@register
class AdaDelta(Optimizer):
    """Scales gradients to the size of recent steps. It needs no rate, so that is by default 1."""

    _default_rate = 1.0

    def __init__(self, rho: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho, self.epsilon = rho, epsilon

    def create_state(self, index: Any, weight: ndarray) -> Any:
        return _zeros(weight, 2)

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: Any) -> None:
        lr, wd, scale, limit = self._begin(index)
        gradients, steps = state
        rule = lr, self.rho, self.epsilon, wd, scale, limit
        npx.adadelta_update(weight, grad, gradients, steps, *rule, True, weight)
