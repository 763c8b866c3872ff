"""Arrays to and from raw bytes, and pickles."""

import io
import math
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


def held_by(array: ndarray) -> int:
    """The bytes of the distinct elements, or of the entries that a sparse array stores."""
    if array.stype != "default":
        return sum(map(held_by, _stored_parts(array)))
    steps = zip(array.shape, array.strides, strict=True)
    count = math.prod(extent if stride else min(extent, 1) for extent, stride in steps)
    return 0 if array.device == "meta" else count * array.itemsize


def _stored_parts(array: ndarray) -> tuple[ndarray, ...]:
    return array.data, array.indices, *([array.indptr] if array.stype == "csr" else [])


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
    if array.stype != "default":
        make = sparse.csr_matrix if array.stype == "csr" else sparse.row_sparse_array
        return make, (_stored_parts(array), array.shape)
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
        memory = pickle.PickleBuffer(contents).raw()
        flat = frombuffer(memory, dtype)
        # Only memory that came out of band is worth sharing. Unaligned, it gave a read-only copy.
        is_in_band = isinstance(contents, bytes | bytearray)
        copy = is_in_band or not (memory.readonly or flat.flags.writeable) or None
        array = asarray(flat.reshape(shape, order=order), device=device, copy=copy)
    return array[()] if is_scalar else array
