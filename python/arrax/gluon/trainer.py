"""Applies an optimizer to parameters."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from arrax import _core, autograd
from arrax import numpy as np
from arrax import optimizer as optimizers
from arrax._core import is_grad_fresh, mark_grad_stale, ndarray
from arrax._transforms import trees
from arrax.gluon import _checkpoint
from arrax.gluon._files import PathLike
from arrax.gluon._parameter import Parameter, Revision
from arrax.optimizer import Optimizer

__all__ = ["Trainer"]

_LOCAL_STORES = None, "device", "local", "nccl"


class _Slot(NamedTuple):
    """A parameter that is being learned. It is updated on its first device, and then copied."""

    number: int
    weight: ndarray
    grad: ndarray
    copies: list[ndarray]


class Trainer:
    """Updates parameters, a dict or a list of them, by an optimizer or the name of one.

    Gradients are summed over a parameter's devices, all in this process: `kvstore` and
    `update_on_kvstore` choose only where MXNet would do that sum.
    """

    def __init__(
        self,
        params: Mapping[str, Parameter] | Iterable[Parameter],
        optimizer: Optimizer | str,
        optimizer_params: Mapping[str, Any] | None = None,
        kvstore: str | None = "device",
        compression_params: None = None,
        update_on_kvstore: bool | None = None,
    ) -> None:
        if kvstore not in _LOCAL_STORES:
            raise ValueError(f"training runs in one process, so kvstore cannot be {kvstore!r}")
        if compression_params:
            raise ValueError("gradients are not compressed, so compression_params must be None")
        given = list(params.values() if isinstance(params, Mapping) else params)
        for parameter in given:
            if not isinstance(parameter, Parameter):
                kind = type(parameter).__name__
                raise ValueError(f"params holds a {kind}; pass the network's collect_params()")
        if not isinstance(optimizer, Optimizer):
            optimizer = optimizers.create(optimizer, **(optimizer_params or {}))
        elif optimizer_params:
            raise ValueError("the optimizer is made already, so optimizer_params must be None")
        self._params, self._optimizer = list(dict.fromkeys(given)), optimizer
        optimizer.param_dict = dict(enumerate(self._params))
        self._states: dict[int, Any] = {}
        # The dtype and the device that each state was made for.
        self._kinds: dict[int, tuple[Any, str]] = {}
        self._slots: list[_Slot] = []
        self._waiting: list[Parameter] = []
        self._revision: object = None

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer."""
        return self._optimizer

    @property
    def learning_rate(self) -> float:
        """The present rate."""
        return self._optimizer.learning_rate

    def set_learning_rate(self, lr: float) -> None:
        """Changes the rate, which a scheduler must not be in charge of."""
        self._optimizer.set_learning_rate(lr)

    def step(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """`allreduce_grads` and then `update`. Call it after `backward`."""
        self._update(batch_size, ignore_stale_grad, sums=True)

    def allreduce_grads(self) -> None:
        """Gives each device the sum of all devices' gradients, to be changed before `update`."""
        with autograd.pause():
            for slot in self._current_slots():
                if slot.copies:
                    _sum_gradients(slot)

    def update(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Moves each parameter by its gradient divided by `batch_size`.

        If `backward` has not reached one since its last update, `UserWarning` is raised and nothing
        changes, or with `ignore_stale_grad` that one is skipped.
        """
        self._update(batch_size, ignore_stale_grad, sums=False)

    def save_states(self, fname: PathLike) -> None:
        """Writes the optimizer's states, settings and counts, and the state of `np.random`."""
        self._current_slots()
        _checkpoint.save(fname, self._optimizer, self._states, len(self._params))

    def load_states(self, fname: PathLike) -> None:
        """Reads what `save_states` wrote for the same parameters, which must be loaded first."""
        self._current_slots()
        with autograd.pause():
            self._states = _checkpoint.load(fname, self._optimizer, self._params)
        self._kinds = {n: _kind(self._params[n].list_data()[0]) for n in self._states}
        self._revision = None

    def _update(self, batch_size: float, ignore_stale_grad: bool, sums: bool) -> None:
        if _core.is_tracing():
            raise RuntimeError("a Trainer counts its steps in Python, so call it outside jit")
        if _core.is_recording():
            with autograd.pause():
                return self._update(batch_size, ignore_stale_grad, sums)
        if not batch_size > 0:
            raise ValueError(f"batch_size must be positive, not {batch_size}")
        slots = self._current_slots()
        due = [s for s in slots if is_grad_fresh(s.weight) or any(map(is_grad_fresh, s.copies))]
        if not ignore_stale_grad and (len(due) < len(slots) or self._waiting):
            self._refuse_stale(due)

        scale = self._optimizer.rescale_grad
        self._optimizer.rescale_grad = scale / float(batch_size)
        try:
            self._move(due, sums)
        finally:
            self._optimizer.rescale_grad = scale

    def _move(self, due: list[_Slot], sums: bool) -> None:
        update, states = self._optimizer.update_multi_precision, self._states
        for slot in due:
            number, weight, grad, copies = slot
            if copies and sums:
                _sum_gradients(slot)
            update(number, weight, grad, states[number])
            mark_grad_stale(weight)
            for copy in copies:
                copy[...] = weight.to_device(copy.device)
                mark_grad_stale(copy)

    def _refuse_stale(self, due: list[_Slot]) -> None:
        for parameter in self._waiting:
            if not parameter._deferred:
                parameter._initialized()
        numbers = {slot.number for slot in self._slots} - {slot.number for slot in due}
        stale = [*self._waiting, *(self._params[number] for number in sorted(numbers))]
        raise UserWarning(
            f"backward has not reached {stale[0].name} since the last step ({len(stale)} "
            "parameters are stale). If only a part of the network is used on purpose, pass "
            "ignore_stale_grad=True"
        )

    def _current_slots(self) -> list[_Slot]:
        if self._revision is not Revision.current:
            learned = [(n, own) for n, own in enumerate(self._params) if own.grad_req != "null"]
            self._waiting = [own for _, own in learned if not own._arrays]
            with autograd.pause():
                self._slots = [self._slot(n, *own.list_data()) for n, own in learned if own._arrays]
            self._revision = Revision.current
        return self._slots

    def _slot(self, number: int, weight: ndarray, *copies: ndarray) -> _Slot:
        """Also brings the state into line with a parameter that was cast, moved or set."""
        optimizer, (dtype, device) = self._optimizer, self._kinds.get(number, (None, None))
        if dtype is None or dtype != weight.dtype:
            self._states[number] = optimizer.create_state_multi_precision(number, weight)
            optimizer._index_update_count.pop(number, None)
        elif device != weight.device:
            leaves, nesting = trees.flatten(self._states[number])
            moved = [leaf.to_device(weight.device) for leaf in leaves]
            self._states[number] = trees.rebuild(nesting, moved)
        if optimizer._has_master(weight):
            master = self._states[number][0]
            master[...] = np.where(master.astype(weight.dtype) == weight, master, weight)
        self._kinds[number] = _kind(weight)
        return _Slot(number, weight, weight.grad, list(copies))


def _kind(weight: ndarray) -> tuple[Any, str]:
    return weight.dtype, weight.device


def _sum_gradients(slot: _Slot) -> None:
    """A device that `backward` did not reach adds nothing: its buffer is from an earlier step."""
    arrays = [slot.weight, *slot.copies]
    parts = [own.grad.to_device(slot.weight.device) for own in arrays if is_grad_fresh(own)]
    if parts:
        total = sum(parts[1:], parts[0])
        for own in arrays:
            own.grad[...] = total.to_device(own.device)
