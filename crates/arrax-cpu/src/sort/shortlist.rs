//! Finds the few least elements of a long lane in one pass over it.
//!
//! The pass keeps only the least key of each block. The `k` least elements all lie in the `k`
//! blocks whose least keys come first, and are no greater than the last of those keys.

use std::mem::MaybeUninit;

use arrax_base::Result;

use super::{
    CHUNK, Room,
    key::{Bits, Bounds, Coding, Key},
    lane::Lane,
    machine::Machine,
    positions::order,
    quick::Goal,
    rank_keys,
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
            let lane = lane.part(chunk * CHUNK, CHUNK);
            // SAFETY: the part has a whole block for each minimum.
            unsafe {
                match lane.stride {
                    1 => vectorized!(_ => find_minima(Lane { stride: 1, ..lane }, coding, minima)),
                    _ => find_minima(lane, coding, minima),
                }
            }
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
        for &block in &*blocks {
            let (start, mut room) = (block as usize * BLOCK, [MaybeUninit::uninit(); BLOCK]);
            // SAFETY: the block is a part of the lane.
            let (keys, Bounds { low, .. }) =
                unsafe { rank_keys(lane.part(start, BLOCK), coding, &mut room) };
            // The block's least key passes even if the lane has changed, so the list is long enough.
            let mut passing = vectorized!(_ => at_most(keys, limit.max(low)));
            while passing != 0 {
                let index = passing.trailing_zeros() as usize;
                list(keys[index], start + index);
                passing &= passing - 1;
            }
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
/// The lane must be readable, and have a whole block for each minimum.
#[inline(always)]
unsafe fn find_minima<T: Bits>(lane: Lane<T>, coding: Coding, minima: &mut [MaybeUninit<T::Key>]) {
    for (block, minimum) in minima.iter_mut().enumerate() {
        // The compiler would unroll a loop of known length, and then fail to vectorise it.
        let (block, mut least) = (lane.part(block * BLOCK, BLOCK), T::Key::MAX);
        for index in 0..block.len {
            // SAFETY: the index is within the block.
            least = least.min(unsafe { block.read(index) }.rank(coding));
        }
        minimum.write(least);
    }
}

/// A bit for each key of a block that is no greater than `limit`.
#[inline(always)]
fn at_most<K: Key>(keys: &[K], limit: K) -> u64 {
    let mut bits = 0;
    for (index, &key) in keys.iter().enumerate() {
        bits |= u64::from(key <= limit) << index;
    }
    bits
}
