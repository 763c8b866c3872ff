//! Packs booleans eight to a byte.

use std::mem::MaybeUninit;

use fearless_simd::{Simd, prelude::*, u8x64};

use crate::isa::vectorized;

/// Packs each lane of `length` booleans, and fills its last byte up with zeros.
pub(super) fn pack(truths: &[u8], length: usize, little: bool, out: &mut [MaybeUninit<u8>]) {
    if truths.is_empty() {
        return;
    }
    // Lanes that end on a byte may as well be one.
    let length = if length.is_multiple_of(8) { truths.len() } else { length };
    let lanes = truths.chunks(length).zip(out.chunks_mut(length.div_ceil(8)));
    vectorized!(move simd => for (truths, bytes) in lanes {
        let (whole, rest) = truths.as_chunks();
        let (words, last) = bytes.split_at_mut(whole.len() * 8);
        for (truths, bytes) in whole.iter().zip(words.as_chunks_mut::<8>().0) {
            *bytes = word(simd, truths, little).map(MaybeUninit::new);
        }
        let mut padded = [0; 64];
        padded[..rest.len()].copy_from_slice(rest);
        last.write_copy_of_slice(&word(simd, &padded, little)[..last.len()]);
    });
}

#[inline(always)]
fn word(simd: impl Simd, truths: &[u8; 64], little: bool) -> [u8; 8] {
    let bits = !u8x64::from_slice(simd, truths).simd_eq(0).to_bitmask();
    if little { bits.to_le_bytes() } else { bits.reverse_bits().to_be_bytes() }
}
