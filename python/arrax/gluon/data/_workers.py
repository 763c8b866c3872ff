"""Threads or processes that run one function on a sequence of tasks, and keep their order."""

import collections
import contextlib
import gc
import itertools
import multiprocessing
import os
import pickle
import signal
import tempfile
import traceback
from collections.abc import Callable, Generator, Iterable
from concurrent import futures
from multiprocessing import connection
from multiprocessing.process import BaseProcess
from typing import Any, Protocol

from arrax import _core
from arrax import numpy as np

EXIT_SECONDS = 1
"""How long an idle process gets to leave by itself, which flushes what it has printed."""


class Workers(Protocol):
    def submit(self, task: Any) -> Any:
        """Starts a task, and returns a ticket for it."""

    def result(self, ticket: Any, timeout: float | None) -> Any:
        """The result of the oldest task that has not been asked for, or its exception."""

    def close(self) -> None:
        """Drops the remaining tasks and ends the workers."""


def in_order(
    start: Callable[[], Workers], tasks: Iterable[Any], ahead: int, timeout: float | None
) -> Generator[Any, None, None]:
    """The results of the tasks, of which at most `ahead` are begun before they are asked for."""
    tickets: collections.deque[Any] = collections.deque()
    with contextlib.closing(start()) as workers:
        for task in tasks:
            tickets.append(workers.submit(task))
            if len(tickets) > ahead:
                yield workers.result(tickets.popleft(), timeout)
        while tickets:
            yield workers.result(tickets.popleft(), timeout)


def _overdue(timeout: float | None) -> TimeoutError:
    return TimeoutError(f"no batch came within {timeout} seconds, which is the loader's `timeout`")


class Threads:
    def __init__(self, function: Callable[[Any], Any], count: int) -> None:
        self._function = function
        self._executor = futures.ThreadPoolExecutor(count, "arrax-loader")

    def submit(self, task: Any) -> "futures.Future[Any]":
        return self._executor.submit(self._function, task)

    def result(self, ticket: "futures.Future[Any]", timeout: float | None) -> Any:
        if not futures.wait([ticket], timeout).done:
            raise _overdue(timeout)
        return ticket.result()

    def close(self) -> None:
        # A thread cannot be stopped, so one that is busy ends when its batch does.
        self._executor.shutdown(wait=False, cancel_futures=True)


class Mailbox:
    """A nameless file in which a task goes to a process and its outcome comes back.

    Unlike a pipe it never blocks the writer, and unlike named shared memory it cannot be leaked.
    """

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self._descriptor = os.memfd_create("arrax-batch")
        else:
            self._descriptor, name = tempfile.mkstemp()
            os.unlink(name)

    def put(self, value: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        skeleton = pickle.dumps(value, 5, buffer_callback=buffers.append)
        contents = [buffer.raw() for buffer in buffers]
        with open(self._descriptor, "wb", closefd=False) as file:
            file.seek(0)
            pickle.dump((skeleton, [content.nbytes for content in contents]), file)
            file.writelines(contents)

    def take(self) -> Any:
        with open(self._descriptor, "rb", closefd=False) as file:
            file.seek(0)
            skeleton, sizes = pickle.load(file)
            # Our allocator keeps large blocks, which spares each batch its page faults.
            buffers = [np.empty(size, "uint8", device="cpu").data for size in sizes]
            for buffer in buffers:
                file.readinto(buffer)
        return pickle.loads(skeleton, buffers=buffers)

    def close(self) -> None:
        # The workers of another loader may have inherited the file, and would keep its memory.
        os.ftruncate(self._descriptor, 0)
        os.close(self._descriptor)


class Failure:
    """An exception on its way out of a process. It arrives even if it cannot be pickled."""

    def __init__(self, error: BaseException) -> None:
        self._text = "".join(traceback.format_exception(error)).rstrip()
        self._summary = traceback.format_exception_only(error)[0].rstrip()
        self._pickled = b""
        with contextlib.suppress(Exception):
            self._pickled = pickle.dumps(error)

    def error(self) -> BaseException:
        error: BaseException = RuntimeError(self._summary)
        with contextlib.suppress(Exception):
            error = pickle.loads(self._pickled)
        error.add_note(f"Raised in a worker of the loader:\n{self._text}")
        return error


class Processes:
    """Forked workers, which take tasks in turn. They inherit the function, so any will do."""

    def __init__(self, function: Callable[[Any], Any], count: int, capacity: int) -> None:
        """`capacity` is the most tasks whose results are outstanding at one time."""
        self._function, self._parent = function, os.getpid()
        self._mailboxes: list[Mailbox] = []
        self._pipes: list[Any] = []
        self._processes: list[BaseProcess] = []
        self._turns = zip(itertools.cycle(range(count)), itertools.cycle(range(capacity)))
        self._outstanding = 0
        try:
            self._mailboxes.extend(Mailbox() for _ in range(capacity))
            for _ in range(count):
                self._fork()
        except BaseException:
            self.close()
            raise

    def _fork(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        self._pipes.append(ours)
        context = multiprocessing.get_context("fork")
        process = context.Process(target=self._serve, args=[theirs], daemon=True)
        with theirs:
            process.start()
        self._processes.append(process)

    def _serve(self, pipe: Any) -> None:
        # Without the parent's ends, a worker finds its pipe closed if the parent dies.
        for inherited in self._pipes:
            inherited.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # A collection would write to every inherited object, and so copy the parent's memory.
        gc.freeze()
        _core.use_one_thread()
        with contextlib.suppress(EOFError, ConnectionError):
            while (slot := pipe.recv()) is not None:
                mailbox = self._mailboxes[slot]
                try:
                    mailbox.put(self._function(mailbox.take()))
                except BaseException as error:
                    mailbox.put(Failure(error))
                pipe.send(slot)

    def submit(self, task: Any) -> int:
        worker, slot = next(self._turns)
        self._mailboxes[slot].put(task)
        self._outstanding += 1
        # If the worker is dead, `result` says how it died.
        with contextlib.suppress(ConnectionError):
            self._pipes[worker].send(slot)
        return worker

    def result(self, ticket: int, timeout: float | None) -> Any:
        pipe = self._pipes[ticket]
        lives = {process.sentinel: process for process in self._processes}
        ready: list[Any] = connection.wait([pipe, *lives], timeout)
        if not ready:
            raise _overdue(timeout)
        if pipe not in ready:
            raise _death(lives[ready[0]])
        try:
            slot = pipe.recv()
        except (EOFError, ConnectionError):
            raise _death(self._processes[ticket]) from None
        self._outstanding -= 1
        outcome = self._mailboxes[slot].take()
        if isinstance(outcome, Failure):
            raise outcome.error()
        return outcome

    def close(self) -> None:
        # A forked child that drops its copy of an iterator must leave the parent's workers alone.
        if os.getpid() != self._parent:
            return
        for pipe in self._pipes:
            with pipe, contextlib.suppress(ConnectionError):
                pipe.send(None)
        for process in self._processes:
            process.join(0 if self._outstanding else EXIT_SECONDS)
            process.kill()
        for process in self._processes:
            process.join()
            process.close()
        for mailbox in self._mailboxes:
            mailbox.close()


def _death(process: BaseProcess) -> RuntimeError:
    process.join(EXIT_SECONDS)
    status = process.exitcode or 0
    cause = f"exited with status {status}"
    if status < 0:
        cause = f"was ended by signal {-status} ({signal.strsignal(-status)})"
    if status == -signal.SIGKILL:
        cause += ", as happens when memory runs out"
    return RuntimeError(f"worker {process.pid} of the loader {cause}")
