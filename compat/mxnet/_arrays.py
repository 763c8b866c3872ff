"""MXNet's two classes of array. The extension gives them to results, and applies the dialect."""

from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy
from arrax import _core
from arrax import numpy as np
from arrax._typing import ArrayLike

from mxnet import _operators, error


class Array(_core.MXNetArray):
    """What the two classes have in common."""

    __slots__ = ()

    def as_np_ndarray(self) -> "ndarray":
        """The same array, with the interface of `mxnet.np`."""
        return self if type(self) is ndarray else ndarray(self)

    def as_nd_ndarray(self) -> "NDArray":
        """The same array, with the interface of `mxnet.nd`."""
        return self if type(self) is NDArray else NDArray(self)

    def asscalar(self) -> Any:
        """The one element, as a scalar of NumPy's."""
        return numpy.asarray(self.item(), self.asnumpy().dtype)[()]

    @property
    def writable(self) -> bool:
        """Whether the elements can be changed."""
        return _core.is_writable(self)

    def attach_grad(self, grad_req: Any = "write", stype: Any = None) -> None:
        """Makes the array a variable, whose gradient has its own dtype even if that is integral."""
        if self.dtype.kind in "fc" or stype not in (None, "default"):
            super().attach_grad(grad_req, stype)
        else:
            _core.attach_integer_grad(self, grad_req)

    def backward(
        self, out_grad: ArrayLike = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """`autograd.backward` for this array."""
        super().backward(out_grad, retain_graph)

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def _number(self) -> Any:
        if self.size != 1:
            raise TypeError(f"only an array of one element is a number, not shape {self.shape}")
        return self.item()

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        # NumPy's scalars count as numbers, also on the left of an operator.
        operands = (x.item() if issubclass(type(x), numpy.generic) else x for x in inputs)
        return super().__array_ufunc__(ufunc, method, *operands, **kwargs)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return type(self), (_core.without_dialect(self),)


class ndarray(Array):
    """The array of `mxnet.np`. `ndarray(x)` is one of arrax's arrays under this class."""

    __slots__ = ()
    __module__ = "mxnet.numpy"

    def __repr__(self) -> str:
        notes = [np.array2string(self, separator=", ", prefix="array(", suffix=")")]
        if self.size == 0 and self.ndim > 1:
            notes.append(f"shape={self.shape}")
        if self.dtype.name not in ("float32", "bool"):
            notes.append(f"dtype={self.dtype}")
        if self.device.device_type != "cpu":
            notes.append(f"ctx={self.device!r}")
        return f"array({', '.join(notes)})"


class _Kind(type):
    """As in MXNet, an `np.ndarray` is an `NDArray`, and each storage type has a class."""

    stypes: tuple[str, ...]

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Array) and instance.stype in cls.stypes


class NDArray(Array, metaclass=_Kind):
    """The array of `mxnet.nd`. `NDArray(x)` is one of arrax's arrays under this class.

    Its methods are the classic operators, and its comparisons give 0 and 1 in its own dtype.
    """

    __slots__ = ()
    __module__ = "mxnet.ndarray"

    stypes = "default", "csr", "row_sparse"
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        name = {"csr": "CSRNDArray", "row_sparse": "RowSparseNDArray"}.get(self.stype, "NDArray")
        values = f"\n{np.array_str(self)}" if self.stype == "default" else ""
        return f"{values}\n<{name} {'x'.join(map(str, self.shape))} @{self.device!r}>"

    __str__ = __repr__

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return part if part.ndim or _core.is_numpy_shape() else np.reshape(part, 1)

    def __truediv__(self, other: ArrayLike) -> Any:
        return _quotient(self, other) if self.dtype.kind in "iu" else super().__truediv__(other)

    def __rtruediv__(self, other: ArrayLike) -> Any:
        return _quotient(other, self) if self.dtype.kind in "iu" else super().__rtruediv__(other)

    def reshape(self, *extents: Any, shape: Any = None, reverse: bool = False) -> Any:  # type: ignore[override]
        """A view with another shape, in which 0, -2, -3 and -4 are the codes of `nd.reshape`."""
        if bool(extents) == (shape is not None):
            raise TypeError("reshape takes a shape once, by position or by keyword")
        if shape is None:
            shape = extents[0] if len(extents) == 1 else extents
        codes = shape if isinstance(shape, list | tuple) else [shape]
        if all(code > 0 or code == -1 for code in codes):
            return np.reshape(self, codes)
        if _core.is_tracing():
            return _reshape(self, codes, reverse)
        return np.reshape(self, _reshape(np.empty(self.shape, device="meta"), codes, reverse).shape)

    def transpose(self, *order: Any, axes: Any = None) -> Any:
        """`nd.transpose`, with the axes as a tuple or one by one."""
        given = order[0] if len(order) == 1 else order
        return super().transpose(given or axes or None)


class BaseSparseNDArray(metaclass=_Kind):
    """The class of every sparse array, for `isinstance`."""

    stypes: tuple[str, ...] = "csr", "row_sparse"


class CSRNDArray(BaseSparseNDArray):
    """The class of every CSR matrix, for `isinstance`."""

    stypes = ("csr",)


class RowSparseNDArray(BaseSparseNDArray):
    """The class of every row-sparse array, for `isinstance`."""

    stypes = ("row_sparse",)


_reshape, _divide = _operators.named("Reshape"), _operators.named("broadcast_div")


def _quotient(dividend: ArrayLike, divisor: ArrayLike) -> Any:
    """Integers are divided as in C, and anything else as usual."""
    dtype = np.result_type(dividend, divisor)
    if dtype.kind not in "iu":
        return _core.in_dialect(np.divide, True)(dividend, divisor)
    device = (dividend if isinstance(dividend, _core.ndarray) else divisor).device
    return _divide(*(np.asarray(x, dtype, device=device) for x in (dividend, divisor)))


def as_numbers(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A test that gives the dtype of its first array, as classic ones do, and not booleans."""

    def classic(lhs: ArrayLike, rhs: ArrayLike) -> Any:
        truth = test(lhs, rhs)
        if type(truth) is not NDArray:
            return truth
        return truth.astype((lhs if isinstance(lhs, _core.ndarray) else rhs).dtype, copy=False)

    return classic


_METHODS = """
    abs arccos arccosh arcsin arcsinh arctan arctanh argmax argmax_channel argmin argsort
    broadcast_axes broadcast_like broadcast_to cbrt ceil clip cos cosh degrees depth_to_space diag
    exp expand_dims expm1 fix flatten flip floor log log10 log1p log2 log_softmax max mean min
    nanprod nansum norm one_hot ones_like pad pick prod radians rcbrt reciprocal relu repeat
    reshape_like rint round rsqrt shape_array sigmoid sign sin sinh size_array slice slice_axis
    slice_like softmax softmin sort space_to_depth split sqrt square squeeze sum swapaxes take tan
    tanh tile topk trunc zeros_like
"""

for _name in _METHODS.split():
    setattr(NDArray, _name, _operators.named(_name))
for _name in "__eq__ __ne__ __lt__ __le__ __gt__ __ge__".split():
    setattr(NDArray, _name, as_numbers(getattr(Array, _name)))

_core.install_dialect(NDArray, ndarray, error.blend)
