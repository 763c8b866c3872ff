"""Dense layers, embeddings, dropout and changes of shape."""

import math
from collections.abc import Sequence
from typing import Any

from arrax import _core, npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import DTypeLike
from arrax.gluon._layer import Layer, cast_like, extent, positive
from arrax.gluon.nn._activations import following
from arrax.init import InitLike

__all__ = ["Dense", "Dropout", "Embedding", "Flatten", "ReflectionPad2D"]


class Dense(Layer):
    """`activation(x @ weight.T + bias)`.

    With `flatten` all axes but the first are its inputs; without, only the last is.
    """

    def __init__(
        self,
        units: int,
        activation: str | None = None,
        use_bias: bool = True,
        flatten: bool = True,
        dtype: DTypeLike = "float32",
        weight_initializer: InitLike | None = None,
        bias_initializer: InitLike | None = "zeros",
        in_units: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._units, self._flatten = positive("units", units), flatten
        self.weight = self._parameter("weight", (units, in_units), weight_initializer, dtype=dtype)
        self.bias: Any = None
        if use_bias:
            self.bias = self._parameter("bias", (units,), bias_initializer, dtype=dtype)
        self.act = following(self, activation)

    def infer_shape(self, x: ndarray) -> None:
        inputs = math.prod(np.shape(x)[1:]) if self._flatten else extent(self, x, -1)
        self.weight.shape = self._units, inputs

    def hybrid_forward(
        self, F: Any, x: ndarray, weight: ndarray, bias: ndarray | None = None
    ) -> Any:
        y = npx.fully_connected(cast_like(x, weight), weight, bias, None, None, self._flatten)
        return y if self.act is None else self.act(y)

    def __repr__(self) -> str:
        units, inputs = self.weight.shape
        return f"{type(self).__name__}({inputs} -> {units}, {self.act or 'linear'})"


class Embedding(Layer):
    """A learned vector for each of `input_dim` tokens.

    With `sparse_grad` the gradient, and so each update, costs only the rows that were used.
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: DTypeLike = "float32",
        weight_initializer: InitLike | None = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        shape = positive("input_dim", input_dim), positive("output_dim", output_dim)
        stype = "row_sparse" if sparse_grad else "default"
        self.weight = self._parameter(
            "weight", shape, weight_initializer, dtype=dtype, grad_stype=stype
        )

    def hybrid_forward(self, F: Any, x: ndarray, weight: ndarray) -> ndarray:
        return npx.embedding(x, weight)

    def __repr__(self) -> str:
        tokens, size = self.weight.shape
        return f"{type(self).__name__}({tokens} -> {size}, {self.weight.dtype})"


class Dropout(Layer):
    """In training, zeroes each element with probability `rate`, alike along `axes`."""

    def __init__(self, rate: float, axes: Sequence[int] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 <= rate <= 1:
            raise ValueError(f"a rate of dropout lies between 0 and 1, and {rate} does not")
        self._rate, self._axes = rate, axes

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        # A trace keeps the operator in either mode, so that an exported graph has it.
        if self._rate and (_core.is_training() or _core.is_tracing()):
            return npx.dropout(x, self._rate, axes=self._axes)
        return x

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p = {self._rate}, axes={self._axes})"


class Flatten(Layer):
    """Merges all axes but the first."""

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.batch_flatten(x)


class ReflectionPad2D(Layer):
    """Extends images by their mirror images. `padding` is a width, or two for each of four axes."""

    def __init__(self, padding: int | Sequence[int] = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        widths = list(padding) if isinstance(padding, Sequence) else [0] * 4 + [padding] * 4
        if len(widths) != 8:
            raise ValueError(f"padding is one width or eight, not {padding}")
        self._widths = tuple(zip(widths[::2], widths[1::2], strict=True))

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return np.pad(x, self._widths, mode="reflect")
