//! Compresses contiguous elements by the bits of a mask, without a branch for each.

#[cfg(target_arch = "x86_64")]
use fearless_simd::{Simd, i32x8, i32x16, i64x4, i64x8};

#[cfg(target_arch = "x86_64")]
use crate::{isa::Isa, shuffle::Shuffle};

const WORD: usize = u64::BITS as usize;

/// A word with this many set bits or fewer is faster to follow bit by bit.
const SPARSE: usize = 4;

/// Copies the elements whose bits are set, which number `count`.
///
/// # Safety
///
/// `from` must be readable up to the last set bit, and `to` have room for `count` elements.
pub(super) unsafe fn compress<const N: usize>(
    words: &[u64],
    from: *const [u8; N],
    to: *mut [u8; N],
    count: usize,
) {
    // SAFETY: each way of copying a word reads its 64 elements, and writes 64 at most.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        match Isa::current() {
            Isa::Avx512(simd) if const { N == 4 } => {
                return by_vectors::<_, i32x16<_>, N>(simd, words, from, to, count);
            }
            Isa::Avx512(simd) if const { N == 8 } => {
                return by_vectors::<_, i64x8<_>, N>(simd, words, from, to, count);
            }
            Isa::Avx2(simd) if const { N == 4 } => {
                return by_vectors::<_, i32x8<_>, N>(simd, words, from, to, count);
            }
            Isa::Avx2(simd) if const { N == 8 } => {
                return by_vectors::<_, i64x4<_>, N>(simd, words, from, to, count);
            }
            _ => {}
        }
        by_words(words, from, to, count, |word, from, mut to| {
            for bit in 0..WORD {
                to.write(from.add(bit).read());
                to = to.add((word >> bit & 1) as usize);
            }
        });
    }
}

/// As [`compress`], where a lane of `V` has `N` bytes.
#[cfg(target_arch = "x86_64")]
unsafe fn by_vectors<S: Simd, V: Shuffle<S>, const N: usize>(
    simd: S,
    words: &[u64],
    from: *const [u8; N],
    to: *mut [u8; N],
    count: usize,
) {
    // SAFETY: a word's vectors are its 64 elements, and none is written further on than it was read.
    simd.vectorize(
        #[inline(always)]
        move || unsafe {
            by_words(
                words,
                from,
                to,
                count,
                #[inline(always)]
                |word, from, mut to| {
                    for start in (0..WORD).step_by(V::LEN) {
                        let bits = word >> start & ((1 << V::LEN) - 1);
                        let vector = V::load_array(
                            simd,
                            from.add(start).cast::<V::Array>().read_unaligned(),
                        );
                        to.cast::<V::Array>().write_unaligned(vector.sift(bits).0.to_array());
                        to = to.add(bits.count_ones() as usize);
                    }
                },
            );
        },
    );
}

/// As [`compress`], with `dense` for the words where 64 elements can be read and written.
#[inline(always)]
unsafe fn by_words<T>(
    words: &[u64],
    from: *const T,
    to: *mut T,
    count: usize,
    dense: impl Fn(u64, *const T, *mut T),
) {
    let mut done = 0;
    for (index, &word) in words.iter().enumerate() {
        let (from, set) = (from.wrapping_add(index * WORD), word.count_ones() as usize);
        // With that many bits still to come, the source has as many elements too.
        if set > SPARSE && count - done >= WORD {
            dense(word, from, to.wrapping_add(done));
        } else {
            let mut rest = word;
            for place in done..done + set {
                // SAFETY: each set bit has an element, and a place.
                unsafe { to.add(place).write(from.add(rest.trailing_zeros() as usize).read()) };
                rest &= rest - 1;
            }
        }
        done += set;
    }
}
