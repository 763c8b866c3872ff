//! Sums squared distances from the mean in one pass over memory.
//!
//! Each tile is read twice while it is in cache, and tiles are merged by Chan's formula. A mean is
//! held as a rounded *pivot* plus a small *offset*, so that the merge loses nothing when the terms
//! lie far from zero. A complex lane counts as two real ones until the end.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};

use super::{
    Direction, Partial,
    fold::{fold_lines, fold_run},
    lane::{Lane, Sum, covering_lines, keep_last, load, store},
};
use crate::{
    driver::{CACHE_LINE, Pitch, Plane, Tile},
    isa::vectorized,
};

/// The loops for one dtype. Their partial results hold the spreads, the pivots and the offsets.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub tile: unsafe fn(Plane, Tile, Direction, Partial),
    /// Takes the number of lanes, and of the terms that each result stands for.
    pub merge: unsafe fn(Partial, Partial, usize, [usize; 2]),
    /// Leaves one real spread for each lane.
    pub conclude: unsafe fn(Partial, usize),
}

impl Spread {
    /// The loops for elements made of `PARTS` floats.
    pub(super) fn new<T: Lane, const PARTS: usize>() -> Self {
        Self {
            tile: if PARTS == 1 { real_tile::<T> } else { complex_tile::<T> },
            merge: merge::<T, PARTS>,
            conclude: conclude::<T, PARTS>,
        }
    }
}

/// Stores a lane's result from the sums of its terms' distances from `pivot`, and of their squares.
#[inline(always)]
unsafe fn record<T: Lane>(out: Partial, lane: usize, count: T, pivot: T, sum: T, squares: T) {
    let offset = sum / count;
    let excess = sum * offset;
    let is_finite = !(squares * T::default()).is_nan();
    let spread = match excess < squares {
        true => squares - excess,
        false if is_finite => T::default(),
        false => squares,
    };
    for (field, value) in [spread, pivot, offset].into_iter().enumerate() {
        // SAFETY: the caller vouches for a result for this lane.
        unsafe { out.field::<T>(field).add(lane).write(value) };
    }
}

/// Handles one lane of valid terms at any stride.
unsafe fn scalar_lane<T: Lane>(
    first: *const T,
    stride: isize,
    len: usize,
    out: Partial,
    lane: usize,
) {
    // SAFETY: the caller vouches for `len` terms.
    let term = |i: usize| unsafe { *first.byte_offset(i as isize * stride) };
    let count = T::from_count(len);
    let pivot = pairwise(0..len, &|i| [term(i)])[0] / count;
    let [sum, squares] = pairwise(0..len, &|i| {
        let distance = term(i) - pivot;
        [distance, distance * distance]
    });
    // SAFETY: the caller vouches for the result.
    unsafe { record(out, lane, count, pivot, sum, squares) };
}

/// `N` sums over a range.
fn pairwise<T: Lane, const N: usize>(
    range: Range<usize>,
    terms: &impl Fn(usize) -> [T; N],
) -> [T; N] {
    let add = |a: [T; N], b: [T; N]| std::array::from_fn(|i| a[i] + b[i]);
    if range.len() <= 32 {
        return range.map(terms).fold([T::default(); N], add);
    }
    let middle = range.start.midpoint(range.end);
    add(pairwise(range.start..middle, terms), pairwise(middle..range.end, terms))
}

/// Handles a valid tile of contiguous rows of complex numbers.
unsafe fn complex_tile<T: Lane>(terms: Plane, tile: Tile, direction: Direction, out: Partial) {
    // SAFETY: the parts of the numbers are real terms, and the results have room for both.
    unsafe {
        match direction {
            Direction::Along => (0..2 * tile.rows).for_each(|lane| {
                let first = terms.row(lane / 2).cast::<T>().add(lane % 2);
                scalar_lane(first, terms.pitch.col, tile.cols, out, lane);
            }),
            Direction::Across => {
                let parts = Pitch { col: size_of::<T>() as isize, ..terms.pitch }.at(terms.start);
                real_tile::<T>(parts, Tile { cols: 2 * tile.cols, ..tile }, direction, out);
            }
        }
    }
}

/// Handles a valid tile of contiguous rows.
unsafe fn real_tile<T: Lane>(terms: Plane, tile: Tile, direction: Direction, out: Partial) {
    let count = T::from_count(direction.lanes_and_terms(tile).1);
    // SAFETY: lines are read only from rows that hold one, and stay inside them.
    unsafe {
        if tile.cols < T::LEN {
            let (terms, Tile { rows, cols }) = direction.lanes_as_rows(terms, tile);
            let lane = |i| scalar_lane::<T>(terms.row(i).cast(), terms.pitch.col, cols, out, i);
            return (0..rows).for_each(lane);
        }
        match direction {
            Direction::Along => vectorized!(move simd => for row in 0..tile.rows {
                let (run, lines) = (terms.row(row).cast::<T>(), tile.cols / T::LEN);
                let pivot = fold_run::<_, T, Sum>(simd, run, tile.cols) / count;
                let pivots = T::Line::splat(simd, pivot);
                let (sums, squares) = moments(simd, run, CACHE_LINE as isize, lines, pivots);
                let last = load(simd, run.add(tile.cols - T::LEN)) - pivots;
                let last = keep_last::<_, T>(simd, last, tile.cols % T::LEN);
                let (sums, squares) = (sums + last, squares + last * last);
                record(out, row, count, pivot, sums.reduce_sum(), squares.reduce_sum());
            }),
            Direction::Across => vectorized!(move simd => {
                let [squares, pivots, sums] = [0, 1, 2].map(|field| out.field::<T>(field));
                for col in covering_lines::<T>(tile.cols) {
                    let (first, pitch) = (terms.start.cast::<T>().add(col), terms.pitch.row);
                    let total = fold_lines::<_, T, Sum>(simd, first, pitch, tile.rows);
                    let pivot = total * (T::from_count(1) / count);
                    let (sum, square) = moments(simd, first, pitch, tile.rows, pivot);
                    store(square, squares.add(col));
                    store(pivot, pivots.add(col));
                    store(sum, sums.add(col));
                }
                for col in 0..tile.cols {
                    record(out, col, count, *pivots.add(col), *sums.add(col), *squares.add(col));
                }
            }),
        }
    }
}

/// Sums the distances from `pivots`, and their squares, of valid lines `pitch` bytes apart.
#[inline(always)]
unsafe fn moments<S: Simd, T: Lane>(
    simd: S,
    first: *const T,
    pitch: isize,
    count: usize,
    pivots: T::Line<S>,
) -> (T::Line<S>, T::Line<S>) {
    macro_rules! distances {
        ($line:expr) => {
            // SAFETY: only lines below `count` are read.
            unsafe { load(simd, first.byte_offset($line as isize * pitch)) - pivots }
        };
    }
    let mut sums = T::Line::splat(simd, T::default());
    let mut squares = sums;
    for line in (0..count / 4).map(|group| group * 4) {
        let (a, b) = (distances!(line), distances!(line + 1));
        let (c, d) = (distances!(line + 2), distances!(line + 3));
        sums += (a + b) + (c + d);
        squares += (a * a + b * b) + (c * c + d * d);
    }
    for line in count / 4 * 4..count {
        let distances = distances!(line);
        sums += distances;
        squares += distances * distances;
    }
    (sums, squares)
}

/// Merges two valid results into the first.
unsafe fn merge<T: Lane, const PARTS: usize>(
    into: Partial,
    other: Partial,
    lanes: usize,
    counts: [usize; 2],
) {
    let fields = |partial: Partial| [0, 1, 2].map(|field| partial.field::<T>(field));
    let [spreads, pivots, offsets] = fields(into);
    let [other_spreads, other_pivots, other_offsets] = fields(other);
    let share = T::from_count(counts[1]) / T::from_count(counts[0] + counts[1]);
    let weight = T::from_count(counts[0]) * share;
    vectorized!(move _ => for i in 0..lanes * PARTS {
        // SAFETY: the caller vouches for both results.
        unsafe {
            let pivot_gap = *other_pivots.add(i) - *pivots.add(i);
            let gap = pivot_gap + (*other_offsets.add(i) - *offsets.add(i));
            *spreads.add(i) += *other_spreads.add(i) + gap * gap * weight;
            *offsets.add(i) += gap * share;
        }
    });
}

/// Adds up the parts of each lane of a valid result.
unsafe fn conclude<T: Lane, const PARTS: usize>(result: Partial, lanes: usize) {
    if PARTS == 2 {
        // SAFETY: the result holds a spread for each part of each lane.
        let spreads = unsafe { std::slice::from_raw_parts_mut(result.field::<T>(0), 2 * lanes) };
        (0..lanes).for_each(|lane| spreads[lane] = spreads[2 * lane] + spreads[2 * lane + 1]);
    }
}
