"""`profile`: time and memory by operator."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from arrax import _core
from arrax._typing import PathLike


class Row(NamedTuple):
    """All the calls of one operator."""

    name: str
    """As in `matmul`, or `matmul (gradient)` in a backward pass, or `matmul (jit)` in a plan."""
    calls: int
    seconds: float
    """Their time, without that of the other rows that ran inside them."""
    allocated_bytes: int
    """The bytes of the arrays that they made, temporary ones included."""


class Profile:
    """What `profile` found, once its block has ended. It prints as a table."""

    _found: _core.Profile | None = None

    @property
    def rows(self) -> list[Row]:
        """A row for each operator, the slowest first."""
        return [Row(*fields) for fields in self._finished().rows()]

    @property
    def seconds(self) -> float:
        """The time that the block took, whether in operators or not."""
        return self._finished().seconds()

    @property
    def peak_bytes(self) -> int:
        """The most bytes that the arrays made in the block held at once."""
        return self._finished().peak_bytes()

    def table(self) -> str:
        """The rows as text."""
        return str(self._finished())

    def save_chrome_trace(self, path: PathLike) -> None:
        """Saves every call, and the memory in use, in the JSON that Perfetto and Chrome display."""
        self._finished().save_chrome_trace(path)

    def __repr__(self) -> str:
        return "<running profile>" if self._found is None else self.table()

    def _finished(self) -> _core.Profile:
        if self._found is None:
            raise RuntimeError("a profile can be read only after its `with` block has ended")
        return self._found


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Notes the time and memory of each operator that this thread calls in a `with` block.

    Each kernel on a GPU is waited for, so that its time is counted where it belongs.
    """
    result, profiler = Profile(), _core.Profiler()
    try:
        yield result
    finally:
        result._found = profiler.finish()
