"""What all cells can do: make a first state, and run over a sequence."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike
from arrax.gluon import _devices
from arrax.gluon._functions import F
from arrax.gluon._layer import Layer
from arrax.gluon.block import Block

__all__ = ["HybridRecurrentCell", "RecurrentCell"]

Steps: TypeAlias = ndarray | Sequence[ndarray]
"""A batch of sequences: one array with an axis of time, or a list with an array for each step."""

States: TypeAlias = list[ndarray]


class Stateful(Block):
    """A block that passes a list of states from step to step."""

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        """A dict for each state, with its "shape"."""
        raise NotImplementedError(f"{type(self).__name__} must define state_info")

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., ndarray] | None = None, **kwargs: Any
    ) -> States:
        """The first states: zeros, or else `func(shape=..., **kwargs)`.

        Zeros have the dtype of the parameters, and by default their first device.
        """
        if func is None:
            func, device = np.zeros, _devices.either(kwargs.pop("ctx", None), kwargs.get("device"))
            own = (parameter for _, block in self._walk() for parameter in block.params.values())
            model = next(own, None)
            if device is None and model is not None and (model._arrays or model._deferred):
                device = model.list_ctx()[0]
            kwargs = {"dtype": getattr(model, "dtype", "float32"), **kwargs, "device": device}
        shapes = (info["shape"] for info in self.state_info(batch_size))
        return [F.adopt(func(shape=shape, **kwargs)) for shape in shapes]


class RecurrentCell(Stateful):
    """One step: `output, states = cell(input, states)`."""

    def reset(self) -> None:
        """Forgets what it keeps between steps, apart from its states. `unroll` calls it."""
        for child in self._children.values():
            if isinstance(child, RecurrentCell):
                child.reset()

    def unroll(
        self,
        length: int,
        inputs: Steps,
        begin_state: States | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: ArrayLike = None,
    ) -> tuple[Any, States]:
        """Runs `length` steps, and gives the outputs and the final states.

        The outputs are one array with `merge_outputs`, which is the default given `valid_length`,
        and otherwise a list. Past a sequence's valid length they are zero and its states stay.
        """
        if layout not in ("NTC", "TNC"):
            raise ValueError(f'layout is "NTC" or "TNC", not {layout!r}')
        axis = layout.index("T")
        x = np.stack(inputs) if isinstance(inputs, list | tuple) else np.moveaxis(inputs, axis, 0)
        if x.shape[0] != length or not length:
            raise ValueError(f"{length} steps cannot be taken from inputs that have {x.shape[0]}")
        self.reset()
        if begin_state is None:
            begin_state = self.begin_state(x.shape[1], device=x.device)
        lengths = None if valid_length is None else np.asarray(valid_length, device=x.device)
        outputs, states = self._scan(x, list(begin_state), lengths)
        if lengths is not None:
            outputs = npx.sequence_mask(outputs, lengths)
        is_merged = lengths is not None if merge_outputs is None else merge_outputs
        return np.moveaxis(outputs, 0, axis) if is_merged else list(np.unstack(outputs)), states

    def _scan(self, x: ndarray, states: States, lengths: ndarray | None) -> tuple[ndarray, States]:
        """The work of `unroll`, on arrays whose first axis is time."""
        outputs = []
        for step, row in enumerate(np.unstack(x)):
            output, following = self(row, states)
            outputs.append(output)
            if lengths is not None:
                following = [
                    np.where((step < lengths).reshape(-1, *[1] * (new.ndim - 1)), new, old)
                    for new, old in zip(following, states, strict=True)
                ]
            states = list(following)
        return np.stack(outputs), states


class HybridRecurrentCell(RecurrentCell, Layer):
    """A cell whose step can be hybridized."""
