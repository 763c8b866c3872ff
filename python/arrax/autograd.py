"""Gradients by recording: mark variables, compute inside `record()`, then call `backward`."""

from collections.abc import Sequence
from contextlib import ContextDecorator

from arrax import _core
from arrax._core import is_recording, ndarray
from arrax._typing import ArrayLike

__all__ = ["backward", "grad", "is_recording", "pause", "record"]

Arrays = ndarray | Sequence[ndarray]


class _Scope(ContextDecorator):
    def __init__(self, is_recording: bool) -> None:
        self._is_recording = is_recording

    def __enter__(self) -> None:
        _core.enter_scope(self._is_recording)

    def __exit__(self, *exception: object) -> None:
        _core.exit_scope()


def record() -> _Scope:
    """A scope in which this thread's operations on variables are recorded."""
    return _Scope(is_recording=True)


def pause() -> _Scope:
    """A scope in which nothing is recorded: results are constants."""
    return _Scope(is_recording=False)


def backward(heads: Arrays, head_grads: ArrayLike = None, retain_graph: bool = False) -> None:
    """Finds the gradients of recorded arrays, and stores them in the variables' buffers.

    Each head starts from its entry in `head_grads`, by default ones. The graph is freed on the way
    unless `retain_graph` is set.
    """
    _core.backward(_seeded(heads, head_grads), retain_graph)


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
    inputs = [variables] if isinstance(variables, ndarray) else list(variables)
    retain = create_graph if retain_graph is None else retain_graph
    gradients = _core.grad(_seeded(heads, head_grads), inputs, retain, create_graph)
    return gradients[0] if isinstance(variables, ndarray) else gradients


def _seeded(heads: Arrays, seeds: ArrayLike) -> list[tuple[ndarray, ArrayLike]]:
    is_listed = isinstance(seeds, list | tuple) and any(isinstance(s, ndarray) for s in seeds)
    if isinstance(heads, ndarray):
        heads, seeds = [heads], seeds if is_listed else [seeds]
    elif not isinstance(seeds, list | tuple):
        seeds = [None] * len(heads) if seeds is None else [seeds]
    if len(seeds) != len(heads):
        raise ValueError(f"there are {len(heads)} heads, but {len(seeds)} gradients for them")
    return list(zip(heads, seeds, strict=True))
