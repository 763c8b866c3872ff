//! Operands that are too large for the caches.

use super::{CACHE_LINE, Space};
use crate::memory::prefetch;

/// Operands of this size in all are fetched ahead of the steps that use them.
const FETCHED_FROM: usize = 12 << 20;

/// An operand that follows another by no more than this finds its elements still in cache.
const SAME_STREAM_BYTES: usize = 256 << 10;

/// The operands of a space that are gone through once, in order, and come from main memory.
#[derive(Default)]
pub(crate) struct Streams {
    /// The number of each operand, and the bytes between its elements.
    operands: Vec<(usize, usize)>,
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
        let bytes = operands.iter().map(|&(_, step)| step).sum::<usize>().saturating_mul(len);
        if bytes < FETCHED_FROM { Self::default() } else { Self { operands } }
    }

    pub(crate) fn len(&self) -> usize {
        self.operands.len()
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
