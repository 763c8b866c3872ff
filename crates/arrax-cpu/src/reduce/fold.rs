//! Folds the rows or the columns of a tile with a reorderable function.

use std::mem::MaybeUninit;

use arrax_base::{DType, kernel::Binary};
use fearless_simd::Simd;

use super::{
    Direction,
    lane::{Combine, Extreme, Lane, Sum, covering_lines, keep_last, load, store},
    widening,
};
use crate::{
    driver::{CACHE_LINE, Plane, Tile, WIDE_BLOCK_BYTES},
    isa::vectorized,
    loops::{self, BinaryLoop, Pairing},
    memory::prefetch,
};

pub(super) type FoldLoop = unsafe fn(Plane, Tile, Direction, *mut u8);

/// Memory serves several streams faster than one. So a tile of this size, which is unlikely to be
/// in a near cache, has its rows folded from several parts side by side.
const FAR_TILE_BYTES: usize = 256 << 10;
const PARTS: usize = 4;

/// A page ahead, since the processor does not fetch past the end of one.
const FETCH_DISTANCE: usize = 4 << 10;

/// A function and a dtype to fold with.
#[derive(Clone, Copy)]
pub(crate) struct Fold {
    function: Binary,
    dtype: DType,
    /// A loop that keeps the running result in registers.
    specialised: Option<FoldLoop>,
}

impl Fold {
    #[inline]
    pub(crate) fn new(function: Binary, dtype: DType) -> Self {
        use {Binary::*, DType::*};
        let specialised: Option<FoldLoop> = match (function, dtype) {
            (Add, Float32) => Some(fold::<f32, Sum>),
            (Add, Float64) => Some(fold::<f64, Sum>),
            (Add, Int32 | UInt32) => Some(fold::<i32, Sum>),
            (Add, Int64 | UInt64) => Some(fold::<i64, Sum>),
            (Maximum, _) => extreme::<true>(dtype),
            (Minimum, _) => extreme::<false>(dtype),
            (Or, Bool) => Some(fold_truths::<true>),
            (And, Bool) => Some(fold_truths::<false>),
            _ => None,
        };
        Self { function, dtype, specialised }
    }

    /// The 64-bit sum of terms of a narrower dtype, if they need not be widened first.
    pub(super) fn widening(terms: DType, dtype: DType) -> Option<Self> {
        Some(Self { function: Binary::Add, dtype, specialised: Some(widening::sum(terms)?) })
    }

    /// Whether [`Self::tile`] takes rows of any length.
    pub(super) fn takes_long_rows(&self) -> bool {
        self.specialised.is_some()
    }

    /// The dtype of the results.
    pub(super) fn dtype(&self) -> DType {
        self.dtype
    }

    /// Writes one result for each lane of the tile to `out`.
    ///
    /// # Safety
    ///
    /// The rows of `terms` must be valid, contiguous, and apart from `out`. They are no longer
    /// than [`WIDE_BLOCK_BYTES`], unless the fold [takes long rows](Self::takes_long_rows).
    #[inline]
    pub(crate) unsafe fn tile(&self, terms: Plane, tile: Tile, direction: Direction, out: *mut u8) {
        // SAFETY: the contract is the same.
        unsafe {
            match self.specialised {
                Some(fold) => fold(terms, tile, direction, out),
                None => self.tile_by_runs(terms, tile, direction, out),
            }
        }
    }

    /// The loop that combines two runs of results.
    pub(crate) fn elementwise(&self) -> BinaryLoop {
        loops::binary(self.function, self.dtype, Pairing::Runs)
    }

    /// Folds with the elementwise loop, under the contract of [`Self::tile`].
    #[inline(never)]
    unsafe fn tile_by_runs(&self, terms: Plane, tile: Tile, direction: Direction, out: *mut u8) {
        /// The rows that are folded one after another, which bounds the rounding error of a sum.
        const GROUP: usize = 8;
        let (combine, size) = (self.elementwise(), self.dtype.size());
        assert!(tile.cols * size <= WIDE_BLOCK_BYTES);
        let mut buffer = MaybeUninit::<[u128; WIDE_BLOCK_BYTES / 16]>::uninit();
        let buffer = buffer.as_mut_ptr().cast::<u8>();
        // SAFETY: the buffer holds a row, and each loop writes over its first operand or apart.
        unsafe {
            match direction {
                Direction::Along => (0..tile.rows).for_each(|row| {
                    let (mut run, mut len) = (terms.row(row), tile.cols);
                    while len > 1 {
                        let (pairs, kept) = (len / 2, len.div_ceil(2));
                        combine(run, run.add(kept * size), buffer, pairs);
                        if kept > pairs {
                            buffer.add(pairs * size).copy_from(run.add(pairs * size), size);
                        }
                        (run, len) = (buffer, kept);
                    }
                    out.add(row * size).copy_from_nonoverlapping(run, size);
                }),
                Direction::Across => (0..tile.rows).step_by(GROUP).for_each(|first| {
                    let (mut run, group) =
                        (terms.row(first), if first == 0 { out } else { buffer });
                    for row in first + 1..tile.rows.min(first + GROUP) {
                        combine(run, terms.row(row), group, tile.cols);
                        run = group;
                    }
                    if first > 0 {
                        combine(out, run, out, tile.cols);
                    } else if run != out {
                        out.copy_from_nonoverlapping(run, tile.cols * size);
                    }
                }),
            }
        }
    }
}

fn extreme<const GREATEST: bool>(dtype: DType) -> Option<FoldLoop> {
    match dtype {
        DType::Float32 => Some(fold::<f32, Extreme<GREATEST>>),
        DType::Float64 => Some(fold::<f64, Extreme<GREATEST>>),
        DType::Int16 => Some(fold::<i16, Extreme<GREATEST>>),
        DType::UInt16 => Some(fold::<u16, Extreme<GREATEST>>),
        DType::Int32 => Some(fold::<i32, Extreme<GREATEST>>),
        DType::Int64 => Some(fold::<i64, Extreme<GREATEST>>),
        DType::UInt8 => Some(fold::<u8, Extreme<GREATEST>>),
        _ => None,
    }
}

/// Whether `ANY` term is true, or else all are, under the contract of [`Fold::tile`].
unsafe fn fold_truths<const ANY: bool>(
    terms: Plane,
    tile: Tile,
    direction: Direction,
    out: *mut u8,
) {
    /// A longer row is taken in growing pieces, until one decides it.
    const FIRST_PIECE: usize = 512;
    let is_long = direction == Direction::Along && tile.cols > FIRST_PIECE;
    let first = if is_long { Tile { cols: FIRST_PIECE, ..tile } } else { tile };
    // SAFETY: booleans are bytes, and the fold writes one for each lane.
    let results = unsafe {
        fold::<u8, Extreme<ANY>>(terms, first, direction, out);
        std::slice::from_raw_parts_mut(out, direction.lanes_and_terms(tile).0)
    };
    for (row, result) in results.iter_mut().enumerate().filter(|_| is_long) {
        let mut done = FIRST_PIECE;
        while (*result != 0) != ANY && done < tile.cols {
            let piece = Tile::row((15 * done).min(tile.cols - done));
            // SAFETY: the piece lies within the row.
            unsafe {
                fold::<u8, Extreme<ANY>>(
                    Plane { start: terms.row(row).add(done), ..terms },
                    piece,
                    direction,
                    result,
                )
            };
            done += piece.cols;
        }
    }
    results.iter_mut().for_each(|result| *result = (*result != 0).into());
}

/// Folds in registers, under the contract of [`Fold::tile`].
unsafe fn fold<T: Lane, C: Combine>(terms: Plane, tile: Tile, direction: Direction, out: *mut u8) {
    let out = out.cast::<T>();
    // SAFETY: lines are read only from rows that hold one, and stay inside them.
    unsafe {
        if tile.cols < T::LEN {
            let (terms, tile) = direction.lanes_as_rows(terms, tile);
            for lane in 0..tile.rows {
                out.add(lane).write(fold_scalars::<T, C>(tile.cols, |i| *terms.element(lane, i)));
            }
            return;
        }
        match direction {
            Direction::Along => vectorized!(move simd => {
                let row_bytes = tile.cols * size_of::<T>();
                let is_far = tile.rows * row_bytes >= FAR_TILE_BYTES
                    && (8 * CACHE_LINE..=WIDE_BLOCK_BYTES).contains(&row_bytes);
                let part = if is_far { tile.rows / PARTS } else { 0 };
                for row in 0..part {
                    let (first, gap) = (terms.row(row).cast::<T>(), part as isize * terms.pitch.row);
                    let lines = fold_long_runs::<_, T, C, PARTS>(simd, first, gap, tile.cols / T::LEN);
                    for (at, line) in lines.into_iter().enumerate() {
                        let (row, len) = (row + at * part, tile.cols);
                        out.add(row).write(finish_run::<_, T, C>(simd, line, terms.row(row).cast(), len));
                    }
                }
                for row in PARTS * part..tile.rows {
                    out.add(row).write(fold_run::<_, T, C>(simd, terms.row(row).cast(), tile.cols));
                }
            }),
            Direction::Across => {
                vectorized!(move simd => for col in covering_lines::<T>(tile.cols) {
                    let first = terms.start.cast::<T>().add(col);
                    let line = fold_lines::<_, T, C>(simd, first, terms.pitch.row, tile.rows);
                    store(line, out.add(col));
                })
            }
        }
    }
}

/// Folds one or more terms, four at a time.
#[inline(always)]
fn fold_scalars<T: Lane, C: Combine>(len: usize, term: impl Fn(usize) -> T) -> T {
    let pair = |first| C::one(term(first), term(first + 1));
    let (mut result, mut next) = (term(0), 1);
    while next + 4 <= len {
        (result, next) = (C::one(result, C::one(pair(next), pair(next + 2))), next + 4);
    }
    (next..len).fold(result, |result, i| C::one(result, term(i)))
}

/// Folds `len` contiguous elements, which must be valid and make one line at least.
#[inline(always)]
pub(super) unsafe fn fold_run<S: Simd, T: Lane, C: Combine>(
    simd: S,
    run: *const T,
    len: usize,
) -> T {
    // SAFETY: the whole lines lie inside the run.
    unsafe {
        let line = match len / T::LEN {
            lines @ ..8 => fold_lines::<S, T, C>(simd, run, CACHE_LINE as isize, lines),
            lines => fold_long_runs::<S, T, C, 1>(simd, run, 0, lines)[0],
        };
        finish_run::<S, T, C>(simd, line, run, len)
    }
}

/// The result for a valid run, given the fold of its whole lines.
#[inline(always)]
unsafe fn finish_run<S: Simd, T: Lane, C: Combine>(
    simd: S,
    mut line: T::Line<S>,
    run: *const T,
    len: usize,
) -> T {
    if let rest @ 1.. = len % T::LEN {
        // SAFETY: the last line overlaps the one before, and lies inside the run.
        let last = unsafe { load(simd, run.add(len - T::LEN)) };
        let last = if C::IDEMPOTENT { last } else { keep_last::<S, T>(simd, last, rest) };
        line = C::lines(line, last);
    }
    C::collapse(line)
}

/// Folds each of `N` runs of eight or more valid lines, which start `gap` bytes apart.
#[inline(always)]
unsafe fn fold_long_runs<S: Simd, T: Lane, C: Combine, const N: usize>(
    simd: S,
    run: *const T,
    gap: isize,
    lines: usize,
) -> [T::Line<S>; N] {
    /// The trees that are folded one after another, which bounds the rounding error of a sum.
    const GROUP: usize = 32;
    let trees = lines / 8;
    // A run is several streams by itself, if each is long enough to be noticed.
    let in_streams = N == 1 && lines * CACHE_LINE > WIDE_BLOCK_BYTES;
    let (step, pitch) =
        if in_streams { (T::LEN, trees * CACHE_LINE) } else { (8 * T::LEN, CACHE_LINE) };
    let start = |number: usize, skipped: usize| {
        run.wrapping_byte_offset(number as isize * gap).wrapping_add(skipped)
    };
    // SAFETY: the trees cover the first `8 * trees` lines, and the last loop the rest.
    unsafe {
        let mut totals = [load(simd, run); N];
        for first in (0..trees).step_by(GROUP) {
            let mut groups = totals;
            for tree in first..trees.min(first + GROUP) {
                if N == 1 && !in_streams {
                    fetch_ahead(start(0, tree * step));
                }
                for (number, group) in groups.iter_mut().enumerate() {
                    let eight =
                        fold_eight::<S, T, C>(simd, start(number, tree * step), pitch as isize);
                    *group = if tree == first { eight } else { C::lines(*group, eight) };
                }
            }
            for (total, group) in totals.iter_mut().zip(groups) {
                *total = if first == 0 { group } else { C::lines(*total, group) };
            }
        }
        if let left @ 1.. = lines % 8 {
            for (number, total) in totals.iter_mut().enumerate() {
                let rest = start(number, 8 * trees * T::LEN);
                *total =
                    C::lines(*total, fold_lines::<S, T, C>(simd, rest, CACHE_LINE as isize, left));
            }
        }
        totals
    }
}

/// Asks for the eight lines that a loop over trees of them will need a while after these.
#[inline(always)]
pub(super) fn fetch_ahead<T>(tree: *const T) {
    for line in 0..8 {
        prefetch(tree.cast::<u8>().wrapping_add(FETCH_DISTANCE + line * CACHE_LINE));
    }
}

/// Folds one or more valid lines that lie `pitch` bytes apart.
///
/// They are taken as trees of eight, so few roundings fall on the running result.
#[inline(always)]
pub(super) unsafe fn fold_lines<S: Simd, T: Lane, C: Combine>(
    simd: S,
    first: *const T,
    pitch: isize,
    count: usize,
) -> T::Line<S> {
    let line = |number: usize| first.wrapping_byte_offset(number as isize * pitch);
    // SAFETY: only lines below `count` are read.
    unsafe {
        let (mut result, mut next) = match count {
            8.. => (fold_eight::<S, T, C>(simd, first, pitch), 8),
            _ => (load(simd, first), 1),
        };
        while next + 8 <= count {
            result = C::lines(result, fold_eight::<S, T, C>(simd, line(next), pitch));
            next += 8;
        }
        for number in next..count {
            result = C::lines(result, load(simd, line(number)));
        }
        result
    }
}

/// Folds eight valid lines that lie `pitch` bytes apart, as a tree.
#[inline(always)]
pub(super) unsafe fn fold_eight<S: Simd, T: Lane, C: Combine>(
    simd: S,
    first: *const T,
    pitch: isize,
) -> T::Line<S> {
    macro_rules! pair {
        ($line:literal) => {
            // SAFETY: the caller vouches for eight lines.
            unsafe {
                let line = first.byte_offset($line * pitch);
                C::lines(load(simd, line), load(simd, line.byte_offset(pitch)))
            }
        };
    }
    C::lines(C::lines(pair!(0), pair!(2)), C::lines(pair!(4), pair!(6)))
}
