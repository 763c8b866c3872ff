"""Activation functions as layers."""

from typing import Any

from arrax import npx
from arrax._core import ndarray
from arrax.gluon._layer import Layer, cast_like
from arrax.init import Constant, InitLike

__all__ = ["ELU", "GELU", "SELU", "Activation", "LeakyReLU", "PReLU", "SiLU", "Swish"]


class Activation(Layer):
    """A function that `npx.activation` knows, such as "relu", "sigmoid", "tanh" or "softrelu"."""

    def __init__(self, activation: str, **kwargs: Any) -> None:
        self._act_type: Any = activation
        super().__init__(**kwargs)

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.activation(x, self._act_type)

    def _alias(self) -> str:
        return str(self._act_type)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._act_type})"


def following(layer: Layer, activation: str | None) -> Activation | None:
    """The activation that a layer's `activation` argument asks for."""
    with layer.name_scope():
        return None if activation is None else Activation(activation, prefix=f"{activation}_")


class LeakyReLU(Layer):
    """`x` where it is positive, and `alpha * x` elsewhere."""

    def __init__(self, alpha: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.leaky_relu(x, slope=self._alpha)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._alpha})"


class PReLU(Layer):
    """A `LeakyReLU` that learns its slope, at first 0.25: one in all, or one for each channel."""

    def __init__(
        self, alpha_initializer: InitLike | None = None, in_channels: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        init = alpha_initializer or Constant(0.25)
        self.alpha = self.params.get("alpha", shape=(in_channels,), init=init)

    def hybrid_forward(self, F: Any, x: ndarray, alpha: ndarray) -> ndarray:
        return npx.leaky_relu(cast_like(x, alpha), alpha, "prelu")


class ELU(Layer):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.leaky_relu(x, act_type="elu", slope=self._alpha)


class SELU(Layer):
    """An `ELU` that is scaled so as to keep a mean of 0 and a variance of 1."""

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.leaky_relu(x, act_type="selu")


class GELU(Layer):
    """`npx.gelu`: exact, or with `approximation="tanh"` as in GPT-2."""

    def __init__(self, approximation: str = "erf", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._approximation: Any = approximation

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.gelu(x, self._approximation)


class Swish(Layer):
    """`x * sigmoid(beta * x)`."""

    def __init__(self, beta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._beta = beta

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.activation(x, "silu") if self._beta == 1 else x * npx.sigmoid(self._beta * x)


class SiLU(Swish):
    """`x * sigmoid(x)`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(1.0, **kwargs)
