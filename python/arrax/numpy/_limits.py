"""The ranges and precisions of dtypes, as Python numbers."""

import math
from typing import Any

from arrax._core import result_type

__all__ = ["finfo", "iinfo"]

# For each dtype: the dtype of its real part, and the bits of its exponent and of its fraction.
_FORMATS = {
    "float16": ("float16", 5, 10),
    "bfloat16": ("bfloat16", 8, 7),
    "float32": ("float32", 8, 23),
    "float64": ("float64", 11, 52),
    "complex64": ("float32", 8, 23),
    "complex128": ("float64", 11, 52),
}


class finfo:
    """The limits of a floating-point dtype or array, or of the parts of a complex one."""

    def __init__(self, dtype: Any, /) -> None:
        name = result_type(dtype).name
        if name not in _FORMATS:
            raise ValueError(f"`finfo` takes a floating-point or complex dtype, not {name}")
        real, self.nexp, self.nmant = _FORMATS[name]
        self.dtype = result_type(real)
        self.bits = 1 + self.nexp + self.nmant
        self.iexp = self.nexp
        self.maxexp = 1 << (self.nexp - 1)
        self.minexp = 2 - self.maxexp
        self.machep = -self.nmant
        self.negep = self.machep - 1
        self.eps = math.ldexp(1, self.machep)
        self.epsneg = math.ldexp(1, self.negep)
        self.max = math.ldexp(1 - self.epsneg, self.maxexp)
        self.min = -self.max
        self.tiny = self.smallest_normal = math.ldexp(1, self.minexp)
        self.smallest_subnormal = math.ldexp(1, self.minexp - self.nmant)
        self.precision = int(-math.log10(self.eps))
        self.resolution = float(self.dtype.type(1 / 10**self.precision))

    def __repr__(self) -> str:
        resolution, greatest = (self.dtype.type(value) for value in (self.resolution, self.max))
        bounds = f"min=-{greatest!s}, max={greatest!s}"
        return f"finfo(resolution={resolution!s}, {bounds}, dtype={self.dtype})"


class iinfo:
    """The limits of an integer dtype or array."""

    def __init__(self, int_type: Any, /) -> None:
        self.dtype = result_type(int_type)
        self.kind: str = self.dtype.kind
        if self.kind not in "iu":
            raise ValueError(f"`iinfo` takes an integer dtype, not {self.dtype}")
        self.bits: int = 8 * self.dtype.itemsize
        self.min = 0 if self.kind == "u" else -(1 << (self.bits - 1))
        self.max = self.min + (1 << self.bits) - 1

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"
