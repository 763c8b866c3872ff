"""The forward recursion of connectionist temporal classification, in logarithms."""

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike

# Stands for the logarithm of zero, whose gradients would be NaN.
_NEVER = -1e30


def loss(scores: ndarray, labels: ndarray, steps: ArrayLike, lengths: ArrayLike) -> ndarray:
    """For scores of `(steps, batch, classes)` and labels of `(batch, length)`."""
    if scores.ndim != 3 or labels.ndim != 2 or scores.shape[1] != labels.shape[0]:
        raise ValueError(f"scores of shape {scores.shape} do not go with labels of {labels.shape}")
    logs = npx.log_softmax(scores, dtype=np.promote_types(scores.dtype, np.float32))
    (_, batch, classes), device = logs.shape, logs.device
    labels = labels.astype(np.int64)
    if lengths is None:
        lengths = (np.cumsum(labels == -1, 1) == 0).sum(1)
    lengths = np.asarray(lengths, np.int64, device=device)
    labels = np.where(np.arange(labels.shape[1], device=device) < lengths[:, None], labels, 0)

    # A path visits blanks and labels in turn, and may skip a blank between different labels.
    positions = 2 * labels.shape[1] + 1
    can_skip = np.zeros((batch, positions), bool, device=device)
    can_skip[:, 3::2] = labels[:, 1:] != labels[:, :-1]
    emissions = np.empty((logs.shape[0], batch, positions), logs.dtype, device=device)
    emissions[..., ::2] = logs[..., -1:]
    emissions[..., 1::2] = _of_labels(logs[..., : classes - 1], labels)

    def advance(emission: ndarray, paths: ndarray) -> tuple[ndarray, ndarray]:
        padded = np.pad(paths, ((0, 0), (2, 0)), constant_values=_NEVER)
        moved = np.logaddexp(padded[:, 1:-1], np.where(can_skip, padded[:, :-2], _NEVER))
        paths = np.logaddexp(paths, moved) + emission
        return paths, paths

    start = np.full((batch, positions), _NEVER, logs.dtype, device=device)
    start[:, 0] = 0
    history, paths = npx.foreach(advance, emissions, start)
    if steps is not None:
        counts = np.broadcast_to(np.asarray(steps, np.int64, device=device)[:, None], start.shape)
        paths = npx.pick(np.concatenate([start[None], history]), counts, 0)
    on_label = np.where(lengths > 0, npx.pick(paths, np.maximum(2 * lengths - 1, 0)), _NEVER)
    likelihood = np.logaddexp(npx.pick(paths, 2 * lengths), on_label)
    return np.astype(np.where(likelihood < _NEVER / 2, np.inf, -likelihood), scores.dtype)


def _of_labels(logs: ndarray, labels: ndarray) -> ndarray:
    """Each step's entry for each label. One that is not among the classes is an error."""
    classes = npx.embedding(labels, np.arange(logs.shape[-1], device=logs.device)[:, None])
    return np.take_along_axis(logs, classes[None, :, :, 0], 2)
