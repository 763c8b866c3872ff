"""Losses. Each gives one value for each example of a batch, so `backward` sums them.

All take a last argument `sample_weight`, which broadcasts to the losses of the elements. Labels
are cast to the dtype of the predictions.
"""

import math
from typing import Any

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import ArrayLike
from arrax.gluon import _ctc
from arrax.gluon._layer import Layer, cast_like

__all__ = [
    "CTCLoss",
    "CosineEmbeddingLoss",
    "HingeLoss",
    "HuberLoss",
    "KLDivLoss",
    "L1Loss",
    "L2Loss",
    "LogisticLoss",
    "Loss",
    "PoissonNLLLoss",
    "SDMLLoss",
    "SigmoidBCELoss",
    "SigmoidBinaryCrossEntropyLoss",
    "SoftmaxCELoss",
    "SoftmaxCrossEntropyLoss",
    "SquaredHingeLoss",
    "TripletLoss",
]

_TINY = 1e-12


class Loss(Layer):
    """`weight` scales the loss, and `batch_axis` is the axis that is kept."""

    def __init__(self, weight: float | None = None, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight, self._batch_axis = weight, batch_axis

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_axis={self._batch_axis}, w={self._weight})"

    def _weighted(self, loss: ndarray, sample_weight: ArrayLike) -> ndarray:
        if sample_weight is not None:
            loss = loss * cast_like(sample_weight, loss)
        return loss if self._weight in (None, 1) else loss * self._weight

    def _other_axes(self, x: ndarray) -> tuple[int, ...]:
        axes = list(range(x.ndim))
        if not -x.ndim <= self._batch_axis < x.ndim:
            raise ValueError(f"a batch of shape {x.shape} has no axis {self._batch_axis}")
        del axes[self._batch_axis]
        return tuple(axes)

    def _mean(self, loss: ndarray, sample_weight: ArrayLike) -> ndarray:
        """Each example's mean of its elements' weighted losses."""
        loss = self._weighted(loss, sample_weight)
        axes = self._other_axes(loss)
        return np.mean(loss, axes) if axes else loss


def _like(label: ArrayLike, pred: ndarray) -> ndarray:
    """Labels in the shape of the predictions, so that the two never broadcast by mistake."""
    label = cast_like(label, pred) if pred.dtype.kind not in "biu" else np.asarray(label)
    return npx.reshape_like(label, pred)


def _softplus(x: ndarray) -> ndarray:
    return npx.activation(x, "softrelu")


class _Elementwise(Loss):
    """The mean of a function of each prediction and its label."""

    def hybrid_forward(
        self, F: Any, pred: ndarray, label: ArrayLike, sample_weight: ArrayLike = None
    ) -> ndarray:
        return self._mean(self._of(pred, _like(label, pred)), sample_weight)

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        raise NotImplementedError


class L2Loss(_Elementwise):
    """Half the squared error."""

    def __init__(self, weight: float | None = 1.0, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        return np.square(pred - label) * 0.5


class L1Loss(_Elementwise):
    """The absolute error."""

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        return abs(pred - label)


class HuberLoss(_Elementwise):
    """The squared error over `2 * rho` up to `rho`, and beyond that the line that continues it."""

    def __init__(
        self, rho: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        if not rho > 0:
            raise ValueError(f"rho must be positive, not {rho}")
        self._rho = rho

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        return npx.smooth_l1(pred - label, self._rho**-0.5)


class _WithMargin(Loss):
    def __init__(
        self, margin: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin


class HingeLoss(_WithMargin, _Elementwise):
    """`max(0, margin - pred * label)`, for labels of -1 and 1."""

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        return npx.relu(self._margin - pred * label)


class SquaredHingeLoss(HingeLoss):
    """The square of `HingeLoss`."""

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        return np.square(super()._of(pred, label))


class LogisticLoss(_Elementwise):
    """`log(1 + exp(-pred * label))` for "signed" labels, -1 and 1. "binary" ones are 0 and 1."""

    def __init__(
        self,
        weight: float | None = None,
        batch_axis: int = 0,
        label_format: str = "signed",
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        if label_format not in ("signed", "binary"):
            raise ValueError(f'label_format is "signed" or "binary", not {label_format!r}')
        self._is_signed = label_format == "signed"

    def _of(self, pred: ndarray, label: ndarray) -> ndarray:
        return _logistic(pred, (label + 1) / 2 if self._is_signed else label)


def _logistic(logit: ndarray, label: ndarray, pos_weight: ArrayLike = None) -> ndarray:
    # Two terms that cannot cancel, and have the right gradient at 0 too.
    positive = label if pos_weight is None else label * cast_like(pos_weight, logit)
    return positive * _softplus(-logit) + (1 - label) * _softplus(logit)


class SigmoidBinaryCrossEntropyLoss(Loss):
    """The cross-entropy of logits, or with `from_sigmoid` probabilities, for labels from 0 to 1.

    A further argument `pos_weight` scales the loss of positive labels.
    """

    def __init__(
        self,
        from_sigmoid: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_sigmoid = from_sigmoid

    def hybrid_forward(
        self,
        F: Any,
        pred: ndarray,
        label: ArrayLike,
        sample_weight: ArrayLike = None,
        pos_weight: ArrayLike = None,
    ) -> ndarray:
        label = _like(label, pred)
        if not self._from_sigmoid:
            return self._mean(_logistic(pred, label, pos_weight), sample_weight)
        positive = label if pos_weight is None else label * cast_like(pos_weight, pred)
        likelihood = positive * np.log(pred + _TINY) + (1 - label) * np.log(1 - pred + _TINY)
        return self._mean(-likelihood, sample_weight)


class SoftmaxCrossEntropyLoss(Loss):
    """The cross-entropy of scores for classes along `axis`.

    A label is a class, or without `sparse_label` a distribution. With `from_logits` the scores are
    logarithms of probabilities already. `sample_weight` sees `axis` with an extent of 1.
    """

    def __init__(
        self,
        axis: int = -1,
        sparse_label: bool = True,
        from_logits: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._axis, self._sparse_label, self._from_logits = axis, sparse_label, from_logits

    def hybrid_forward(
        self, F: Any, pred: ndarray, label: ArrayLike, sample_weight: ArrayLike = None
    ) -> ndarray:
        logs = pred if self._from_logits else npx.log_softmax(pred, self._axis)
        if not self._sparse_label:
            likelihood = (logs * _like(label, logs)).sum(self._axis, keepdims=True)
            return self._mean(-likelihood, sample_weight)
        # Without weights, one row of classes for each example leaves nothing to average.
        is_flat = sample_weight is None and pred.ndim == 2 and self._batch_axis == 0
        keeps_axis = not is_flat or self._axis in (0, -2)
        return self._mean(-npx.pick(logs, label, self._axis, "raise", keeps_axis), sample_weight)


SigmoidBCELoss = SigmoidBinaryCrossEntropyLoss
SoftmaxCELoss = SoftmaxCrossEntropyLoss


class KLDivLoss(Loss):
    """The Kullback-Leibler divergence from labels to predictions, summed over each example.

    Predictions are logarithms of probabilities, or without `from_logits` scores along `axis`.
    """

    def __init__(
        self,
        from_logits: bool = True,
        axis: int = -1,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._axis = from_logits, axis

    def hybrid_forward(
        self, F: Any, pred: ndarray, label: ArrayLike, sample_weight: ArrayLike = None
    ) -> ndarray:
        logs = pred if self._from_logits else npx.log_softmax(pred, self._axis)
        loss = self._weighted(_divergence(_like(label, logs), logs), sample_weight)
        return np.sum(loss, self._other_axes(loss))


def _divergence(label: ndarray, logs: ndarray) -> ndarray:
    return npx.xlogy(label, label) - label * logs


class TripletLoss(_WithMargin):
    """How far `pred` is from being nearer to `positive` than to `negative` by `margin`.

    Distances are sums of squares.
    """

    def hybrid_forward(
        self,
        F: Any,
        pred: ndarray,
        positive: ArrayLike,
        negative: ArrayLike,
        sample_weight: ArrayLike = None,
    ) -> ndarray:
        excess = np.square(_like(positive, pred) - pred) - np.square(_like(negative, pred) - pred)
        loss = npx.relu(np.sum(excess, self._other_axes(excess)) + self._margin)
        return self._weighted(loss, sample_weight)


class PoissonNLLLoss(Loss):
    """The negative log-likelihood of counts, as **one mean over the whole batch**.

    Predictions are logarithms of rates, or without `from_logits` rates. `compute_full` adds
    Stirling's approximation of `log(target!)`, which has no gradient.
    """

    def __init__(
        self,
        weight: float | None = None,
        from_logits: bool = True,
        batch_axis: int = 0,
        compute_full: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._compute_full = from_logits, compute_full

    def hybrid_forward(
        self,
        F: Any,
        pred: ndarray,
        target: ArrayLike,
        sample_weight: ArrayLike = None,
        epsilon: float = 1e-8,
    ) -> ndarray:
        target = _like(target, pred)
        rate, log = (np.exp(pred), pred) if self._from_logits else (pred, np.log(pred + epsilon))
        loss = rate - target * log
        if self._compute_full:
            stirling = (target + 0.5) * np.log(target) - target + math.log(2 * math.pi) / 2
            loss = loss + np.where(target > 1, stirling, 0)
        return self._weighted(loss, sample_weight).mean()


class CosineEmbeddingLoss(Loss):
    """For a label of 1, one less the cosine of two vectors; for -1, its excess over `margin`.

    The result is a column.
    """

    def __init__(
        self, weight: float | None = None, batch_axis: int = 0, margin: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def hybrid_forward(
        self,
        F: Any,
        input1: ArrayLike,
        input2: ndarray,
        label: ArrayLike,
        sample_weight: ArrayLike = None,
    ) -> ndarray:
        first, second = (npx.normalize(x, axis=-1) for x in (_like(input1, input2), input2))
        cosine = (first * second).sum(-1).reshape(-1, 1)
        loss = np.where(_like(label, cosine) == 1, 1 - cosine, npx.relu(cosine - self._margin))
        return self._weighted(loss, sample_weight)


class SDMLLoss(Loss):
    """Smoothed deep metric learning: row `i` of `x1` should be nearest to row `i` of `x2`.

    It is the divergence from labels that spread `smoothing_parameter` over the other rows, to the
    softmax of the negated squared distances.
    """

    def __init__(
        self,
        smoothing_parameter: float = 0.3,
        weight: float | None = 1.0,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self.smoothing_parameter = smoothing_parameter

    def hybrid_forward(self, F: Any, x1: ndarray, x2: ndarray) -> ndarray:
        x1, x2 = (np.moveaxis(x, self._batch_axis, 0) for x in (x1, _like(x2, x1)))
        size, smoothing = x1.shape[0], self.smoothing_parameter
        if size < 2:
            raise ValueError(f"SDMLLoss compares the pairs of a batch, and there are {size}")
        logs = npx.log_softmax(-np.square(x1[:, None] - x2).sum(-1))
        own = np.eye(size, dtype=logs.dtype, device=logs.device)
        labels = own * (1 - smoothing) + (1 - own) * (smoothing / (size - 1))
        return self._weighted(_divergence(labels, logs).sum(-1), None)


class CTCLoss(Loss):
    """Connectionist temporal classification: the negative log-likelihood of unaligned labels.

    Predictions are scores, with the blank as the last class. A sequence of labels ends at its
    length, or without `label_lengths` at its first -1. One that cannot fit has an infinite loss.
    """

    def __init__(
        self,
        layout: str = "NTC",
        label_layout: str = "NT",
        weight: float | None = None,
        **kwargs: Any,
    ) -> None:
        if layout not in ("NTC", "TNC") or label_layout not in ("NT", "TN"):
            raise ValueError(
                f"the layouts are NTC or TNC, and NT or TN, not {layout!r} and {label_layout!r}"
            )
        super().__init__(weight, label_layout.index("N"), **kwargs)
        self._layout = layout

    def hybrid_forward(
        self,
        F: Any,
        pred: ndarray,
        label: ArrayLike,
        pred_lengths: ArrayLike = None,
        label_lengths: ArrayLike = None,
        sample_weight: ArrayLike = None,
    ) -> ndarray:
        scores = np.moveaxis(pred, self._layout.index("T"), 0)
        labels = np.moveaxis(label, self._batch_axis, 0)
        return self._weighted(_ctc.loss(scores, labels, pred_lengths, label_lengths), sample_weight)
