//! Quicksort and quickselect over integer keys, on threads.
//!
//! Every step keeps each earlier cut valid: all keys before it are less than all keys after it.
//! So a step may take in keys from neighbouring segments, and work on whole vectors alone.

use std::{ops::Range, sync::Mutex};

use super::{
    CHUNK,
    key::Bounds,
    machine::{BUFFERED, MAX_WINDOW, Machine, VectorKey},
    network::MAX_ROWS,
};
use crate::pool;

/// A long lane is cut into about this many segments for threads to share.
const SEGMENTS: usize = 32;

/// Segments shorter than this are not cut further for the sake of threads.
const SHORTEST_SHARED: usize = 1 << 12;

/// The places that must end up with the keys that a full sort would put there.
#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    /// Every place before this one.
    prefix: usize,
    /// And these, in increasing order.
    ranks: &'a [usize],
    /// The place of the first key at hand.
    origin: usize,
}

impl<'a> Goal<'a> {
    pub(super) fn prefix(prefix: usize) -> Self {
        Self { prefix, ranks: &[], origin: 0 }
    }

    pub(super) fn ranks(ranks: &'a [usize]) -> Self {
        Self { prefix: 0, ranks, origin: 0 }
    }

    /// The same goal, for the keys from `start` on.
    pub(super) fn skip(self, start: usize) -> Self {
        Self { origin: self.origin + start, ..self }
    }

    pub(super) fn touches(self, places: Range<usize>) -> bool {
        let before = |place| self.ranks.partition_point(|&rank| rank < self.origin + place);
        self.origin + places.start < self.prefix || before(places.start) < before(places.end)
    }
}

/// The keys between two cuts.
#[derive(Clone, Copy)]
struct Segment {
    start: usize,
    end: usize,
    /// No key is outside these, though none need reach them.
    bounds: Bounds<i64>,
    /// The partitions left before pivots are given up on.
    budget: u32,
}

impl Segment {
    fn len(self) -> usize {
        self.end - self.start
    }

    /// The same segment as a whole slice.
    fn alone(self) -> Self {
        Self { start: 0, end: self.len(), ..self }
    }
}

/// Puts keys in order, as far as a goal requires.
#[derive(Clone, Copy)]
pub(super) struct Quick<'a, K> {
    pub(super) machine: &'a dyn Machine<K>,
    pub(super) goal: Goal<'a>,
    /// Low bits that need not be ordered. Keys that differ only in these are never cut apart.
    pub(super) ignored: i64,
}

impl<K: VectorKey> Quick<'_, K> {
    pub(super) fn arrange(self, keys: &mut [K], bounds: Bounds<K>) {
        if keys.len() > self.window() {
            if keys.is_sorted() {
                return;
            } else if keys.is_sorted_by(|a, b| a >= b) {
                return keys.reverse();
            }
        }
        let bounds = Bounds { low: bounds.low.into(), high: bounds.high.into() };
        let all =
            Segment { start: 0, end: keys.len(), bounds, budget: 3 * keys.len().max(1).ilog2() };
        if keys.len() >= 4 * SHORTEST_SHARED && self.is_open(all) {
            self.share(keys, all)
        } else {
            self.finish(keys, all)
        }
    }

    fn window(self) -> usize {
        MAX_ROWS * self.machine.lanes()
    }

    fn skip(self, start: usize) -> Self {
        Self { goal: self.goal.skip(start), ..self }
    }

    fn is_open(self, segment: Segment) -> bool {
        let Segment { start, end, bounds, .. } = segment;
        end - start > 1 && bounds.low | self.ignored < bounds.high && self.goal.touches(start..end)
    }

    /// Cuts in rounds until the segments are short, and finishes each on one thread. The cuts
    /// depend on the keys alone, so a selection leaves the same order on any number of threads.
    fn share(self, keys: &mut [K], all: Segment) {
        let longest = (keys.len() / SEGMENTS).max(SHORTEST_SHARED);
        let (mut long, short) = (vec![(keys, all)], Mutex::new(Vec::new()));
        while !long.is_empty() {
            let (alone, next) = (long.len() == 1, Mutex::new(Vec::new()));
            pool::for_each_item(long.into_iter(), |(keys, segment)| {
                let bound = self.bound(keys, segment.bounds);
                let count = if alone {
                    self.partition_on_threads(keys, bound)
                } else {
                    self.machine.partition(keys, bound)
                };
                let sides = <[_; 2]>::from(keys.split_at_mut(count))
                    .into_iter()
                    .zip(cut(segment, count, bound));
                for (keys, side) in sides.filter(|&(_, side)| self.is_open(side)) {
                    let list = if side.len() > longest && side.budget > 0 { &next } else { &short };
                    list.lock().expect("pushing does not panic").push((keys, side));
                }
            });
            long = next.into_inner().expect("pushing does not panic");
        }
        let mut short = short.into_inner().expect("pushing does not panic");
        short.sort_unstable_by_key(|(keys, _)| std::cmp::Reverse(keys.len()));
        pool::for_each_item(short.into_iter(), |(keys, segment)| {
            self.skip(segment.start).finish(keys, segment.alone())
        });
    }

    /// Partitions each chunk by itself, and then swaps the keys that are on the wrong side.
    fn partition_on_threads(self, keys: &mut [K], bound: K) -> usize {
        let mut counts = vec![0; keys.len().div_ceil(CHUNK)];
        pool::for_each_item(keys.chunks_mut(CHUNK).zip(&mut counts), |(keys, count)| {
            *count = self.machine.partition(keys, bound)
        });
        let total = counts.iter().sum::<usize>();
        let (mut early, mut late, mut swaps) = (Vec::new(), Vec::new(), Vec::new());
        for (chunk, (keys, count)) in keys.chunks_mut(CHUNK).zip(counts).enumerate() {
            let cut = total.saturating_sub(chunk * CHUNK).min(keys.len());
            if count < cut {
                early.push(&mut keys[count..cut])
            } else {
                late.push(&mut keys[cut..count])
            }
        }
        while let Some((a, b)) = early.pop().zip(late.pop()) {
            let len = a.len().min(b.len());
            let ((a, more_early), (b, more_late)) = (a.split_at_mut(len), b.split_at_mut(len));
            swaps.push((a, b));
            early.extend((!more_early.is_empty()).then_some(more_early));
            late.extend((!more_late.is_empty()).then_some(more_late));
        }
        pool::for_each_item(swaps.into_iter(), |(a, b)| a.swap_with_slice(b));
        total
    }

    fn finish(self, keys: &mut [K], mut segment: Segment) {
        while self.is_open(segment) {
            let Segment { start, end, .. } = segment;
            if segment.len() <= self.window() {
                return self.sort_short(keys, start..end);
            } else if segment.budget == 0 {
                return keys[start..end].sort_unstable();
            }
            let bound = self.bound(&keys[start..end], segment.bounds);
            // The keys before the segment are below the bound, so these few stay where they are.
            let spare = segment.len().wrapping_neg() & (self.machine.lanes() - 1);
            let spare = if spare <= start && segment.len() <= BUFFERED { spare } else { 0 };
            let count = self.machine.partition(&mut keys[start - spare..end], bound) - spare;
            let [low, high] = cut(segment, count, bound);
            self.finish(keys, low);
            segment = high;
        }
    }

    /// Sorts a range that fits a window, with its neighbours for padding if it has enough.
    fn sort_short(self, keys: &mut [K], range: Range<usize>) {
        let window = range.len().next_power_of_two().max(2 * self.machine.lanes());
        if let Some(last) = keys.len().checked_sub(window) {
            return self.machine.sort_window(&mut keys[range.start.min(last)..][..window]);
        }
        let mut padded = [std::mem::MaybeUninit::uninit(); MAX_WINDOW];
        padded[..window].fill(std::mem::MaybeUninit::new(K::MAX));
        // SAFETY: the window has just been filled.
        let padded = unsafe { padded[..window].assume_init_mut() };
        padded[..keys.len()].copy_from_slice(keys);
        self.machine.sort_window(padded);
        keys.copy_from_slice(&padded[..keys.len()]);
    }

    /// A key near the median to cut below. It is above the lower bound, so a key that fills most
    /// of a segment is set apart by two cuts at most, and is then left alone.
    fn bound(self, keys: &[K], bounds: Bounds<i64>) -> K {
        // Steps of the golden ratio spread evenly and fall in with no period of the keys.
        let sample = |index: usize| {
            let fraction = ((keys.len() + index) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            keys[((u128::from(fraction) * keys.len() as u128) >> 64) as usize]
        };
        let median = if keys.len() <= BUFFERED {
            let middle = |a: K, b: K, c: K| a.min(b).max(a.max(b).min(c));
            let group = |first| middle(sample(first), sample(first + 1), sample(first + 2));
            middle(group(0), group(3), group(6))
        } else {
            let (mut samples, count) = ([K::MIN; 64], self.window().min(64));
            samples[..count].iter_mut().enumerate().for_each(|(index, key)| *key = sample(index));
            self.machine.sort_window(&mut samples[..count]);
            samples[count / 2]
        };
        K::truncate((median.into() & !self.ignored).max((bounds.low | self.ignored) + 1))
    }
}

/// The two sides of a segment that has `count` keys below `bound`.
fn cut<K: VectorKey>(segment: Segment, count: usize, bound: K) -> [Segment; 2] {
    let (Bounds { low, high }, bound) = (segment.bounds, bound.into());
    let (middle, budget) = (segment.start + count, segment.budget - 1);
    [
        Segment { end: middle, bounds: Bounds { low, high: bound - 1 }, budget, ..segment },
        Segment { start: middle, bounds: Bounds { low: bound, high }, budget, ..segment },
    ]
}
