"""Stacks of recurrent layers, each stack one call of `npx.rnn`."""

from collections.abc import Sequence
from typing import Any, ClassVar

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike, DTypeLike
from arrax.gluon._layer import Layer, cast_like, extent, positive
from arrax.gluon._parameter import Parameter
from arrax.gluon.rnn._cell import Stateful
from arrax.init import InitLike

__all__ = ["GRU", "LSTM", "RNN"]


class _Recurrent(Layer, Stateful):
    """`layer(x)` gives the outputs, and `layer(x, states)` the outputs and the final states.

    With `use_sequence_length=True` a further argument holds each sequence's length.
    """

    _gates: ClassVar[int]
    _state_count: ClassVar[int] = 1
    _mode: Any
    _projection_size: int | None = None

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: InitLike | None = None,
        h2h_weight_initializer: InitLike | None = None,
        i2h_bias_initializer: InitLike | None = "zeros",
        h2h_bias_initializer: InitLike | None = "zeros",
        dtype: DTypeLike = "float32",
        *,
        h2r_weight_initializer: InitLike | None = None,
        use_sequence_length: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if layout not in ("TNC", "NTC"):
            raise ValueError(f'layout is "TNC" or "NTC", not {layout!r}')
        self._hidden_size = positive("hidden_size", hidden_size)
        self._num_layers = positive("num_layers", num_layers)
        self._layout, self._use_sequence_length = layout, use_sequence_length
        self._sides = "lr" if bidirectional else "l"
        self._options: dict[str, Any] = {"bidirectional": bidirectional, "p": dropout}

        rows, outputs = self._gates * hidden_size, self._projection_size or hidden_size
        for layer in range(num_layers):
            inputs = outputs * len(self._sides) if layer else input_size
            kinds = [
                ("i2h_weight", (rows, inputs), i2h_weight_initializer),
                ("h2h_weight", (rows, outputs), h2h_weight_initializer),
                ("i2h_bias", (rows,), i2h_bias_initializer),
                ("h2h_bias", (rows,), h2h_bias_initializer),
                ("h2r_weight", (outputs, hidden_size), h2r_weight_initializer),
            ]
            for side in self._sides:
                for kind, shape, init in kinds if self._projection_size else kinds[:-1]:
                    name = f"{side}{layer}_{kind}"
                    setattr(self, name, self._parameter(name, shape, init, dtype=dtype))
        self._packing = sorted(self._reg_params, key=lambda name: name.endswith("bias"))

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        sizes = [self._projection_size or self._hidden_size, self._hidden_size][: self._state_count]
        stacked = self._num_layers * len(self._sides)
        return [{"shape": (stacked, batch_size, size), "__layout__": "LNC"} for size in sizes]

    def infer_shape(self, inputs: ndarray, *rest: Any) -> None:
        for side in self._sides:
            self._reg_params[f"{side}0_i2h_weight"].shape = -1, extent(self, inputs, 2, rank=3)

    def hybrid_forward(
        self,
        F: Any,
        inputs: ndarray,
        states: ndarray | Sequence[ndarray] | None = None,
        sequence_length: ArrayLike = None,
        **params: ndarray,
    ) -> Any:
        if (sequence_length is None) == self._use_sequence_length:
            raise ValueError("sequence_length is needed with use_sequence_length, and only then")
        packed = np.concatenate([params[name] for name in self._packing], axis=None)
        x = cast_like(inputs, packed)
        if x.ndim != 3:
            raise ValueError(f"{type(self).__name__} takes {self._layout} input, not {x.shape}")
        x = x if self._layout == "TNC" else np.swapaxes(x, 0, 1)
        if states is None:
            given = self.begin_state(x.shape[1], device=x.device)
        else:
            given = list(states) if isinstance(states, list | tuple) else [states]  # type: ignore[list-item]
        if len(given) != self._state_count:
            kind = type(self).__name__
            raise ValueError(f"{kind} has {self._state_count} states, and was given {len(given)}")
        state, cell, *_ = *(cast_like(own, packed) for own in given), None
        options = {**self._options, "mode": self._mode, "state_outputs": True}
        output, *final = npx.rnn(x, packed, state, cell, sequence_length, **options)
        output = output if self._layout == "TNC" else np.swapaxes(output, 0, 1)
        return output if states is None else (output, final)

    def _own_parameters(self) -> dict[str, Parameter]:
        """MXNet's files name them as parts of a stack of cells: "_unfused.0.i2h_weight"."""
        own = {}
        for name, parameter in super()._own_parameters().items():
            if name in self._packing:
                layer, kind = name[1:].split("_", 1)
                cell = f"{name[0]}_cell." if self._sides == "lr" else ""
                name = f"_unfused.{layer}.{cell}{kind}"
            own[name] = parameter
        return own

    def __repr__(self) -> str:
        parts = [
            f"{self._reg_params['l0_i2h_weight'].shape[1]} -> {self._hidden_size}, {self._layout}",
            self._num_layers > 1 and f"num_layers={self._num_layers}",
            self._options["p"] and f"dropout={self._options['p']}",
            self._options["bidirectional"] and "bidirectional",
        ]
        return f"{type(self).__name__}({', '.join(part for part in parts if part)})"


class RNN(_Recurrent):
    """Elman's recurrent layers, whose `activation` is "relu" or "tanh"."""

    _gates = 1

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        activation: str = "relu",
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        i2h_weight_initializer: InitLike | None = None,
        h2h_weight_initializer: InitLike | None = None,
        i2h_bias_initializer: InitLike | None = "zeros",
        h2h_bias_initializer: InitLike | None = "zeros",
        input_size: int = 0,
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        if activation not in ("relu", "tanh"):
            raise ValueError(f'activation is "relu" or "tanh", not {activation!r}')
        self._mode = f"rnn_{activation}"
        structure = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        super().__init__(*structure, *weights, *biases, dtype, **kwargs)


class GRU(_Recurrent):
    """Layers of gated recurrent units."""

    _gates, _mode = 3, "gru"


class LSTM(_Recurrent):
    """Layers of long short-term memory, whose states are the output and the cell.

    `projection_size` narrows the outputs, and the bounds clip the cell as in `npx.rnn`.
    """

    _gates, _state_count, _mode = 4, 2, "lstm"

    def __init__(
        self,
        *args: Any,
        projection_size: int | None = None,
        state_clip_min: float | None = None,
        state_clip_max: float | None = None,
        state_clip_nan: bool = False,
        **kwargs: Any,
    ) -> None:
        self._projection_size = projection_size
        super().__init__(*args, **kwargs)
        self._options.update(
            projection_size=projection_size,
            lstm_state_clip_min=state_clip_min,
            lstm_state_clip_max=state_clip_max,
            lstm_state_clip_nan=state_clip_nan,
        )
