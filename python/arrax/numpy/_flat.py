"""`ndarray.flat`."""

import operator
from collections.abc import Callable
from typing import Any, Self

from arrax import _core
from arrax._core import ndarray
from arrax._ops.numpy import arange, asarray, nonzero, reshape
from arrax._typing import ArrayLike

__all__ = ["flatiter"]


def _comparison(relation: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: relation(self.copy(), other)


class flatiter:
    """An array as a vector in row-major order, to iterate over, index and assign to."""

    def __init__(self, base: ndarray) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> tuple[int, ...]:
        """The index of the element that comes next."""
        return self._unravel(self.index)

    def copy(self) -> ndarray:
        """The elements as a new vector."""
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if _core.is_transformed(self.base):
            raise TypeError("gradients and transforms cannot follow `flat` here; use `ravel()`")
        return self.base.ravel().__array__(dtype, copy)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ndarray:
        if self.index == len(self):
            raise StopIteration
        element = self.base[self.coords]
        self.index += 1
        return element

    def __getitem__(self, key: Any) -> ndarray:
        array, index = self._locate(key)
        picked = array[index]
        return picked if picked.base is None else picked.copy()

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """Too few values are repeated, and too many are cut short."""
        array, index = self._locate(key)
        values = asarray(values, array.dtype).ravel()
        if values.size == 1:
            array[index] = values[0]
        elif values.size:
            target = array.detach()[index]
            if target.ndim == 0:
                raise ValueError(f"one element cannot be set to {values.size} values")
            array[index] = values[arange(target.size).reshape(target.shape) % values.size]

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def _locate(self, key: Any) -> tuple[ndarray, Any]:
        """A view of the array, and the index into it that means `key`."""
        if self.base.ndim == 1 or self.base.flags.c_contiguous:
            return reshape(self.base, -1), key
        return self.base, self._unravel(self._positions(key))

    def _positions(self, key: Any) -> ndarray:
        size = len(self)
        if isinstance(key, tuple):
            if len(key) > 1:
                raise IndexError(f"`flat` has one axis, but there are {len(key)} indices")
            key = key[0] if key else ...
        if key is ... or isinstance(key, slice):
            return arange(*(slice(None) if key is ... else key).indices(size))
        positions = asarray(key)
        if positions.dtype == bool:
            if positions.shape != (size,):
                raise IndexError(f"a mask of shape {positions.shape} does not fit {size} elements")
            return nonzero(positions)[0]
        if positions.size and positions.dtype.kind not in "iu":
            raise IndexError(f"indices must be integers, not {positions.dtype}")
        if ((positions < -size) | (positions >= size)).any():
            raise IndexError(f"index {key} is out of bounds for {size} elements")
        return positions.astype("int64") % size

    def _unravel(self, position: Any) -> tuple[Any, ...]:
        index = []
        for extent in reversed(self.base.shape[1:]):
            position, within = divmod(position, max(extent, 1))
            index.append(within)
        return (position, *reversed(index))[: self.base.ndim]
