//! Copies a block of a matrix to where vectors can stream through it.

use fearless_simd::{Simd, SimdBase};

use super::{
    engine::{Vectors, load, prefetch, store},
    matrix::Matrix,
};

/// A matrix cut into panels, each as wide as a register tile and dense along its rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Panels {
    pub start: *mut u8,
    /// The bytes from one row of a panel to the next.
    pub row_step: isize,
    /// The bytes from one panel to the next.
    pub panel_step: isize,
}

// SAFETY: panels only describe memory. Every access through them is unsafe by itself.
unsafe impl Sync for Panels {}

impl Panels {
    /// A matrix with dense rows, whose panels lie side by side.
    #[inline]
    pub fn side_by_side(matrix: &Matrix, panel_width: usize) -> Self {
        let panel_step = matrix.column_step.wrapping_mul(panel_width as isize);
        Self { start: matrix.start, row_step: matrix.row_step, panel_step }
    }

    /// The panels from one on.
    #[inline]
    pub fn skip(self, panels: usize) -> Self {
        Self {
            start: self.start.wrapping_offset(self.panel_step.wrapping_mul(panels as isize)),
            ..self
        }
    }

    /// The address of a row's `vector`th vector.
    #[inline(always)]
    fn at<V: Vectors>(&self, row: usize, vector: usize) -> *mut V::Lane {
        let offset = row as isize * self.row_step + (vector / V::WIDTH) as isize * self.panel_step;
        let panel_row = self.start.wrapping_offset(offset).cast::<V::Lane>();
        panel_row.wrapping_add(vector % V::WIDTH * V::LANES)
    }
}

/// Copies a matrix of any steps, and pads its rows with zeros to whole vectors.
///
/// # Safety
///
/// `from` must be readable, and `to` writable for the padded rows.
pub(super) unsafe fn pack<V: Vectors>(vectors: V, from: Matrix, to: Panels) {
    vectors.simd().vectorize(
        #[inline(always)]
        move || {
            let (size, whole) = (size_of::<V::Lane>(), from.columns / V::LANES);
            // SAFETY: each step stays within the matrix and its padded copy.
            unsafe {
                let rows_done = if from.has_dense_rows(size) {
                    copy_rows(vectors, from, to, whole)
                } else if from.row_step == size as isize {
                    transpose_rows(vectors, from, to, whole)
                } else {
                    0
                };
                for vector in 0..from.columns.div_ceil(V::LANES) {
                    let first = vector * V::LANES;
                    let lanes = V::LANES.min(from.columns - first);
                    for row in if vector < whole { rows_done } else { 0 }..from.rows {
                        let target = to.at::<V>(row, vector);
                        store(vectors.zero(), target);
                        // A fixed count unrolls, where a loop up to `lanes` would be vectorised.
                        for lane in 0..V::LANES {
                            if lane == lanes {
                                break;
                            }
                            *target.add(lane) = *from.at(row, first + lane);
                        }
                    }
                }
            }
        },
    );
}

/// Copies the first `whole` vectors of dense rows, and returns the number of rows.
#[inline(always)]
unsafe fn copy_rows<V: Vectors>(vectors: V, from: Matrix, to: Panels, whole: usize) -> usize {
    for row in 0..from.rows {
        let source = from.at::<V::Lane>(row, 0);
        // SAFETY: the vectors lie within the row and its copy.
        unsafe {
            for panel in 0..whole / V::WIDTH {
                let (source, target) =
                    (source.add(panel * V::WIDTH * V::LANES), to.at::<V>(row, panel * V::WIDTH));
                prefetch(
                    source.wrapping_byte_offset(from.row_step.wrapping_mul(4)),
                    V::WIDTH * V::LANES,
                );
                target.copy_from_nonoverlapping(source, V::WIDTH * V::LANES);
            }
            for vector in whole - whole % V::WIDTH..whole {
                store(vectors.load(source.add(vector * V::LANES)), to.at::<V>(row, vector));
            }
        }
    }
    from.rows
}

/// Fills the first `whole` vectors of most rows from dense columns, and returns how many rows.
///
/// It works in squares of 128-bit vectors, since wider shuffles are no faster for each element.
#[inline(always)]
unsafe fn transpose_rows<V: Vectors>(vectors: V, from: Matrix, to: Panels, whole: usize) -> usize {
    type Block<V> = <<V as Vectors>::Vector as SimdBase<<V as Vectors>::Simd>>::Block;
    let side = Block::<V>::LEN;
    for vector in 0..whole {
        for row in (0..from.rows / side).map(|square| square * side) {
            for lane in (0..V::LANES / side).map(|square| square * side) {
                // SAFETY: the square lies within the matrix and its copy.
                unsafe {
                    let line = |at| from.at(row, vector * V::LANES + lane + at);
                    let target = |at| to.at::<V>(row + at, vector).add(lane);
                    // The squares along one cache line take turns to fetch for the next vector.
                    prefetch(line(V::LANES + row / side % side), 1);
                    let a: Block<V> = load(vectors.simd(), line(0));
                    let b: Block<V> = load(vectors.simd(), line(1));
                    if side == 2 {
                        store(a.zip_low(b), target(0));
                        store(a.zip_high(b), target(1));
                    } else {
                        let (ac, ac_high) =
                            a.interleave(load::<_, Block<V>>(vectors.simd(), line(2)));
                        let (bd, bd_high) =
                            b.interleave(load::<_, Block<V>>(vectors.simd(), line(3)));
                        store(ac.zip_low(bd), target(0));
                        store(ac.zip_high(bd), target(1));
                        store(ac_high.zip_low(bd_high), target(2));
                        store(ac_high.zip_high(bd_high), target(3));
                    }
                }
            }
        }
    }
    from.rows - from.rows % side
}
