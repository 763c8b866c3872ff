//! The rearrangements of vector lanes that sorting and compressing are made of.
//!
//! The 512-bit vectors use portable operations, so tests can run them on any processor. They are
//! not inlined there, since their emulation is enormous.

use fearless_simd::{Simd, i32x16, i64x8, prelude::*};

/// A vector of 32-bit or 64-bit integers.
pub(crate) trait Shuffle<S: Simd>: SimdInt<S> {
    /// Trades the lanes of `self` whose index has the bit `BIT` for those of `other` without it.
    #[cfg_attr(not(test), inline(always))]
    #[cfg_attr(test, inline(never))]
    fn exchange<const BIT: usize>(self, other: Self) -> (Self, Self) {
        let low = const { byte_indices(Self::LEN, Move::Exchange(BIT, 0)) };
        let high = const { byte_indices(Self::LEN, Move::Exchange(BIT, BIT)) };
        (pick(self, other, &low), pick(self, other, &high))
    }

    /// Interleaves the first halves, and the second halves, of each group of `2 * BIT` lanes.
    #[cfg_attr(not(test), inline(always))]
    #[cfg_attr(test, inline(never))]
    fn zip<const BIT: usize>(self, other: Self) -> (Self, Self) {
        let low = const { byte_indices(Self::LEN, Move::Zip(BIT, 0)) };
        let high = const { byte_indices(Self::LEN, Move::Zip(BIT, BIT)) };
        (pick(self, other, &low), pick(self, other, &high))
    }

    /// Reverses each group of `2 * BIT` lanes.
    #[cfg_attr(not(test), inline(always))]
    #[cfg_attr(test, inline(never))]
    fn mirror<const BIT: usize>(self) -> Self {
        pick(self, self, &const { byte_indices(Self::LEN, Move::Mirror(BIT)) })
    }

    /// The lesser and the greater of each pair of lanes.
    #[cfg_attr(not(test), inline(always))]
    #[cfg_attr(test, inline(never))]
    fn order(self, other: Self) -> (Self, Self) {
        (self.min(other), self.max(other))
    }

    /// A vector that starts with the lanes whose bits are set, in order, and one that ends with the rest.
    #[cfg_attr(not(test), inline(always))]
    #[cfg_attr(test, inline(never))]
    fn sift(self, bits: u64) -> (Self, Self) {
        let chosen = Self::Mask::from_bitmask(self.token(), bits);
        (self.compress(chosen), self.compress(!chosen).reverse())
    }
}

impl<S: Simd> Shuffle<S> for i32x16<S> {}
impl<S: Simd> Shuffle<S> for i64x8<S> {}

/// One result of a shuffle, given half the length of a group and where in a group it starts to read.
#[derive(Clone, Copy)]
enum Move {
    Exchange(usize, usize),
    Zip(usize, usize),
    Mirror(usize),
}

/// Where each byte of a result comes from in two vectors of 64 bytes.
const fn byte_indices(lanes: usize, shuffle: Move) -> [u8; 64] {
    let (width, mut indices, mut byte) = (64 / lanes, [0; 64], 0);
    while byte < 64 {
        let lane = byte / width;
        let (vector, source) = match shuffle {
            Move::Exchange(half, start) => (lane / half % 2, (lane & !half) + start),
            Move::Zip(half, start) => {
                (lane % 2, lane - lane % (2 * half) + start + lane / 2 % half)
            }
            Move::Mirror(half) => (0, lane ^ (2 * half - 1)),
        };
        indices[byte] = ((vector * lanes + source) * width + byte % width) as u8;
        byte += 1;
    }
    indices
}

#[inline(always)]
fn pick<S: Simd, V: SimdInt<S>>(first: V, second: V, indices: &[u8; 64]) -> V {
    first.concat_swizzle_dyn(second, V::Bytes::from_slice(first.token(), indices))
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, i32x8, i64x4, kernel, prelude::*};

    use super::Shuffle;

    /// For each set of lanes, the 32-bit parts of a vector with those lanes first.
    #[repr(align(32))]
    struct Sifts<const SETS: usize>([[i32; 8]; SETS]);

    impl<const SETS: usize> Sifts<SETS> {
        const fn new() -> Self {
            let (parts, mut orders, mut set) = (8 / SETS.ilog2() as usize, [[0; 8]; SETS], 0);
            while set < SETS {
                let (mut next, mut part) = ([set.count_ones() as usize * parts, 0], 0);
                while part < 8 {
                    let chosen = set >> (part / parts) & 1;
                    orders[set][next[chosen]] = part as i32;
                    next[chosen] += 1;
                    part += 1;
                }
                set += 1;
            }
            Self(orders)
        }
    }

    static SIFTS_32: Sifts<256> = Sifts::new();
    static SIFTS_64: Sifts<16> = Sifts::new();

    kernel!(
        #[inline(always)]
        fn permute(_avx2: Avx2, vector: __m256i, parts: __m256i) -> __m256i {
            _mm256_permutevar8x32_epi32(vector, parts)
        }
    );

    kernel!(
        #[inline(always)]
        fn exchange<const BYTES: usize>(_avx2: Avx2, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
            match BYTES {
                4 => (
                    _mm256_blend_epi32::<0xaa>(a, _mm256_slli_epi64::<32>(b)),
                    _mm256_blend_epi32::<0xaa>(_mm256_srli_epi64::<32>(a), b),
                ),
                8 => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
                _ => (
                    _mm256_permute2x128_si256::<0x20>(a, b),
                    _mm256_permute2x128_si256::<0x31>(a, b),
                ),
            }
        }
    );

    kernel!(
        #[inline(always)]
        fn zip_halves(_avx2: Avx2, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
            (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b))
        }
    );

    macro_rules! shuffles {
        ($($vector:ident of $parts:literal by $sifts:ident { $($more:item)* })+) => {$(
            impl Shuffle<Avx2> for $vector<Avx2> {
                #[inline(always)]
                fn exchange<const BIT: usize>(self, other: Self) -> (Self, Self) {
                    let (simd, a, b) = (self.simd, self.into(), other.into());
                    let (low, high) = match const { BIT * $parts } {
                        1 => exchange::<4>(simd, a, b),
                        2 => exchange::<8>(simd, a, b),
                        _ => exchange::<16>(simd, a, b),
                    };
                    (low.simd_into(simd), high.simd_into(simd))
                }

                #[inline(always)]
                fn zip<const BIT: usize>(self, other: Self) -> (Self, Self) {
                    if const { BIT == 1 } {
                        self.exchange::<1>(other)
                    } else if const { 2 * BIT == Self::LEN } {
                        self.interleave(other)
                    } else {
                        let (low, high) = zip_halves(self.simd, self.into(), other.into());
                        (low.simd_into(self.simd), high.simd_into(self.simd))
                    }
                }

                #[inline(always)]
                fn mirror<const BIT: usize>(self) -> Self {
                    let parts = i32x8::simd_from(self.simd, [0, 1, 2, 3, 4, 5, 6, 7]) ^ ((2 * BIT as i32 - 1) * $parts);
                    permute(self.simd, self.into(), parts.into()).simd_into(self.simd)
                }

                #[inline(always)]
                fn sift(self, bits: u64) -> (Self, Self) {
                    let parts = i32x8::load_array_ref(self.simd, &$sifts.0[bits as usize % $sifts.0.len()]);
                    let sifted = permute(self.simd, self.into(), parts.into()).simd_into(self.simd);
                    (sifted, sifted)
                }

                $($more)*
            }
        )+};
    }

    shuffles! {
        i32x8 of 1 by SIFTS_32 {}
        i64x4 of 2 by SIFTS_64 {
            /// AVX2 has no 64-bit minimum, and one comparison serves both results.
            #[inline(always)]
            fn order(self, other: Self) -> (Self, Self) {
                let swapped = self.simd_gt(other);
                (swapped.select(other, self), swapped.select(self, other))
            }
        }
    }
}
