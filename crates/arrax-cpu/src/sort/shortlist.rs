//! Finds the few least elements of a long lane in one pass over it.
//!
//! The pass keeps only the least key of each block. The `k` least elements all lie in the `k`
//! blocks whose least keys come first, and are no greater than the last of those keys.

use arrax_base::Result;

use super::{
    CHUNK, Room,
    key::{Bits, Bounds, Coding, Key},
    lane::Lane,
    machine::Machine,
    positions::order,
    quick::Goal,
};
use crate::{isa::vectorized, pool};

const BLOCK: usize = 64;

/// Whether a shortlist for `wanted` elements out of `len` is faster than a selection.
pub(super) fn pays(wanted: usize, len: usize) -> bool {
    wanted <= len / (2 * BLOCK)
}

/// Elements that include the least ones of a lane, in the order of the lane.
pub(super) struct Shortlist<K> {
    pub(super) keys: Vec<K>,
    pub(super) positions: Vec<usize>,
    minima: Room<K>,
    blocks: Room<i64>,
}

impl<K: Key> Shortlist<K> {
    pub(super) fn new() -> Self {
        Self { keys: Vec::new(), positions: Vec::new(), minima: Room::new(), blocks: Room::new() }
    }

    /// Lists `wanted` elements at least, where that number [`pays`] and is not zero.
    ///
    /// # Safety
    ///
    /// The lane must be readable.
    pub(super) unsafe fn draw<T: Bits<Key = K>>(
        &mut self,
        machine: &dyn Machine<i64>,
        lane: Lane<T>,
        coding: Coding,
        wanted: usize,
    ) -> Result<Bounds<K>> {
        let whole = lane.len / BLOCK;
        let minima = self.minima.take(whole)?;
        pool::for_each_item(minima.chunks_mut(CHUNK / BLOCK).enumerate(), |(chunk, minima)| {
            vectorized!(_ => {
                let (lane, coding) = (lane, coding);
                for (block, minimum) in minima.iter_mut().enumerate() {
                    // SAFETY: the block is a whole one.
                    minimum.write(least(&unsafe { block_keys(lane, chunk * CHUNK + block * BLOCK, coding) }));
                }
            });
        });
        // SAFETY: every chunk has been written.
        let minima = unsafe { minima.assume_init_ref() };
        let bounds = minima.iter().fold(Bounds::EMPTY, |bounds, &key| bounds.with(key));
        let blocks =
            &mut order(machine, minima, bounds, Goal::prefix(wanted), self.blocks.take(whole)?)
                [..wanted];
        let limit = minima[blocks[wanted - 1] as usize];
        blocks.sort_unstable();

        self.keys.clear();
        self.positions.clear();
        let mut bounds = Bounds::EMPTY;
        let mut list = |key, position| {
            bounds = bounds.with(key);
            self.keys.push(key);
            self.positions.push(position);
        };
        for start in blocks.iter().map(|&block| block as usize * BLOCK) {
            // SAFETY: the block is a whole one.
            let keys = vectorized!(_ => unsafe { block_keys(lane, start, coding) });
            // The block's least key passes even if the lane has changed, so the list is long enough.
            let limit = limit.max(least(&keys));
            keys.into_iter()
                .zip(start..)
                .filter(|&(key, _)| key <= limit)
                .for_each(|(key, position)| list(key, position));
        }
        // SAFETY: the positions are within the lane.
        let rest = (whole * BLOCK..lane.len)
            .map(|position| (unsafe { lane.read(position) }.rank(coding), position));
        rest.filter(|&(key, _)| key < limit).for_each(|(key, position)| list(key, position));
        Ok(bounds)
    }
}

/// # Safety
///
/// The lane must be readable, and have a whole block from `start` on.
#[inline(always)]
unsafe fn block_keys<T: Bits>(lane: Lane<T>, start: usize, coding: Coding) -> [T::Key; BLOCK] {
    let mut keys = [T::Key::MAX; BLOCK];
    for (index, key) in keys.iter_mut().enumerate() {
        // SAFETY: as the caller promises.
        *key = unsafe { lane.read(start + index) }.rank(coding);
    }
    keys
}

#[inline(always)]
fn least<K: Key>(keys: &[K; BLOCK]) -> K {
    let mut least = K::MAX;
    for &key in keys {
        least = least.min(key);
    }
    least
}
