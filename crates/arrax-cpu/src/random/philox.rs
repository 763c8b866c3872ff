//! The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (2011).

use arrax_base::kernel::Draw;

use super::CHUNK;
use crate::isa::vectorized;

/// 128 random bits, the low half first.
pub(super) type Block = [u64; 2];

const LOW_HALF: u64 = u32::MAX as u64;

/// The low half of the counter for an index and a step.
#[inline(always)]
pub(super) fn place(index: usize, step: u16) -> u64 {
    index as u64 | u64::from(step) << 48
}

/// The 32-bit words are kept in 64 bits, which is how vector units multiply them.
#[inline(always)]
fn block(draw: Draw, place: u64) -> Block {
    let mut words = [place, place >> 32, draw.number, draw.number >> 32];
    for round in 0..10 {
        let keys = [
            draw.key.wrapping_add(round * 0x9e37_79b9),
            (draw.key >> 32).wrapping_add(round * 0xbb67_ae85),
        ];
        let (a, b) = ((words[0] & LOW_HALF) * 0xd251_1f53, (words[2] & LOW_HALF) * 0xcd9e_8d57);
        words = [b >> 32 ^ words[1] ^ keys[0], b, a >> 32 ^ words[3] ^ keys[1], a];
    }
    [words[0] & LOW_HALF | words[1] << 32, words[2] & LOW_HALF | words[3] << 32]
}

/// The blocks at step 0 for the indices from `first` on.
pub(super) fn consecutive(draw: Draw, first: usize, blocks: &mut [Block]) {
    vectorized!(move _ => for (offset, bits) in blocks.iter_mut().enumerate() {
        *bits = block(draw, place(first + offset, 0));
    });
}

/// The blocks at one step for any indices.
pub(super) fn scattered(draw: Draw, indices: &[usize], step: u16, blocks: &mut [Block]) {
    vectorized!(move _ => for (bits, &index) in blocks.iter_mut().zip(indices) {
        *bits = block(draw, place(index, step));
    });
}

/// A number strictly between 0 and 1.
#[inline(always)]
pub(super) fn open_unit(word: u64) -> f64 {
    f64::from_bits(1.0_f64.to_bits() | word >> 12) - (1.0 - f64::EPSILON / 2.0)
}

/// The words of one element.
pub(super) struct Words {
    draw: Draw,
    index: usize,
    block: Block,
    used: usize,
}

impl Words {
    /// Starts from the element's first block, which is cheaper to make many at a time.
    #[inline(always)]
    pub(super) fn new(draw: Draw, index: usize, block: Block) -> Self {
        Self { draw, index, block, used: 0 }
    }

    #[inline(always)]
    fn next(&mut self) -> u64 {
        if self.used >= 2 && self.used.is_multiple_of(2) {
            self.block = later_block(self.draw, place(self.index, (self.used / 2) as u16));
        }
        self.used += 1;
        self.block[(self.used - 1) % 2]
    }

    /// A number strictly between 0 and 1.
    #[inline(always)]
    pub(super) fn unit(&mut self) -> f64 {
        open_unit(self.next())
    }
}

/// Visits up to [`CHUNK`] elements from `first` on, each with an integer from 0 to its `last`.
///
/// This is Lemire's multiplication with rejection, which has no bias. The first word is packed.
#[inline(always)]
pub(super) fn integers(
    draw: Draw,
    first: usize,
    count: usize,
    last: impl Fn(usize) -> u64,
    mut visit: impl FnMut(usize, u64),
) {
    let mut blocks = [[0; 2]; CHUNK / 2 + 1];
    consecutive(draw, first / 2, &mut blocks[..(first % 2 + count).div_ceil(2)]);
    for (at, &word) in blocks.as_flattened()[first % 2..][..count].iter().enumerate() {
        let (last, product) = (last(at), scaled(word, last(at)));
        let is_fair = product as u64 > last;
        visit(
            at,
            if is_fair { (product >> 64) as u64 } else { settle(draw, first + at, word, last) },
        );
    }
}

#[inline(always)]
fn scaled(word: u64, last: u64) -> u128 {
    u128::from(word) * u128::from(last) + u128::from(word)
}

/// Replaces a word for as long as it is one of those that would favour some integers.
#[cold]
pub(super) fn settle(draw: Draw, index: usize, mut word: u64, last: u64) -> u64 {
    let surplus = last.checked_add(1).map_or(0, |count| count.wrapping_neg() % count);
    let mut words = Words { draw, index, block: [0; 2], used: 2 };
    while (scaled(word, last) as u64) < surplus {
        word = words.next();
    }
    (scaled(word, last) >> 64) as u64
}

#[inline(never)]
fn later_block(draw: Draw, place: u64) -> Block {
    block(draw, place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_published_answers() {
        let zeros = block(Draw { key: 0, number: 0 }, 0);
        assert_eq!(zeros, [0xe169_c58d_6627_e8d5, 0x9b00_dbd8_bc57_ac4c]);
        let digits_of_pi = Draw { key: 0x299f_31d0_a409_3822, number: 0x0370_7344_1319_8a2e };
        let found = block(digits_of_pi, 0x85a3_08d3_243f_6a88);
        assert_eq!(found, [0x94fd_cceb_d16c_fe09, 0x2412_6ea1_5001_e420]);
    }

    #[test]
    fn vectors_agree_with_single_blocks() {
        let (draw, first) = (Draw { key: u64::MAX, number: 7 }, (1 << 32) - 20);
        crate::isa::on_each_isa(|| {
            let mut blocks = [[0; 2]; 67];
            consecutive(draw, first, &mut blocks);
            assert_eq!(blocks, std::array::from_fn(|at| block(draw, (first + at) as u64)));
        });
    }
}
