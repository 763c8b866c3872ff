//! The general method: a tile of the output stays in registers while it sums outer products.
//!
//! Elements of the left side are broadcast one by one, so it may have any steps. A strip of it
//! stays in the first-level cache while the panels of the right side stream past.

use std::{array::from_fn, hint::black_box, iter, ops::Range};

use fearless_simd::{Simd, SimdBase};

use super::{
    engine::{Engine, Vectors, prefetch, store},
    matrix::Matrix,
    number::Number,
    pack::Panels,
};

/// The rows in a register tile.
pub(super) const HEIGHT: usize = 6;

/// The bytes of each row of the next strip that one tile prefetches.
const PIECE: usize = 128;

/// The right side of a block.
pub(super) struct Right {
    /// The panels of full width.
    pub whole: Panels,
    /// The columns left over, with rows that can be read up to a whole vector.
    pub edge: Panels,
}

impl Right {
    /// Panels of a valid block of lanes of `size` bytes. Unless it is to be packed it needs dense
    /// rows, and only a last partial vector's panel goes to `room`.
    ///
    /// # Safety
    ///
    /// `room` must hold the block, padded to whole panels.
    #[inline]
    pub unsafe fn of(
        engine: &dyn Engine,
        block: Matrix,
        size: usize,
        room: *mut u8,
        pack: bool,
    ) -> Self {
        let width = engine.panel_width();
        let (row_step, edge) = ((width * size) as isize, block.columns & !(width - 1));
        let packed = Panels { start: room, row_step, panel_step: row_step * block.rows as isize };
        // SAFETY: the caller vouches for the block and the room.
        unsafe {
            if pack {
                engine.pack(&block, packed);
                return Self { whole: packed, edge: packed.skip(edge >> width.ilog2()) };
            }
            let (whole, rest) =
                (Panels::side_by_side(&block, width), block.columns(edge..block.columns));
            if rest.columns & (engine.lanes() - 1) == 0 {
                return Self { whole, edge: Panels::side_by_side(&rest, width) };
            }
            engine.pack(&rest, packed);
            Self { whole, edge: packed }
        }
    }
}

/// A row of tiles of one shape.
#[derive(Clone, Copy)]
struct Strip {
    left: Matrix,
    right: Panels,
    out: Matrix,
    accumulate: bool,
}

/// Computes `left · right` and stores it in `out`, or adds it.
///
/// # Safety
///
/// The three must make a valid product, and `out` must have dense rows.
pub(super) unsafe fn multiply<V: Vectors>(
    vectors: V,
    left: &Matrix,
    right: &Right,
    out: &Matrix,
    accumulate: bool,
) {
    let edge_columns = out.columns % (V::WIDTH * V::LANES);
    let edge = out.columns - edge_columns;
    let edge_loops = match edge_columns.div_ceil(V::LANES) {
        2 if const { V::WIDTH >= 2 } => loops::<V, 2>(),
        3 if const { V::WIDTH >= 3 } => loops::<V, 3>(),
        4 if const { V::WIDTH >= 4 } => loops::<V, 4>(),
        _ => loops::<V, 1>(),
    };
    let whole_loops = if const { V::WIDTH == 4 } {
        loops::<V, 4>()
    } else if const { V::WIDTH == 2 } {
        loops::<V, 2>()
    } else {
        loops::<V, 1>()
    };
    for rows in strips(out.rows) {
        let (left, out) = (left.rows(rows.clone()), out.rows(rows));
        // SAFETY: each strip is a part of the caller's product, and goes to the loop of its shape.
        unsafe {
            if edge > 0 {
                let strip =
                    Strip { left, right: right.whole, out: out.columns(0..edge), accumulate };
                whole_loops[out.rows - 1](vectors, &strip);
            }
            if edge_columns > 0 {
                let out = out.columns(edge..out.columns);
                edge_loops[out.rows - 1](
                    vectors,
                    &Strip { left, right: right.edge, out, accumulate },
                );
            }
        }
    }
}

/// Cuts rows into strips. The last two are of like height, as a low one has too few sums to keep
/// busy. The height has no bearing on the order of any sum.
#[inline(always)]
fn strips(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    iter::from_fn(move || {
        let rest = rows - start;
        let height = if rest >= 2 * HEIGHT { HEIGHT } else { rest >> usize::from(rest > HEIGHT) };
        start += height;
        (height > 0).then(|| start - height..start)
    })
}

/// The loop for each height of tile.
fn loops<V: Vectors, const W: usize>() -> &'static [unsafe fn(V, &Strip); HEIGHT] {
    &[
        strip::<V, 1, W>,
        strip::<V, 2, W>,
        strip::<V, 3, W>,
        strip::<V, 4, W>,
        strip::<V, 5, W>,
        strip::<V, 6, W>,
    ]
}

/// Computes tiles of `H` rows by `W` vectors. The strip's last vector may be partial.
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn strip<V: Vectors, const H: usize, const W: usize>(vectors: V, strip: &Strip) {
    vectors.simd().vectorize(
        #[inline(always)]
        // SAFETY: every address is within the strip, or within the padding of its right side.
        move || unsafe {
            let Strip { left, right, out, accumulate } = *strip;
            // Left in sight, these addresses become a chain of additions that outlasts the FMAs.
            let rows: [*mut V::Lane; H] = black_box(from_fn(|row| left.at(row, 0)));
            let (mut panel, mut tile) =
                (right.start.cast::<V::Lane>(), out.start.cast::<V::Lane>());
            let mut columns = out.columns;
            let (next, mut fetched) = (left.row_step.wrapping_mul(H as isize), 0);
            loop {
                // A deep tile has the time to fetch its output, and a piece of the next strip.
                if left.columns >= 32 {
                    for row in 0..H {
                        let to = tile.byte_offset(row as isize * out.row_step);
                        prefetch(to, W * V::LANES);
                        // A row that is not aligned reaches into one more cache line.
                        prefetch(to.wrapping_add(W * V::LANES - 1), 1);
                    }
                    if fetched < left.columns {
                        let count = PIECE / size_of::<V::Lane>();
                        for row in rows {
                            prefetch(row.wrapping_byte_offset(next).wrapping_add(fetched), count);
                        }
                        fetched += count;
                    }
                }
                let sums = sum_tile::<V, H, W>(vectors, &rows, &left, panel, right.row_step);

                let partial = columns < W * V::LANES;
                let mut last = [vectors.zero(); H];
                for row in 0..H {
                    last[row] = sums[row][W - 1];
                    for at in 0..W {
                        if at < W - 1 || !partial {
                            let to =
                                tile.byte_offset(row as isize * out.row_step).add(at * V::LANES);
                            let sum = sums[row][at];
                            store(if accumulate { sum + vectors.load(to) } else { sum }, to);
                        }
                    }
                }
                if partial {
                    let first = out.columns - out.columns % V::LANES;
                    // Only this copy goes through memory, so whole tiles pay nothing for it.
                    let spilled = last;
                    return store_partial::<V>(
                        &spilled,
                        out.columns(first..out.columns),
                        accumulate,
                    );
                }
                columns -= W * V::LANES;
                if columns == 0 {
                    return;
                }
                panel = panel.wrapping_byte_offset(right.panel_step);
                tile = tile.add(W * V::LANES);
            }
        },
    );
}

/// The sums of one tile, from the `rows` of `left` and a panel whose lines are `line_step` apart.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn sum_tile<V: Vectors, const H: usize, const W: usize>(
    vectors: V,
    rows: &[*mut V::Lane; H],
    left: &Matrix,
    mut line: *const V::Lane,
    line_step: isize,
) -> [[V::Vector; W]; H] {
    let (mut sums, mut along) = ([[vectors.zero(); W]; H], 0);
    for _ in 0..left.columns {
        // SAFETY: each pass reads one column of `left` and one line of the panel.
        unsafe {
            let mut terms = [vectors.zero(); W];
            for at in 0..W {
                terms[at] = vectors.load(line.add(at * V::LANES));
            }
            for row in 0..H {
                let factor = vectors.splat(*rows[row].byte_offset(along));
                for at in 0..W {
                    sums[row][at] = V::mul_add(factor, terms[at], sums[row][at]);
                }
            }
        }
        along = left.column_step.wrapping_add(along);
        line = line.wrapping_byte_offset(line_step);
    }
    sums
}

/// Stores or adds the first lanes of one vector for each row, in pieces of fixed sizes.
#[inline(never)]
unsafe fn store_partial<V: Vectors>(sums: &[V::Vector], out: Matrix, accumulate: bool) {
    #[inline(always)]
    unsafe fn piece<V: Vectors, const N: usize>(sums: &[V::Vector], out: Matrix, accumulate: bool) {
        if N >= V::LANES || out.columns & N == 0 {
            return;
        }
        let first = out.columns & !(2 * N - 1);
        for (row, sum) in sums.iter().enumerate() {
            // SAFETY: the piece ends within the columns of `out`, which are fewer than the lanes.
            unsafe {
                let sum = *sum.as_slice().as_ptr().add(first).cast::<[V::Lane; N]>();
                let to = out.at::<V::Lane>(row, 0).add(first).cast::<[V::Lane; N]>();
                *to = if accumulate { from_fn(|at| sum[at].plus((*to)[at])) } else { sum };
            }
        }
    }
    // SAFETY: the caller vouches for `out`.
    unsafe {
        piece::<V, 8>(sums, out, accumulate);
        piece::<V, 4>(sums, out, accumulate);
        piece::<V, 2>(sums, out, accumulate);
        piece::<V, 1>(sums, out, accumulate);
    }
}
