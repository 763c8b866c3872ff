"""The cells that have weights. Their gates are in the order of `npx.rnn`."""

from typing import Any, ClassVar

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax.gluon._layer import cast_like, extent, positive
from arrax.gluon.parameter import ParameterDict
from arrax.gluon.rnn._cell import HybridRecurrentCell, States
from arrax.init import InitLike

__all__ = ["GRUCell", "LSTMCell", "RNNCell"]


class _Gated(HybridRecurrentCell):
    _gates: ClassVar[int]
    _state_count: ClassVar[int] = 1
    _kind: ClassVar[str]

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: InitLike | None = None,
        h2h_weight_initializer: InitLike | None = None,
        i2h_bias_initializer: InitLike | None = "zeros",
        h2h_bias_initializer: InitLike | None = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
    ) -> None:
        """Each activation is a name that `npx.activation` knows, or a function."""
        super().__init__(prefix, params)
        self._hidden_size = positive("hidden_size", hidden_size)
        self._activation, self._recurrent_activation = activation, recurrent_activation
        rows = self._gates * hidden_size
        self.i2h_weight = self._parameter("i2h_weight", (rows, input_size), i2h_weight_initializer)
        self.h2h_weight = self._parameter("h2h_weight", (rows, hidden_size), h2h_weight_initializer)
        self.i2h_bias = self._parameter("i2h_bias", (rows,), i2h_bias_initializer)
        self.h2h_bias = self._parameter("h2h_bias", (rows,), h2h_bias_initializer)

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        shape = batch_size, self._hidden_size
        return [{"shape": shape, "__layout__": "NC"} for _ in range(self._state_count)]

    def infer_shape(self, inputs: ndarray, *rest: Any) -> None:
        self.i2h_weight.shape = -1, extent(self, inputs, 1, rank=2)

    def hybrid_forward(
        self,
        F: Any,
        inputs: ndarray,
        states: States,
        i2h_weight: ndarray,
        h2h_weight: ndarray,
        i2h_bias: ndarray,
        h2h_bias: ndarray,
    ) -> tuple[ndarray, States]:
        if not isinstance(states, list | tuple) or len(states) != self._state_count:
            raise ValueError(f"{type(self).__name__} takes a list of {self._state_count} states")
        states = [cast_like(state, h2h_weight) for state in states]
        fed = npx.fully_connected(cast_like(inputs, i2h_weight), i2h_weight, i2h_bias)
        states = self._step(fed, npx.fully_connected(states[0], h2h_weight, h2h_bias), *states)
        return states[0], states

    _step: Any
    """Gives the next states from the products of the input and of the output, and the states."""

    def _alias(self) -> str:
        return self._kind

    def __repr__(self) -> str:
        rows, inputs = self.i2h_weight.shape
        activation = f", {self._activation}" if self._gates == 1 else ""
        return f"{type(self).__name__}({inputs} -> {rows}{activation})"


def _apply(activation: Any, x: ndarray) -> Any:
    return activation(x) if callable(activation) else npx.activation(x, activation)


class RNNCell(_Gated):
    """Elman's cell: the activation of a sum of the input's and the state's products."""

    _gates, _kind = 1, "rnn"

    def __init__(
        self, hidden_size: int, activation: Any = "tanh", *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(hidden_size, *args, **kwargs)
        self._activation = activation

    def _step(self, fed: ndarray, recalled: ndarray, state: ndarray) -> States:
        return [_apply(self._activation, fed + recalled)]


class LSTMCell(_Gated):
    """Long short-term memory, whose states are the output and the cell."""

    _gates, _state_count, _kind = 4, 2, "lstm"

    def _step(self, fed: ndarray, recalled: ndarray, state: ndarray, cell: ndarray) -> States:
        admit, keep, candidate, emit = np.split(fed + recalled, 4, axis=1)
        admit, keep, emit = (_apply(self._recurrent_activation, x) for x in (admit, keep, emit))
        cell = keep * cell + admit * _apply(self._activation, candidate)
        return [emit * _apply(self._activation, cell), cell]


class GRUCell(_Gated):
    """A gated recurrent unit. The reset gate applies after the state's product, as in cuDNN."""

    _gates, _kind = 3, "gru"

    def _step(self, fed: ndarray, recalled: ndarray, state: ndarray) -> States:
        gated = 2 * self._hidden_size
        gates = _apply(self._recurrent_activation, fed[:, :gated] + recalled[:, :gated])
        reset, keep = np.split(gates, 2, axis=1)
        candidate = _apply(self._activation, fed[:, gated:] + reset * recalled[:, gated:])
        return [candidate + keep * (state - candidate)]
