//! Finds the stable order of keys by sorting words that hold a key above its position.
//!
//! A key that does not fit beside its position gives its leading bits. Those that then tie are
//! ordered by another round, which has only the bits that are left to tell apart.

use std::mem::MaybeUninit;

use super::{
    CHUNK,
    counting::Counts,
    key::{Bounds, Key},
    lane::{Lane, update},
    machine::Machine,
    quick::{Goal, Quick},
};
use crate::pool;

/// Ties this short are settled by comparing their keys.
const SHORT_TIE: usize = 8;

/// Fills `room` with the positions of `keys`, of which there is one at least, in stable order as
/// far as the goal requires.
pub(super) fn order<'a, K: Key>(
    machine: &dyn Machine<i64>,
    keys: &[K],
    bounds: Bounds<K>,
    goal: Goal<'_>,
    room: &'a mut [MaybeUninit<i64>],
) -> &'a mut [i64] {
    let room = &mut room[..keys.len()];
    if let Some(counts) = Counts::new(keys, bounds) {
        // SAFETY: the room is as long as the keys, and `place` fills it.
        return unsafe {
            counts.place(keys, Lane::over(room));
            room.assume_init_mut()
        };
    }
    let order = Order { machine, keys, position_bits: keys.len().next_power_of_two().ilog2() };
    let packing = order.packing(bounds);
    // SAFETY: the room is as long as the keys, and `fill` fills it.
    let words = unsafe {
        Lane::over(room).fill(keys, move |key, position| packing.word(key, position));
        room.assume_init_mut()
    };
    order.arrange(words, packing, goal);
    let mask = order.position_mask();
    update(words, move |word| word & mask);
    words
}

/// How a key and a position make a word, which is never negative.
#[derive(Clone, Copy)]
struct Packing<K> {
    bounds: Bounds<K>,
    dropped_bits: u32,
    position_bits: u32,
}

impl<K: Key> Packing<K> {
    #[inline(always)]
    fn word(self, key: K, position: usize) -> i64 {
        (key.above(self.bounds.low, self.dropped_bits) << self.position_bits | position as u64)
            as i64
    }
}

struct Order<'a, K> {
    machine: &'a dyn Machine<i64>,
    keys: &'a [K],
    position_bits: u32,
}

impl<K: Key> Order<'_, K> {
    fn position_mask(&self) -> i64 {
        (1 << self.position_bits) - 1
    }

    fn packing(&self, bounds: Bounds<K>) -> Packing<K> {
        let dropped_bits = (bounds.bits() + self.position_bits).saturating_sub(i64::BITS - 1);
        Packing { bounds, dropped_bits, position_bits: self.position_bits }
    }

    fn arrange(&self, words: &mut [i64], packing: Packing<K>, goal: Goal<'_>) {
        let (mask, exact) = (self.position_mask(), packing.dropped_bits == 0);
        let bounds = Bounds { low: 0, high: packing.word(packing.bounds.high, 0) | mask };
        Quick { machine: self.machine, goal, ignored: if exact { 0 } else { mask } }
            .arrange(words, bounds);
        if exact {
            return;
        } else if words.len() <= CHUNK {
            return self.settle_ties(words, goal);
        }
        let (mut parts, mut rest, mut start) = (Vec::new(), words, 0);
        while !rest.is_empty() {
            let last = rest.len().min(CHUNK) - 1;
            let (len, part) = (last + self.tie_length(&rest[last..]), start);
            start += len;
            parts.extend(rest.split_off_mut(..len).map(|words| (words, goal.skip(part))));
        }
        pool::for_each_item(parts.into_iter(), |(words, goal)| self.settle_ties(words, goal));
    }

    /// How many words at the start have the same leading bits.
    fn tie_length(&self, words: &[i64]) -> usize {
        words.iter().take_while(|&word| word ^ words[0] <= self.position_mask()).count()
    }

    fn settle_ties(&self, words: &mut [i64], goal: Goal<'_>) {
        let (mask, mut end) = (self.position_mask(), 0);
        let entry = |word: i64| (self.keys[(word & mask) as usize], (word & mask) as usize);
        while let Some(skipped) = words[end..].array_windows().position(|[a, b]| a ^ b <= mask) {
            let start = end + skipped;
            end = start + self.tie_length(&words[start..]);
            let tie = &mut words[start..end];
            if !goal.touches(start..end) {
                continue;
            } else if tie.len() <= SHORT_TIE {
                tie.sort_unstable_by_key(|&word| entry(word));
                continue;
            }
            let packing = self.packing(
                tie.iter().fold(Bounds::EMPTY, |bounds, &word| bounds.with(entry(word).0)),
            );
            for word in &mut *tie {
                let (key, position) = entry(*word);
                *word = packing.word(key, position);
            }
            self.arrange(tie, packing, goal.skip(start));
        }
    }
}
