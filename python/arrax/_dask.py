"""Arrays as the chunks of Dask's. Importing this module tells Dask about them.

That happens when an array first meets Dask, or when Dask's "arrax" backend is chosen. Workers need
none of it, since chunks answer NumPy's functions, pickle out of band and know their size.
"""

import functools
import pickle
from collections.abc import Callable
from typing import Any

import dask.array
import numpy
from dask.array import backends, dispatch
from dask.hashing import hash_buffer_hex
from dask.tokenize import normalize_token

from arrax import _core
from arrax import numpy as np
from arrax.numpy import _bytes


def token(array: np.ndarray) -> tuple[Any, ...]:
    """What names an array in a graph: its class, and a digest of all that a pickle would hold."""
    _, parts = _bytes.reduce(_core.without_dialect(array), 5)
    digests = [
        hash_buffer_hex(part.raw())
        if isinstance(part, pickle.PickleBuffer)
        else normalize_token(part)
        for part in parts
    ]
    return type(array).__module__, array.stype, digests


class Philox(np.random.Philox):
    """A bit generator with the seed from which Dask spawns one for each chunk."""

    def __init__(self, seed: Any = None) -> None:
        is_sequence = isinstance(seed, numpy.random.SeedSequence)
        self._seed_seq = seed if is_sequence else numpy.random.SeedSequence(seed)
        super().__init__(self._seed_seq)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._seed_seq,), self.state


def _with_our_chunks(name: str, keyword: str = "meta") -> Callable[..., Any]:
    """One of Dask's own creation functions, which make chunks like the array in `keyword`."""
    create = getattr(backends.array_creation_dispatch.dispatch("numpy"), name)
    return staticmethod(functools.partial(create, **{keyword: np.empty(0, device="cpu")}))


class Backend(backends.ArrayBackendEntrypoint):  # type: ignore[misc]
    """What `dask.config.set({"array.backend": "arrax"})` selects."""

    RandomState, default_bit_generator = np.random.RandomState, Philox
    empty, full, ones, zeros = map(_with_our_chunks, ("empty", "full", "ones", "zeros"))
    arange = _with_our_chunks("arange", "like")

    @staticmethod
    def to_backend(data: Any, **options: Any) -> Any:
        return data.map_blocks(np.asarray, **options)


dask.array.register_chunk_type(np.ndarray)
dispatch.percentile_lookup.register(np.ndarray, backends.percentile)
dispatch.to_numpy_dispatch.register(np.ndarray, np.ndarray.asnumpy)
backends.array_creation_dispatch.register_backend("arrax", Backend())
