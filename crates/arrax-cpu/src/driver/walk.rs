//! Visits a space tile by tile.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Space, Tile, space::Addresses};

/// The two axes of a space that are cut into tiles. The others go one index at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub rows: Option<usize>,
    pub cols: Option<usize>,
    /// The extents of all tiles but those at the far edges.
    pub tile: Tile,
}

impl Tiling {
    /// Tiles of about `len` elements, in rows of `max_cols` at most.
    pub(crate) fn new(
        space: &Space,
        rows: Option<usize>,
        cols: Option<usize>,
        max_cols: usize,
        len: usize,
    ) -> Self {
        let width = even_step(space.extent(cols), max_cols.min(len));
        let height = space.extent(rows);
        let height = if height * width <= len { height } else { even_step(height, len / width) };
        Self { rows, cols, tile: Tile { rows: height, cols: width } }
    }

    /// Tiles of `len` elements at most, which a walk visits in the order of the space's axes.
    pub(crate) fn in_order(space: &Space, len: usize) -> Self {
        let (cols, rows) = (space.axes().next(), space.axes().nth(1));
        Self::new(space, rows.filter(|_| space.extent(cols) <= len), cols, len, len)
    }
}

/// A step of `limit` at most that cuts `extent` into near-equal parts, made of whole vectors.
#[inline]
pub(crate) fn even_step(extent: usize, limit: usize) -> usize {
    if extent <= limit {
        return extent;
    }
    let limit = limit.max(1);
    let unit = 1 << limit.min(64).ilog2();
    extent.div_ceil(extent.div_ceil(limit / unit * unit)).next_multiple_of(unit)
}

/// One of the nested loops of a walk.
struct Level {
    axis: usize,
    extent: usize,
    step: usize,
    count: usize,
}

/// One tile of a walk.
pub(super) struct Cursor {
    pub addresses: Addresses,
    pub tile: Tile,
    indices: SmallVec<[usize; 4]>,
}

/// The tiles along some axes of a space, numbered in the order of those axes.
pub(crate) struct Walk<'a> {
    space: &'a Space,
    tiling: Tiling,
    /// The axes that have more than one tile.
    levels: SmallVec<[Level; 4]>,
}

impl<'a> Walk<'a> {
    /// Walks `axes`, the fastest first.
    #[inline]
    pub(crate) fn new(space: &'a Space, tiling: Tiling, axes: impl Iterator<Item = usize>) -> Self {
        let mut levels = SmallVec::new();
        for axis in axes {
            let extent = space.extent(axis);
            let step = match Some(axis) {
                axis if axis == tiling.cols => tiling.tile.cols,
                axis if axis == tiling.rows => tiling.tile.rows,
                _ => 1,
            };
            if step < extent {
                levels.push(Level { axis, extent, step, count: extent.div_ceil(step) });
            }
        }
        Self { space, tiling, levels }
    }

    /// The number of tiles.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.levels.iter().map(|level| level.count).product()
    }

    /// Calls `visit` with the operands' addresses and the extents of each tile in a range.
    #[inline]
    pub(crate) fn visit(&self, tiles: Range<usize>, mut visit: impl FnMut(&[*mut u8], Tile)) {
        self.visit_within(self.space.starts(), self.tiling.tile, tiles, &mut visit);
    }

    /// As [`Self::visit`], inside one tile of a walk along the other axes.
    pub(crate) fn visit_within(
        &self,
        starts: &[*mut u8],
        tile: Tile,
        tiles: Range<usize>,
        visit: &mut dyn FnMut(&[*mut u8], Tile),
    ) {
        if self.levels.is_empty() {
            return tiles.for_each(|_| visit(starts, tile));
        }
        let mut cursor = self.cursor_within(starts, tile, tiles.start);
        for _ in tiles {
            visit(&cursor.addresses, cursor.tile);
            self.advance(&mut cursor);
        }
    }

    /// The place of the tile with this number.
    pub(super) fn cursor(&self, number: usize) -> Cursor {
        self.cursor_within(self.space.starts(), self.tiling.tile, number)
    }

    #[inline(always)]
    fn cursor_within(&self, starts: &[*mut u8], mut tile: Tile, mut number: usize) -> Cursor {
        let mut addresses = Addresses::from_slice(starts);
        let mut indices = SmallVec::from_elem(0, self.levels.len());
        for (level, index) in self.levels.iter().zip(&mut indices) {
            self.seek(level, index, number % level.count * level.step, &mut addresses, &mut tile);
            number /= level.count;
        }
        Cursor { addresses, tile, indices }
    }

    /// Moves to the next tile, or from the last to the first.
    #[inline(always)]
    pub(super) fn advance(&self, Cursor { addresses, tile, indices }: &mut Cursor) {
        for (level, index) in self.levels.iter().zip(indices) {
            let next = Some(*index + level.step).filter(|&next| next < level.extent);
            self.seek(level, index, next.unwrap_or(0), addresses, tile);
            if next.is_some() {
                break;
            }
        }
    }

    /// Moves along one axis from `index` to `target`.
    #[inline(always)]
    fn seek(
        &self,
        level: &Level,
        index: &mut usize,
        target: usize,
        addresses: &mut [*mut u8],
        tile: &mut Tile,
    ) {
        let distance = target as isize - std::mem::replace(index, target) as isize;
        for (operand, address) in addresses.iter_mut().enumerate() {
            *address = address.wrapping_offset(distance * self.space.stride(operand, level.axis));
        }
        let extent = level.step.min(level.extent - target);
        if Some(level.axis) == self.tiling.cols {
            tile.cols = extent;
        } else if Some(level.axis) == self.tiling.rows {
            tile.rows = extent;
        }
    }
}
