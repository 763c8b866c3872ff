"""Learning rates as functions of the number of updates so far."""

import bisect
import itertools
import math
from collections.abc import Sequence

__all__ = [
    "CosineScheduler",
    "FactorScheduler",
    "LRScheduler",
    "MultiFactorScheduler",
    "PolyScheduler",
]


class LRScheduler:
    """A schedule that starts at `base_lr`, which an optimizer's `learning_rate` replaces.

    For `warmup_steps` before that it stays at `warmup_begin_lr` ("constant") or rises from there
    ("linear"). The schedules here keep no state, so a run resumes from its count of updates alone.
    """

    def __init__(
        self,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        if warmup_steps < 0:
            raise ValueError(f"warmup_steps cannot be negative, as {warmup_steps} is")
        if warmup_begin_lr > base_lr:
            raise ValueError(f"a warm-up cannot fall from {warmup_begin_lr} to {base_lr}")
        if warmup_mode not in ("linear", "constant"):
            raise ValueError(f'warmup_mode is "linear" or "constant", not {warmup_mode!r}')
        self.base_lr, self.warmup_steps = base_lr, warmup_steps
        self.warmup_begin_lr, self.warmup_mode = warmup_begin_lr, warmup_mode

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        return self._after_warmup(num_update)

    def get_warmup_lr(self, num_update: int) -> float:
        """The rate at a step of the warm-up."""
        progress = num_update / self.warmup_steps if self.warmup_mode == "linear" else 0
        return self.warmup_begin_lr + (self.base_lr - self.warmup_begin_lr) * progress

    def _after_warmup(self, num_update: int) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(num_update)")


def _checked_factor(factor: float) -> float:
    if not 0 <= factor <= 1:
        raise ValueError(f"a factor lies between 0 and 1, and {factor} does not")
    return factor


class FactorScheduler(LRScheduler):
    """Multiplies the rate by `factor` after every `step` updates, down to `stop_factor_lr`."""

    def __init__(
        self,
        step: int,
        factor: float = 1,
        stop_factor_lr: float = 1e-8,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if step < 1:
            raise ValueError(f"step must be at least 1, not {step}")
        self.step, self.factor, self.stop_factor_lr = step, _checked_factor(factor), stop_factor_lr

    def _after_warmup(self, num_update: int) -> float:
        drops = max(num_update - 1, 0) // self.step
        return max(self.base_lr * self.factor**drops, self.stop_factor_lr if drops else 0)


class MultiFactorScheduler(LRScheduler):
    """Multiplies the rate by `factor` after each of the counts of updates in `step`."""

    def __init__(
        self,
        step: Sequence[int],
        factor: float = 1,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if not step or any(a >= b for a, b in itertools.pairwise([0, *step])):
            raise ValueError(f"step is a rising list of positive counts, not {step}")
        self.step, self.factor = list(step), _checked_factor(factor)

    def _after_warmup(self, num_update: int) -> float:
        return self.base_lr * self.factor ** bisect.bisect_left(self.step, num_update)


class _Annealing(LRScheduler):
    """Falls from `base_lr` after the warm-up to `final_lr` at `max_update`, and stays there."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if max_update <= warmup_steps:
            raise ValueError(f"max_update must exceed {warmup_steps} steps, not be {max_update}")
        self.max_update, self.final_lr = max_update, final_lr

    def _after_warmup(self, num_update: int) -> float:
        progress = (num_update - self.warmup_steps) / (self.max_update - self.warmup_steps)
        return self.final_lr + (self.base_lr - self.final_lr) * self._share(min(progress, 1))

    def _share(self, progress: float) -> float:
        """How much of the fall is still to come."""
        raise NotImplementedError


class CosineScheduler(_Annealing):
    """Falls to `final_lr` at `max_update` along half a period of a cosine."""

    def _share(self, progress: float) -> float:
        return (1 + math.cos(math.pi * progress)) / 2


class PolyScheduler(_Annealing):
    """Falls to `final_lr` at `max_update` as the remaining share of updates to the power `pwr`."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        pwr: float = 2,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(max_update, base_lr, final_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        self.power = pwr

    def _share(self, progress: float) -> float:
        return math.pow(1 - progress, self.power)
