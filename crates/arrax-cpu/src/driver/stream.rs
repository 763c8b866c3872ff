//! Operands that are too large for the caches.

use std::ops::Range;

use arrax_base::Result;
use smallvec::SmallVec;

use super::{
    CACHE_LINE, Frame, Pitch, Program, Space, Tile, Walk,
    outlet::{Ahead, HAS_STREAMING_STORES, Outlet},
    work,
};
use crate::memory::{cache_size, prefetch};

/// Operands of this size in all are fetched ahead of the steps that use them.
pub(crate) const FETCHED_FROM: usize = 12 << 20;

/// A smaller output stays in cache whatever is read.
pub(crate) const LEAST_BYPASSING: usize = 2 << 20;

/// The size of the tiles that go past the caches, given the streams that are read. With larger
/// ones, reads and writes take turns.
pub(crate) fn bypassing_tile_bytes(streams: usize) -> usize {
    match streams {
        0 => 16 << 10,
        1 => 2 << 10,
        _ => 1 << 10,
    }
}

/// Whether results should bypass the caches, given the bytes that a kernel reads and the size of
/// what it writes to. That counts twice: its memory was last used for an older result.
///
/// Ordinary stores are up to three times as fast while some of their lines are still found in cache.
pub(crate) fn overflows_cache(read: usize, written: usize) -> bool {
    HAS_STREAMING_STORES && read.saturating_add(written.saturating_mul(2)) >= 2 * cache_size()
}

/// How many parts of the operands a thread goes through side by side. Memory serves several
/// streams faster than one.
fn parts_for(streams: usize) -> usize {
    (8 / streams.max(1)).clamp(1, 3)
}

/// An operand that follows another by no more than this finds its elements still in cache.
const SAME_STREAM_BYTES: usize = 256 << 10;

/// The operands of a space that are gone through once, in order, and come from main memory.
#[derive(Default)]
pub(crate) struct Streams {
    /// The number of each operand, and the bytes between its elements.
    operands: Vec<(usize, usize)>,
}

impl Streams {
    /// The streams among the first `count` operands of a space.
    pub(crate) fn among(space: &Space, count: usize) -> Self {
        let stream = |operand| {
            let step = usize::try_from(space.stride(operand, space.axes().next())).ok()?;
            let is_counter = space.starts()[operand].is_null();
            ((1..=16).contains(&step) && !is_counter && !space.repeats(operand))
                .then_some((operand, step))
        };
        let mut operands = Vec::<(usize, usize)>::new();
        for (operand, step) in (0..count).filter_map(stream) {
            // Shifted views of one array, as in a stencil, are one stream: the one that leads.
            let start = |operand: usize| space.starts()[operand].addr();
            let is_near = |known: &&mut (usize, usize)| {
                known.1 == step && start(known.0).abs_diff(start(operand)) <= SAME_STREAM_BYTES
            };
            match operands.iter_mut().find(is_near) {
                Some(known) if start(operand) > start(known.0) => known.0 = operand,
                Some(_) => {}
                None => operands.push((operand, step)),
            }
        }
        Self { operands }
    }

    /// The bytes that they take for each element.
    pub(crate) fn bytes_each(&self) -> usize {
        self.operands.iter().map(|&(_, step)| step).sum()
    }

    pub(crate) fn len(&self) -> usize {
        self.operands.len()
    }

    pub(crate) fn contains(&self, operand: usize) -> bool {
        self.operands.iter().any(|&(own, _)| own == operand)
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

/// A map whose tiles are computed in cache, and then sent past it to the output.
pub(crate) struct Bypass<'a> {
    pub walk: &'a Walk<'a>,
    /// A program without a target, whose results have contiguous rows.
    pub program: &'a Program,
    pub inputs: &'a Streams,
    /// The number of the output among the operands, and its pitch. Its rows are contiguous.
    pub target: (usize, Pitch),
}

impl Bypass<'_> {
    /// Writes some tiles of the output.
    ///
    /// # Safety
    ///
    /// The operands of the walk must be valid, and these tiles of the output this call's alone.
    pub(crate) unsafe fn run(&self, tiles: Range<usize>) -> Result<()> {
        let Self { walk, program, inputs, target: (target, pitch) } = *self;
        let (mut frame, size) = (Frame::new(program)?, pitch.col as usize);
        let count = parts_for(inputs.len() + 1);
        let part = |index| {
            let own = work::part(tiles.len(), count, index);
            (own.len(), walk.cursor(tiles.start + own.start), Outlet::new())
        };
        let mut parts: SmallVec<[_; 4]> = (0..count).map(part).collect();
        for round in 0..tiles.len().div_ceil(count) {
            for (_, cursor, outlet) in parts.iter_mut().filter(|(len, ..)| round < *len) {
                let (tile, to) = (cursor.tile, pitch.at(cursor.addresses[target]));
                // SAFETY: the caller vouches for the tile.
                let from = unsafe { frame.evaluate(&cursor.addresses, tile) };
                let is_one_run = from.pitch.is_flat(tile.cols) && pitch.is_flat(tile.cols);
                let Tile { rows, cols } = if is_one_run { Tile::row(tile.len()) } else { tile };
                walk.advance(cursor);
                // The next tile comes in while this one goes out.
                let next =
                    inputs.operands.iter().map(|&(input, step)| (cursor.addresses[input], step));
                let mut ahead = Ahead::new(next, size);
                for row in 0..rows {
                    // SAFETY: as above, and the results lie in the frame or in an input.
                    unsafe { outlet.write(from.row(row), to.row(row), cols * size, &mut ahead) };
                }
            }
        }
        Ok(())
    }
}
