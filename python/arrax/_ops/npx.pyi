# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "arange_like",
    "batch_dot",
    "batch_flatten",
    "boolean_mask",
    "broadcast_like",
    "digamma",
    "erf",
    "erfc",
    "erfinv",
    "flatten",
    "fully_connected",
    "gamma",
    "gammaln",
    "gather_nd",
    "index_add",
    "index_update",
    "istft",
    "log_softmax",
    "logsumexp",
    "masked_log_softmax",
    "masked_softmax",
    "normalize",
    "one_hot",
    "pick",
    "relu",
    "reshape_like",
    "scatter_nd",
    "sequence_mask",
    "shape_array",
    "sigmoid",
    "softmax",
    "stft",
    "topk",
    "view_as_complex",
    "view_as_real",
    "waitall",
    "xlogy",
]

def arange_like(data: ArrayLike, start: complex = 0, step: complex = 1, repeat: int = 1, device: str | None = None, axis: int | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from `start`, `step` apart and each `repeat` times, in the shape and the dtype of
    `data`. With an `axis` they are a vector as long as that axis.
    """

def batch_dot(a: ArrayLike, b: ArrayLike, transpose_a: bool = False, transpose_b: bool = False) -> ndarray:
    r"""The matrix product of each pair from two stacks, either of which may be transposed first.
    """

def batch_flatten(x: ArrayLike) -> ndarray:
    r"""The array as a matrix, with all axes but the first merged.
    """

def boolean_mask(data: ArrayLike, index: ArrayLike, axis: int = 0) -> ndarray:
    r"""The layers along an axis for which the vector `index` is not zero.
    """

def broadcast_like(lhs: ArrayLike, rhs: ArrayLike, lhs_axes: int | Sequence[int] | None = None, rhs_axes: int | Sequence[int] | None = None) -> ndarray:
    r"""A read-only view of `lhs` that repeats its axes of extent 1 to the extents of `rhs`.

    Each of `lhs_axes` takes the extent of its partner in `rhs_axes`, and the other axes stay as
    they are. With no axes, or empty lists, the result has the shape of `rhs`.
    """

def digamma(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The derivative of `gammaln`. It is NaN for negative integers.
    """

def erf(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The error function: `2 / √π` times the integral of `exp(-t²)` from 0 to each element.
    """

def erfc(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""`1 - erf(x)`, which is accurate where that would cancel.
    """

def erfinv(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The inverse of `erf`, which is infinite at -1 and 1, and NaN beyond them.
    """

def flatten(data: ArrayLike, start_axis: int = 0, end_axis: int = -1, *, start_dim: int = 0, end_dim: int = -1) -> ndarray:
    r"""The array with its axes from `start_axis` to `end_axis`, both included, merged into one.
    """

def fully_connected(x: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None, num_hidden: int | None = None, no_bias: bool | None = None, flatten: bool = True) -> ndarray:
    r"""A dense layer: `x @ weight.T + bias`, where `weight` has a row for each output.

    With `flatten` all axes of `x` but the first are its inputs; without, only the last is.
    `num_hidden` and `no_bias` follow from the arrays, and are checked if given.
    """

def gamma(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The gamma function, which is `(x - 1)!` for positive integers and NaN for negative ones.
    """

def gammaln(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The logarithm of the absolute value of `gamma`, which is finite where that would overflow.
    """

def gather_nd(data: ArrayLike, indices: ArrayLike) -> ndarray:
    r"""`data[indices[0], indices[1], ...]`. Negative indices count from the end.
    """

def index_add(a: ArrayLike, ind: ArrayLike, val: ArrayLike) -> ndarray:
    r"""A copy of `a` with `val` added at each column of `ind`, once for each time that it is listed.

    A vector `ind` lists indices of the first axis. `val` broadcasts to what is indexed.
    """

def index_update(a: ArrayLike, ind: ArrayLike, val: ArrayLike) -> ndarray:
    r"""As `index_add`, but `val` replaces the elements. Of repeated indices the last wins.
    """

def istft(input: ArrayLike, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: ArrayLike | None = None, center: bool = True, normalized: bool = False, onesided: bool | None = None, length: int | None = None, return_complex: bool = False) -> ndarray:
    r"""The inverse of `stft`. For spectra that no signal has, a real window gives the best fit.

    `length` cuts it short or pads it with zeros. The windows must leave no element uncovered.
    """

def log_softmax(data: ArrayLike, axis: int = -1, length: ArrayLike | None = None, temperature: float | None = None, use_length: bool | None = None, dtype: DTypeLike | None = None) -> ndarray:
    r"""The logarithm of `softmax`, which is accurate where that would underflow.

    `length` has the shape of the other axes, and says how many elements of each lane take
    part, unless `use_length` is false. The data is first divided by `temperature`.
    """

def logsumexp(data: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> ndarray:
    r"""The logarithm of the sum of `exp(x)` over some axes, or all, without overflow on the way.
    """

def masked_log_softmax(data: ArrayLike, mask: ArrayLike, axis: int = -1, temperature: float = 1.0, normalize: bool = True) -> ndarray:
    r"""`log_softmax` of the elements where `mask` is not zero. The others get minus infinity.

    The mask broadcasts to the data, which is first divided by `temperature`. The result is
    computed without overflow even where `normalize` does not ask for that.
    """

def masked_softmax(data: ArrayLike, mask: ArrayLike, axis: int = -1, temperature: float = 1.0, normalize: bool = True) -> ndarray:
    r"""`softmax` of the elements where `mask` is not zero. The others get 0.

    The mask broadcasts to the data, which is first divided by `temperature`. The result is
    computed without overflow even where `normalize` does not ask for that.
    """

def normalize(data: ArrayLike, p: float = 2.0, axis: int | Sequence[int] | None = 1, eps: float = 1e-12) -> ndarray:
    r"""Divides by the `p`-norm over some axes, or by `eps` where the norm is less than that.
    """

def one_hot(data: ArrayLike, depth: int, on_value: complex = 1.0, off_value: complex = 0.0, dtype: DTypeLike = 'float32') -> ndarray:
    r"""For each label, a new last axis of `depth` elements with `on_value` at the label's position.
    A label that is negative, or not below `depth`, is an error.
    """

def pick(data: ArrayLike, index: ArrayLike, axis: int | None = -1, mode: Literal["raise", "wrap", "clip"] = 'raise', keepdims: bool = False) -> ndarray:
    r"""From each lane along an axis, the element that `index` names.

    `index` has the shape of the other axes. One that is negative or too large is an error unless
    `mode` says otherwise. `keepdims` leaves the axis in the result, with extent 1.
    """

def relu(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The positive part of each element. The gradient at 0 is 0.
    """

def reshape_like(lhs: ArrayLike, rhs: ArrayLike, lhs_begin: int | None = None, lhs_end: int | None = None, rhs_begin: int | None = None, rhs_end: int | None = None) -> ndarray:
    r"""`lhs` with its axes from `lhs_begin` to `lhs_end` replaced by those of `rhs` from `rhs_begin` to
    `rhs_end`. Negative bounds count from the end, and by default all axes are meant.
    """

def scatter_nd(data: ArrayLike, indices: ArrayLike, shape: int | Sequence[int]) -> ndarray:
    r"""Zeros of `shape`, with `data` where `gather_nd` reads. Of repeated indices the last wins.
    """

def sequence_mask(data: ArrayLike, sequence_length: ArrayLike | None = None, use_sequence_length: bool | None = None, value: complex = 0.0, axis: int = 0) -> ndarray:
    r"""A copy of a batch of sequences with `value` at every step past each one's length.

    Steps run along `axis`, which is 0 or 1, and the batch along the other of the two. Nothing is
    masked without `sequence_length`, or if `use_sequence_length` is false.
    """

def shape_array(data: ArrayLike) -> ndarray:
    r"""The extents of an array, as an `int64` vector.
    """

def sigmoid(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""`1 / (1 + exp(-x))` of each element.
    """

def softmax(data: ArrayLike, axis: int = -1, length: ArrayLike | None = None, temperature: float | None = None, use_length: bool | None = None, dtype: DTypeLike | None = None) -> ndarray:
    r"""`exp(x)` over its sum along an axis. It is finite however large the elements are.

    `length` has the shape of the other axes, and says how many elements of each lane take
    part, unless `use_length` is false. The data is first divided by `temperature`.
    """

def stft(input: ArrayLike, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: ArrayLike | None = None, center: bool = True, pad_mode: Literal["reflect", "constant", "replicate", "circular"] = 'reflect', normalized: bool = False, onesided: bool | None = None, return_complex: bool | None = None) -> ndarray:
    r"""The spectra of frames of `n_fft` elements that start `hop_length` apart along the last axis,
    with shape `(.., frequencies, frames)`.

    Each frame is multiplied by `window`, which has `win_length` elements and lies in its middle.
    With `center` the signal is first extended by half a frame at both ends. `normalized` divides by
    `sqrt(n_fft)`. `onesided` leaves out negative frequencies, which is the default for real input.
    Without `return_complex`, the two parts lie along a further axis.
    """

def topk(data: ArrayLike, axis: int | None = -1, k: int = 1, ret_typ: Literal["indices", "value", "mask", "both"] = 'indices', is_ascend: bool = False, dtype: DTypeLike = 'int64') -> Any:
    r"""The `k` greatest elements along an axis, or with `is_ascend` the least, in order.

    NaN is greatest, and of equal elements the first is chosen. A `k` below 1 means all. Positions
    have `dtype`.
    """

def view_as_complex(input: ArrayLike) -> ndarray:
    r"""Complex numbers from the real and imaginary parts along a last axis of 2.

    The result is a view if the parts lie side by side and no transform follows them, and otherwise
    a read-only copy, so that no write is lost.
    """

def view_as_real(input: ArrayLike) -> ndarray:
    r"""A view of complex numbers as real ones, with the two parts along a new last axis.
    """

def waitall() -> None:
    r"""Waits for all work that has been queued on any device. The CPU queues none.
    """

def xlogy(x: ArrayLike, y: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""`x * log(y)`, but 0 where `x` is 0, unless `y` is NaN.
    """
