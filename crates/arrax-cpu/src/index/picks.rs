//! Turns index arrays into checked byte offsets.

use std::{
    mem::MaybeUninit,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use arrax_base::{Result, Shape, bail, kernel::Indexing, layout::broadcast_into};

use super::{
    BLOCK, TASK_BYTES,
    transfer::{Block, INDEXED, LISTED, Listed},
};
use crate::{
    Operand,
    grid::{Grid, Tile},
    isa::vectorized,
    pool,
};

/// The grid's operands from this one on are the index arrays.
const INDICES: usize = 2;

/// The subarrays that an [`Indexing`] picks: one for each index, in each *lane*, which is a point
/// of the axes that come before the indices.
pub(super) struct Picks<'a> {
    grid: Grid,
    lanes: usize,
    axes: &'a [usize],
    indexed: Operand<'a>,
    indices: &'a [Operand<'a>],
    /// Whether the indices broadcast to an empty shape, so that none of them is used.
    unused: bool,
    failed: AtomicBool,
}

impl<'a> Picks<'a> {
    /// The picks from `indexed`, and the grid of one subarray. `listed` broadcasts to the shape of
    /// all that is picked.
    ///
    /// # Safety
    ///
    /// The index arrays must be readable for as long as the picks live.
    #[inline]
    pub(super) unsafe fn new(
        Indexing { axes, place }: Indexing<'a>,
        indexed: Operand<'a>,
        indices: &'a [Operand<'a>],
        listed: Operand<'_>,
    ) -> Result<(Self, Grid)> {
        let mut shape = Shape::new();
        indices.iter().try_for_each(|array| broadcast_into(&mut shape, array.layout.shape()))?;
        let (width, rank) =
            (indexed.dtype.size() as isize, indexed.layout.rank() - axes.len() + shape.len());
        let listed_stride = |axis| listed.layout.broadcast_stride(rank, axis).wrapping_mul(width);
        let mut others = indexed.layout.axes().enumerate().filter(|(axis, _)| !axes.contains(axis));
        let mut push_others = |grid: &mut Grid, listed_axes: Range<usize>| {
            for (axis, (_, (extent, stride))) in listed_axes.zip(&mut others) {
                grid.push(extent, |operand| match operand {
                    INDEXED => stride.wrapping_mul(width),
                    LISTED => listed_stride(axis),
                    _ => 0,
                });
            }
        };

        let (mut grid, mut subarray) = (Grid::new(INDICES + indices.len()), Grid::new(2));
        push_others(&mut grid, 0..place);
        let lanes = grid.size();
        for (axis, &extent) in shape.iter().enumerate() {
            grid.push(extent, |operand| match operand {
                INDEXED => 0,
                LISTED => listed_stride(place + axis),
                _ => indices[operand - INDICES].layout.broadcast_stride(shape.len(), axis),
            });
        }
        push_others(&mut subarray, place + shape.len()..rank);
        let (unused, failed) = (shape.contains(&0), AtomicBool::new(false));
        Ok((Self { grid, lanes, axes, indexed, indices, unused, failed }, subarray))
    }

    pub(super) fn count(&self) -> usize {
        self.grid.size()
    }

    pub(super) fn lanes(&self) -> usize {
        self.lanes
    }

    /// Visits a range of picks in order. A bad index stops the visits and is left for [`Self::outcome`].
    pub(super) fn blocks(&self, picks: Range<usize>, visit: &mut dyn FnMut(Block<'_>)) {
        let mut buffer = [MaybeUninit::uninit(); BLOCK];
        self.grid.tiles(picks, BLOCK, &mut |tile| {
            if self.failed.load(Relaxed) {
                return;
            }
            match vectorized!(_ => self.locate(tile, &mut buffer[..tile.len()])) {
                true => {
                    // SAFETY: `locate` wrote an offset for each point of the tile.
                    let offsets = unsafe { buffer[..tile.len()].assume_init_ref() };
                    visit(Block {
                        indexed: offsets,
                        listed: Listed::Rows(tile.plane(LISTED), tile.columns),
                    });
                }
                false => self.failed.store(true, Relaxed),
            }
        });
    }

    /// Writes the offset of each pick of a tile, and tells whether all the indices were in range.
    #[inline(always)]
    fn locate(&self, tile: &Tile<'_>, offsets: &mut [MaybeUninit<isize>]) -> bool {
        let (lanes, width) = (tile.plane(INDEXED), self.indexed.dtype.size() as isize);
        for (row, offsets) in offsets.chunks_mut(tile.columns).enumerate() {
            for (column, offset) in offsets.iter_mut().enumerate() {
                offset.write(lanes.at(row, column));
            }
        }
        // SAFETY: they have just been written.
        let offsets = unsafe { offsets.assume_init_mut() };
        let mut faults = 0;
        for (array, (indices, &axis)) in self.indices.iter().zip(self.axes).enumerate() {
            let (plane, first) = (tile.plane(INDICES + array), indices.first().cast::<i64>());
            let extent = self.indexed.layout.shape()[axis] as i64;
            let stride = self.indexed.layout.strides()[axis].wrapping_mul(width);
            let mut step = |index| {
                let (index, fault) = wrap(index, extent);
                faults |= fault;
                (index as isize).wrapping_mul(stride)
            };
            for (row, offsets) in offsets.chunks_mut(tile.columns).enumerate() {
                // SAFETY: the tile lies within the index array.
                let read = |at: isize| unsafe { first.offset(plane.at(row, 0) + at).read() };
                match plane.column_stride {
                    0 => {
                        let step = step(read(0));
                        offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_add(step));
                    }
                    spacing => {
                        // The compiler makes a vectorised copy of this loop for a spacing of 1.
                        for (column, offset) in offsets.iter_mut().enumerate() {
                            *offset = offset.wrapping_add(step(read(column as isize * spacing)));
                        }
                    }
                }
            }
        }
        faults >= 0
    }

    /// The error for any bad index that [`Self::blocks`] met.
    pub(super) fn outcome(&self) -> Result<()> {
        if self.failed.load(Relaxed) {
            self.check()?;
            bail!(Runtime, "the indices changed while they were being read");
        }
        Ok(())
    }

    /// Refuses the first index that is out of range, in the first array that has one.
    pub(super) fn check(&self) -> Result<()> {
        if self.unused {
            return Ok(());
        }
        for (indices, &axis) in self.indices.iter().zip(self.axes) {
            let extent = self.indexed.layout.shape()[axis];
            // SAFETY: the index arrays are readable.
            if let Some(index) = unsafe { first_outside(indices, extent as i64) } {
                bail!(Index, "index {index} is out of bounds for axis {axis} with size {extent}");
            }
        }
        Ok(())
    }
}

/// An index counted from the start, and a number that is negative if it is out of range.
#[inline(always)]
fn wrap(index: i64, extent: i64) -> (i64, i64) {
    let index = if index < 0 { index + extent } else { index };
    (index, index | (extent - 1).wrapping_sub(index))
}

/// The first index of a non-empty array that is out of range.
///
/// # Safety
///
/// The array must be readable.
unsafe fn first_outside(indices: &Operand<'_>, extent: i64) -> Option<i64> {
    let mut grid = Grid::new(1);
    let moving = indices.layout.axes().filter(|&(_, stride)| stride != 0);
    moving.for_each(|(extent, stride)| grid.push(extent, |_| stride));
    // SAFETY: only offsets of the array's own elements are passed.
    let read = |at: isize| unsafe { indices.first().cast::<i64>().offset(at).read() };

    let (size, group, failed) =
        (grid.size(), 2 * TASK_BYTES / size_of::<i64>(), AtomicBool::new(false));
    pool::for_each(size.div_ceil(group), &|task| {
        grid.tiles(task * group..size.min((task + 1) * group), group, &mut |tile| {
            let (plane, mut faults) = (tile.plane(0), 0);
            vectorized!(_ => for row in 0..tile.rows {
                for column in 0..tile.columns {
                    faults |= wrap(read(plane.at(row, column)), extent).1;
                }
            });
            if faults < 0 {
                failed.store(true, Relaxed);
            }
        });
    });
    if !failed.into_inner() {
        return None;
    }
    let origin = indices.layout.offset() as isize;
    let distinct = indices.layout.clone().without_repeats();
    distinct
        .positions()
        .map(|at| read(at as isize - origin))
        .find(|&index| wrap(index, extent).1 < 0)
}
