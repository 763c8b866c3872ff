"""Gradients by recording: mark variables, compute inside `record()`, then call `backward`."""

from collections.abc import Sequence
from contextlib import ContextDecorator
from typing import Any

from arrax._core import Modes, is_recording, is_training, ndarray
from arrax._ops import internal
from arrax._transforms.custom import Function
from arrax._typing import ArrayLike

__all__ = [
    "Function",
    "backward",
    "detect_nan",
    "grad",
    "is_recording",
    "is_training",
    "mark_variables",
    "pause",
    "predict_mode",
    "record",
    "train_mode",
]

Arrays = ndarray | Sequence[ndarray]


class _Block(Modes, ContextDecorator):
    """Modes that can decorate a function too."""


def record(train_mode: bool = True) -> _Block:
    """A block in which this thread's operations on variables are recorded."""
    return _Block(recording=True, training=train_mode)


def pause(train_mode: bool = False) -> _Block:
    """A block in which nothing is recorded: results are constants."""
    return _Block(recording=False, training=train_mode)


def train_mode() -> _Block:
    """A block in which `is_training()` is true, whether or not it is recorded."""
    return _Block(training=True)


def predict_mode() -> _Block:
    """A block in which `is_training()` is false, whether or not it is recorded."""
    return _Block(training=False)


def detect_nan() -> _Block:
    """A block in which the first operator to make a NaN out of numbers raises FloatingPointError.

    The message names it and the line that called it, also when the NaN is in its gradient, if the
    forward pass ran in such a block too. Jitted functions run as plain Python meanwhile.
    """
    return _Block(detects_nan=True)


def mark_variables(variables: Arrays, gradients: Arrays, grad_reqs: Any = "write") -> None:
    """Makes arrays variables, as `attach_grad` does, with the given arrays as their buffers."""
    arrays = _listed(variables)
    requests: Any = [grad_reqs] * len(arrays) if isinstance(grad_reqs, str) else grad_reqs
    for array, buffer, request in list(zip(arrays, _listed(gradients), requests, strict=True)):
        internal.attach_grad(array, request, buffer)


def backward(heads: Arrays, head_grads: ArrayLike = None, retain_graph: bool = False) -> None:
    """Finds the gradients of recorded arrays, and stores them in the variables' buffers.

    Each head starts from its entry in `head_grads`, by default ones. The graph is freed on the way
    unless `retain_graph` is set.
    """
    internal.backward(_listed(heads), _seeds(heads, head_grads), retain_graph)


def grad(
    heads: Arrays,
    variables: Arrays,
    head_grads: ArrayLike = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
) -> ndarray | list[ndarray]:
    """Returns the gradients of recorded arrays with respect to `variables`; no buffer changes.

    With `create_graph` they are recorded in turn, and by default the graph is then retained.
    """
    retain = create_graph if retain_graph is None else retain_graph
    seeds = _seeds(heads, head_grads)
    gradients = internal.grad(_listed(heads), seeds, _listed(variables), retain, create_graph)
    return gradients[0] if isinstance(variables, ndarray) else gradients


def _listed(arrays: Arrays) -> list[ndarray]:
    return [arrays] if isinstance(arrays, ndarray) else list(arrays)


def _seeds(heads: Arrays, seeds: ArrayLike) -> Sequence[ArrayLike]:
    if seeds is None:
        return [None] * len(_listed(heads))
    if not isinstance(seeds, list | tuple):
        return [seeds]
    # For one head, a list of numbers is its gradient.
    is_one = isinstance(heads, ndarray) and not any(isinstance(seed, ndarray) for seed in seeds)
    return [seeds] if is_one else seeds
