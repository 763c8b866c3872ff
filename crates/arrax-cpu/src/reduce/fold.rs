//! Folds the rows or the columns of a tile with a reorderable function.

use std::mem::MaybeUninit;

use arrax_base::{DType, kernel::Binary};
use fearless_simd::Simd;

use super::{
    Direction,
    lane::{Combine, Extreme, Lane, Sum, covering_lines, keep_last, load, store},
};
use crate::{
    driver::{CACHE_LINE, Plane, Tile, WIDE_BLOCK_BYTES},
    isa::vectorized,
    loops::{self, BinaryLoop, Pairing},
    memory::prefetch,
};

type FoldLoop = unsafe fn(Plane, Tile, Direction, *mut u8);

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

    /// The sum as `int64` of boolean terms, which need not be widened first.
    pub(super) fn count() -> Self {
        Self { function: Binary::Add, dtype: DType::Int64, specialised: Some(count) }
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
    // SAFETY: booleans are bytes, and the fold writes one for each lane.
    let results = unsafe {
        fold::<u8, Extreme<ANY>>(terms, tile, direction, out);
        std::slice::from_raw_parts_mut(out, direction.lanes_and_terms(tile).0)
    };
    results.iter_mut().for_each(|result| *result = (*result != 0).into());
}

/// Counts true terms under the contract of [`Fold::tile`]. Lanes that lie across have under 256.
unsafe fn count(terms: Plane, tile: Tile, direction: Direction, out: *mut u8) {
    let out = out.cast::<i64>();
    // SAFETY: the caller vouches for the rows, and for a result for each lane.
    let row = move |row| unsafe { std::slice::from_raw_parts(terms.row(row), tile.cols) };
    vectorized!(move _ => match direction {
        Direction::Along => for lane in 0..tile.rows {
            let mut total = 0;
            for piece in row(lane).chunks(usize::from(u8::MAX) * CACHE_LINE) {
                let mut counts = [0; CACHE_LINE];
                let (lines, rest) = piece.as_chunks::<CACHE_LINE>();
                for line in lines {
                    count_into(&mut counts, line);
                }
                total += counts.iter().fold(0_u16, |sum, &count| sum + u16::from(count)) as i64;
                total += rest.iter().fold(0_u8, |sum, &term| sum + term.min(1)) as i64;
            }
            // SAFETY: as above.
            unsafe { out.add(lane).write(total) };
        },
        Direction::Across => for first in (0..tile.cols).step_by(4 * CACHE_LINE) {
            let mut counts = [0; 4 * CACHE_LINE];
            for number in 0..tile.rows {
                count_into(&mut counts, &row(number)[first..]);
            }
            for (lane, count) in (first..tile.cols).zip(counts) {
                // SAFETY: as above.
                unsafe { out.add(lane).write(count.into()) };
            }
        },
    });
}

#[inline(always)]
fn count_into(counts: &mut [u8], terms: &[u8]) {
    for (count, &term) in counts.iter_mut().zip(terms) {
        *count = count.wrapping_add(term.min(1));
    }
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
            Direction::Along => vectorized!(move simd => for row in 0..tile.rows {
                out.add(row).write(fold_run::<_, T, C>(simd, terms.row(row).cast(), tile.cols));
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
    // SAFETY: the whole lines and the last, overlapping one lie inside the run.
    unsafe {
        let mut line = match len / T::LEN {
            lines @ ..8 => fold_lines::<S, T, C>(simd, run, CACHE_LINE as isize, lines),
            lines => fold_long_run::<S, T, C>(simd, run, lines),
        };
        if let rest @ 1.. = len % T::LEN {
            let last = load(simd, run.add(len - T::LEN));
            let last = if C::IDEMPOTENT { last } else { keep_last::<S, T>(simd, last, rest) };
            line = C::lines(line, last);
        }
        C::collapse(line)
    }
}

/// Folds eight or more valid lines that follow one another.
#[inline(always)]
unsafe fn fold_long_run<S: Simd, T: Lane, C: Combine>(
    simd: S,
    run: *const T,
    lines: usize,
) -> T::Line<S> {
    /// The trees that are folded one after another, which bounds the rounding error of a sum.
    const GROUP: usize = 32;
    /// A page ahead, since the processor does not fetch past the end of one.
    const FETCH_DISTANCE: usize = 4 << 10;
    let trees = lines / 8;
    // Memory serves several streams faster than one, if each is long enough to be noticed.
    let in_streams = lines * CACHE_LINE > WIDE_BLOCK_BYTES;
    let (step, pitch) =
        if in_streams { (T::LEN, trees * CACHE_LINE) } else { (8 * T::LEN, CACHE_LINE) };
    // SAFETY: the trees cover the first `8 * trees` lines, and the last loop the rest.
    unsafe {
        let mut total = load(simd, run);
        for first in (0..trees).step_by(GROUP) {
            let mut group = total;
            for tree in first..trees.min(first + GROUP) {
                let start = run.add(tree * step);
                if !in_streams {
                    (0..8).for_each(|line| {
                        prefetch(
                            start.cast::<u8>().wrapping_add(FETCH_DISTANCE + line * CACHE_LINE),
                        )
                    });
                }
                let eight = fold_eight::<S, T, C>(simd, start, pitch as isize);
                group = if tree == first { eight } else { C::lines(group, eight) };
            }
            total = if first == 0 { group } else { C::lines(total, group) };
        }
        if !lines.is_multiple_of(8) {
            let rest = run.add(8 * trees * T::LEN);
            total =
                C::lines(total, fold_lines::<S, T, C>(simd, rest, CACHE_LINE as isize, lines % 8));
        }
        total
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

#[inline(always)]
unsafe fn fold_eight<S: Simd, T: Lane, C: Combine>(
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
