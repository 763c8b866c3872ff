//! Writes that involve sparse storage.

use std::ops::Range;

use super::{Parts, with_dense};
use crate::{Array, Result, dispatch::Write};

/// Does a write whose target or inputs are in sparse storage.
#[cold]
pub(crate) fn apply(write: &Write, target: &Array, inputs: &[&Array]) -> Result<()> {
    while let Some(whole) = target.stored_for_work()? {
        let assigned = match (write, whole.rows_that_are(target)) {
            (Write::Assign, Some(rows)) if !whole.follows_zeros() => {
                without_dense_copy(inputs[0], target)?.map(|new| (rows, new))
            }
            _ => None,
        };
        let new = match assigned {
            Some((_, new)) if new.pattern.is(&whole.pattern) && whole.original.is_none() => {
                return whole.values.assign(&new.values);
            }
            Some((rows, new)) => spliced(&whole, rows, new.converted(target.dtype())?)?,
            None if target.size() == 0 && matches!(write, Write::Assign) => return Ok(()),
            None => through_dense_rows(&whole, write, target, inputs)?,
        };
        if target.try_replace(&whole, new) {
            return Ok(());
        }
    }
    with_dense(inputs, &|inputs| write.apply(target, inputs))
}

/// What assigning leaves in a target, if the values are sparse or one zero.
fn without_dense_copy(values: &Array, target: &Array) -> Result<Option<Parts>> {
    if values.size() == 1 && !values.is_transformed() && !values.to_scalar()?.is_nonzero() {
        return Parts::empty(target.stype(), target.shape(), target.dtype()).map(Some);
    }
    let parts = if values.shape() == target.shape() { Parts::for_kernel(values)? } else { None };
    parts.map(|parts| parts.stored_as(target.stype())).transpose()
}

/// Writes to a dense copy of the rows that the target spans, and compresses that.
fn through_dense_rows(
    whole: &Parts,
    write: &Write,
    target: &Array,
    inputs: &[&Array],
) -> Result<Parts> {
    // Only whole parts can keep the derivatives of the zeros that are written.
    let is_followed = whole.follows_zeros() || inputs[0].is_transformed();
    let rows = if is_followed { 0..whole.shape()[0] } else { whole.rows_around(target) };
    let dense = whole.rows(rows.clone())?.dense()?;
    write.apply(&whole.view_in(&dense, rows.start, target), inputs)?;
    spliced(whole, rows, Parts::of_dense(&dense, whole.stype())?)
}

fn spliced(whole: &Parts, rows: Range<usize>, new: Parts) -> Result<Parts> {
    let count = whole.shape()[0];
    if rows.len() == count {
        return Ok(new);
    }
    Parts::stacked(&[whole.rows(0..rows.start)?, new, whole.rows(rows.end..count)?])
}
