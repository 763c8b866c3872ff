//! Operands that are too large for the caches.

use std::{cell::RefCell, ops::Range};

use super::{CACHE_LINE, Plane, Space, Tile};
use crate::memory::prefetch;

/// Operands of this size in all are fetched ahead of the steps that use them.
const FETCHED_FROM: usize = 12 << 20;

/// Operands of this size in all would push the output from the last cache before it is read.
const BYPASSED_FROM: usize = 40 << 20;

/// The operands of a space that are gone through once, in order, and come from main memory.
#[derive(Default)]
pub(crate) struct Streams {
    /// The number of each operand, and the bytes between its elements.
    operands: Vec<(usize, usize)>,
    bytes: usize,
}

impl Streams {
    /// The streams among the first `count` operands of a space of `len` elements.
    pub(crate) fn among(space: &Space, count: usize, len: usize) -> Self {
        let stream = |operand| {
            let step = usize::try_from(space.stride(operand, space.axes().next())).ok()?;
            let is_counter = space.starts()[operand].is_null();
            ((1..=16).contains(&step) && !is_counter && !space.repeats(operand))
                .then_some((operand, step))
        };
        if len.saturating_mul(16 * count) < FETCHED_FROM {
            return Self::default();
        }
        let operands: Vec<_> = (0..count).filter_map(stream).collect();
        let bytes = operands.iter().map(|&(_, step)| step).sum::<usize>().saturating_mul(len);
        if bytes < FETCHED_FROM { Self::default() } else { Self { operands, bytes } }
    }

    pub(crate) fn len(&self) -> usize {
        self.operands.len()
    }

    /// Whether an output is better written through a [`CacheBypass`].
    pub(crate) fn overflow_caches(&self) -> bool {
        cfg!(target_arch = "x86_64") && self.bytes >= BYPASSED_FROM
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.operands.retain(|&(operand, _)| keep(operand));
    }

    /// Asks for `len` elements of each stream, from `skipped` elements past its address.
    #[inline]
    pub(super) fn fetch(&self, addresses: &[*mut u8], skipped: usize, len: usize) {
        for &(operand, step) in &self.operands {
            let start = addresses[operand].wrapping_add(skipped * step);
            for line in 0..(len * step).div_ceil(CACHE_LINE) {
                prefetch(start.wrapping_add(line * CACHE_LINE));
            }
        }
    }
}

/// Memory that this thread will need for its next block of a pipeline. Each step of the present
/// block fetches a little of it, so that memory is not idle while the block is in cache.
pub(crate) struct Backlog(());

thread_local!(static BACKLOG: RefCell<Vec<Range<*const u8>>> = const { RefCell::new(Vec::new()) });

impl Backlog {
    /// About as many lines as a core can have on their way at once.
    const LINES_PER_STEP: usize = 24;

    /// The backlog lasts until the result is dropped.
    pub(crate) fn set(ranges: impl Iterator<Item = Range<*const u8>>) -> Self {
        BACKLOG.with_borrow_mut(|backlog| backlog.extend(ranges));
        Self(())
    }

    /// Fetches the share of a step over `len` elements.
    #[inline]
    pub(super) fn advance(len: usize) {
        const LEAST_STEP: usize = 256;
        if len < LEAST_STEP {
            return;
        }
        BACKLOG.with_borrow_mut(|backlog| {
            let Some(range) = backlog.last_mut() else { return };
            (0..Self::LINES_PER_STEP)
                .for_each(|line| prefetch(range.start.wrapping_add(line * CACHE_LINE)));
            range.start = range.start.wrapping_add(Self::LINES_PER_STEP * CACHE_LINE);
            backlog.pop_if(|range| range.start >= range.end);
        });
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        BACKLOG.with_borrow_mut(Vec::clear);
    }
}

/// Writes tiles to memory without first reading the lines that they replace. Other threads are
/// sure to see them once it is dropped.
#[derive(Default)]
pub(crate) struct CacheBypass(());

impl CacheBypass {
    /// Copies a tile of contiguous rows.
    ///
    /// # Safety
    ///
    /// The planes must be disjoint and valid for the tile, and `to` untouched until the drop.
    pub(crate) unsafe fn copy(&self, from: Plane, to: Plane, mut tile: Tile) {
        if from.pitch.is_flat(tile.cols) && to.pitch.is_flat(tile.cols) {
            tile = Tile::row(tile.len());
        }
        let bytes = tile.cols * to.pitch.col.unsigned_abs();
        for row in 0..tile.rows {
            let (from, to) = (from.row(row), to.row(row));
            let head = (to.addr().wrapping_neg() % CACHE_LINE).min(bytes);
            let tail = bytes - (bytes - head) % CACHE_LINE;
            // SAFETY: the three parts make up the row, and the middle one is whole aligned lines.
            unsafe {
                for edge in [0..head, tail..bytes].into_iter().filter(|edge| !edge.is_empty()) {
                    to.add(edge.start).copy_from_nonoverlapping(from.add(edge.start), edge.len());
                }
                for line in (head..tail).step_by(CACHE_LINE) {
                    write_line(from.add(line), to.add(line));
                }
            }
        }
    }
}

impl Drop for CacheBypass {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has the instruction.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        };
    }
}

/// Copies valid bytes over an aligned cache line.
#[inline(always)]
unsafe fn write_line(from: *const u8, to: *mut u8) {
    #[cfg(target_arch = "x86_64")]
    for part in 0..CACHE_LINE / 16 {
        use std::arch::x86_64::{__m128i, _mm_stream_si128};
        // SAFETY: the caller vouches for both lines, and every x86-64 processor has the instruction.
        unsafe {
            _mm_stream_si128(
                to.cast::<__m128i>().add(part),
                from.cast::<__m128i>().add(part).read_unaligned(),
            )
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller vouches for both lines.
    unsafe {
        to.copy_from_nonoverlapping(from, CACHE_LINE)
    };
}
