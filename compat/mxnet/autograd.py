"""Gradients by recording.

A backward pass differentiates what was recorded, in the mode that it was recorded in. So it has no
need of the `train_mode` by which MXNet is told that mode again.
"""

from typing import Any

from arrax import _core, autograd
from arrax._typing import ArrayLike
from arrax.autograd import (
    Arrays,
    Function,
    is_recording,
    is_training,
    mark_variables,
    pause,
    predict_mode,
    record,
    train_mode,
)

from mxnet import _modules

__all__ = [
    "Function",
    "backward",
    "grad",
    "is_recording",
    "is_training",
    "mark_variables",
    "pause",
    "predict_mode",
    "record",
    "set_recording",
    "set_training",
    "train_mode",
]


def set_recording(is_recording: bool) -> bool:
    """Starts or stops recording on this thread, and gives whether it was on."""
    earlier = _core.is_recording()
    _core.set_modes(recording=bool(is_recording))
    return earlier


def set_training(train_mode: bool) -> bool:
    """Sets this thread's training mode, and gives what it was."""
    earlier = is_training()
    _core.set_modes(training=bool(train_mode))
    return earlier


def backward(
    heads: Arrays, head_grads: ArrayLike = None, retain_graph: bool = False, train_mode: bool = True
) -> None:
    """Finds the gradients of recorded arrays, and stores them in the variables' buffers."""
    autograd.backward(heads, head_grads, retain_graph)


def grad(
    heads: Arrays,
    variables: Arrays,
    head_grads: ArrayLike = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    train_mode: bool = True,
) -> Any:
    """The gradients of recorded arrays with respect to `variables`: a list, even for one."""
    listed = [variables] if isinstance(variables, _core.ndarray) else variables
    return autograd.grad(heads, listed, head_grads, retain_graph, create_graph)


_modules.finish(__name__)
