# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

class Methods:
    def all(self, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
        r"""Whether every element over some axes, or all, differs from zero.
        """

    def any(self, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
        r"""Whether some element over some axes, or all, differs from zero.
        """

    def argmax(self, axis: int | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
        r"""The position of the first NaN, or else of the first greatest element,
        along an axis or in the flattened array.
        """

    def argmin(self, axis: int | None = None, out: ArrayLike | None = None, keepdims: bool = False) -> ndarray:
        r"""The position of the first NaN, or else of the first least element,
        along an axis or in the flattened array.
        """

    def argpartition(self, kth: int | Sequence[int], axis: int | None = -1, kind: Literal["introselect"] = 'introselect') -> ndarray:
        r"""The positions that would `partition` an array.
        """

    def argsort(self, axis: int | None = -1, kind: Literal["quicksort", "mergesort", "heapsort", "stable"] | None = None, stable: bool | None = None, descending: bool = False) -> ndarray:
        r"""The positions that would `sort` an array. Equal elements keep their order.
        """

    def astype(self, dtype: DTypeLike, order: Literal["C", "F", "A", "K"] = 'K', casting: str = 'unsafe', copy: bool = True, device: str | None = None, *, ctx: str | None = None) -> ndarray:
        r"""The elements converted to another dtype.

        Floats truncate toward zero on their way to integers, integers wrap, and imaginary parts are
        dropped; `casting` can forbid any of that. Without `copy` the input comes back if it will do.
        """

    def choose(self, choices: Sequence[ArrayLike] | ndarray, out: ArrayLike | None = None, mode: Literal["raise", "wrap", "clip"] = 'raise') -> ndarray:
        r"""At each position, the element of the choice that `a` names there. All of them broadcast
        together, and a negative index is out of range.
        """

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: ArrayLike | None = None, where: ArrayLike | None = None, casting: str = 'same_kind', dtype: DTypeLike | None = None, *, a_min: ArrayLike | None = None, a_max: ArrayLike | None = None) -> ndarray:
        r"""Limits values to the range from `min` to `max`. Either bound may be left out, and where
        they cross `max` wins. The other options are those of every ufunc.
        """

    def copy(self, order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
        r"""A new array with the same elements, in row-major order unless `order` says otherwise.
        """

    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
        r"""The running product along an axis, or of the flattened array.

        Booleans and integers widen to 64 bits unless `dtype` is given.
        """

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
        r"""The running sum along an axis, or of the flattened array.

        Booleans and integers widen to 64 bits unless `dtype` is given.
        """

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
        r"""A read-only view of the diagonal that lies `offset` above the main one of two axes, as the last
        axis of the result.
        """

    def dot(self, b: ArrayLike, out: ArrayLike | None = None) -> ndarray:
        r"""The sum of products over the last axis of `a` and the second to last, or only, axis of `b`.
        If either has no axes it is their plain product.
        """

    def flatten(self, order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
        r"""A new array with the elements along one axis, in `order`.
        """

    def max(self, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
        r"""The greatest element over some axes, or all.

        NaN wins, and tied elements share the gradient. `initial` is one more candidate, which
        an empty axis needs, and so does `where`.
        """

    def mean(self, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, where: ArrayLike | None = None) -> ndarray:
        r"""The arithmetic mean over some axes, or all, of the elements where `where` is true.

        Booleans and integers give `float64` unless `dtype` is given. The mean of nothing is NaN.
        """

    def min(self, axis: int | Sequence[int] | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
        r"""The least element over some axes, or all.

        NaN wins, and tied elements share the gradient. `initial` is one more candidate, which
        an empty axis needs, and so does `where`.
        """

    def nonzero(self) -> tuple[ndarray, ...]:
        r"""For each axis, the indices of the elements that are not zero, in row-major order.
        """

    def prod(self, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
        r"""The product over some axes, or all.

        Booleans and integers widen to 64 bits unless `dtype` is given. `initial` is one more
        term, and only terms where `where` is true count. `keepdims` leaves the reduced axes in
        the result, with extent 1.
        """

    def put(self, ind: ArrayLike, v: ArrayLike, mode: Literal["raise", "wrap", "clip"] = 'raise') -> None:
        r"""Writes `v`, over and over if it is short, to the positions `ind` of the flattened array. Of
        repeated positions the last wins.
        """

    def ravel(self, order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
        r"""The elements along one contiguous axis, in `order`. It is a view where that is possible.
        """

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> ndarray:
        r"""Each element repeated along an axis, or in the flattened array: all equally, or each by its own
        count.
        """

    def retain(self, indices: ArrayLike) -> ndarray:
        r"""A copy of a sparse array in which only the rows at `indices` are left, and the others are
        zero. The indices may come in any order, repeat, and count from the end.
        """

    def round(self, decimals: int = 0, out: ArrayLike | None = None) -> ndarray:
        r"""Rounds to a number of decimal places, with ties to even. Negative `decimals` round to tens,
        hundreds and so on.

        The value is scaled, rounded and scaled back in its own dtype. One that is too large to scale
        has no such places, and stays as it is.
        """

    def searchsorted(self, v: ArrayLike, side: Literal["left", "right"] = 'left', sorter: ArrayLike | None = None) -> ndarray:
        r"""For each of `v`, the position in the sorted vector `a` where inserting it keeps the order.

        `sorter` gives the positions that sort `a`, if it is not sorted itself.
        """

    def squeeze(self, axis: int | Sequence[int] | None = None) -> ndarray:
        r"""A view without the given axes, which must have extent 1; by default, without all such axes.
        """

    def std(self, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, ddof: float = 0.0, keepdims: bool = False, where: ArrayLike | None = None, mean: ArrayLike | None = None, *, correction: float = 0.0) -> ndarray:
        r"""The standard deviation over some axes, or all. Its gradient is 0 where it is 0.

        The sum of squared distances is divided by the count less `ddof`. `mean` gives the
        centre, with the reduced axes kept; only elements where `where` is true count.
        """

    def sum(self, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, keepdims: bool = False, initial: complex | None = None, where: ArrayLike | None = None) -> ndarray:
        r"""The sum over some axes, or all. Its rounding error grows with the logarithm of the count.

        Booleans and integers widen to 64 bits unless `dtype` is given. `initial` is one more
        term, and only terms where `where` is true count. `keepdims` leaves the reduced axes in
        the result, with extent 1.
        """

    def swapaxes(self, axis1: int, axis2: int) -> ndarray:
        r"""A view with two axes exchanged.
        """

    def take(self, indices: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, mode: Literal["raise", "wrap", "clip"] = 'raise') -> ndarray:
        r"""The layers at `indices` along an axis, or those elements of the flattened array. The shape of
        the indices takes the place of the axis.

        Negative indices count from the end, unless `mode` clips them.
        """

    def tostype(self, stype: Literal["default", "csr", "row_sparse"]) -> ndarray:
        r"""A copy of the array under a storage type: "default", "csr" or "row_sparse".

        Zeros of a dense array are not stored; for "row_sparse", rows of them.
        """

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: ArrayLike | None = None) -> ndarray:
        r"""The sum along a `diagonal`(crate::diagonal).
        """

    def var(self, axis: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, ddof: float = 0.0, keepdims: bool = False, where: ArrayLike | None = None, mean: ArrayLike | None = None, *, correction: float = 0.0) -> ndarray:
        r"""The variance over some axes, or all. It is real for complex numbers too.

        The sum of squared distances is divided by the count less `ddof`. `mean` gives the
        centre, with the reduced axes kept; only elements where `where` is true count.
        """
