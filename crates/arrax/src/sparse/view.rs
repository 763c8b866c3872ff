//! Reading any view of sparse storage, at the cost of the rows that it spans.

use std::ops::Range;

use arrax_base::{Layout, Tuple, kernel::Binary, layout::byte_count};

use super::{
    Parts, SType,
    groups::{pick, spread},
};
use crate::{Array, DType, Result, ensure, flatnonzero, ops::elementwise::map};

/// Whether any of the arrays is in sparse storage.
#[inline]
pub(crate) fn any(arrays: &[&Array]) -> bool {
    arrays.iter().any(|array| array.is_sparse())
}

/// Runs `work` with a dense copy in place of each array that is in sparse storage.
#[cold]
pub(crate) fn with_dense<R>(arrays: &[&Array], work: &dyn Fn(&[&Array]) -> Result<R>) -> Result<R> {
    let dense = arrays.iter().map(|array| array.to_dense()).collect::<Result<Vec<_>>>()?;
    work(&dense.iter().collect::<Vec<_>>())
}

/// Refuses an array that would take over half of the memory, since whatever reads it needs room
/// too. The allocator cannot be left to: a system may promise any amount, and kill for using it.
pub(super) fn check_fits(what: &str, shape: &[usize], dtype: DType) -> Result<()> {
    let (bytes, memory) = (byte_count(shape, dtype)?, arrax_cpu::memory_size());
    let gigabytes = |bytes: usize| bytes as f64 / 1e9;
    ensure!(
        bytes <= memory / 2,
        Memory,
        "this needs {what} of a sparse array, and shape {} of {dtype} would take {bytes} bytes \
         ({:.1} GB), over half of the {:.1} GB of memory",
        Tuple(shape),
        gigabytes(bytes),
        gigabytes(memory)
    );
    Ok(())
}

impl Parts {
    /// The parts of an array whose storage type is sparse.
    pub(super) fn of(array: &Array) -> Result<Option<Self>> {
        let Some(whole) = array.stored_for_work()? else { return Ok(None) };
        match whole.rows_that_are(array) {
            Some(rows) => whole.rows(rows).map(Some),
            None if whole.has_as_matrix(array) && whole.is_all_of(&array.t()) => {
                let (pattern, entries) = whole.pattern.transposed()?;
                Ok(Some(Self::new(pattern, pick(&whole.values, entries)?)))
            }
            None if whole.has_as_matrix(array) => {
                let [keys, values] = whole.elements_in(array.layout())?;
                Self::summed(SType::Csr, array.shape(), keys, &values).map(Some)
            }
            None => Ok(None),
        }
    }

    /// As [`Self::of`], if the parts are all that an operator's gradient needs.
    pub fn for_kernel(array: &Array) -> Result<Option<Self>> {
        match array.stored() {
            Some(whole) if !whole.follows_zeros() => Self::of(array),
            _ => Ok(None),
        }
    }

    /// The storage type of a view of these parts.
    pub(super) fn stype_of(&self, view: &Array) -> SType {
        let is_sparse = self.rows_that_are(view).is_some() || self.has_as_matrix(view);
        if is_sparse { self.stype() } else { SType::Default }
    }

    /// Whether a view has all the elements, each in its own place.
    pub fn is_all_of(&self, view: &Array) -> bool {
        self.rows_that_are(view).is_some_and(|rows| rows.len() == self.shape()[0])
    }

    /// The consecutive rows that a view is, if it is just that.
    pub(super) fn rows_that_are(&self, view: &Array) -> Option<Range<usize>> {
        let (&count, rest) = view.shape().split_first()?;
        let (offset, width) = (view.layout().offset(), rest.iter().product::<usize>());
        let start = if view.size() == 0 { 0 } else { offset / width };
        let are_rows = (rest, view.dtype()) == (&self.shape()[1..], self.values.dtype())
            && view.layout().is_contiguous()
            && (view.size() == 0 || offset.is_multiple_of(width))
            && start + count <= self.shape()[0];
        are_rows.then_some(start..start + count)
    }

    /// The rows from the first to the last that a view has elements of.
    pub(super) fn rows_spanned(&self, span: Range<usize>, item_size: usize) -> Range<usize> {
        let row_bytes = self.row_bytes().max(1);
        match span.is_empty() {
            true => 0..0,
            false => span.start * item_size / row_bytes..(span.end * item_size).div_ceil(row_bytes),
        }
    }

    /// The same view of `dense`, which holds the rows from `first_row` on.
    pub(super) fn view_in(&self, dense: &Array, first_row: usize, view: &Array) -> Array {
        let (size, offset) = (view.dtype().size(), view.layout().offset());
        let offset = offset.saturating_sub(first_row * self.row_bytes() / size);
        dense.view_as(view.layout().clone().with_offset(offset), view.dtype(), true)
    }

    /// The rows that a dense copy must have for [`Self::view_in`].
    pub(super) fn rows_around(&self, view: &Array) -> Range<usize> {
        let rows = self.rows_spanned(view.layout().span(), view.dtype().size());
        let is_aligned = (rows.start * self.row_bytes()).is_multiple_of(view.dtype().size());
        if is_aligned { rows } else { 0..rows.end }
    }

    fn row_bytes(&self) -> usize {
        self.shape()[1..].iter().product::<usize>() * self.values.dtype().size()
    }

    fn has_as_matrix(&self, view: &Array) -> bool {
        (self.stype(), self.values.dtype(), 2) == (SType::Csr, view.dtype(), view.ndim())
            && !view.layout().may_repeat_elements()
    }

    /// The stored elements of a view that repeats none: their row-major positions in it, and their
    /// values. Each stride is beyond the reach of those below it, so divisions undo the layout.
    fn elements_in(&self, layout: &Layout) -> Result<[Array; 2]> {
        let rows = self.rows_spanned(layout.span(), self.values.dtype().size());
        let skipped = rows.start * self.shape()[1..].iter().product::<usize>();
        let [keys, values] = self.rows(rows)?.elements()?;
        let row_major = Layout::contiguous(layout.shape().into());
        let mut axes: Vec<_> =
            layout.axes().zip(row_major.strides()).filter(|((extent, _), _)| *extent > 1).collect();
        axes.sort_by_key(|((_, stride), _)| std::cmp::Reverse(stride.unsigned_abs()));
        let places = map([&keys], DType::Int64, |[key]| {
            let mut rest = key - (layout.span().start - skipped);
            let (mut is_inside, mut place) = (rest.ge(0), key.constant(0));
            for ((extent, stride), &weight) in axes {
                let steps = rest.binary(Binary::FloorDivide, stride.abs());
                (is_inside, rest) = (is_inside & steps.lt(extent), rest - steps * stride.abs());
                place = place + (if stride < 0 { -steps + (extent - 1) } else { steps }) * weight;
            }
            (is_inside & rest.eq(0)).select(place, -1)
        })?;
        let inside = flatnonzero(&crate::greater_equal(&places, 0)?)?;
        Ok([pick(&places, &inside)?, pick(&values, &inside)?])
    }

    fn dense_view(&self, view: &Array) -> Result<Array> {
        if self.follows_zeros() {
            return Ok(self.view_in(&self.dense()?, 0, view));
        }
        if let Some(rows) = self.rows_that_are(view) {
            return self.rows(rows)?.dense();
        }
        let distinct = view.layout().clone().without_repeats();
        if view.size() == 0 || view.dtype() != self.values.dtype() || distinct.may_repeat_elements()
        {
            let rows = self.rows_around(view);
            return Ok(self.view_in(&self.rows(rows.clone())?.dense()?, rows.start, view));
        }
        check_fits("a dense copy", distinct.shape(), view.dtype())?;
        let [places, values] = self.elements_in(&distinct)?;
        let dense = spread(&values, &places, distinct.size())?;
        dense.into_layout(Layout::contiguous(distinct.shape().into())).expand(view.shape())
    }
}

impl Array {
    /// The array itself, unless it is [in sparse storage](Self::is_sparse), and otherwise a dense
    /// copy that is only to be read. [`tostype`](Self::tostype) gives one to keep.
    pub fn to_dense(&self) -> Result<Self> {
        match self.stored_for_work()? {
            Some(whole) => whole.dense_view(self),
            None => Ok(self.clone()),
        }
    }
}
