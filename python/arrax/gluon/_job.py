"""The ranks of an MPI job: keeps their parameters equal, and ends them all if one ends.

A collective call that some rank never makes would hang the others. So each exchange begins with a
meeting: a sum of the same few numbers, whatever a rank has come for. It may have come to take a
step, to share values that it has just drawn, or to exit.
"""

import array
import atexit
import functools
import itertools
import sys
import time
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from mpi4py import MPI

from arrax import autograd
from arrax import numpy as np
from arrax._core import ndarray, without_dialect
from arrax.gluon import _collectives
from arrax.gluon._parameter import Parameter

rank, size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size


class _Tally(NamedTuple):
    """What a rank brings to a meeting, or the sums over all ranks."""

    exiting: float = 0
    with_new_values: float = 0
    with_stale_gradients: float = 0
    checksum: float = 0
    batch_size: float = 0


class Job:
    """A communicator of our own, and the parameters that are the same on all its ranks."""

    def __init__(self) -> None:
        self._world = MPI.COMM_WORLD.Dup()
        self._parameters = weakref.WeakValueDictionary[int, Parameter]()
        self._numbers = itertools.count()
        self._changed: set[int] = set()
        atexit.register(self._wait_for_all_to_exit)

    def enrol(self, parameters: Sequence[Parameter]) -> None:
        """Gives parameters the values of the lowest rank that has any: now, or when one does."""
        while not self.agree(len(parameters), [], 0):
            pass
        for parameter, number in zip(parameters, self._numbers, strict=False):
            self._parameters[number] = parameter
            parameter._on_new_values = functools.partial(self._note_new_values, number)
            if parameter._arrays:
                self._changed.add(number)
        self._share_new_values()

    def agree(
        self, checksum: int, fresh: list[bool], batch_size: float
    ) -> tuple[list[bool], float] | None:
        """Which gradients are fresh on any rank, and the size of the joined batch.

        All ranks must have the same `checksum` of what they will exchange. None means that
        parameters have just got new values, so the caller must look at them again and come back.
        """
        own = _Tally(with_stale_gradients=not all(fresh), checksum=checksum, batch_size=batch_size)
        tally = self._meet(own)
        if tally.exiting:
            raise RuntimeError(
                f"{tally.exiting:.0f} of {size} ranks have exited, and rank {rank} goes on "
                "training. All must take the same number of steps, as a ShardedSampler has them do"
            )
        if tally.with_new_values:
            return None
        if tally.checksum != checksum * size:
            raise RuntimeError(
                "the ranks must make the same calls to their trainers, for parameters of the same "
                "shapes, dtypes and grad_req, and they do not"
            )
        if tally.with_stale_gradients:
            flags = bytearray(fresh)
            self._world.Allreduce(MPI.IN_PLACE, flags, MPI.BOR)
            fresh = list(map(bool, flags))
        return fresh, tally.batch_size

    def sum_in_place(self, gradients: list[ndarray]) -> None:
        """Gives each gradient the sum over all ranks, which have just agreed on them."""
        _collectives.sum_in_place(self._world, gradients)

    def _meet(self, own: _Tally) -> _Tally:
        numbers = array.array("d", own._replace(with_new_values=bool(self._changed)))
        self._world.Allreduce(MPI.IN_PLACE, numbers)
        tally = _Tally(*numbers)
        if tally.with_new_values and not tally.exiting:
            self._share_new_values()
        return tally

    def _note_new_values(self, number: int, is_drawn: bool) -> None:
        self._changed.add(number)
        # A forward pass is about to use the draw, so it cannot wait for the next step.
        if is_drawn and not MPI.Is_finalized():
            self._meet(_Tally())

    def _share_new_values(self) -> None:
        while (source := self._world.allreduce(rank if self._changed else size, MPI.MIN)) < size:
            with autograd.pause():
                self._share_from(source)

    def _share_from(self, source: int) -> None:
        sent = {}
        if rank == source:
            for number in sorted(self._changed):
                if parameter := self._parameters.get(number):
                    values = without_dialect(parameter.list_data()[0].detach())
                    sent[number] = np.asarray(values, order="C", device="cpu")
            self._changed.clear()
        forms = [(number, values.shape, values.dtype.name) for number, values in sent.items()]
        for number, shape, dtype in self._world.bcast(forms, source):
            values = sent[number] if rank == source else np.empty(shape, dtype, device="cpu")
            _collectives.broadcast(self._world, values, source)
            if rank != source and (parameter := self._parameters.get(number)):
                parameter._store(values, None)
            self._changed.discard(number)

    def _wait_for_all_to_exit(self) -> None:
        while not MPI.Is_finalized() and self._meet(_Tally(exiting=1)).exiting < size:
            pass


current = functools.cache(Job)
"""The job of this process. All ranks must ask for it together, the first time."""


def _report_and_abort(*exception: Any) -> None:
    """Python would go on to finalise MPI, which waits for ranks that are waiting for this one."""
    try:
        _report(*exception)
        sys.stdout.flush()
        sys.stderr.flush()
        # The launcher drops what it has not yet passed on when it hears of an abort.
        time.sleep(1)
    finally:
        if not MPI.Is_finalized():
            MPI.COMM_WORLD.Abort(1)


_report = sys.excepthook
if size > 1:
    sys.excepthook = _report_and_abort
