"""Seeds, and the bit generator that they start."""

import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy

from arrax._core import Stream
from arrax._ops.random import integers

Seed: TypeAlias = Any
"""`None`, an integer of any size, a sequence of those, or a `SeedSequence`, ours or NumPy's."""


def words(seed: Seed) -> Iterator[int]:
    """The 64-bit words of a seed."""
    if hasattr(seed, "spawn_key"):
        yield from words([seed.entropy, seed.spawn_key])
        return
    if hasattr(seed, "tolist"):
        seed = seed.tolist()
    if isinstance(seed, (list, tuple, range)):
        for part in seed:
            yield from words(part)
        return
    try:
        number = operator.index(seed)
    except TypeError:
        raise TypeError(f"a seed is an integer or a sequence of them, not {seed!r}") from None
    if number < 0:
        raise ValueError(f"a seed cannot be negative, as {number} is")
    yield from (number >> shift & (1 << 64) - 1 for shift in range(0, number.bit_length() or 1, 64))


class SeedSequence:
    """A seed that can spawn any number of further seeds, whose streams are independent."""

    def __init__(
        self, entropy: Seed = None, *, spawn_key: tuple[int, ...] = (), n_children_spawned: int = 0
    ) -> None:
        self.entropy = int.from_bytes(os.urandom(16)) if entropy is None else entropy
        self.spawn_key = tuple(spawn_key)
        self.n_children_spawned = n_children_spawned
        list(words(self))

    def spawn(self, n_children: int) -> list["SeedSequence"]:
        """Seeds that differ from each other and from all that were spawned before."""
        numbers = range(self.n_children_spawned, self.n_children_spawned + n_children)
        self.n_children_spawned += len(numbers)
        return [SeedSequence(self.entropy, spawn_key=(*self.spawn_key, n)) for n in numbers]

    def generate_state(self, n_words: int, dtype: Any = "uint32") -> Any:
        """Random words that depend on this seed alone, to seed something else with."""
        stream = Philox(self).stream.spawn()
        last = int(numpy.iinfo(dtype).max)
        return integers(0, last, n_words, dtype, endpoint=True, generator=stream)

    def __repr__(self) -> str:
        return f"SeedSequence({self.entropy!r}, spawn_key={self.spawn_key})"


class Philox:
    """The one bit generator: a key, and a count of the draws so far."""

    def __init__(self, seed: Seed = None) -> None:
        self.stream = seed if isinstance(seed, Stream) else Stream()
        if self.stream is not seed:
            self.seed(seed)

    def seed(self, seed: Seed = None) -> None:
        """Goes back to the start of the stream that a seed names, or to an unseeded one."""
        self.stream.reseed(None if seed is None else list(words(seed)))

    @property
    def state(self) -> Mapping[str, Any]:
        """All that decides the future draws. It can be assigned."""
        key, counter = self.stream.tell()
        return {"bit_generator": "Philox", "state": {"key": key, "counter": counter}}

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        try:
            self.stream.seek(state["state"]["key"], state["state"]["counter"])
        except (TypeError, LookupError, OverflowError):
            raise ValueError(f"{state!r:.80} is not the state of an arrax generator") from None

    def spawn(self, n_children: int) -> list["Philox"]:
        """Independent bit generators. Each takes one draw from this one."""
        return [Philox(self.stream.spawn()) for _ in range(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Philox, (), self.state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.state = state
