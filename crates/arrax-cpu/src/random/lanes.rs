//! The distributions in which an element depends on those before it in its lane.

use std::mem::MaybeUninit;

use arrax_base::{Result, kernel::Draw};

use super::{CHUNK, Sampler, counts::Binomial, each_element, philox, read};
use crate::{Operand, memory::Scratch};

/// A shuffle of part of a population keeps only the places that it moves, if the population is
/// this many times larger.
const SPARSE_RATIO: usize = 16;

/// Shares out trials in whole lanes of `shape`, from element `first` on.
///
/// # Safety
///
/// The inputs must be as [`read`] needs them.
pub(super) unsafe fn multinomial(
    draw: Draw,
    inputs: &[Operand<'_>],
    shape: &[usize],
    first: usize,
    output: &mut [MaybeUninit<u64>],
) {
    let length = shape[shape.len() - 1];
    let (mut trials, mut probabilities) = ([0; CHUNK], [0; CHUNK]);
    let (mut place, mut trials_left, mut probability_left) = (0, 0, 1.0);
    for (output, first) in output.chunks_mut(CHUNK).zip((first..).step_by(CHUNK)) {
        // SAFETY: the caller vouches for the inputs.
        unsafe {
            read(&inputs[0], shape, first, &mut trials[..output.len()]);
            read(&inputs[1], shape, first, &mut probabilities[..output.len()]);
        }
        each_element(draw, first, output.len(), |at, words| {
            if place == 0 {
                (trials_left, probability_left) = (trials[at], 1.0);
            }
            place = if place + 1 == length { 0 } else { place + 1 };
            let probability = f64::from_bits(probabilities[at]);
            let count = if place == 0 || trials_left == 0 {
                trials_left
            } else {
                let share = probability / f64::max(probability_left, probability);
                Binomial::new([trials_left, share.to_bits()]).draw(words)
            };
            (trials_left, probability_left) = (trials_left - count, probability_left - probability);
            output[at].write(count);
        });
    }
}

/// Shuffles into whole lanes of `length`, from element `first` on.
pub(super) fn shuffle(
    draw: Draw,
    population: usize,
    length: usize,
    first: usize,
    output: &mut [MaybeUninit<u64>],
) -> Result<()> {
    let is_sparse = population / SPARSE_RATIO > length;
    let spare = if is_sparse { 4 * length.next_power_of_two() } else { population };
    let mut scratch = (length < population).then(|| Scratch::<u64>::new(spare)).transpose()?;
    for (lane, first) in output.chunks_mut(length).zip((first..).step_by(length)) {
        let Some(scratch) = &mut scratch else {
            let deck = filled(lane, |place| place as u64);
            swaps(draw, population, first, length, |place, other| deck.swap(place, other));
            continue;
        };
        if is_sparse {
            let mut deck = SparseDeck(filled(scratch.as_uninit(), |_| 0).as_chunks_mut().0);
            swaps(draw, population, first, length, |place, other| {
                let displaced = deck.get(place as u64);
                lane[place].write(deck.replace(other as u64, displaced));
            });
        } else {
            let deck = filled(scratch.as_uninit(), |place| place as u64);
            swaps(draw, population, first, length, |place, other| deck.swap(place, other));
            lane.write_copy_of_slice(&deck[..length]);
        }
    }
    Ok(())
}

/// The first `length` steps of Fisher and Yates. Drawing ahead lets the cache misses overlap.
#[inline(always)]
fn swaps(
    draw: Draw,
    population: usize,
    first: usize,
    length: usize,
    mut swap: impl FnMut(usize, usize),
) {
    let mut others = [0; CHUNK];
    for start in (0..length).step_by(CHUNK) {
        let count = CHUNK.min(length - start);
        let last = |at| (population - 1 - start - at) as u64;
        philox::integers(draw, first + start, count, last, |at, distance| {
            others[at] = start + at + distance as usize;
        });
        others[..count].iter().zip(start..).for_each(|(&other, place)| swap(place, other));
    }
}

fn filled(slots: &mut [MaybeUninit<u64>], value: impl Fn(usize) -> u64) -> &mut [u64] {
    for (place, slot) in slots.iter_mut().enumerate() {
        slot.write(value(place));
    }
    // SAFETY: every slot has just been written.
    unsafe { slots.assume_init_mut() }
}

/// A hash table, half full at most, of `[place + 1, number]` for places that hold another's number.
struct SparseDeck<'a>(&'a mut [[u64; 2]]);

impl SparseDeck<'_> {
    /// The slot of a place, or the empty one where it would go.
    fn slot(&self, place: u64) -> usize {
        let mask = self.0.len() - 1;
        let mut slot = place.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32) as usize & mask;
        while self.0[slot][0] != 0 && self.0[slot][0] != place + 1 {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn get(&self, place: u64) -> u64 {
        Self::number(place, self.0[self.slot(place)])
    }

    fn replace(&mut self, place: u64, number: u64) -> u64 {
        let slot = self.slot(place);
        Self::number(place, std::mem::replace(&mut self.0[slot], [place + 1, number]))
    }

    fn number(place: u64, [key, number]: [u64; 2]) -> u64 {
        if key == 0 { place } else { number }
    }
}
