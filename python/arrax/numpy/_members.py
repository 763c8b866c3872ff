"""The members of `ndarray` that are about Python's protocols rather than numbers."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection
from types import GenericAlias, ModuleType
from typing import Any, SupportsIndex

import numpy

from arrax import _core, _scipy
from arrax._core import ndarray
from arrax._devices import Device
from arrax._ops import numpy as ops
from arrax._typing import ArrayLike, DTypeLike
from arrax.numpy import _array_api, _bytes, _dispatch, _printing
from arrax.numpy._flags import Flags
from arrax.numpy._flat import flatiter


class Members:
    """Each of these is copied to `ndarray`, so `self` is an array."""

    @property
    def flags(self: Any) -> Flags:
        """How the array lies in memory, and whether it can be written to."""
        return Flags(self)

    def setflags(self: Any, write: bool | None = None) -> None:
        """Forbids writes through the array, or allows them again."""
        if write is not None:
            self.flags.writeable = write

    @property
    def flat(self: Any) -> flatiter:
        """The array as a vector in row-major order, to iterate over, index and assign to."""
        return flatiter(self)

    @flat.setter
    def flat(self: Any, values: ArrayLike) -> None:
        flatiter(self)[:] = values

    @property
    def data(self: Any) -> Any:
        """The array's memory as a buffer, or the stored values of a sparse array."""
        return memoryview(self) if self.stype == "default" else _core.stored_values(self)

    @data.setter
    def data(self: Any, values: ArrayLike) -> None:
        if self.stype == "default":
            raise AttributeError("the memory of a dense array cannot be replaced")
        self.data[...] = values

    def asscipy(self: Any) -> Any:
        """A copy of a matrix as a `scipy.sparse.csr_matrix`; 16-bit floats become `float32`."""
        return _scipy.to_scipy(self)

    def view(self: Any, dtype: DTypeLike = None) -> ndarray:
        """The same memory as a new array, whose elements are of `dtype` if that is given."""
        return ops.reinterpret(self, self.dtype if dtype is None or dtype is ndarray else dtype)

    def fill(self: Any, value: ArrayLike) -> None:
        """Sets every element to one number."""
        if shape := ops.asarray(value, self.dtype).shape:
            raise ValueError(f"`fill` takes one number, not values of shape {shape}")
        self[...] = value

    def conjugate(self: Any) -> ndarray:
        """The complex conjugate. An array of any other kind is its own."""
        conjugated: ndarray = ops.conjugate(self) if self.dtype.kind == "c" else self
        return conjugated

    conj = conjugate

    def compress(
        self: Any, condition: ArrayLike, axis: int | None = None, out: ndarray | None = None
    ) -> ndarray:
        """The layers along an axis, or the elements, for which the vector `condition` is true."""
        return ops.compress(condition, self, axis, out)

    def tobytes(self: Any, order: str | None = "C") -> bytes:
        """A copy of the elements' bytes, in row-major order unless `order` says otherwise."""
        return bytes(_bytes.raw(self, "C" if order == "K" else order))

    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the elements to a file or a path: their bytes, or text if `sep` parts them."""
        _bytes.write(self, fid, sep, format or "%s")

    def to_device(self: Any, device: Any, /, *, stream: None = None) -> ndarray:
        """The array on a device: itself, if it is there already."""
        if stream is not None:
            raise ValueError(f"each device has one stream, so `stream` cannot be {stream!r}")
        return ops.astype(self, self.dtype, copy=False, device=device)

    def as_in_ctx(self: Any, context: Any) -> ndarray:
        """`to_device`, under MXNet's name."""
        return ops.astype(self, self.dtype, copy=False, device=context)

    as_in_context = as_in_ctx

    @property
    def ctx(self: Any) -> Device:
        """`device`, under MXNet's name."""
        device: Device = self.device
        return device

    context = ctx

    def copyto(self: Any, other: Any) -> ndarray:
        """Copies into another array of the same shape, or to a device, and returns the copy."""
        if not isinstance(other, ndarray):
            return ops.astype(self, self.dtype, device=other)
        if other.shape != self.shape:
            raise ValueError(f"shape {self.shape} cannot be copied into shape {other.shape}")
        other[...] = self.to_device(other.device)
        return other

    def is_integer(self: Any) -> bool:
        """Whether a scalar is a whole number."""
        return float(_number(self)).is_integer()

    def as_integer_ratio(self: Any) -> tuple[int, int]:
        """A scalar as an exact fraction."""
        return _number(self).as_integer_ratio()

    @property
    def numerator(self: Any) -> int:
        """An integer scalar as Python's `int`."""
        return _integer(self).numerator

    @property
    def denominator(self: Any) -> int:
        """1, for an integer scalar."""
        return _integer(self).denominator

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        number = _number(self)
        return round(number) if ndigits is None else ops.round(self, ndigits)

    def __trunc__(self: Any) -> int:
        return math.trunc(_number(self))

    def __floor__(self: Any) -> int:
        return math.floor(_number(self))

    def __ceil__(self: Any) -> int:
        return math.ceil(_number(self))

    def __repr__(self: Any) -> str:
        return _printing.array_repr(self)

    def __str__(self: Any) -> str:
        return _printing.array_str(self)

    def __copy__(self: Any) -> ndarray:
        return ops.astype(self, self.dtype)

    def __deepcopy__(self: Any, memo: object) -> ndarray:
        return ops.astype(self, self.dtype)

    def __reduce_ex__(self: Any, protocol: SupportsIndex) -> tuple[Any, ...]:
        return _bytes.reduce(self, int(protocol))

    def __sizeof__(self: Any) -> int:
        """A view counts its elements too, since Dask decides by this what to spill to disk."""
        return object.__sizeof__(self) + _bytes.held_by(self)

    def __dask_tokenize__(self: Any) -> tuple[Any, ...]:
        from arrax import _dask

        return _dask.token(self)

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    @property
    def __array_interface__(self: Any) -> dict[str, Any]:
        """Read-only, as nothing says when its user is done: writers take a buffer or DLPack."""
        if self.dtype is _core.bfloat16 or not self.device.startswith("cpu"):
            raise AttributeError(f"NumPy cannot describe {self.dtype} on {self.device}")
        if _core.is_sparse(self):
            raise AttributeError("a sparse array has no memory for NumPy to describe")
        interface = numpy.asarray(memoryview(self)).__array_interface__
        return interface | {"data": (interface["data"][0], True)}

    def __array_function__(
        self, func: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return _dispatch.array_function(func, types, args, kwargs)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        return _dispatch.array_ufunc(ufunc, method, inputs, kwargs)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        _array_api.check_version(api_version)
        return sys.modules["arrax.numpy"]


def _number(array: ndarray) -> float:
    if array.ndim:
        raise TypeError(f"only an array without axes is a number, not one of shape {array.shape}")
    number: float = array.item()
    return number


def _integer(array: ndarray) -> int:
    if array.ndim or array.dtype.kind not in "iu":
        raise AttributeError(f"{array.dtype} of shape {array.shape} is not an integer scalar")
    return int(array)


def install() -> None:
    for name, member in vars(Members).items():
        if callable(member) or isinstance(member, property | classmethod):
            setattr(ndarray, name, member)
