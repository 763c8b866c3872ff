"""How arrays lie in memory."""

from collections.abc import Iterable
from typing import Any

from arrax import _core
from arrax._core import ndarray
from arrax._ops.numpy import asarray
from arrax._typing import ArrayLike, DTypeLike

__all__ = ["isfortran", "require"]

_SHOWN = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
_KEYS = {key: key.lower() for key in (*_SHOWN, "CONTIGUOUS", "FORTRAN", "FNC", "FORC")}
_KEYS |= {letter: key.lower() for letter, key in zip("CFOWAX", _SHOWN, strict=True)}


class Flags:
    """How an array lies in memory, as attributes or under upper-case keys.

    Only `writeable` can be set.
    """

    __slots__ = ("_array",)

    aligned = True
    writebackifcopy = False

    def __init__(self, array: ndarray) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return _core.contiguity(self._array)[0]

    @property
    def f_contiguous(self) -> bool:
        return _core.contiguity(self._array)[1]

    contiguous = c_contiguous
    fortran = f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def owndata(self) -> bool:
        """Whether the array is no view of another of ours."""
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return _core.is_writable(self._array)

    @writeable.setter
    def writeable(self, is_writable: object) -> None:
        _core.set_writable(self._array, bool(is_writable))

    def __getitem__(self, key: str) -> Any:
        return getattr(self, _KEYS[key])

    def __setitem__(self, key: str, value: object) -> None:
        setattr(self, _KEYS[key], value)

    def __repr__(self) -> str:
        return "".join(f"  {key} : {self[key]}\n" for key in _SHOWN)


def isfortran(a: ndarray) -> bool:
    """Whether an array is column-major, and not row-major too."""
    return a.flags.fnc


def require(a: ArrayLike, dtype: DTypeLike = None, requirements: Iterable[str] = ()) -> ndarray:
    """The array, copied if need be to have the flags that are named, such as "C" and "W"."""
    keys = {key.upper() for key in requirements or ()} - {"E", "ENSUREARRAY"}
    # The keys for an order all begin with its letter.
    orders = {key[0] for key in keys} & {"C", "F"}
    if len(orders) > 1:
        raise ValueError(f"an array cannot be in both orders, as {sorted(keys)} ask")
    order: Any = orders.pop() if orders else "K"
    array = asarray(a, dtype, order)
    return array if all(array.flags[key] for key in keys) else array.copy(order)
