//! Lists whose length the user chooses, made so that a lack of memory is an error and no abort.

use super::Array;
use crate::{Result, error};

/// A view, and its share of the lists that it passes through on its way to a front.
const BYTES_PER_VIEW: usize = 320;

/// An empty vector with room for `len` items, or an error where `with_capacity` would abort.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let refusal = |_| error!(Memory, "cannot allocate {len} items of {} bytes", size_of::<T>());
    items.try_reserve_exact(len).map_err(refusal)?;
    Ok(items)
}

/// Checks that there is memory for `count` items, before code that would abort without it.
pub(crate) fn check_room(count: usize, bytes_each: usize) -> Result<()> {
    arrax_cpu::check_room(count.saturating_mul(bytes_each))
}

/// A list of `count` views.
pub(crate) fn views(count: usize, view: impl FnMut(usize) -> Result<Array>) -> Result<Vec<Array>> {
    check_room(count, BYTES_PER_VIEW)?;
    (0..count).map(view).collect()
}

impl Array {
    /// A view for each index of an axis, without that axis.
    pub(crate) fn layers(&self, axis: usize) -> Result<Vec<Self>> {
        views(self.shape()[axis], |at| Ok(self.select(axis, at)))
    }
}
