//! Walks index arrays, and hands what they pick to a [`Transfer`].

use std::{
    mem::MaybeUninit,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use arrax_base::{Result, Shape, kernel::Indexing, layout::broadcast_into};
use smallvec::SmallVec;

use super::{
    BLOCK, PICK_BYTES, TASK_BYTES,
    bounds::{changed_indices, check, fault, wrap},
    line::{Line, LineLoop, Steps},
    transfer::{Action, Block, INDEXED, LISTED, Listed, Transfer},
};
use crate::{
    Operand,
    driver::{Plane, Space, Tile, Tiling, Walk},
    isa::vectorized,
};

/// In the space of picks, the operands from this one on are the index arrays.
const INDICES: usize = 2;

/// A loop over fewer picks than this spends much of its time starting.
const LONG: usize = 16;

/// The subarrays that an [`Indexing`] picks: one for each index, in each *lane*, which is a point
/// of the axes that come before the indices.
pub(super) struct Picks<'a> {
    pub(super) transfer: Transfer,
    /// The lanes and the indices. It counts bytes from the start of the two main operands.
    space: Space,
    tiling: Tiling,
    /// A loop that needs no list of offsets, with the one index array that varies along a row.
    line: Option<(LineLoop, usize)>,
    indexing: Indexing<'a>,
    indexed: Operand<'a>,
    indices: &'a [Operand<'a>],
    failed: AtomicBool,
}

impl<'a> Picks<'a> {
    /// The picks from `indexed`, unless they have no elements. `listed` broadcasts to the shape of
    /// all that is picked.
    pub(super) fn new(
        action: Action,
        indexing: Indexing<'a>,
        indexed: Operand<'a>,
        indices: &'a [Operand<'a>],
        listed: Operand<'_>,
    ) -> Result<Option<Self>> {
        let (Indexing { axes, place }, index_shape) = (indexing, common_shape(indices)?);
        let others =
            indexed.layout.permute((0..indexed.layout.rank()).filter(|axis| !axes.contains(axis)));
        if others.size() == 0 || index_shape.contains(&0) {
            return Ok(None);
        }
        let (lane_shape, inner_shape) = others.shape().split_at(place);
        let shape: Shape = lane_shape.iter().chain(&index_shape).copied().collect();
        let (width, rank) = (indexed.dtype.size() as isize, shape.len() + inner_shape.len());
        let indexed_stride = |axis| others.broadcast_stride(others.rank(), axis) * width;
        let listed_stride = |axis| listed.layout.broadcast_stride(rank, axis) * width;

        let mut subarray = Space::new(inner_shape);
        subarray.add_strided(indexed.first(), |axis| indexed_stride(place + axis));
        subarray.add_strided(listed.first(), |axis| listed_stride(shape.len() + axis));
        let transfer = Transfer::new(action, indexed.dtype, subarray);

        let mut space = Space::new(&shape);
        space.add_counter(|axis| if axis < place { indexed_stride(axis) } else { 0 });
        space.add_counter(listed_stride);
        indices.iter().for_each(|array| _ = space.add(array));
        // A gather may go in any order. Updates keep to row-major order, and so do their tiles.
        let reads = matches!(action, Action::Read);
        space.simplify(if reads { LISTED..INDICES } else { 0..0 });
        let cols = space.first_long(space.axes(), |_| {
            if reads && transfer.bytes() <= PICK_BYTES { LONG } else { 0 }
        });
        let rows = space.axes().find(|&axis| Some(axis) != cols);

        let mut varying =
            (0..indices.len()).filter(|array| space.stride(INDICES + array, cols) != 0);
        let array = varying.next().unwrap_or(0);
        let suits_line = varying.next().is_none() && space.extent(cols) >= LONG;
        let line = transfer.line_loop().filter(|_| suits_line).map(|line| (line, array));
        let len = (TASK_BYTES / transfer.bytes().max(PICK_BYTES))
            .clamp(1, if line.is_some() { 8 * BLOCK } else { BLOCK });
        let tiling = match cols {
            Some(1..) => Tiling::new(&space, rows, cols, (len / space.extent(rows)).max(LONG), len),
            _ => Tiling::in_order(&space, len),
        };
        Ok(Some(Self {
            transfer,
            space,
            tiling,
            line,
            indexing,
            indexed,
            indices,
            failed: AtomicBool::new(false),
        }))
    }

    fn walk(&self) -> Walk<'_> {
        Walk::new(&self.space, self.tiling, self.space.axes())
    }

    pub(super) fn tiles(&self) -> usize {
        self.walk().len()
    }

    /// A measure of the whole work.
    pub(super) fn bytes(&self) -> usize {
        let picks = self.space.axes().map(|axis| self.space.extent(axis));
        picks.fold(self.transfer.bytes().max(PICK_BYTES), usize::saturating_mul)
    }

    /// Into how many equal ranges the tiles of a scatter fall, such that no two share a lane.
    pub(super) fn slabs(&self) -> usize {
        let lane_axes = self.space.axes().filter(|&axis| self.space.stride(INDEXED, axis) != 0);
        Walk::new(&self.space, self.tiling, lane_axes).len()
    }

    /// Acts on some runs of the subarrays of some tiles. A bad index is left for [`Self::outcome`].
    ///
    /// # Safety
    ///
    /// The operands must be valid, and no other thread may touch what is written.
    pub(super) unsafe fn apply(&self, tiles: Range<usize>, runs: Range<usize>) {
        // SAFETY: as the caller promises.
        unsafe {
            match self.line {
                Some((line, array)) => {
                    self.visit(tiles, &mut |starts, tile| self.follow(line, array, starts, tile))
                }
                None => self.blocks(tiles, &|block| self.transfer.apply(block, runs.clone())),
            }
        }
    }

    /// Acts on all the subarrays that belong to one of several owners.
    ///
    /// # Safety
    ///
    /// As for [`Self::apply`], but the other owners may be at work.
    pub(super) unsafe fn apply_share(&self, owner: usize, owners: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            self.blocks(0..self.tiles(), &|block| self.transfer.apply_share(block, owner, owners))
        }
    }

    /// Visits tiles until one has a bad index.
    fn visit(&self, tiles: Range<usize>, act: &mut dyn FnMut(&[*mut u8], Tile) -> bool) {
        self.walk().visit(tiles, |starts, tile| {
            if !self.failed.load(Relaxed) && !act(starts, tile) {
                self.failed.store(true, Relaxed);
            }
        });
    }

    fn plane(&self, operand: usize, starts: &[*mut u8]) -> Plane {
        self.space.pitch(operand, &self.tiling).at(starts[operand])
    }

    /// The extent and the byte stride of the axis that an array indexes.
    fn axis(&self, array: usize) -> (i64, isize) {
        let (Operand { layout, dtype, .. }, axis) = (self.indexed, self.indexing.axes[array]);
        (layout.shape()[axis] as i64, layout.strides()[axis].wrapping_mul(dtype.size() as isize))
    }

    /// Runs each row of a tile as a line along which only one index array varies.
    unsafe fn follow(&self, act: LineLoop, varying: usize, starts: &[*mut u8], tile: Tile) -> bool {
        let planes: SmallVec<[_; 6]> =
            (0..starts.len()).map(|operand| self.plane(operand, starts)).collect();
        let (origins, axis) = (self.transfer.origins(), self.axis(varying));
        (0..tile.rows).all(|row| {
            let steps = |operand: usize| Steps(planes[operand].row(row), planes[operand].pitch.col);
            let [mut indexed, listed] = [INDEXED, LISTED].map(|operand| {
                Steps(origins[operand].wrapping_add(steps(operand).0.addr()), steps(operand).1)
            });
            for array in (0..self.indices.len()).filter(|&array| array != varying) {
                let (extent, stride) = self.axis(array);
                // SAFETY: the tile lies within the index array.
                let index = wrap(unsafe { steps(INDICES + array).0.cast::<i64>().read() }, extent);
                if fault(index, extent) < 0 {
                    return false;
                }
                indexed.0 = indexed.0.wrapping_offset(index as isize * stride);
            }
            // SAFETY: the line is a row of the tile, and the other indices are in range.
            unsafe {
                act(&Line {
                    indexed,
                    listed,
                    indices: steps(INDICES + varying),
                    len: tile.cols,
                    axis,
                })
            }
        })
    }

    /// Visits each of some tiles as a list of checked offsets.
    unsafe fn blocks(&self, tiles: Range<usize>, act: &dyn Fn(Block<'_>)) {
        let mut buffer = [MaybeUninit::uninit(); BLOCK];
        self.visit(tiles, &mut |starts, tile| {
            let room = &mut buffer[..tile.len()];
            let offsets =
                vectorized!(_ => lane_offsets(self.plane(INDEXED, starts), tile.cols, room));
            let valid = (0..self.indices.len()).all(|array| {
                let (plane, axis) = (self.plane(INDICES + array, starts), self.axis(array));
                // SAFETY: the tile lies within the index array.
                vectorized!(_ => unsafe { add_offsets(plane, tile.cols, axis, offsets) })
            });
            if valid {
                act(Block {
                    indexed: offsets,
                    listed: Listed::Rows(self.plane(LISTED, starts), tile.cols),
                });
            }
            valid
        });
    }

    /// The error for any bad index that was met.
    ///
    /// # Safety
    ///
    /// The index arrays must be readable.
    pub(super) unsafe fn outcome(&self) -> Result<()> {
        if self.failed.load(Relaxed) {
            // SAFETY: as the caller promises.
            unsafe { check(self.indexing, self.indexed, self.indices)? };
            return Err(changed_indices());
        }
        Ok(())
    }
}

fn common_shape(indices: &[Operand<'_>]) -> Result<Shape> {
    let mut shape = Shape::new();
    indices.iter().try_for_each(|array| broadcast_into(&mut shape, array.layout.shape()))?;
    Ok(shape)
}

#[inline(always)]
fn lane_offsets(lanes: Plane, cols: usize, room: &mut [MaybeUninit<isize>]) -> &mut [isize] {
    for (row, room) in room.chunks_mut(cols).enumerate() {
        for (col, offset) in room.iter_mut().enumerate() {
            offset.write(lanes.element::<u8>(row, col).addr() as isize);
        }
    }
    // SAFETY: every offset has been written.
    unsafe { room.assume_init_mut() }
}

/// Adds what a tile of indices contributes to each offset, and tells whether all are in range.
#[inline(always)]
unsafe fn add_offsets(
    indices: Plane,
    cols: usize,
    (extent, stride): (i64, isize),
    offsets: &mut [isize],
) -> bool {
    let mut faults = 0;
    for (row, offsets) in offsets.chunks_mut(cols).enumerate() {
        let mut add = |pitch: isize| {
            for (col, offset) in offsets.iter_mut().enumerate() {
                // SAFETY: the caller vouches for the tile.
                let index = wrap(
                    unsafe { indices.row(row).offset(col as isize * pitch).cast::<i64>().read() },
                    extent,
                );
                faults |= fault(index, extent);
                *offset = offset.wrapping_add((index as isize).wrapping_mul(stride));
            }
        };
        // Constants let the compiler vectorise.
        match indices.pitch.col {
            0 => add(0),
            8 => add(8),
            pitch => add(pitch),
        }
    }
    faults >= 0
}
