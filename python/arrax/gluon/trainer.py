"""Applies an optimizer to parameters."""

import itertools
import zlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from arrax import _core, autograd
from arrax import numpy as np
from arrax import optimizer as optimizers
from arrax._core import is_grad_fresh, mark_grad_stale, ndarray
from arrax._transforms import trees
from arrax._typing import PathLike
from arrax.gluon import _checkpoint
from arrax.gluon._parameter import Parameter, Revision
from arrax.optimizer import Optimizer

if TYPE_CHECKING:
    from arrax.gluon._job import Job

__all__ = ["Trainer"]

_STORES = None, "device", "local", "mpi", "nccl"


class _Slot(NamedTuple):
    """A parameter that is being learned. It is updated on its first device, and then copied."""

    number: int
    weight: ndarray
    grad: ndarray
    copies: list[ndarray]


class Trainer:
    """Updates parameters, a dict or a list of them, by an optimizer or the name of one.

    Gradients are summed over a parameter's devices. With `kvstore="mpi"` they are also summed over
    the ranks of an MPI job, which all get the weights of rank 0 and must make the same calls. Other
    values, and `update_on_kvstore`, choose only where MXNet would do the sum in one process.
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
        if kvstore not in _STORES:
            raise ValueError(f'there is no kvstore {kvstore!r}; "mpi" trains on several machines')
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
        self._job: Job | None = None
        self._rank = self._checksum = 0
        if kvstore == "mpi":
            from arrax.gluon import _job  # Importing it starts MPI.

            self._job, self._rank = _job.current(), _job.rank
            self._job.enrol(self._params)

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
        """Gives each device and rank the sum of all gradients, to be changed before `update`."""
        with autograd.pause():
            due, _ = self._due(0)
            self._sum_gradients(due)

    def update(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Moves each parameter by its gradient divided by `batch_size`, summed over any ranks.

        If `backward` has not reached one since its last update, `UserWarning` is raised and nothing
        changes, or with `ignore_stale_grad` that one is skipped.
        """
        self._update(batch_size, ignore_stale_grad, sums=False)

    def save_states(self, fname: PathLike) -> None:
        """Writes the optimizer's states, settings and counts, and the state of `np.random`."""
        self._current_slots()
        _checkpoint.save(fname, self._optimizer, self._states, len(self._params), self._rank)

    def load_states(self, fname: PathLike) -> None:
        """Reads what `save_states` wrote for the same parameters, which must be loaded first."""
        self._current_slots()
        with autograd.pause():
            self._states = _checkpoint.load(fname, self._optimizer, self._params, self._rank)
        self._kinds = {n: _kind(self._params[n].list_data()[0]) for n in self._states}
        self._revision = None

    def _update(self, batch_size: float, ignore_stale_grad: bool, sums: bool) -> None:
        if _core.is_recording():
            with autograd.pause():
                return self._update(batch_size, ignore_stale_grad, sums)
        due, joined = self._due(batch_size)
        if not (joined > 0 and batch_size >= 0):
            raise ValueError(f"batch_size must be positive, not {batch_size}")
        if not ignore_stale_grad and (len(due) < len(self._slots) or self._waiting):
            self._refuse_stale(due)
        if sums:
            self._sum_gradients(due)

        scale = self._optimizer.rescale_grad
        self._optimizer.rescale_grad = scale / float(joined)
        try:
            self._move(due)
        finally:
            self._optimizer.rescale_grad = scale

    def _due(self, batch_size: float) -> tuple[list[_Slot], float]:
        """The slots that `backward` has reached on any rank, and the size of the joined batch."""
        if _core.is_tracing():
            raise RuntimeError(
                "a Trainer counts its steps in Python, so call it outside jit, after a jitted "
                "function that calls backward"
            )
        if self._job is None:
            return list(filter(_is_fresh, self._current_slots())), batch_size
        agreed = None
        while agreed is None:
            fresh = list(map(_is_fresh, self._current_slots()))
            agreed = self._job.agree(self._checksum, fresh, float(batch_size))
        return list(itertools.compress(self._slots, agreed[0])), agreed[1]

    def _sum_gradients(self, due: list[_Slot]) -> None:
        """A device or rank that `backward` did not reach adds nothing: its buffer is old."""
        if self._job is None:
            due = [slot for slot in due if slot.copies]
        for _, weight, grad, copies in due:
            if not is_grad_fresh(weight):
                grad[...] = 0
            for copy in filter(is_grad_fresh, copies):
                grad += copy.grad.to_device(grad.device)
        if self._job is not None:
            self._job.sum_in_place([slot.grad for slot in due])
        for slot in due:
            for copy in slot.copies:
                copy.grad[...] = slot.grad.to_device(copy.device)

    def _move(self, due: list[_Slot]) -> None:
        update, states = self._optimizer.update_multi_precision, self._states
        for number, weight, grad, copies in due:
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
            if self._job is not None:
                forms = [
                    (n, grad.shape, grad.dtype.name, grad.stype) for n, _, grad, _ in self._slots
                ]
                self._checksum = zlib.crc32(repr(forms).encode())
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


def _is_fresh(slot: _Slot) -> bool:
    return is_grad_fresh(slot.weight) or any(map(is_grad_fresh, slot.copies))
