//! Finds the first extreme term of each lane, with its position.

use arrax_base::{Complex32, Complex64, DType};
use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::{
    Direction, Partial,
    fold::{fetch_ahead, fold_eight, fold_run},
    lane::{Combine, Extreme, Lane, covering_lines, load, store},
};
use crate::{
    driver::{CACHE_LINE, Plane, Tile},
    isa::vectorized,
};

/// The loops for one dtype. Their partial results hold the terms, then their `int64` positions.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// Counts positions from the start of the tile.
    pub tile: unsafe fn(Plane, Tile, Direction, Partial),
    pub merge: unsafe fn(Partial, Partial, usize),
}

impl Search {
    /// The dtype with loops of its own that terms of `dtype` convert to without changing order.
    pub(super) fn dtype_for(dtype: DType) -> DType {
        match dtype {
            DType::Bool => DType::UInt8,
            DType::Int8 => DType::Int16,
            DType::UInt16 => DType::Int32,
            DType::UInt32 => DType::Int64,
            other => other.computed(),
        }
    }

    /// The loops for a dtype that [`Self::dtype_for`] gives.
    pub(super) fn new<const GREATEST: bool>(dtype: DType) -> Self {
        macro_rules! loops {
            ($tile:ident, $T:ty) => {
                Self { tile: $tile::<$T, GREATEST>, merge: merge::<$T, GREATEST> }
            };
        }
        match dtype {
            DType::UInt8 => loops!(search_lines, u8),
            DType::Int16 => loops!(search_lines, i16),
            DType::Int32 => loops!(search_lines, i32),
            DType::Int64 => loops!(search_lines, i64),
            DType::Float32 => loops!(search_lines, f32),
            DType::Float64 => loops!(search_lines, f64),
            DType::UInt64 => loops!(search_scalars, u64),
            DType::Complex64 => loops!(search_scalars, Complex32),
            DType::Complex128 => loops!(search_scalars, Complex64),
            other => unreachable!("terms of {other} are converted first"),
        }
    }
}

trait Ranked: Copy + PartialEq {
    fn is_less(self, other: Self) -> bool;

    /// Whether this term displaces an earlier one.
    #[inline(always)]
    #[expect(clippy::eq_op, reason = "only NaN differs from itself, in any type")]
    fn beats<const GREATEST: bool>(self, earlier: Self) -> bool {
        let further = if GREATEST { earlier.is_less(self) } else { self.is_less(earlier) };
        (earlier == earlier) & (further | (self != self))
    }
}

macro_rules! ranked {
    ($($($T:ty),+ => |$x:ident| $key:expr;)+) => {$($(
        impl Ranked for $T {
            #[inline(always)]
            fn is_less(self, other: Self) -> bool {
                let key = |$x: Self| $key;
                key(self) < key(other)
            }
        }
    )+)+};
}

ranked! {
    u8, i16, i32, i64, u64, f32, f64 => |x| x;
    Complex32, Complex64 => |z| (z.re, z.im);
}

/// Searches a valid tile one element at a time.
unsafe fn search_scalars<T: Ranked, const GREATEST: bool>(
    terms: Plane,
    tile: Tile,
    direction: Direction,
    out: Partial,
) {
    let (terms, tile) = direction.lanes_as_rows(terms, tile);
    for lane in 0..tile.rows {
        // SAFETY: the caller vouches for the tile, and for a result for each lane.
        unsafe {
            let (mut best, mut position) = (*terms.element::<T>(lane, 0), 0);
            for i in 1..tile.cols {
                let term = *terms.element::<T>(lane, i);
                if term.beats::<GREATEST>(best) {
                    std::hint::cold_path();
                    (best, position) = (term, i as i64);
                }
            }
            out.field::<T>(0).add(lane).write(best);
            out.field::<i64>(1).add(lane).write(position);
        }
    }
}

/// Searches a valid tile of contiguous rows. If lanes lie across, `T` must hold the count of rows.
unsafe fn search_lines<T: Lane + Ranked, const GREATEST: bool>(
    terms: Plane,
    tile: Tile,
    direction: Direction,
    out: Partial,
) {
    let (values, positions) = (out.field::<T>(0), out.field::<i64>(1));
    // SAFETY: lines are read only from rows that hold one, and stay inside them.
    unsafe {
        match direction {
            _ if tile.cols < T::LEN => search_scalars::<T, GREATEST>(terms, tile, direction, out),
            Direction::Along => vectorized!(move simd => for row in 0..tile.rows {
                let (best, position) = search_run::<_, T, GREATEST>(simd, terms.row(row).cast(), tile.cols);
                values.add(row).write(best);
                positions.add(row).write(position as i64);
            }),
            Direction::Across => {
                vectorized!(move simd => for col in covering_lines::<T>(tile.cols) {
                    let mut best = load(simd, terms.start.cast::<T>().add(col));
                    let mut row_number = T::Line::splat(simd, T::default());
                    let mut best_rows = row_number;
                    for row in 1..tile.rows {
                        let line = load(simd, terms.row(row).cast::<T>().add(col));
                        let holds = if GREATEST { line.simd_le(best) } else { line.simd_ge(best) };
                        let beats = best.simd_eq(best) & !holds;
                        row_number += T::from_count(1);
                        best = beats.select(line, best);
                        best_rows = beats.select(row_number, best_rows);
                    }
                    store(best, values.add(col));
                    for lane in 0..T::LEN {
                        positions.add(col + lane).write(best_rows[lane].to_count().into());
                    }
                })
            }
        }
    }
}

/// The extreme of a valid run of one line at least, and its first position.
///
/// Most blocks of a long run hold nothing that beats the best so far, which is quick to see.
#[inline(always)]
unsafe fn search_run<S: Simd, T: Lane, const GREATEST: bool>(
    simd: S,
    run: *const T,
    len: usize,
) -> (T, usize) {
    let block = 8 * T::LEN;
    // SAFETY: every block lies inside the run. The last overlaps the one before.
    unsafe {
        let first = if len < 8 * block { len } else { 4 * block };
        let (mut best, mut home) =
            (fold_run::<S, T, Extreme<GREATEST>>(simd, run, first), 0..first);
        for start in (first..len).step_by(block) {
            let (start, bound) = (start.min(len - block), T::Line::splat(simd, best));
            fetch_ahead(run.add(start));
            let mut all_hold = bound.simd_eq(bound);
            for line in 0..8 {
                let line = load(simd, run.add(start + line * T::LEN));
                all_hold &= if GREATEST { line.simd_le(bound) } else { line.simd_ge(bound) };
            }
            if !all_hold.all_true() {
                if best.is_nan() {
                    break;
                }
                let lines = fold_eight::<S, T, Extreme<GREATEST>>(
                    simd,
                    run.add(start),
                    CACHE_LINE as isize,
                );
                (best, home) = (Extreme::<GREATEST>::collapse(lines), start..start + block);
            }
        }
        (best, home.start + find(simd, run.add(home.start), home.len(), best))
    }
}

/// The position of the first `wanted` in a valid run of one line at least, which has one.
#[inline(always)]
unsafe fn find<S: Simd, T: Lane>(simd: S, run: *const T, len: usize, wanted: T) -> usize {
    for start in covering_lines::<T>(len) {
        // SAFETY: the line lies inside the run.
        let line = unsafe { load(simd, run.add(start)) };
        let found = if wanted.is_nan() { !line.simd_eq(line) } else { line.simd_eq(wanted) };
        if found.any_true() {
            return start + found.to_bitmask().trailing_zeros() as usize;
        }
    }
    0
}

/// Turns the positions of a valid result, counted within its tile, into those within the lane.
pub(super) unsafe fn place(result: Partial, lanes: usize, first: i64, step: i64) {
    // SAFETY: the caller vouches for the result.
    let positions = unsafe { std::slice::from_raw_parts_mut(result.field::<i64>(1), lanes) };
    match (first, step) {
        (0, 1) => {}
        (_, 1) => positions.iter_mut().for_each(|position| *position += first),
        _ => positions.iter_mut().for_each(|position| *position = first + *position * step),
    }
}

/// Keeps in `into` the better of two valid results for each lane, and of equals the earlier.
unsafe fn merge<T: Ranked, const GREATEST: bool>(into: Partial, other: Partial, lanes: usize) {
    let (values, positions) = (into.field::<T>(0), into.field::<i64>(1));
    let (other_values, other_positions) = (other.field::<T>(0), other.field::<i64>(1));
    vectorized!(move _ => for lane in 0..lanes {
        // SAFETY: the caller vouches for both results.
        unsafe {
            let (a, a_at) = (*values.add(lane), *positions.add(lane));
            let (b, b_at) = (*other_values.add(lane), *other_positions.add(lane));
            let replaces = b.beats::<GREATEST>(a) | (!a.beats::<GREATEST>(b) & (b_at < a_at));
            values.add(lane).write(if replaces { b } else { a });
            positions.add(lane).write(if replaces { b_at } else { a_at });
        }
    });
}
