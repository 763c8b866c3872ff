"""Measures of a model's quality, gathered over batches: `update(labels, preds)`, then `get()`."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from arrax import autograd, npx
from arrax import numpy as np
from arrax._core import MXNetArray, ndarray, without_dialect
from arrax._registry import Registry
from arrax._typing import ArrayLike

__all__ = [
    "F1",
    "MAE",
    "MCC",
    "MSE",
    "PCC",
    "RMSE",
    "Accuracy",
    "CompositeEvalMetric",
    "CrossEntropy",
    "CustomMetric",
    "EvalMetric",
    "Loss",
    "NegativeLogLikelihood",
    "PearsonCorrelation",
    "Perplexity",
    "TopKAccuracy",
    "create",
    "register",
]

Names = Sequence[str] | None


class EvalMetric:
    """The ratio `sum_metric / num_inst`. A subclass defines `update`, which adds to both."""

    _default_name: ClassVar[str | None] = None

    def __init__(
        self, name: str | None = None, output_names: Names = None, label_names: Names = None
    ) -> None:
        self.name = name or self._default_name or type(self).__name__.lower()
        self.output_names, self.label_names = output_names, label_names
        self.reset()

    def __str__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"

    def reset(self) -> None:
        """Forgets all batches."""
        self.sum_metric: Any = 0.0
        self.num_inst: Any = 0

    def update(self, labels: Any, preds: Any) -> None:
        """Takes in a batch, as two arrays, or several, as two lists of them."""
        with autograd.pause():
            for label, pred in _pairs(labels, preds):
                total, count = self._measure(np.asarray(label, device=pred.device), pred)
                self.sum_metric += float(total)
                self.num_inst += int(count)

    def update_dict(self, label: Mapping[str, Any], pred: Mapping[str, Any]) -> None:
        """As `update`, with the entries that `label_names` and `output_names` pick, or all."""
        labels = [label[name] for name in self.label_names or label]
        self.update(labels, [pred[name] for name in self.output_names or pred])

    def get(self) -> tuple[Any, Any]:
        """The name and the value, which is NaN before any batch."""
        return self.name, self.sum_metric / self.num_inst if self.num_inst else math.nan

    def get_name_value(self) -> list[tuple[str, Any]]:
        """What `get` gives, as a list of pairs."""
        name, value = self.get()
        return list(zip(name, value, strict=True)) if isinstance(name, list) else [(name, value)]

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        """What one batch adds to the sum and to the count."""
        raise NotImplementedError(f"{type(self).__name__} must define update")


def _listed(arrays: Any) -> list[Any]:
    """The arrays of a batch, with NumPy's meaning whatever their class."""
    listed = arrays if isinstance(arrays, list | tuple) else [arrays]
    return [without_dialect(x) if isinstance(x, MXNetArray) else x for x in listed]


def _pairs(labels: Any, preds: Any) -> Iterable[tuple[ArrayLike, ndarray]]:
    labels, preds = _listed(labels), _listed(preds)
    if len(labels) != len(preds):
        raise ValueError(
            f"there are {len(labels)} arrays of labels for {len(preds)} of predictions"
        )
    return zip(labels, map(np.asarray, preds), strict=True)


def _shaped(label: ndarray, shape: tuple[int, ...]) -> ndarray:
    if label.size != math.prod(shape):
        raise ValueError(f"labels of shape {label.shape} do not fit predictions for {shape}")
    return label.reshape(shape)


_registry = Registry[EvalMetric]("metric")
register = _registry.register


def create(metric: Any, *args: Any, **kwargs: Any) -> EvalMetric:
    """A metric from its name, from a function as `CustomMetric` takes, or from a list of those."""
    if isinstance(metric, EvalMetric):
        return metric
    if isinstance(metric, list):
        return CompositeEvalMetric([create(one, *args, **kwargs) for one in metric])
    if callable(metric):
        return CustomMetric(metric, *args, **kwargs)
    return _registry.create(metric, *args, **kwargs)


class CompositeEvalMetric(EvalMetric):
    """Several metrics of the same batches. `get` gives two lists."""

    _default_name = "composite"

    def __init__(self, metrics: Iterable[Any] | None = None, *args: Any, **kwargs: Any) -> None:
        self.metrics = [create(metric) for metric in metrics or ()]
        super().__init__(*args, **kwargs)

    def add(self, metric: Any) -> None:
        """Appends a metric."""
        self.metrics.append(create(metric))

    def get_metric(self, index: int) -> EvalMetric:
        """One of the metrics."""
        return self.metrics[index]

    def reset(self) -> None:
        for metric in self.metrics:
            metric.reset()

    def update(self, labels: Any, preds: Any) -> None:
        for metric in self.metrics:
            metric.update(labels, preds)

    def get(self) -> tuple[Any, Any]:
        pairs = [pair for metric in self.metrics for pair in metric.get_name_value()]
        return [name for name, _ in pairs], [value for _, value in pairs]


class CustomMetric(EvalMetric):
    """The mean of `feval(label, pred)`, which gets NumPy arrays and may give a sum and a count."""

    def __init__(
        self,
        feval: Callable[[Any, Any], Any],
        name: str | None = None,
        allow_extra_outputs: bool = False,
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name or getattr(feval, "__name__", "custom"), output_names, label_names)
        self._feval, self._allow_extra_outputs = feval, allow_extra_outputs

    def update(self, labels: Any, preds: Any) -> None:
        used = len(_listed(labels)) if self._allow_extra_outputs else None
        super().update(labels, _listed(preds)[:used])

    def _measure(self, label: ndarray, pred: ndarray) -> Any:
        result = self._feval(label.asnumpy(), pred.asnumpy())
        return result if isinstance(result, tuple) else (result, 1)


@register
class Loss(EvalMetric):
    """The mean of all elements of the losses that are passed as `preds`. Labels are unused."""

    def update(self, labels: Any, preds: Any) -> None:
        super().update(preds, preds)

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        return pred.sum(dtype=np.float64), pred.size


class Accuracy(EvalMetric):
    """The share of right predictions: scores along `axis`, or classes in the labels' shape."""

    def __init__(self, axis: int = 1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.axis = axis

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        classes = pred if pred.shape == label.shape else pred.argmax(self.axis)
        hits = classes.astype(np.int64) == _shaped(label, classes.shape).astype(np.int64)
        return hits.sum(), hits.size


class TopKAccuracy(EvalMetric):
    """The share of labels that are among the `top_k` best classes."""

    _default_name = "top_k_accuracy"

    def __init__(self, top_k: int = 1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if top_k < 1:
            raise ValueError(f"top_k must be positive, not {top_k}")
        self.top_k, self.name = top_k, f"{self.name}_{top_k}"

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        best = npx.topk(pred, k=min(self.top_k, pred.shape[-1]))
        return (best == _shaped(label, (*pred.shape[:-1], 1))).sum(), label.size


@register
class MAE(EvalMetric):
    """The mean over batches of each one's mean absolute error."""

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        return self._of(pred.astype(np.float64) - _shaped(label, pred.shape)), 1

    def _of(self, errors: ndarray) -> ndarray:
        return abs(errors).mean()


@register
class MSE(MAE):
    """The mean over batches of each one's mean squared error."""

    def _of(self, errors: ndarray) -> ndarray:
        return np.square(errors).mean()


@register
class RMSE(MSE):
    """The mean over batches of the root of each one's mean squared error."""

    def _of(self, errors: ndarray) -> ndarray:
        return np.sqrt(super()._of(errors))


class CrossEntropy(EvalMetric):
    """The mean of `-log(p + eps)`, where `p` is the probability that was given to the label."""

    _default_name = "cross-entropy"

    def __init__(self, eps: float = 1e-12, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.eps = eps

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        chosen = npx.pick(pred, _shaped(label, pred.shape[:-1])).astype(np.float64)
        return -np.log(chosen + self.eps).sum(), label.size


class NegativeLogLikelihood(CrossEntropy):
    """`CrossEntropy` by another name."""

    _default_name = "nll-loss"


@register
class Perplexity(EvalMetric):
    """The exponential of the cross-entropy, over labels other than `ignore_label`."""

    def __init__(
        self, ignore_label: int | None = None, axis: int = -1, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.ignore_label, self.axis = ignore_label, axis

    def get(self) -> tuple[Any, Any]:
        name, entropy = super().get()
        return name, math.exp(entropy)

    def _measure(self, label: ndarray, pred: ndarray) -> tuple[Any, Any]:
        pred = np.moveaxis(pred, self.axis, -1)
        label = _shaped(label, pred.shape[:-1])
        counts = label != (math.nan if self.ignore_label is None else self.ignore_label)
        chosen = npx.pick(pred, np.where(counts, label, 0)).astype(np.float64)
        return -np.log(np.maximum(chosen, 1e-10)).sum(where=counts), counts.sum()


class _OfTallies(EvalMetric):
    """A score of some sums: the mean of each batch's ("macro"), or of all at once ("micro")."""

    def __init__(
        self,
        name: str | None = None,
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        if average not in ("macro", "micro"):
            raise ValueError(f'average is "macro" or "micro", not {average!r}')
        self.average = average
        super().__init__(name, output_names, label_names)

    def reset(self) -> None:
        super().reset()
        self._total: ndarray | None = None

    def update(self, labels: Any, preds: Any) -> None:
        if self.average == "macro":
            self._total = None
        with autograd.pause():
            for label, pred in _pairs(labels, preds):
                tally = self._tally(np.asarray(label, device=pred.device), pred).to_device("cpu")
                self._total = tally if self._total is None else self._merged(self._total, tally)
        if self._total is not None:
            if self.average == "micro":
                super().reset()
            self.sum_metric += self._score(self._total)
            self.num_inst += 1

    def _tally(self, label: ndarray, pred: ndarray) -> ndarray:
        """How often each class, by row, was predicted for each label, by column."""
        classes = pred if pred.shape == label.shape else pred.argmax(1)
        classes, label = classes.astype(np.int64), _shaped(label, classes.shape).astype(np.int64)
        if (least := int(np.minimum(classes, label).min(initial=0))) < 0:
            raise ValueError(f"{self.name} needs classes from 0 up, not {least}")
        size = int(np.maximum(classes, label).max(initial=1)) + 1
        counts = np.bincount((classes * size + label).ravel(), minlength=size * size)
        return counts.reshape(size, size).astype(np.float64)

    def _merged(self, first: ndarray, second: ndarray) -> ndarray:
        size = max(len(first), len(second))
        return np.pad(first, (0, size - len(first))) + np.pad(second, (0, size - len(second)))

    def _score(self, tally: ndarray) -> float:
        raise NotImplementedError


def _ratio(numerator: ndarray, denominator: ndarray) -> float:
    return float(numerator / denominator) if denominator else 0.0


@register
class F1(_OfTallies):
    """The harmonic mean of precision and recall, for class 1 of two."""

    def _score(self, tally: ndarray) -> float:
        if len(tally) > 2:
            raise ValueError(f"F1 is for two classes, and there are {len(tally)}")
        return _ratio(2 * tally[1, 1], tally[1].sum() + tally[:, 1].sum())


@register
class MCC(_OfTallies):
    """Matthews's correlation between the predicted classes and the true ones."""

    def _score(self, tally: ndarray) -> float:
        count, predicted, true = tally.sum(), tally.sum(1), tally.sum(0)
        spread = (count**2 - predicted @ predicted) * (count**2 - true @ true)
        return _ratio(np.trace(tally) * count - predicted @ true, np.sqrt(spread))


@register
class PCC(MCC):
    """`MCC` over all batches at once."""

    def __init__(
        self, name: str | None = None, output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, "micro")


class PearsonCorrelation(_OfTallies):
    """Pearson's correlation between predictions and labels."""

    _default_name = "pearsonr"

    def _tally(self, label: ndarray, pred: ndarray) -> ndarray:
        """Rows: the count twice, the two means, and the sums of products about those."""
        pairs = np.stack([_shaped(label, pred.shape), pred], dtype=np.float64).reshape(2, -1)
        means = pairs.mean(1)
        centred = pairs - means[:, None]
        return np.vstack([np.full_like(means, pred.size), means, centred @ centred.T])

    def _merged(self, first: ndarray, second: ndarray) -> ndarray:
        counts, shift = first[0] + second[0], second[1] - first[1]
        share = second[0, 0] / counts[0]
        products = first[2:] + second[2:] + np.outer(shift, shift) * first[0, 0] * share
        return np.vstack([counts, first[1] + shift * share, products])

    def _score(self, tally: ndarray) -> float:
        return float(tally[2, 1] / np.sqrt(tally[2, 0] * tally[3, 1]))


register(Accuracy, "acc")
register(CompositeEvalMetric, "composite")
register(CrossEntropy, "ce", "cross-entropy")
register(NegativeLogLikelihood, "nll_loss", "nll-loss")
register(PearsonCorrelation, "pearsonr")
register(TopKAccuracy, "top_k_accuracy", "top_k_acc")
