"""Arrays to and from raw bytes, and pickles."""

import io
import pickle
from typing import IO, Any

import numpy

from arrax import _core, _files
from arrax._core import bfloat16, ndarray
from arrax._ops import internal, sparse
from arrax._ops.numpy import asarray, empty, reinterpret
from arrax._typing import DTypeLike

__all__ = ["frombuffer"]


def frombuffer(buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0) -> ndarray:
    """A vector over the memory of a buffer: `count` elements, or all, from byte `offset` on.

    It is read-only if the buffer is. Unaligned or byte-swapped elements give a read-only copy.
    """
    if bfloat16 == dtype:
        return reinterpret(frombuffer(buffer, "uint16", count, offset), bfloat16)
    return asarray(numpy.frombuffer(buffer, dtype, count, offset))


def raw(array: ndarray, order: Any = "C") -> memoryview:
    """The bytes of the elements in `order`: the array's own, if they lie so."""
    flat = internal.dense(array.detach()).ravel(order or "C")
    return memoryview(reinterpret(flat.to_device("cpu"), "uint8"))


def write(array: ndarray, file: _files.File | IO[str], sep: str, format: str) -> None:
    target = _files.resolve(file, "write")
    if isinstance(target, str):
        with _files.replacing(target) as draft:
            return write(array, draft, sep, format)
    if isinstance(target, io.TextIOWrapper):
        target.flush()
        target = target.buffer
    if sep:
        target.write(sep.join(format % number for number in array.ravel().tolist()).encode())
    else:
        _core.write_raw(target, array)
    # NumPy writes past the buffer, so programs read the file without closing it first.
    target.flush()


def reduce(array: ndarray, protocol: int) -> tuple[Any, ...]:
    if array.stype == "csr":
        return sparse.csr_matrix, ((array.data, array.indices, array.indptr), array.shape)
    if array.stype == "row_sparse":
        return sparse.row_sparse_array, ((array.data, array.indices), array.shape)
    order = "F" if array.flags.fnc else "C"
    contents: bytes | pickle.PickleBuffer | None = None
    if array.device != "meta":
        memory = raw(array, order)
        contents = pickle.PickleBuffer(memory) if protocol >= 5 else bytes(memory)
    dtype = "bfloat16" if array.dtype is bfloat16 else array.dtype.str
    return rebuild, (contents, dtype, array.shape, order, str(array.device), _core.is_scalar(array))


def rebuild(
    contents: Any, dtype: str, shape: tuple[int, ...], order: Any, device: str, is_scalar: bool
) -> ndarray:
    """What pickles name, so it keeps its place and its parameters."""
    if contents is None:
        array = empty(shape, dtype, order=order, device=device)
    else:
        # Only memory that came out of band is worth sharing.
        copy = isinstance(contents, bytes | bytearray) or None
        flat = frombuffer(pickle.PickleBuffer(contents).raw(), dtype)
        array = asarray(flat.reshape(shape, order=order), device=device, copy=copy)
    return array[()] if is_scalar else array
