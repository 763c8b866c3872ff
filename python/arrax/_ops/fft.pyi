# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

def fft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The spectrum along an axis, in the order of `fftfreq`(super::fftfreq).

    The input is cut short or padded with zeros to suit `n`, the length of the signal.
    """

def fft2(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = (-2, -1), norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`fft` along several axes. By default the axes are the last two.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def fftfreq(n: int, d: ArrayLike = 1.0, device: str | None = None, dtype: DTypeLike | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The frequency of each element of the `fft`(super::fft) of `n` points that lie `d` apart:
    zero, the positive ones, then the negative ones.
    """

def fftn(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = None, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`fft` along several axes. By default the axes are all, or the last `len(s)`.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def fftshift(x: ArrayLike, axes: int | Sequence[int] | None = None) -> ndarray:
    r"""A spectrum with its frequencies in increasing order along some axes, or along all.
    """

def hfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The real spectrum of a signal that is the conjugate of its reverse, from its first half.

    The input is cut short or padded with zeros to suit `n`, the length of the signal.
    """

def ifft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The signal whose spectrum lies along an axis: the inverse of `fft`.

    The input is cut short or padded with zeros to suit `n`, the length of the signal.
    """

def ifft2(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = (-2, -1), norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`ifft` along several axes. By default the axes are the last two.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def ifftn(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = None, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`ifft` along several axes. By default the axes are all, or the last `len(s)`.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def ifftshift(x: ArrayLike, axes: int | Sequence[int] | None = None) -> ndarray:
    r"""The inverse of `fftshift`, from which it differs at odd lengths.
    """

def ihfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The inverse of `hfft`.

    The input is cut short or padded with zeros to suit `n`, the length of the signal.
    """

def irfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The inverse of `rfft`. The signal has an even length unless `n` says otherwise.

    The input is cut short or padded with zeros to suit `n`, the length of the signal.
    """

def irfft2(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = (-2, -1), norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`ifft` along all but the last of `axes`, then `irfft`. By default the axes are the last two.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def irfftn(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = None, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`ifft` along all but the last of `axes`, then `irfft`. By default the axes are all, or the last `len(s)`.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def rfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""The spectrum of real numbers, without the negative frequencies, which mirror the others.

    The input is cut short or padded with zeros to suit `n`, the length of the signal.
    """

def rfft2(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = (-2, -1), norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`rfft` along the last of `axes`, then `fft` along the others. By default the axes are the last two.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """

def rfftfreq(n: int, d: ArrayLike = 1.0, device: str | None = None, dtype: DTypeLike | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The frequency of each element of the `rfft`(super::rfft) of `n` points that lie `d` apart.
    """

def rfftn(a: ArrayLike, s: int | Sequence[int] | None = None, axes: int | Sequence[int] | None = None, norm: Literal["backward", "ortho", "forward"] | None = None, out: ArrayLike | None = None) -> ndarray:
    r"""`rfft` along the last of `axes`, then `fft` along the others. By default the axes are all, or the last `len(s)`.

    `s` gives the length of the signal along each, with -1 for that of the input.
    """
