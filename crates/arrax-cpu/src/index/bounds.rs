//! Checks that indices are in range.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrax_base::{Error, Result, bail, error, kernel::Indexing};

use super::TASK_BYTES;
use crate::{
    Operand,
    driver::{Pitch, Plane, Space, Tile, Tiling, Walk},
    isa::vectorized,
    pool,
};

/// An index counted from the start.
#[inline(always)]
pub(super) fn wrap(index: i64, extent: i64) -> i64 {
    index + (index >> 63 & extent)
}

/// A number that is negative just if a wrapped index is out of range.
#[inline(always)]
pub(super) fn fault(index: i64, extent: i64) -> i64 {
    index | (extent - 1).wrapping_sub(index)
}

/// The error for a bad index that a check does not find. Memory that is lent can change at any time.
pub(super) fn changed_indices() -> Error {
    error!(Runtime, "the indices changed while they were being read")
}

/// Refuses the first index that is out of range, in the first array that has one.
///
/// # Safety
///
/// The index arrays must be readable.
pub(super) unsafe fn check(
    indexing: Indexing<'_>,
    indexed: Operand<'_>,
    indices: &[Operand<'_>],
) -> Result<()> {
    // An empty array leaves no use for the others, and NumPy does not look at them.
    if indices.iter().any(|array| array.layout.size() == 0) {
        return Ok(());
    }
    for (array, &axis) in indices.iter().zip(indexing.axes) {
        let (extent, layout) =
            (indexed.layout.shape()[axis] as i64, &array.layout.clone().without_repeats());
        // SAFETY: the layout names elements of the array.
        unsafe {
            if all_in_range(&Operand { layout, ..*array }, extent) {
                continue;
            }
            let mut all =
                layout.positions().map(|position| array.data.cast::<i64>().add(position).read());
            if let Some(index) = all.find(|&index| fault(wrap(index, extent), extent) < 0) {
                bail!(Index, "index {index} is out of bounds for axis {axis} with size {extent}");
            }
        }
    }
    Ok(())
}

unsafe fn all_in_range(indices: &Operand<'_>, extent: i64) -> bool {
    #[inline(always)]
    unsafe fn faults(plane: Plane, tile: Tile, extent: i64, pitch: isize) -> i64 {
        let mut faults = 0;
        for row in 0..tile.rows {
            for col in 0..tile.cols as isize {
                // SAFETY: the caller vouches for the tile.
                faults |= fault(
                    wrap(
                        unsafe { plane.row(row).offset(col * pitch).cast::<i64>().read() },
                        extent,
                    ),
                    extent,
                );
            }
        }
        faults
    }

    let size = indices.layout.size();
    if size <= TASK_BYTES / size_of::<i64>() && indices.layout.is_contiguous() {
        let plane = Pitch::row(8).at(indices.first());
        // SAFETY: the row is the whole array.
        return vectorized!(_ => unsafe { faults(plane, Tile::row(size), extent, 8) }) >= 0;
    }
    let mut space = Space::new(indices.layout.shape());
    let array = space.add(indices);
    space.simplify(array..array + 1);
    let (tiling, valid) =
        (Tiling::in_order(&space, TASK_BYTES / size_of::<i64>()), AtomicBool::new(true));
    let (walk, pitch) = (Walk::new(&space, tiling, space.axes()), space.pitch(array, &tiling));
    pool::for_each(walk.len(), &|task| {
        walk.visit(task..task + 1, |starts, tile| {
            let plane = pitch.at(starts[array]);
            // SAFETY: the tile lies within the array.
            let faults = vectorized!(_ => unsafe {
                if pitch.col == 8 { faults(plane, tile, extent, 8) } else { faults(plane, tile, extent, pitch.col) }
            });
            if faults < 0 {
                valid.store(false, Relaxed);
            }
        });
    });
    valid.into_inner()
}
