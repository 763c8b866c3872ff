//! Chooses how a reduction is cut into tiles. The choice never depends on the number of threads.

use arrax_base::{DType, kernel::Expr};

use super::{Direction, Reducer};
use crate::driver::{CACHE_LINE, Space, Tile, Tiling, WIDE_BLOCK_BYTES, elements_in, even_step};

/// Shorter lanes are turned to lie across the tile, since ending a row costs more than that.
pub(crate) const SHORT_LANE: usize = 24;

/// The rows of a tile whose lanes lie across it. More of them spread the cost of a merge, but they
/// are folded nearly in sequence, and each is a stream for the prefetcher to follow.
const MIN_ROWS_ACROSS: usize = 8;
pub(super) const MAX_ROWS_ACROSS: usize = 64;

/// The most lanes in a group, which bounds the memory of partial results.
const MAX_LANES: usize = 4096;

/// The longest row for a reducer that takes long ones.
const LONG_ROW_BYTES: usize = 256 << 10;

/// A tile of fewer terms costs more to set up than to reduce.
const SMALL_TILE: usize = 256;

/// The axes of a reduction's tiles.
#[derive(Clone, Copy)]
pub(super) struct Form {
    rows: Option<usize>,
    cols: Option<usize>,
    pub direction: Direction,
    /// Whether both axes are reduced, so that the rows of a tile are joined into one lane.
    pub joins_rows: bool,
    /// The longest row that a reducer takes.
    max_cols: usize,
}

impl Form {
    /// Runs rows along the fastest long axis, and columns along an axis of the other kind. The
    /// output is operand `target`, and has stride 0 along the axes that are reduced.
    pub(super) fn choose(space: &Space, target: usize, terms: DType, reducer: Reducer) -> Self {
        let is_kept = |axis| space.stride(target, axis) != 0;
        let long =
            |axis| (CACHE_LINE / terms.size()).max(if is_kept(axis) { 0 } else { SHORT_LANE });
        let cols = space.first_long(space.axes(), long);
        let others =
            |kept| space.axes().filter(move |&axis| is_kept(axis) == kept && Some(axis) != cols);
        let max_cols = WIDE_BLOCK_BYTES / terms.size();
        if cols.is_some_and(is_kept) {
            let (rows, max_cols) = (others(false).next(), max_cols.min(MAX_LANES));
            return Self { rows, cols, direction: Direction::Across, joins_rows: false, max_cols };
        }
        let (kept, reduced) = (others(true).next(), others(false).next());
        let joins_rows = !matches!(reducer, Reducer::Search(_))
            && space.extent(cols) * space.extent(kept) < SMALL_TILE
            && space.extent(reduced) > space.extent(kept);
        let rows = if joins_rows { reduced } else { kept };
        let max_cols =
            if reducer.takes_long_rows() { LONG_ROW_BYTES / terms.size() } else { max_cols };
        Self { rows, cols, direction: Direction::Along, joins_rows, max_cols }
    }

    /// Tiles whose buffers stay in cache.
    pub(super) fn buffered_tiles(&self, space: &Space, terms: &Expr) -> Tiling {
        let len = elements_in(WIDE_BLOCK_BYTES, terms);
        match self.direction {
            Direction::Across => self.tiles(space, len, MAX_ROWS_ACROSS),
            Direction::Along if self.joins_rows => {
                let width = space.extent(self.cols);
                Tiling::new(space, self.rows, self.cols, width, len.max(width))
            }
            Direction::Along => self.tiles(space, len, MAX_LANES),
        }
    }

    /// Larger tiles for terms that are read in place. Lanes that lie along get about `len` of them.
    pub(super) fn unbuffered_tiles(&self, space: &Space, buffered: Tile, len: usize) -> Tiling {
        match self.direction {
            Direction::Across => {
                let rows = buffered.rows.max(MAX_ROWS_ACROSS / 2);
                self.tiles(space, rows * self.max_cols, rows)
            }
            Direction::Along if self.joins_rows => {
                Tiling { rows: self.rows, cols: self.cols, tile: buffered }
            }
            Direction::Along => self.tiles(space, len.max(buffered.len()), MAX_LANES),
        }
    }

    fn tiles(&self, space: &Space, len: usize, max_rows: usize) -> Tiling {
        let height = space.extent(self.rows);
        let is_transposed = self.rows < self.cols;
        let min_rows = height.min(match self.direction {
            _ if is_transposed => MAX_ROWS_ACROSS,
            Direction::Across => MIN_ROWS_ACROSS,
            Direction::Along => 1,
        });
        let max_cols = (len / min_rows).min(self.max_cols);
        let mut tiling = Tiling::new(space, self.rows, self.cols, max_cols, len);
        tiling.tile.rows = even_step(height, tiling.tile.rows.min(max_rows));
        tiling
    }

    /// The axes of a tile along which its lanes, and the terms of each, follow one another.
    pub(super) fn lane_and_term_axes(&self) -> (Option<usize>, Option<usize>) {
        match self.direction {
            Direction::Across => (self.cols, self.rows),
            Direction::Along => (self.rows.filter(|_| !self.joins_rows), self.cols),
        }
    }

    /// A tile as a reducer sees it.
    #[inline]
    pub(super) fn joined(&self, tile: Tile) -> Tile {
        if self.joins_rows { Tile::row(tile.len()) } else { tile }
    }

    #[inline]
    pub(super) fn lanes(&self, tile: Tile) -> usize {
        self.direction.lanes_and_terms(self.joined(tile)).0
    }
}
