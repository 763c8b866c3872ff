# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "all",
    "allclose",
    "amax",
    "amin",
    "angle",
    "any",
    "append",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "argwhere",
    "around",
    "array",
    "array_equal",
    "array_equiv",
    "array_split",
    "asanyarray",
    "asarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfortranarray",
    "asin",
    "asinh",
    "astype",
    "atan",
    "atan2",
    "atanh",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "average",
    "bartlett",
    "bincount",
    "bitwise_and",
    "bitwise_count",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "blackman",
    "block",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "cbrt",
    "ceil",
    "choose",
    "clip",
    "column_stack",
    "compress",
    "concat",
    "concatenate",
    "conj",
    "conjugate",
    "convolve",
    "copy",
    "copysign",
    "copyto",
    "corrcoef",
    "correlate",
    "cos",
    "cosh",
    "count_nonzero",
    "cov",
    "cross",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "deg2rad",
    "degrees",
    "delete",
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "diagonal",
    "diff",
    "digitize",
    "divide",
    "divmod",
    "dot",
    "dsplit",
    "dstack",
    "ediff1d",
    "empty",
    "empty_like",
    "equal",
    "exp",
    "exp2",
    "expand_dims",
    "expm1",
    "extract",
    "eye",
    "fabs",
    "fill_diagonal",
    "fix",
    "flatnonzero",
    "flip",
    "fliplr",
    "flipud",
    "float_power",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "frexp",
    "full",
    "full_like",
    "gcd",
    "geomspace",
    "gradient",
    "greater",
    "greater_equal",
    "hamming",
    "hanning",
    "heaviside",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "hsplit",
    "hstack",
    "hypot",
    "i0",
    "identity",
    "imag",
    "indices",
    "inner",
    "insert",
    "interp",
    "intersect1d",
    "invert",
    "isclose",
    "iscomplex",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "isreal",
    "kaiser",
    "kron",
    "lcm",
    "ldexp",
    "left_shift",
    "less",
    "less_equal",
    "lexsort",
    "linspace",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logspace",
    "matmul",
    "matrix_transpose",
    "matvec",
    "max",
    "maximum",
    "may_share_memory",
    "mean",
    "median",
    "meshgrid",
    "min",
    "minimum",
    "mod",
    "modf",
    "moveaxis",
    "multiply",
    "nan_to_num",
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "negative",
    "nextafter",
    "nonzero",
    "not_equal",
    "ones",
    "ones_like",
    "outer",
    "packbits",
    "partition",
    "percentile",
    "permute_dims",
    "place",
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "positive",
    "pow",
    "power",
    "prod",
    "ptp",
    "put",
    "put_along_axis",
    "putmask",
    "quantile",
    "rad2deg",
    "radians",
    "ravel",
    "ravel_multi_index",
    "real",
    "real_if_close",
    "reciprocal",
    "remainder",
    "repeat",
    "reshape",
    "resize",
    "right_shift",
    "rint",
    "roll",
    "rollaxis",
    "roots",
    "rot90",
    "round",
    "row_stack",
    "searchsorted",
    "select",
    "setdiff1d",
    "setxor1d",
    "shares_memory",
    "sign",
    "signbit",
    "sin",
    "sinc",
    "sinh",
    "sort",
    "sort_complex",
    "spacing",
    "split",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "subtract",
    "sum",
    "swapaxes",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tensordot",
    "tile",
    "trace",
    "transpose",
    "trapezoid",
    "tri",
    "tril",
    "tril_indices",
    "tril_indices_from",
    "trim_zeros",
    "triu",
    "triu_indices",
    "triu_indices_from",
    "true_divide",
    "trunc",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unpackbits",
    "unravel_index",
    "unstack",
    "unwrap",
    "vander",
    "var",
    "vdot",
    "vecdot",
    "vecmat",
    "vsplit",
    "vstack",
    "where",
    "zeros",
    "zeros_like",
]

class _absolute(_core.ufunc):
    r"""The distance from zero, which is real for complex numbers.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

absolute: _absolute

class _add(_core.ufunc):
    r"""`x1 + x2`. For booleans, whether either is true.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

add: _add

def all(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
    r"""Whether every element over some axes, or all, differs from zero.
    """

def allclose(a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-05, atol: ArrayLike = 1e-08, equal_nan: bool = False) -> bool:
    r"""Whether `isclose` holds for every element.
    """

def angle(z: ArrayLike, deg: bool = False) -> ndarray:
    r"""The angle from -π to π between a number and the positive real axis; with `deg`, in degrees.
    """

def any(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
    r"""Whether some element over some axes, or all, differs from zero.
    """

def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> ndarray:
    r"""`values` joined to the end of `arr` along an axis; with no axis, after flattening both.
    """

def arange(start: complex = 0, stop: complex | None = None, step: complex | None = None, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The numbers from `start` up to but without `stop`, `step` apart. One argument is the `stop`.
    """

class _arccos(_core.ufunc):
    r"""The angle from 0 to π whose cosine is `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arccos: _arccos

class _arccosh(_core.ufunc):
    r"""The inverse of `cosh` whose real part is not negative.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arccosh: _arccosh

class _arcsin(_core.ufunc):
    r"""The angle from -π/2 to π/2 whose sine is `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arcsin: _arcsin

class _arcsinh(_core.ufunc):
    r"""The inverse of `sinh`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arcsinh: _arcsinh

class _arctan(_core.ufunc):
    r"""The angle from -π/2 to π/2 whose tangent is `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arctan: _arctan

class _arctan2(_core.ufunc):
    r"""The angle from -π to π of the point whose height is `x1` and whose abscissa is `x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arctan2: _arctan2

class _arctanh(_core.ufunc):
    r"""The inverse of `tanh`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

arctanh: _arctanh

def argmax(a: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
    r"""The position of the first NaN, or else of the first greatest element,
    along an axis or in the flattened array.
    """

def argmin(a: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
    r"""The position of the first NaN, or else of the first least element,
    along an axis or in the flattened array.
    """

def argpartition(a: ArrayLike, kth: int | Sequence[int], axis: int | None = -1, kind: Literal["introselect"] = 'introselect') -> ndarray:
    r"""The positions that would `partition` an array.
    """

def argsort(a: ArrayLike, axis: int | None = -1, kind: Literal["quicksort", "mergesort", "heapsort", "stable"] | None = None, stable: bool | None = None, descending: bool = False) -> ndarray:
    r"""The positions that would `sort` an array. Equal elements keep their order.
    """

def argwhere(a: ArrayLike) -> ndarray:
    r"""A row of indices for each element that is not zero, in row-major order.
    """

def array(object: ArrayLike, dtype: DTypeLike | None = None, copy: bool | None = True, order: Literal["C", "F", "A", "K"] | None = 'K', ndmin: int = 0, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array from another, from a number, or from nested lists of them.

    Without `copy` the input itself comes back where it can: `None` copies only when needed, and
    false makes that an error. Axes of extent 1 are put in front until there are `ndmin`.
    """

def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    r"""Whether two arrays have the same shape and equal elements, whatever their dtypes.
    """

def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    r"""Whether two arrays broadcast together, and then have equal elements.
    """

def array_split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[ndarray]:
    r"""As `split`, but a count need not divide the axis: the first parts are then one longer.
    """

def asarray(a: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] | None = None, device: str | None = None, copy: bool | None = None, *, ctx: str | None = None) -> ndarray:
    r"""As `array`(fn@array), but the input itself comes back unless it has to be converted.
    """

def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] | None = None) -> ndarray:
    r"""As `asarray`, but NaN and infinities are an error.
    """

def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> ndarray:
    r"""The array in row-major order and with at least one axis, copied only if need be.
    """

def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None) -> ndarray:
    r"""The array in column-major order and with at least one axis, copied only if need be.
    """

def astype(x: ArrayLike, dtype: DTypeLike, order: Literal["C", "F", "A", "K"] = 'K', casting: str = 'unsafe', copy: bool = True, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The elements converted to another dtype.

    Floats truncate toward zero on their way to integers, integers wrap, and imaginary parts are
    dropped; `casting` can forbid any of that. Without `copy` the input comes back if it will do.
    """

def atleast_1d(*arys: Any) -> Any:
    r"""Each array with at least one axis. One array comes back alone.
    """

def atleast_2d(*arys: Any) -> Any:
    r"""Each array with at least two axes, so that a vector is a row. One array comes back alone.
    """

def atleast_3d(*arys: Any) -> Any:
    r"""Each array with at least three axes: shape `(n,)` becomes `(1, n, 1)`, and `(m, n)` becomes
    `(m, n, 1)`. One array comes back alone.
    """

def average(a: ArrayLike, axis: int | Sequence[int] | None = None, weights: ArrayLike | None = None, returned: bool = False, keepdims: bool = False) -> Any:
    r"""The mean over some axes, or all, in which each element counts as much as its weight.

    `weights` have the array's shape, or that of the named axes, and must not sum to zero.
    `returned` asks for their sums as a second result.
    """

def bartlett(M: int, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A triangle of `M` points, which is 0 at the ends.
    """

def bincount(x: ArrayLike, weights: ArrayLike | None = None, minlength: int = 0) -> ndarray:
    r"""How often each integer from 0 up occurs in a vector, or the `float64` sum of its `weights`.

    The result reaches the greatest of them, and has at least `minlength` elements. Under `jit`,
    where a length cannot depend on values, it has just so many, and a greater integer is an error.
    """

class _bitwise_and(_core.ufunc):
    r"""`x1 & x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

bitwise_and: _bitwise_and

class _bitwise_count(_core.ufunc):
    r"""The number of set bits in the absolute value, as `uint8`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

bitwise_count: _bitwise_count

class _bitwise_or(_core.ufunc):
    r"""`x1 | x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

bitwise_or: _bitwise_or

class _bitwise_xor(_core.ufunc):
    r"""`x1 ^ x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

bitwise_xor: _bitwise_xor

def blackman(M: int, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Blackman's window of `M` points, a sum of two cosines with low side lobes.
    """

def block(arrays: Any) -> ndarray:
    r"""Assembles an array from nested lists. The innermost are joined along the last axis, the next
    along the one before it, and so on.
    """

def broadcast_arrays(*args: Any) -> tuple[ndarray, ...]:
    r"""The arrays as views of one shape. Those that repeat elements are read-only.
    """

def broadcast_shapes(*args: Any) -> tuple[int, ...]:
    r"""The shape that some shapes broadcast to.
    """

def broadcast_to(array: ArrayLike, shape: int | Sequence[int]) -> ndarray:
    r"""A read-only view that repeats the array along new leading axes and axes of extent 1.
    """

class _cbrt(_core.ufunc):
    r"""The real cube root.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

cbrt: _cbrt

class _ceil(_core.ufunc):
    r"""The least whole number that is not below `x`, in the dtype of `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

ceil: _ceil

def choose(a: ArrayLike, choices: Sequence[ArrayLike] | ndarray, out: ArrayLike | None = None, mode: Literal["raise", "wrap", "clip"] = 'raise') -> ndarray:
    r"""At each position, the element of the choice that `a` names there. All of them broadcast
    together, and a negative index is out of range.
    """

def clip(a: ArrayLike, min: ArrayLike | None = None, max: ArrayLike | None = None, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', dtype: DTypeLike | None = None, *, a_min: ArrayLike | None = None, a_max: ArrayLike | None = None) -> ndarray:
    r"""Limits values to the range from `min` to `max`. Either bound may be left out, and where
    they cross `max` wins. The other options are those of every ufunc.
    """

def column_stack(tup: Sequence[ArrayLike] | ndarray, dtype: DTypeLike | None = None, casting: str = 'same_kind') -> ndarray:
    r"""Joins arrays along the second axis, with vectors as columns.
    """

def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The layers along an axis, or the elements of the flattened array, for which the vector
    `condition` is true. It counts as false past its end.
    """

def concatenate(arrays: Sequence[ArrayLike] | ndarray, axis: int | None = 0, out: ArrayLike | None = None, dtype: DTypeLike | None = None, casting: str = 'same_kind') -> ndarray:
    r"""Joins arrays end to end along an axis; with no axis, after flattening them.

    The result has their common dtype, or that of `out` or `dtype` as far as `casting` allows.
    """

class _conjugate(_core.ufunc):
    r"""The number with its imaginary part negated.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

conjugate: _conjugate

def convolve(a: ArrayLike, v: ArrayLike, mode: Literal["full", "same", "valid"] = 'full') -> ndarray:
    r"""The convolution of two vectors: element `i` of the full one is the sum of `a[i - k] * v[k]`.
    """

def copy(a: ArrayLike, order: Literal["C", "F", "A", "K"] = 'K') -> ndarray:
    r"""A new array with the same elements, laid out like the input unless `order` says otherwise.
    """

class _copysign(_core.ufunc):
    r"""The magnitude of `x1` with the sign bit of `x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

copysign: _copysign

def copyto(dst: ndarray, src: ArrayLike, casting: str = 'same_kind', where: ArrayLike | None = None) -> None:
    r"""Copies `src`, which broadcasts, into `dst` where `where` is true. `casting` limits the
    conversion.
    """

def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, dtype: DTypeLike | None = None) -> ndarray:
    r"""Pearson's correlation coefficients of the variables that `cov` would take, within -1 and 1.
    """

def correlate(a: ArrayLike, v: ArrayLike, mode: Literal["full", "same", "valid"] = 'valid') -> ndarray:
    r"""The sum of `a[i + k] * conj(v[k])` for each shift `i`, in increasing order.
    """

class _cos(_core.ufunc):
    r"""The cosine of an angle in radians.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

cos: _cos

class _cosh(_core.ufunc):
    r"""The hyperbolic cosine.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

cosh: _cosh

def count_nonzero(a: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> ndarray:
    r"""How many elements over some axes, or all, differ from zero.
    """

def cov(m: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, bias: bool = False, ddof: float | None = None, fweights: ArrayLike | None = None, aweights: ArrayLike | None = None, dtype: DTypeLike | None = None) -> ndarray:
    r"""The covariance matrix of the variables in `m`, followed by those in `y`.

    Each row is a variable and each column an observation, or without `rowvar` the other way round.
    The sums are divided by the number of observations less `ddof`, which is 1, or 0 with `bias`.
    `fweights` say how often each observation was made, and `aweights` how much it counts. The
    result is in double precision unless `dtype` is given.
    """

def cross(a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> ndarray:
    r"""The cross products of vectors along `axisa` of `a` and `axisb` of `b`, along `axisc` of the
    result. `axis` sets all three.

    A vector of two elements has a third of zero. If both have two, only the third element of the
    product is given.
    """

def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The running product along an axis, or of the flattened array.

    Booleans and integers widen to 64 bits unless `dtype` is given.
    """

def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The running sum along an axis, or of the flattened array.

    Booleans and integers widen to 64 bits unless `dtype` is given.
    """

def cumulative_prod(x: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, include_initial: bool = False) -> ndarray:
    r"""`cumprod` as the Array API has it: only a vector needs no `axis`.

    With `include_initial` the result starts with 1, and is one longer.
    """

def cumulative_sum(x: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, include_initial: bool = False) -> ndarray:
    r"""`cumsum` as the Array API has it: only a vector needs no `axis`.

    With `include_initial` the result starts with 0, and is one longer.
    """

class _degrees(_core.ufunc):
    r"""Converts radians to degrees.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

degrees: _degrees

def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> ndarray:
    r"""A copy without the indices of an axis that `obj` names: an integer, a slice, an array of
    integers or a mask. With no axis the array is flattened first.
    """

def diag(v: ArrayLike, k: int = 0) -> ndarray:
    r"""Of a matrix, a view of the diagonal that lies `k` above the main one. Of a vector, the square
    matrix that has it there and zeros elsewhere.
    """

def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    r"""The indices of the main diagonal of an array with `ndim` axes of extent `n`.
    """

def diag_indices_from(arr: ArrayLike) -> tuple[ndarray, ...]:
    r"""The indices of the main diagonal of an array whose extents are all equal.
    """

def diagflat(v: ArrayLike, k: int = 0) -> ndarray:
    r"""The square matrix with the flattened array on the diagonal that lies `k` above the main one.
    """

def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    r"""A read-only view of the diagonal that lies `offset` above the main one of two axes, as the last
    axis of the result.
    """

def diff(a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None) -> ndarray:
    r"""Each element less the one before it along an axis, `n` times over. Booleans give whether they differ.

    `prepend` and `append` are joined to the array first; a number stands for a whole layer.
    """

def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> ndarray:
    r"""For each of `x`, the number of its bin, where bin `i` lies between edges `i - 1` and `i`.

    `bins` may rise or fall. A value on an edge goes to the bin of greater values, or with `right`
    to that of smaller ones.
    """

class _divide(_core.ufunc):
    r"""`x1 / x2`. Integers give `float64`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

divide: _divide

class _divmod(_core.ufunc):
    r"""The results of `floor_divide`(crate::floor_divide) and `remainder`(crate::remainder).

    The results go to `out1` and `out2`, or to the pair `out`, where those are given. The
    other options are those of every ufunc.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out1: ArrayLike | None = None, out2: ArrayLike | None = None, out: tuple[ArrayLike | None, ArrayLike | None] | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> tuple[ndarray, ndarray]: ...

divmod: _divmod

def dot(a: ArrayLike, b: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The sum of products over the last axis of `a` and the second to last, or only, axis of `b`.
    If either has no axes it is their plain product.
    """

def dsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[ndarray]:
    r"""Views of the parts that `split` makes along the third axis.
    """

def dstack(tup: Sequence[ArrayLike] | ndarray, dtype: DTypeLike | None = None, casting: str = 'same_kind') -> ndarray:
    r"""Joins arrays along the third axis, which `atleast_3d`(crate::atleast_3d) gives them.
    """

def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> ndarray:
    r"""The differences of the flattened array, with `to_begin` before them and `to_end` after.
    """

def einsum(subscripts: str, *operands: Any, out: ArrayLike | None = None, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'K', casting: str = 'safe', optimize: bool | str | Sequence[Any] | None = True) -> ndarray:
    r"""Sums products of elements, as subscripts such as `"ij,jk->ik"` say.

    Each operand has a letter for each axis, or `...` for axes that broadcast. Axes with one letter
    run together, and the letters that the output lacks are summed over. Without `->` the output
    has the letters that occur once, in alphabetical order. One operand with nothing to sum gives a
    view. Operands are contracted in a cheap order whatever `optimize` is, unless it spells out a
    path. `dtype` is the dtype to work in, and `casting` limits the conversions to and from it.
    """

def einsum_path(subscripts: str, *operands: Any, optimize: bool | str | Sequence[Any] | None = True) -> tuple[Any, str]:
    r"""An order of contraction that `einsum` takes as `optimize`, and a line that describes it.
    """

def empty(shape: int | Sequence[int], dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'C', device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array whose elements are unspecified, `float64` by default.
    """

def empty_like(a: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'K', shape: int | Sequence[int] | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array whose elements are unspecified, like `a` in all that is not given.
    """

class _equal(_core.ufunc):
    r"""`x1 == x2`. NaN equals nothing.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

equal: _equal

class _exp(_core.ufunc):
    r"""`e` to the power `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

exp: _exp

class _exp2(_core.ufunc):
    r"""2 to the power `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

exp2: _exp2

def expand_dims(a: ArrayLike, axis: int | Sequence[int]) -> ndarray:
    r"""A view with axes of extent 1 at the given positions of the result.
    """

class _expm1(_core.ufunc):
    r"""`exp(x) - 1`, accurate near zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

expm1: _expm1

def extract(condition: ArrayLike, arr: ArrayLike) -> ndarray:
    r"""The elements of the flattened array for which the flattened `condition` is true.
    """

def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'C', device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""An `N` by `M` matrix with ones on the diagonal that lies `k` above the main one.
    """

class _fabs(_core.ufunc):
    r"""The absolute value, as a float.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

fabs: _fabs

def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    r"""Writes `val`, over and over if it is short, to the elements whose indices are all equal.

    With `wrap` the diagonal of a tall matrix starts again one row after it ends.
    """

def flatnonzero(a: ArrayLike) -> ndarray:
    r"""The positions, in the flattened array, of the elements that are not zero.
    """

def flip(m: ArrayLike, axis: int | Sequence[int] | None = None) -> ndarray:
    r"""A view with the elements reversed along some axes; by default, along all.
    """

def fliplr(m: ArrayLike) -> ndarray:
    r"""A view with the second axis reversed.
    """

def flipud(m: ArrayLike) -> ndarray:
    r"""A view with the first axis reversed.
    """

class _float_power(_core.ufunc):
    r"""`power` in `float64` or `complex128`, whatever the operands are.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

float_power: _float_power

class _floor(_core.ufunc):
    r"""The greatest whole number that is not above `x`, in the dtype of `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

floor: _floor

class _floor_divide(_core.ufunc):
    r"""The quotient rounded down. An integer divided by zero gives 0.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

floor_divide: _floor_divide

class _fmax(_core.ufunc):
    r"""As `maximum`, but NaN loses.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

fmax: _fmax

class _fmin(_core.ufunc):
    r"""As `minimum`, but NaN loses.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

fmin: _fmin

class _fmod(_core.ufunc):
    r"""What a division that rounds toward zero leaves over, which has the sign of `x1`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

fmod: _fmod

class _frexp(_core.ufunc):
    r"""A mantissa whose magnitude is from 0.5 to below 1, and the `int32` power of 2 that scales it
    to `x`. Zeros, infinities and NaN are their own mantissa.

    The results go to `out1` and `out2`, or to the pair `out`, where those are given. The
    other options are those of every ufunc.
    """
    def __call__(self, x: ArrayLike, out1: ArrayLike | None = None, out2: ArrayLike | None = None, out: tuple[ArrayLike | None, ArrayLike | None] | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> tuple[ndarray, ndarray]: ...

frexp: _frexp

def full(shape: int | Sequence[int], fill_value: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'C', device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array filled with a value, or with an array that broadcasts, whose dtype is the default.
    """

def full_like(a: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'K', shape: int | Sequence[int] | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array filled with a value, like `a` in all that is not given.
    """

class _gcd(_core.ufunc):
    r"""The greatest common divisor of the magnitudes.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

gcd: _gcd

def geomspace(start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, dtype: DTypeLike | None = None, axis: int = 0) -> ndarray:
    r"""`num` numbers from `start` to `stop`, each a constant multiple of the one before. The ends are
    exact, and cannot be zero. The options are those of `linspace`(crate::linspace).
    """

def gradient(f: ArrayLike, *varargs: Any, axis: int | Sequence[int] | None = None, edge_order: int = 1) -> Any:
    r"""The derivative of sampled values along some axes, or all: one array for each, if there are several.

    `varargs` has, for each axis, the spacing or the coordinates of the samples; one spacing serves
    for all, and the default is 1. Interior points get the slope of the parabola through their
    neighbours, and the ends that of a line, or of a parabola if `edge_order` is 2.
    """

class _greater(_core.ufunc):
    r"""`x1 > x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

greater: _greater

class _greater_equal(_core.ufunc):
    r"""`x1 >= x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

greater_equal: _greater_equal

def hamming(M: int, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Hamming's window of `M` points, a raised cosine that is 0.08 at the ends.
    """

def hanning(M: int, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Hann's window of `M` points, a raised cosine that is 0 at the ends.
    """

class _heaviside(_core.ufunc):
    r"""0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

heaviside: _heaviside

def histogram(a: ArrayLike, bins: ArrayLike | str = 10, range: tuple[float, float] | None = None, density: bool | None = None, weights: ArrayLike | None = None) -> tuple[ndarray, ndarray]:
    r"""How many values fall in each bin, and the edges of the bins.

    `bins` is their number, spread evenly over `range` or the data, or a rule that gives that
    number, or else their edges. A bin holds its left edge, and the last one its right edge too.
    `weights` are summed in place of counts, and `density` scales the result to integrate to 1.
    """

def histogram2d(x: ArrayLike, y: ArrayLike, bins: ArrayLike | Sequence[ArrayLike] = 10, range: Sequence[tuple[float, float] | None] | None = None, density: bool | None = None, weights: ArrayLike | None = None) -> tuple[ndarray, ndarray, ndarray]:
    r"""`histogramdd` of the points `(x, y)`, with the edges along `x` and along `y`.

    More than two numbers in `bins` are the edges for both.
    """

def histogram_bin_edges(a: ArrayLike, bins: ArrayLike | str = 10, range: tuple[float, float] | None = None, weights: ArrayLike | None = None) -> ndarray:
    r"""The edges that `histogram` would give. No rule for the number of bins takes `weights`.
    """

def histogramdd(sample: ArrayLike, bins: ArrayLike | Sequence[ArrayLike] = 10, range: Sequence[tuple[float, float] | None] | None = None, density: bool | None = None, weights: ArrayLike | None = None) -> tuple[ndarray, list[ndarray]]:
    r"""The `float64` `histogram` of points with several coordinates, and the edges along each axis.

    `sample` is an array with a row for each point, or a list with an array for each coordinate.
    `bins` is one number for all axes, or has a number or edges for each, as `range` has a pair.
    """

def hsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[ndarray]:
    r"""Views of the parts that `split` makes along the second axis, or the only one.
    """

def hstack(tup: Sequence[ArrayLike] | ndarray, dtype: DTypeLike | None = None, casting: str = 'same_kind') -> ndarray:
    r"""Joins arrays along the second axis, or vectors end to end.
    """

class _hypot(_core.ufunc):
    r"""`sqrt(x1² + x2²)`, with no overflow on the way.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

hypot: _hypot

def i0(x: ArrayLike) -> ndarray:
    r"""The modified Bessel function of the first kind and of order 0, within 10 ULP. Integers give
    `float64`.
    """

def identity(n: int, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The `n` by `n` identity matrix.
    """

def imag(val: ArrayLike) -> ndarray:
    r"""The imaginary parts: a view of a complex array, and read-only zeros for any other.
    """

def indices(dimensions: int | Sequence[int], dtype: DTypeLike | None = None, sparse: bool = False, device: str | None = None, *, ctx: str | None = None) -> Any:
    r"""The index along each axis of a grid, stacked along a new first axis.

    With `sparse` there is one array for each axis, with extent 1 along the others.
    """

def inner(a: ArrayLike, b: ArrayLike) -> ndarray:
    r"""The sum of products over the last axes of both arrays. The other axes of `a`, then those of
    `b`, remain. If either has no axes it is their plain product.
    """

def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> ndarray:
    r"""A copy with `values` put before the indices of an axis that `obj` names, as in `delete`.

    The values take the dtype of `arr`. For an integer `obj` their first axis lists the layers to
    insert; otherwise they broadcast to the layers as those lie in the result.
    """

def interp(x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: ArrayLike | None = None, right: ArrayLike | None = None, period: float | None = None) -> ndarray:
    r"""The values at `x` of the straight lines between the points `(xp, fp)`, in double precision.

    `xp` must not fall. Beyond its ends the result is `left` and `right`, which are the first and
    the last of `fp` by default. With a `period` the points repeat, and may come in any order.
    """

def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False) -> Any:
    r"""The distinct elements that are in both arrays, in order.

    `return_indices` also asks for where each first occurs in either flattened array. The result
    does not rest on `assume_unique`.
    """

class _invert(_core.ufunc):
    r"""Flips every bit of an integer, or a truth value.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

invert: _invert

def isclose(a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-05, atol: ArrayLike = 1e-08, equal_nan: bool = False) -> ndarray:
    r"""Whether `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself, and NaN to nothing
    unless `equal_nan` is set.
    """

def iscomplex(x: ArrayLike) -> ndarray:
    r"""Whether the imaginary part differs from zero.
    """

class _isfinite(_core.ufunc):
    r"""Whether the value is neither infinite nor NaN, in any part.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

isfinite: _isfinite

def isin(element: ArrayLike, test_elements: ArrayLike, assume_unique: bool = False, invert: bool = False, kind: Literal["sort", "table"] | None = None) -> ndarray:
    r"""Whether each element is among `test_elements`, or with `invert` is not.

    Without `kind` the lookup that suits the data is chosen. None needs `assume_unique`.
    """

class _isinf(_core.ufunc):
    r"""Whether the value, or a part of it, is infinite.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

isinf: _isinf

class _isnan(_core.ufunc):
    r"""Whether the value, or a part of it, is NaN.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

isnan: _isnan

def isneginf(x: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""Whether the value is -∞. Complex numbers are refused.
    """

def isposinf(x: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""Whether the value is +∞. Complex numbers are refused.
    """

def isreal(x: ArrayLike) -> ndarray:
    r"""Whether the imaginary part is zero.
    """

def kaiser(M: int, beta: float, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Kaiser's window of `M` points. A greater `beta` lowers the side lobes and widens the main one.
    """

def kron(a: ArrayLike, b: ArrayLike) -> ndarray:
    r"""The Kronecker product: a copy of `b` for each element of `a`, scaled by it and put in its place.
    """

class _lcm(_core.ufunc):
    r"""The least common multiple of the magnitudes.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

lcm: _lcm

class _ldexp(_core.ufunc):
    r"""`x1 * 2^x2`, for an integer `x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

ldexp: _ldexp

class _left_shift(_core.ufunc):
    r"""`x1 << x2`. A shift past the width gives 0.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

left_shift: _left_shift

class _less(_core.ufunc):
    r"""`x1 < x2`. Complex numbers compare by real part, then by imaginary part.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

less: _less

class _less_equal(_core.ufunc):
    r"""`x1 <= x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

less_equal: _less_equal

def lexsort(keys: Sequence[ArrayLike] | ndarray, axis: int = -1) -> ndarray:
    r"""The positions that sort by the last of the `keys`, then among ties by the one before, and so on.
    """

def linspace(start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: DTypeLike | None = None, axis: int = 0, device: str | None = None, *, ctx: str | None = None) -> Any:
    r"""`num` evenly spaced numbers from `start` to `stop`, along a new `axis` if those are arrays.

    Without `endpoint`, `stop` is left out. `retstep` asks for the spacing as a second result.
    """

class _log(_core.ufunc):
    r"""The natural logarithm.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

log: _log

class _log10(_core.ufunc):
    r"""The logarithm to base 10.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

log10: _log10

class _log1p(_core.ufunc):
    r"""`log(1 + x)`, accurate near zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

log1p: _log1p

class _log2(_core.ufunc):
    r"""The logarithm to base 2.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

log2: _log2

class _logaddexp(_core.ufunc):
    r"""`log(exp(x1) + exp(x2))`, with no overflow on the way.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

logaddexp: _logaddexp

class _logaddexp2(_core.ufunc):
    r"""`log2(exp2(x1) + exp2(x2))`, with no overflow on the way.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

logaddexp2: _logaddexp2

class _logical_and(_core.ufunc):
    r"""Whether both values differ from zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

logical_and: _logical_and

class _logical_not(_core.ufunc):
    r"""Whether the value is zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

logical_not: _logical_not

class _logical_or(_core.ufunc):
    r"""Whether either value differs from zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

logical_or: _logical_or

class _logical_xor(_core.ufunc):
    r"""Whether exactly one value differs from zero.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

logical_xor: _logical_xor

def logspace(start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, base: ArrayLike = 10.0, dtype: DTypeLike | None = None, axis: int = 0) -> ndarray:
    r"""`base` to the powers that `linspace`(crate::linspace) gives.
    """

def matmul(x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, casting: str = 'same_kind', dtype: DTypeLike | None = None) -> ndarray:
    r"""The matrix product over the last two axes; the others broadcast.

    A vector counts as a row on the left and as a column on the right, and that axis is dropped.
    `dtype` is the dtype to multiply in, and `casting` limits the conversions to it. The result is
    dense, unless both are CSR matrices.
    """

def matrix_transpose(x: ArrayLike) -> ndarray:
    r"""A view with the last two axes exchanged.
    """

def matvec(x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, casting: str = 'same_kind', dtype: DTypeLike | None = None) -> ndarray:
    r"""Each matrix in the last two axes of `x1` times a vector in the last axis of `x2`. The other axes
    broadcast, and the options are those of `matmul`.
    """

def max(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""The greatest element over some axes, or all.

    NaN wins, and tied elements share the gradient. `initial` is one more candidate, which
    an empty axis needs, and so does `where`.
    """

class _maximum(_core.ufunc):
    r"""The greater of two values. NaN wins, and at a tie the two share the gradient.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

maximum: _maximum

def may_share_memory(a: ArrayLike, b: ArrayLike, max_work: int = 0) -> bool:
    r"""As `shares_memory`, but true when in doubt. By default only the bounds are compared.
    """

def mean(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
    r"""The arithmetic mean over some axes, or all, of the elements where `where` is true.

    Booleans and integers give `float64` unless `dtype` is given. The mean of nothing is NaN.
    """

def median(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, overwrite_input: bool = False, keepdims: bool = False) -> ndarray:
    r"""The middle element over some axes, or all, or the mean of the middle two. NaN wins.

    Booleans and integers give `float64`, and the median of nothing is NaN. The input is
    left as it is, even where `overwrite_input` allows otherwise.
    """

def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = 'xy') -> tuple[ndarray, ...]:
    r"""For each of some vectors, its coordinate at every point of the grid that they span.

    With `sparse` each result has extent 1 along the others' axes. Without `copy` they are views.
    """

def min(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""The least element over some axes, or all.

    NaN wins, and tied elements share the gradient. `initial` is one more candidate, which
    an empty axis needs, and so does `where`.
    """

class _minimum(_core.ufunc):
    r"""The lesser of two values. NaN wins, and at a tie the two share the gradient.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

minimum: _minimum

class _modf(_core.ufunc):
    r"""The fractional and the whole part, both with the sign of `x`.

    The results go to `out1` and `out2`, or to the pair `out`, where those are given. The
    other options are those of every ufunc.
    """
    def __call__(self, x: ArrayLike, out1: ArrayLike | None = None, out2: ArrayLike | None = None, out: tuple[ArrayLike | None, ArrayLike | None] | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> tuple[ndarray, ndarray]: ...

modf: _modf

def moveaxis(a: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]) -> ndarray:
    r"""A view with some axes moved to new places. The others keep their order.
    """

class _multiply(_core.ufunc):
    r"""`x1 * x2`. For booleans, whether both are true.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

multiply: _multiply

def nan_to_num(x: ArrayLike, copy: bool | None = True, nan: ArrayLike = 0.0, posinf: ArrayLike | None = None, neginf: ArrayLike | None = None) -> ndarray:
    r"""Replaces NaN with `nan`, and infinities with `posinf` and `neginf`, which by default are the
    extreme finite values. Complex numbers are treated part by part.

    Without `copy` the input is changed in place.
    """

def nanargmax(a: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
    r"""The position of the first greatest element that is not NaN, along an axis or
    in the flattened array. It is an error if there is no such element.
    """

def nanargmin(a: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
    r"""The position of the first least element that is not NaN, along an axis or
    in the flattened array. It is an error if there is no such element.
    """

def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`cumprod`(crate::cumprod) with NaN taken as 1.0.
    """

def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`cumsum`(crate::cumsum) with NaN taken as 0.0.
    """

def nanmax(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""The greatest element that is not NaN, or NaN if there is no other.

    The options are those of `max`(crate::max).
    """

def nanmean(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
    r"""The `mean`(crate::mean) of the elements that are not NaN.
    """

def nanmedian(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, overwrite_input: bool = False, keepdims: bool = False) -> ndarray:
    r"""The `median` of the elements that are not NaN.

    Booleans and integers give `float64`, and the median of nothing is NaN. The input is
    left as it is, even where `overwrite_input` allows otherwise.
    """

def nanmin(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""The least element that is not NaN, or NaN if there is no other.

    The options are those of `max`(crate::max).
    """

def nanpercentile(a: ArrayLike, q: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, overwrite_input: bool = False, method: Literal["inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased", "normal_unbiased", "lower", "higher", "midpoint", "nearest"] = 'linear', keepdims: bool = False, weights: ArrayLike | None = None) -> ndarray:
    r"""The `percentile` of the elements that are not NaN.

    The axes of `q` come first in the result. `method` says what to give between two
    elements. `weights`, with the shape of the array or of the named axes, need the method
    "inverted_cdf". The input is left as it is, even where `overwrite_input` allows otherwise.
    """

def nanprod(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""`prod`(crate::prod) of the elements that are not NaN.
    """

def nanquantile(a: ArrayLike, q: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, overwrite_input: bool = False, method: Literal["inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased", "normal_unbiased", "lower", "higher", "midpoint", "nearest"] = 'linear', keepdims: bool = False, weights: ArrayLike | None = None) -> ndarray:
    r"""The `quantile` of the elements that are not NaN.

    The axes of `q` come first in the result. `method` says what to give between two
    elements. `weights`, with the shape of the array or of the named axes, need the method
    "inverted_cdf". The input is left as it is, even where `overwrite_input` allows otherwise.
    """

def nanstd(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, ddof: float = 0.0, keepdims: bool = False, where: ArrayLike | None = None, mean: ArrayLike | None = None, *, correction: float = 0.0) -> ndarray:
    r"""The `std`(fn@crate::std) of the elements that are not NaN.

    The result is NaN unless there are more of them than `ddof`.
    """

def nansum(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""`sum`(crate::sum) of the elements that are not NaN.
    """

def nanvar(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, ddof: float = 0.0, keepdims: bool = False, where: ArrayLike | None = None, mean: ArrayLike | None = None, *, correction: float = 0.0) -> ndarray:
    r"""The `var`(crate::var) of the elements that are not NaN.

    The result is NaN unless there are more of them than `ddof`.
    """

class _negative(_core.ufunc):
    r"""`-x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

negative: _negative

class _nextafter(_core.ufunc):
    r"""The float next to `x1` in the direction of `x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

nextafter: _nextafter

def nonzero(a: ArrayLike) -> tuple[ndarray, ...]:
    r"""For each axis, the indices of the elements that are not zero, in row-major order.
    """

class _not_equal(_core.ufunc):
    r"""`x1 != x2`. NaN differs from everything.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

not_equal: _not_equal

def ones(shape: int | Sequence[int], dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'C', device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array of ones, `float64` by default.
    """

def ones_like(a: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'K', shape: int | Sequence[int] | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array of ones, like `a` in all that is not given.
    """

def outer(a: ArrayLike, b: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The matrix of products of each element of `a` with each of `b`.
    """

def packbits(a: ArrayLike, axis: int | None = None, bitorder: Literal["big", "little"] = 'big') -> ndarray:
    r"""Whether each element differs from zero, as the bits of a `uint8` array: along an axis, or of
    the flattened array. The last byte is filled up with zeros.
    """

def pad(array: ArrayLike, pad_width: ArrayLike, mode: Literal["constant", "edge", "linear_ramp", "maximum", "mean", "median", "minimum", "reflect", "symmetric", "wrap", "empty"] = 'constant', constant_values: ArrayLike | None = None, end_values: ArrayLike | None = None, stat_length: ArrayLike | None = None, reflect_type: Literal["even", "odd"] | None = None) -> ndarray:
    r"""The array with `pad_width` more elements before and after each axis, filled as `mode` says.

    `constant_values` and `end_values`, which are 0 by default, and `stat_length`, which is the
    whole axis, are given like the widths: one for all, a pair for all, or a pair for each axis.
    Axes are padded in order, so a corner is made from the padding of the earlier axes.
    """

def partition(a: ArrayLike, kth: int | Sequence[int], axis: int | None = -1, kind: Literal["introselect"] = 'introselect') -> ndarray:
    r"""A copy in which each position in `kth` holds what `sort`(crate::sort) would put there.

    Nothing before such a position is greater, and nothing after it is less. The order is otherwise
    unspecified.
    """

def percentile(a: ArrayLike, q: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, overwrite_input: bool = False, method: Literal["inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased", "normal_unbiased", "lower", "higher", "midpoint", "nearest"] = 'linear', keepdims: bool = False, weights: ArrayLike | None = None) -> ndarray:
    r"""The `quantile` for `q` in percent.

    The axes of `q` come first in the result. `method` says what to give between two
    elements. `weights`, with the shape of the array or of the named axes, need the method
    "inverted_cdf". The input is left as it is, even where `overwrite_input` allows otherwise.
    """

def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    r"""Writes the first of `vals`, over and over if they are too few, to the elements where `mask` is
    true: the inverse of `extract`(crate::extract).
    """

def poly(seq_of_zeros: ArrayLike) -> ndarray:
    r"""The monic polynomial with these roots, or the characteristic one of a square matrix. It is real
    if the roots come in conjugate pairs, except under `jit`, where a dtype cannot depend on values.
    """

def polyadd(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    r"""The sum of two polynomials.
    """

def polyder(p: ArrayLike, m: int = 1) -> ndarray:
    r"""The `m`-th derivative of a polynomial.
    """

def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[ndarray, ndarray]:
    r"""The quotient and the remainder of `u / v`. The remainder's leading terms up to 1e-8 are dropped.
    """

def polyfit(x: ArrayLike, y: ArrayLike, deg: int, rcond: float | None = None, full: bool = False, w: ArrayLike | None = None, cov: bool | str = False) -> Any:
    r"""The polynomial of degree `deg` that fits the points `(x, y)` by least squares, or one for each
    column of `y`. Each residual is multiplied by its weight in `w`.

    Singular values up to `rcond` times the largest are dropped. `full` adds the squared residuals,
    the rank, the singular values and `rcond`; otherwise `cov` adds the coefficients' covariance.
    """

def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> ndarray:
    r"""The `m`-th antiderivative of a polynomial. `k` holds the constant of each integration, the
    first first, or one for all. By default they are zero.
    """

def polymul(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    r"""The product of two polynomials, whose leading zeros are dropped.
    """

def polysub(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    r"""The difference of two polynomials.
    """

def polyval(p: ArrayLike, x: ArrayLike) -> ndarray:
    r"""The values of the polynomial `p` at `x`, by Horner's rule.
    """

class _positive(_core.ufunc):
    r"""`+x`: a copy.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

positive: _positive

class _power(_core.ufunc):
    r"""`x1` to the power `x2`. An integer to a negative integer power is an error.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

power: _power

def prod(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""The product over some axes, or all.

    Booleans and integers widen to 64 bits unless `dtype` is given. `initial` is one more
    term, and only terms where `where` is true count. `keepdims` leaves the reduced axes in
    the result, with extent 1.
    """

def ptp(a: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
    r"""The greatest element less the least, over some axes or all, in the array's dtype.
    """

def put(a: ndarray, ind: ArrayLike, v: ArrayLike, mode: Literal["raise", "wrap", "clip"] = 'raise') -> None:
    r"""Writes `v`, over and over if it is short, to the positions `ind` of the flattened array. Of
    repeated positions the last wins.
    """

def put_along_axis(arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    r"""Writes `values`, which broadcast, to the elements that
    `take_along_axis`(crate::take_along_axis) reads.
    """

def putmask(a: ndarray, mask: ArrayLike, values: ArrayLike) -> None:
    r"""Where `mask` is true, writes the element of `values` that has the same position in the
    flattened array. Short values are repeated.
    """

def quantile(a: ArrayLike, q: ArrayLike, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, overwrite_input: bool = False, method: Literal["inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased", "normal_unbiased", "lower", "higher", "midpoint", "nearest"] = 'linear', keepdims: bool = False, weights: ArrayLike | None = None) -> ndarray:
    r"""The value that a share `q` of the elements lies below, over some axes or all. NaN wins.

    The axes of `q` come first in the result. `method` says what to give between two
    elements. `weights`, with the shape of the array or of the named axes, need the method
    "inverted_cdf". The input is left as it is, even where `overwrite_input` allows otherwise.
    """

class _radians(_core.ufunc):
    r"""Converts degrees to radians.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

radians: _radians

def ravel(a: ArrayLike, order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
    r"""The elements along one contiguous axis, in `order`. It is a view where that is possible.
    """

def ravel_multi_index(multi_index: Sequence[ArrayLike] | ndarray, dims: int | Sequence[int], mode: str | Sequence[str] = 'raise', order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
    r"""The positions, in a flattened array of shape `dims`, that one array of indices for each axis
    names. A negative index is out of range.
    """

def real(val: ArrayLike) -> ndarray:
    r"""The real parts: a view of a complex array, and any other array itself.
    """

def real_if_close(a: ArrayLike, tol: float = 100.0) -> ndarray:
    r"""The real parts if every imaginary part is below `tol`, and otherwise the array itself.

    A `tol` above 1 counts in machine epsilons.
    """

class _reciprocal(_core.ufunc):
    r"""`1 / x`, in the dtype of `x`: for integers it is 0 but at 1 and -1.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

reciprocal: _reciprocal

def reinterpret(a: ArrayLike, dtype: DTypeLike) -> ndarray:
    r"""A view that reads the same bytes as elements of `dtype`, which is `ndarray.view` in Python.

    If the sizes differ, the last axis must be contiguous, and its extent changes to match.
    Gradients flow only from complex numbers to their parts, as every other view is one of bits.
    """

class _remainder(_core.ufunc):
    r"""What `floor_divide` leaves over, which has the sign of `x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

remainder: _remainder

def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> ndarray:
    r"""Each element repeated along an axis, or in the flattened array: all equally, or each by its own
    count.
    """

def reshape(a: ArrayLike, shape: int | Sequence[int], order: Literal["C", "F", "A", "K"] = 'C', copy: bool | None = None) -> ndarray:
    r"""The same elements under another shape, in which one extent may be -1 to have it inferred.

    The result is a view where strides allow. `copy` true always copies, and false makes a needed
    copy an error. `order` is the order in which elements are read and placed.
    """

def resize(a: ArrayLike, new_shape: int | Sequence[int]) -> ndarray:
    r"""A new array of any shape, filled with the elements in row-major order, over and over if need
    be. An empty array gives zeros.
    """

class _right_shift(_core.ufunc):
    r"""`x1 >> x2`, which keeps the sign.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

right_shift: _right_shift

class _rint(_core.ufunc):
    r"""The nearest whole number, with ties to even. Complex numbers round each part.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

rint: _rint

def roll(a: ArrayLike, shift: int | Sequence[int], axis: int | Sequence[int] | None = None) -> ndarray:
    r"""Moves elements `shift` places along each axis, and those that fall off to the other end.

    Shifts and axes broadcast together, and shifts along one axis add up. With no axis the array
    is rolled as if it were flat.
    """

def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> ndarray:
    r"""A view with `axis` moved to lie before the axis that is now at `start`.
    """

def roots(p: ArrayLike) -> ndarray:
    r"""The roots of a polynomial, as the eigenvalues of its companion matrix. They are complex if the
    coefficients are, or if any root is.
    """

def rot90(m: ArrayLike, k: int = 1, axes: int | Sequence[int] = (0, 1)) -> ndarray:
    r"""A view turned by `k` right angles, from the first of two `axes` toward the second.
    """

def round(a: ArrayLike, decimals: int = 0, out: ArrayLike | None = None) -> ndarray:
    r"""Rounds to a number of decimal places, with ties to even. Negative `decimals` round to tens,
    hundreds and so on.

    The value is scaled, rounded and scaled back in its own dtype. One that is too large to scale
    has no such places, and stays as it is.
    """

def searchsorted(a: ArrayLike, v: ArrayLike, side: Literal["left", "right"] = 'left', sorter: ArrayLike | None = None) -> ndarray:
    r"""For each of `v`, the position in the sorted vector `a` where inserting it keeps the order.

    `sorter` gives the positions that sort `a`, if it is not sorted itself.
    """

def select(condlist: Sequence[ArrayLike] | ndarray, choicelist: Sequence[ArrayLike] | ndarray, default: ArrayLike = 0) -> ndarray:
    r"""At each position, the element of the first choice whose condition is true there, or else
    `default`. All of them broadcast together.
    """

def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    r"""The distinct elements of `ar1` that are not in `ar2`: sorted, or with `assume_unique` as they come.
    """

def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    r"""The distinct elements that are in just one of the arrays, in order.

    `assume_unique` promises that neither repeats an element, which saves work.
    """

def shares_memory(a: ArrayLike, b: ArrayLike, max_work: int = -1) -> bool:
    r"""Whether two arrays have a byte in common.

    Odd strides can make the search long. `max_work` limits its guesses, past which it is an error;
    -1 sets no limit, and 0 only compares the bounds.
    """

class _sign(_core.ufunc):
    r"""-1, 0 or 1; for a complex number, the nearest one on the unit circle.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

sign: _sign

class _signbit(_core.ufunc):
    r"""Whether the sign bit is set, as it is in -0.0.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

signbit: _signbit

class _sin(_core.ufunc):
    r"""The sine of an angle in radians.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

sin: _sin

def sinc(x: ArrayLike) -> ndarray:
    r"""`sin(πx) / (πx)`, which is 1 at zero.
    """

class _sinh(_core.ufunc):
    r"""The hyperbolic sine.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

sinh: _sinh

def sort(a: ArrayLike, axis: int | None = -1, kind: Literal["quicksort", "mergesort", "heapsort", "stable"] | None = None, stable: bool | None = None, descending: bool = False) -> ndarray:
    r"""A sorted copy, along an axis or of the flattened array, with NaN last.

    Every sort is stable, whatever `kind` and `stable` say. `descending` reverses the order.
    """

def sort_complex(a: ArrayLike) -> ndarray:
    r"""`sort` along the last axis, as complex numbers: by real part, and then by imaginary part.
    """

class _spacing(_core.ufunc):
    r"""The step from `x` to the next float away from zero; in `float16`, to the next greater one.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

spacing: _spacing

def split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[ndarray]:
    r"""Views of the parts of an array: a number of equal ones, or those between some indices.
    """

class _sqrt(_core.ufunc):
    r"""The square root; for complex numbers, the one whose real part is not negative.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

sqrt: _sqrt

class _square(_core.ufunc):
    r"""`x * x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

square: _square

def squeeze(a: ArrayLike, axis: int | Sequence[int] | None = None) -> ndarray:
    r"""A view without the given axes, which must have extent 1; by default, without all such axes.
    """

def stack(arrays: Sequence[ArrayLike] | ndarray, axis: int = 0, out: ArrayLike | None = None, dtype: DTypeLike | None = None, casting: str = 'same_kind') -> ndarray:
    r"""Joins arrays of one shape along a new axis. The options are those of `concatenate`.
    """

def std(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, ddof: float = 0.0, keepdims: bool = False, where: ArrayLike | None = None, mean: ArrayLike | None = None, *, correction: float = 0.0) -> ndarray:
    r"""The standard deviation over some axes, or all. Its gradient is 0 where it is 0.

    The sum of squared distances is divided by the count less `ddof`. `mean` gives the
    centre, with the reduced axes kept; only elements where `where` is true count.
    """

class _subtract(_core.ufunc):
    r"""`x1 - x2`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

subtract: _subtract

def sum(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
    r"""The sum over some axes, or all. Its rounding error grows with the logarithm of the count.

    Booleans and integers widen to 64 bits unless `dtype` is given. `initial` is one more
    term, and only terms where `where` is true count. `keepdims` leaves the reduced axes in
    the result, with extent 1.
    """

def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> ndarray:
    r"""A view with two axes exchanged.
    """

def take(a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, mode: Literal["raise", "wrap", "clip"] = 'raise') -> ndarray:
    r"""The layers at `indices` along an axis, or those elements of the flattened array. The shape of
    the indices takes the place of the axis.

    Negative indices count from the end, unless `mode` clips them.
    """

def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> ndarray:
    r"""The elements at `indices` along an axis, lane by lane, as `argsort`(crate::argsort) gives
    them. The other axes of the two arrays broadcast.
    """

class _tan(_core.ufunc):
    r"""The tangent of an angle in radians.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

tan: _tan

class _tanh(_core.ufunc):
    r"""The hyperbolic tangent.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

tanh: _tanh

def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[int | Sequence[int]] = 2) -> ndarray:
    r"""The sum of products over pairs of axes. The other axes of `a`, then those of `b`, remain.
    """

def tile(A: ArrayLike, reps: int | Sequence[int]) -> ndarray:
    r"""The whole array repeated `reps` times along each axis. The shorter of the two is padded in front.
    """

def trace(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The sum along a `diagonal`(crate::diagonal).
    """

def transpose(a: ArrayLike, axes: int | Sequence[int] | None = None) -> ndarray:
    r"""A view with the axes in another order, which by default is the reverse.
    """

def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> ndarray:
    r"""The integral along an axis of the straight lines between samples `y`.

    The samples lie at `x`, which is a vector or broadcasts with `y`, or else `dx` apart.
    """

def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""An `N` by `M` matrix with ones on and below the diagonal that lies `k` above the main one.
    """

def tril(m: ArrayLike, k: int = 0) -> ndarray:
    r"""A copy of each matrix with zeros but on and below the diagonal that lies `k`
    above the main one. A vector stands for the square matrix that has it in every row.
    """

def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    r"""The indices of what `tril` keeps of an `n` by `m` matrix.
    """

def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    r"""The indices of what `tril` keeps of a matrix.
    """

def trim_zeros(filt: ArrayLike, trim: Literal["fb", "bf", "f", "b"] = 'fb', axis: int | Sequence[int] | None = None) -> ndarray:
    r"""A view without the layers at the ends of some axes, or all, that hold only zeros.
    """

def triu(m: ArrayLike, k: int = 0) -> ndarray:
    r"""A copy of each matrix with zeros but on and above the diagonal that lies `k`
    above the main one. A vector stands for the square matrix that has it in every row.
    """

def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    r"""The indices of what `triu` keeps of an `n` by `m` matrix.
    """

def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    r"""The indices of what `triu` keeps of a matrix.
    """

class _trunc(_core.ufunc):
    r"""The nearest whole number toward zero, in the dtype of `x`.

    The result goes to `out` if that is given, and only where `where` is true. `dtype` is
    the dtype to work in, and `casting` limits the conversions to and from it.
    """
    def __call__(self, x: ArrayLike, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', order: Literal["C", "F", "A", "K"] = 'K', dtype: DTypeLike | None = None) -> ndarray: ...

trunc: _trunc

def union1d(ar1: ArrayLike, ar2: ArrayLike) -> ndarray:
    r"""The distinct elements that are in either array, in order.
    """

def unique(ar: ArrayLike, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False, axis: int | None = None, equal_nan: bool = True, sorted: bool = True) -> Any:
    r"""The distinct elements of the flattened array, or the distinct subarrays along `axis`.

    Further results are the position of the first occurrence of each (`return_index`), the
    positions in the result that rebuild the input (`return_inverse`), and how often each occurs
    (`return_counts`). With `equal_nan` all NaNs count as one, though not within subarrays. The
    result is in order even where `sorted` allows otherwise. The gradient goes to first occurrences.
    """

def unique_all(x: ArrayLike) -> Any:
    r"""Every result of `unique`, by name. Each NaN is distinct.
    """

def unique_counts(x: ArrayLike) -> Any:
    r"""The distinct elements, in order, and how often each occurs. Each NaN is distinct.
    """

def unique_inverse(x: ArrayLike) -> Any:
    r"""The distinct elements, in order, and the positions among them that rebuild the input. Each NaN
    is distinct.
    """

def unique_values(x: ArrayLike) -> ndarray:
    r"""The distinct elements, in order. Each NaN is distinct.
    """

def unpackbits(a: ArrayLike, axis: int | None = None, count: int | None = None, bitorder: Literal["big", "little"] = 'big') -> ndarray:
    r"""The bits of a `uint8` array as zeros and ones: the inverse of `packbits`.

    `count` is the extent of the result along the axis, reached by cutting or by adding zeros. A
    negative one is the number of bits to leave off.
    """

def unravel_index(indices: ArrayLike, shape: int | Sequence[int], order: Literal["C", "F", "A", "K"] = 'C') -> tuple[ndarray, ...]:
    r"""For each axis of `shape`, the indices of some positions in the flattened array.
    """

def unstack(x: ArrayLike, axis: int = 0) -> tuple[ndarray, ...]:
    r"""A view for each index of an axis, without that axis: the inverse of `stack`(crate::stack).
    """

def unwrap(p: ArrayLike, discont: float | None = None, axis: int = -1, period: complex = 6.283185307179586) -> ndarray:
    r"""Adds multiples of `period` along an axis, so that no step is longer than half of it.

    Steps shorter than `discont` are left alone. Integers stay integers if `period` is one.
    """

def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> ndarray:
    r"""The Vandermonde matrix: `N` powers of each element of `x`, falling to the zeroth unless
    `increasing`. By default it is square.
    """

def var(a: ArrayLike, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, ddof: float = 0.0, keepdims: bool = False, where: ArrayLike | None = None, mean: ArrayLike | None = None, *, correction: float = 0.0) -> ndarray:
    r"""The variance over some axes, or all. It is real for complex numbers too.

    The sum of squared distances is divided by the count less `ddof`. `mean` gives the
    centre, with the reduced axes kept; only elements where `where` is true count.
    """

def vdot(a: ArrayLike, b: ArrayLike) -> ndarray:
    r"""The sum of `conj(a) * b` over two flattened arrays.
    """

def vecdot(x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, casting: str = 'same_kind', dtype: DTypeLike | None = None, axis: int = -1, keepdims: bool = False) -> ndarray:
    r"""The sum of `conj(x1) * x2` along `axis`, which each array counts for itself. The other axes
    broadcast.

    `dtype` is the dtype to multiply in, and `casting` limits the conversions to it.
    """

def vecmat(x1: ArrayLike, x2: ArrayLike, out: ArrayLike | None = None, casting: str = 'same_kind', dtype: DTypeLike | None = None) -> ndarray:
    r"""The conjugate of each vector in the last axis of `x1` times a matrix in the last two axes of
    `x2`. The other axes broadcast, and the options are those of `matmul`.
    """

def vsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[ndarray]:
    r"""Views of the parts that `split` makes along the first axis, of two or more.
    """

def vstack(tup: Sequence[ArrayLike] | ndarray, dtype: DTypeLike | None = None, casting: str = 'same_kind') -> ndarray:
    r"""Joins arrays along the first axis, with vectors as rows.
    """

def where(condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Any:
    r"""`x` where `condition` is true, and `y` elsewhere. The gradient goes to the one that is
    chosen. With the condition alone it is `nonzero`.
    """

def zeros(shape: int | Sequence[int], dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'C', device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array of zeros, `float64` by default.
    """

def zeros_like(a: ArrayLike, dtype: DTypeLike | None = None, order: Literal["C", "F", "A", "K"] = 'K', shape: int | Sequence[int] | None = None, device: str | None = None, *, ctx: str | None = None) -> ndarray:
    r"""A new array of zeros, like `a` in all that is not given.
    """

abs = absolute

acos = arccos

acosh = arccosh

amax = max

amin = min

around = round

asanyarray = asarray

asin = arcsin

asinh = arcsinh

atan = arctan

atan2 = arctan2

atanh = arctanh

bitwise_invert = invert

bitwise_left_shift = left_shift

bitwise_not = invert

bitwise_right_shift = right_shift

concat = concatenate

conj = conjugate

deg2rad = radians

fix = trunc

mod = remainder

permute_dims = transpose

pow = power

rad2deg = degrees

row_stack = vstack

true_divide = divide
