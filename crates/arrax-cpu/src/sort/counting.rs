//! Sorts keys that lie in a narrow range by counting them.

use super::{
    CHUNK,
    key::{Bounds, Key},
    lane::Lane,
    machine::VectorKey,
};
use crate::pool;

/// With more bits than this the counts fall out of the cache.
const MAX_BITS: u32 = 17;

/// Each possible key costs about as much as this many keys that are there.
const KEYS_PER_COUNT: usize = 4;

/// A sorting network is faster for a lane shorter than this.
const SHORTEST: usize = 256;

/// How often each key occurs in each part of a lane.
pub(super) struct Counts<K> {
    low: K,
    /// The possible keys.
    range: usize,
    /// The length of a part.
    part: usize,
    /// For each part, the count of each key.
    counts: Vec<usize>,
}

impl<K: Key> Counts<K> {
    /// Counts the keys, if their range is narrow enough for that to pay.
    pub(super) fn new(keys: &[K], bounds: Bounds<K>) -> Option<Self> {
        if keys.len() < SHORTEST || bounds.bits() > MAX_BITS {
            return None;
        }
        let (low, range) = (bounds.low, bounds.high.above(bounds.low, 0) as usize + 1);
        let affordable = keys.len() / (range * KEYS_PER_COUNT);
        if affordable == 0 {
            return None;
        }
        let parts = affordable.min(keys.len().div_ceil(CHUNK)).min(pool::thread_count());
        let (part, mut counts) = (keys.len().div_ceil(parts), vec![0; parts * range]);
        pool::for_each_item(keys.chunks(part).zip(counts.chunks_mut(range)), |(keys, counts)| {
            // Counting elsewhere keeps threads off each other's cache lines.
            let mut own = vec![0; range];
            keys.iter().for_each(|key| own[key.above(low, 0) as usize] += 1);
            counts.copy_from_slice(&own);
        });
        Some(Self { low, range, part, counts })
    }

    /// Turns each count into the place of the first such key of that part.
    fn accumulate(&mut self) {
        let mut total = 0;
        for key in 0..self.range {
            for count in self.counts[key..].iter_mut().step_by(self.range) {
                total += std::mem::replace(count, total);
            }
        }
    }

    /// Writes the positions of the keys that were counted, in stable order.
    ///
    /// # Safety
    ///
    /// `keys` must be those keys, and `order` writable and as long.
    pub(super) unsafe fn place(mut self, keys: &[K], order: Lane<i64>) {
        self.accumulate();
        let (low, part) = (self.low, self.part);
        pool::for_each_item(
            keys.chunks(part).zip(self.counts.chunks(self.range)).enumerate(),
            |(index, (keys, places))| {
                let mut places = places.to_vec();
                for (position, key) in (index * part..).zip(keys) {
                    let place = &mut places[key.above(low, 0) as usize];
                    // SAFETY: the counts give each key a place of its own, below the length.
                    unsafe { order.write(*place, position as i64) };
                    *place += 1;
                }
            },
        );
    }
}

impl<K: VectorKey> Counts<K> {
    /// Overwrites the keys that were counted with the same keys in order.
    pub(super) fn fill(mut self, keys: &mut [K]) {
        self.accumulate();
        let (starts, len) = (&self.counts[..self.range], keys.len());
        pool::for_each_item(keys.chunks_mut(CHUNK).enumerate(), |(chunk, keys)| {
            let (origin, mut done) = (chunk * CHUNK, 0);
            let mut key = starts.partition_point(|&start| start <= origin) - 1;
            while done < keys.len() {
                let end = (starts.get(key + 1).unwrap_or(&len) - origin).min(keys.len());
                keys[done..end].fill(K::truncate(self.low.into() + key as i64));
                (done, key) = (end, key + 1);
            }
        });
    }
}
