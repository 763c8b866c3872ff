//! The register tiles, for kernels that arrange their own blocks.

use arrax_base::DType;

use super::{
    engine::{self, Engine},
    format::Format,
    matrix::Matrix,
    pack::Panels,
    tile::Right,
};

/// Multiplies blocks of `float32` or `float64` on the calling thread.
pub(crate) struct Tiler {
    engine: Box<dyn Engine>,
    /// The bytes in an element.
    pub size: usize,
    /// The elements in a vector.
    pub lanes: usize,
    /// The columns in a panel.
    pub width: usize,
}

impl Tiler {
    pub fn new(dtype: DType) -> Self {
        assert!(matches!(dtype, DType::Float32 | DType::Float64));
        let engine = engine::current(Format::of(dtype).lane);
        Self { size: dtype.size(), lanes: engine.lanes(), width: engine.panel_width(), engine }
    }

    /// The bytes that a matrix takes in [packed](Self::packed) panels.
    pub fn packed_bytes(&self, rows: usize, columns: usize) -> usize {
        rows.saturating_mul(columns.next_multiple_of(self.width) * self.size)
    }

    /// Panels of some rows that follow each other in memory.
    pub fn packed(&self, start: *mut u8, rows: usize) -> Panels {
        let row_step = (self.width * self.size) as isize;
        Panels { start, row_step, panel_step: row_step * rows as isize }
    }

    /// The panels of a matrix with dense rows.
    pub fn in_place(&self, matrix: &Matrix) -> Panels {
        Panels::side_by_side(matrix, self.width)
    }

    /// Copies a matrix to panels, and pads its rows with zeros to whole vectors.
    ///
    /// # Safety
    ///
    /// `from` must be readable, and `to` writable for the padded rows.
    pub unsafe fn pack(&self, from: &Matrix, to: Panels) {
        // SAFETY: the contract is the same.
        unsafe { self.engine.pack(from, to) }
    }

    /// Computes `left · right` and stores it in `out`, or adds it.
    ///
    /// # Safety
    ///
    /// `left` must be readable, and `right` too up to whole vectors. `out` must have dense rows
    /// that nothing else touches.
    pub unsafe fn multiply(&self, left: &Matrix, right: Panels, out: &Matrix, accumulate: bool) {
        let right = Right { whole: right, edge: right.skip(out.columns / self.width) };
        // SAFETY: the contract is the same.
        unsafe { self.engine.tiles(left, &right, out, accumulate) }
    }
}
