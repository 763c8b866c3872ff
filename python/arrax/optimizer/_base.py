"""What all optimizers keep: rates, decays and counts of updates."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from arrax import numpy as np
from arrax._core import ndarray
from arrax._registry import Registry

_registry: "Registry[Optimizer]" = Registry("optimizer")
register, create = _registry.register, _registry.create


class Optimizer:
    """A subclass defines `create_state(index, weight)` and `update(index, weight, grad, state)`.

    Gradients are multiplied by `rescale_grad` and limited to `clip_gradient`, and `wd` is the decay
    of weights. `lr_scheduler` gives the rate for a number of updates. With `multi_precision` a
    16-bit weight is updated through a float32 copy, so that small steps are not rounded away.
    """

    register, create_optimizer = staticmethod(register), staticmethod(create)
    opt_registry = _registry.classes
    _default_rate = 0.01

    def __init__(
        self,
        rescale_grad: float = 1.0,
        param_idx2name: Mapping[Hashable, str] | None = None,
        wd: float = 0.0,
        clip_gradient: float | None = None,
        learning_rate: float | None = None,
        lr_scheduler: Callable[[int], float] | None = None,
        begin_num_update: int = 0,
        multi_precision: bool = False,
        param_dict: Mapping[Hashable, Any] | None = None,
    ) -> None:
        self.rescale_grad, self.wd, self.clip_gradient = rescale_grad, wd, clip_gradient
        self.lr = self._default_rate if learning_rate is None else learning_rate
        self.lr_scheduler, self.multi_precision = lr_scheduler, multi_precision
        if learning_rate is not None and hasattr(lr_scheduler, "base_lr"):
            lr_scheduler.base_lr = learning_rate  # type: ignore[union-attr]
        self.begin_num_update = self.num_update = begin_num_update
        self.idx2name, self.param_dict = dict(param_idx2name or {}), param_dict or {}
        self._index_update_count: dict[Hashable, int] = {}
        self.set_lr_mult({})
        self.set_wd_mult({})

    @property
    def learning_rate(self) -> float:
        """The present rate, before any parameter's `lr_mult`."""
        return self.lr if self.lr_scheduler is None else self.lr_scheduler(self.num_update)

    def set_learning_rate(self, lr: float) -> None:
        """Changes the rate, which a scheduler must not be in charge of."""
        if self.lr_scheduler is not None:
            raise UserWarning(f"the rate cannot be set to {lr}, since a scheduler decides it")
        self.lr = lr

    def set_lr_mult(self, args_lr_mult: Mapping[Hashable, float]) -> None:
        """Scales the rates of weights that are not `Parameter`s, by index or by name."""
        self.lr_mult = dict(args_lr_mult)

    def set_wd_mult(self, args_wd_mult: Mapping[Hashable, float]) -> None:
        """As `set_lr_mult`, for decays. Of named arrays, by default weights and scales decay."""
        exempt = [
            name for name in self.idx2name.values() if not name.endswith(("_weight", "_gamma"))
        ]
        self.wd_mult: dict[Hashable, float] = {**dict.fromkeys(exempt, 0.0), **args_wd_mult}

    def create_state(self, index: Any, weight: ndarray) -> Any:
        """What `update` keeps for a weight: None, an array, or nested tuples of arrays."""
        return None

    def update(self, index: Any, weight: ndarray, grad: ndarray, state: Any) -> None:
        """Changes a weight and its state in place. `index` tells it from other weights."""
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def create_state_multi_precision(self, index: Any, weight: ndarray) -> Any:
        """As `create_state`, after the float32 copy of a weight that needs one."""
        if not self._has_master(weight):
            return self.create_state(index, weight)
        master = weight.detach().astype(np.float32)
        return master, self.create_state(index, master)

    def update_multi_precision(
        self, index: Any, weight: ndarray, grad: ndarray, state: Any
    ) -> None:
        """As `update`, with a state from `create_state_multi_precision`."""
        if self.multi_precision and self._has_master(weight):
            master, state = state
            self.update(index, master, grad.astype(np.float32), state)
            weight[...] = master
        else:
            self.update(index, weight, grad, state)

    def _has_master(self, weight: ndarray) -> bool:
        return self.multi_precision and weight.itemsize < 4

    def _update_count(self, index: Hashable) -> int:
        """Counts an update of a weight, and gives the number that it has now had."""
        count = self._index_update_count.get(index, self.begin_num_update) + 1
        self._index_update_count[index] = count
        if count > self.num_update:
            self.num_update = count
        return count

    def _get_lr(self, index: Hashable) -> float:
        own = self.param_dict.get(index)
        scale: float = self._multiplier(self.lr_mult, index) if own is None else own.lr_mult
        return self.learning_rate * scale

    def _get_wd(self, index: Hashable) -> float:
        own = self.param_dict.get(index)
        scale: float = self._multiplier(self.wd_mult, index) if own is None else own.wd_mult
        return self.wd * scale

    def _multiplier(self, table: Mapping[Hashable, float], index: Hashable) -> float:
        return table.get(index, table.get(self.idx2name.get(index), 1.0))

    def _begin(self, index: Hashable) -> tuple[float, float, float, float]:
        """Counts an update. Gives its rate, and the three numbers that every operator ends with."""
        self._update_count(index)
        limit = -1.0 if self.clip_gradient is None else self.clip_gradient
        return self._get_lr(index), self._get_wd(index), self.rescale_grad, limit
