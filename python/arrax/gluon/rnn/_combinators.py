"""Cells that stack, pair or modify other cells."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from arrax import _core, npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax.gluon.nn._containers import BlockList
from arrax.gluon.parameter import ParameterDict
from arrax.gluon.rnn._cell import HybridRecurrentCell, RecurrentCell, States

__all__ = [
    "BidirectionalCell",
    "DropoutCell",
    "HybridSequentialRNNCell",
    "ModifierCell",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]


def _joint_info(cells: Iterable[RecurrentCell], batch_size: int) -> list[dict[str, Any]]:
    return [info for cell in cells for info in cell.state_info(batch_size)]


def _dealt(cells: Iterable[RecurrentCell], states: States) -> list[tuple[RecurrentCell, States]]:
    """Each cell with its part of a joint list of states."""
    pairs, start = [], 0
    for cell in cells:
        stop = start + len(cell.state_info())
        pairs.append((cell, list(states[start:stop])))
        start = stop
    if start != len(states):
        raise ValueError(f"the cells have {start} states, and were given {len(states)}")
    return pairs


class SequentialRNNCell(RecurrentCell, BlockList):
    """A stack of cells, each fed the output of the one before. Their states form one list."""

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        return _joint_info(self, batch_size)

    def forward(self, inputs: ndarray, states: States) -> tuple[ndarray, States]:
        return self._chain(inputs, states, lambda cell, x, own: cell(x, own))

    def _scan(self, x: ndarray, states: States, lengths: ndarray | None) -> tuple[ndarray, States]:
        return self._chain(x, states, lambda cell, x, own: cell._scan(x, own, lengths))

    def _chain(self, x: ndarray, states: States, run: Callable[..., Any]) -> tuple[ndarray, States]:
        following = []
        for cell, own in _dealt(self, states):
            x, own = run(cell, x, own)
            following += own
        return x, following


class HybridSequentialRNNCell(SequentialRNNCell, HybridRecurrentCell):
    """A `SequentialRNNCell` whose step can be hybridized as a whole."""


class DropoutCell(HybridRecurrentCell):
    """Dropout between the cells of a stack. `axes` are those of one step's input."""

    def __init__(
        self,
        rate: float,
        axes: Sequence[int] = (),
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._rate, self._axes = rate, axes

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        return []

    def hybrid_forward(self, F: Any, inputs: ndarray, states: States) -> tuple[ndarray, States]:
        return npx.dropout(inputs, self._rate, axes=self._axes), states

    def _alias(self) -> str:
        return "dropout"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rate={self._rate}, axes={self._axes})"


class ModifierCell(HybridRecurrentCell):
    """Wraps `base_cell`, and has its states and its parameters."""

    def __init__(self, base_cell: RecurrentCell) -> None:
        super().__init__(prefix=base_cell.prefix + self._alias())
        self.base_cell = base_cell

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        return self.base_cell.state_info(batch_size)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_cell})"


class ResidualCell(ModifierCell):
    """Adds a cell's input to its output."""

    def hybrid_forward(self, F: Any, inputs: ndarray, states: States) -> tuple[ndarray, States]:
        output, states = self.base_cell(inputs, states)
        return output + inputs, states

    def _scan(self, x: ndarray, states: States, lengths: ndarray | None) -> tuple[ndarray, States]:
        outputs, states = self.base_cell._scan(x, states, lengths)
        return outputs + x, states


class ZoneoutCell(ModifierCell):
    """In training, each element of the output and of the states keeps its last value by chance."""

    # It keeps its last output in an attribute.
    _is_traceable = False

    def __init__(
        self, base_cell: RecurrentCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states
        self._last_output: ndarray | float = 0.0

    def reset(self) -> None:
        super().reset()
        self._last_output = 0.0

    def hybrid_forward(self, F: Any, inputs: ndarray, states: States) -> tuple[ndarray, States]:
        output, following = self.base_cell(inputs, states)
        self._last_output = output = _zone_out(output, self._last_output, self.zoneout_outputs)
        pairs = zip(following, states, strict=True)
        return output, [_zone_out(new, old, self.zoneout_states) for new, old in pairs]

    def _alias(self) -> str:
        return "zoneout"

    def __repr__(self) -> str:
        chances = f"p_out={self.zoneout_outputs}, p_state={self.zoneout_states}"
        return f"{type(self).__name__}({chances}, {self.base_cell})"


def _zone_out(new: ndarray, old: ndarray | float, chance: float) -> Any:
    if not (chance and _core.is_training()):
        return new
    return np.where(npx.dropout(np.ones_like(new), chance) != 0, new, old)


class BidirectionalCell(HybridRecurrentCell):
    """Runs one cell forwards and another backwards, and joins their outputs. It only unrolls."""

    def __init__(self, l_cell: RecurrentCell, r_cell: RecurrentCell) -> None:
        super().__init__(prefix="")
        self.l_cell, self.r_cell = l_cell, r_cell

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        return _joint_info([self.l_cell, self.r_cell], batch_size)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a BidirectionalCell needs the whole sequence; call unroll")

    def _scan(self, x: ndarray, states: States, lengths: ndarray | None) -> tuple[ndarray, States]:
        (_, left), (_, right) = _dealt([self.l_cell, self.r_cell], states)
        forwards, left = self.l_cell._scan(x, left, lengths)
        backwards, right = self.r_cell._scan(_reversed(x, lengths), right, lengths)
        return np.concatenate([forwards, _reversed(backwards, lengths)], axis=2), left + right

    def __repr__(self) -> str:
        return f"{type(self).__name__}(forward={self.l_cell}, backward={self.r_cell})"


def _reversed(x: ndarray, lengths: ndarray | None) -> ndarray:
    """Each sequence from its end, with any padding still after it."""
    if lengths is None:
        return x[::-1]
    steps, ends = np.arange(x.shape[0], device=x.device)[:, None], lengths.astype(np.int64)
    sources = np.where(steps < ends, ends - 1 - steps, steps)
    return x[sources, np.arange(x.shape[1], device=x.device)]
