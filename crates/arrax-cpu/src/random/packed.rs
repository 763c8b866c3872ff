//! The distributions that take one word for an element.

use std::mem::MaybeUninit;

use arrax_base::{
    Result,
    kernel::{Distribution, Draw},
};
use fearless_simd::Simd;
use num_traits::AsPrimitive;

use super::{CHUNK, philox, share};
use crate::{
    Operand,
    isa::vectorized,
    math::{Float, logarithm::log_normal, trigonometric::sin_cos_of_turns},
};

/// A float that is made from a word of its own width.
pub(super) trait Packed: Float + Send {
    type Word: bytemuck::Pod;

    /// A multiple of half the epsilon in `[0, 1)`, and an odd one if `is_open`.
    fn unit(word: Self::Word, is_open: bool) -> Self;

    /// A number in `(0, 1]` that takes every bit into account when it is small.
    fn fine_unit(word: Self::Word) -> Self;
}

macro_rules! packed_floats {
    ($($T:ident: $Word:ident),+) => {$(
        impl Packed for $T {
            type Word = $Word;

            #[inline(always)]
            fn unit(word: $Word, is_open: bool) -> Self {
                let high = word >> ($Word::BITS - Self::MANTISSA_DIGITS);
                (high | $Word::from(is_open)) as Self * (Self::EPSILON / 2.0)
            }

            #[inline(always)]
            fn fine_unit(word: $Word) -> Self {
                (word as Self + 0.5) * ($Word::MAX as Self).recip()
            }
        }
    )+};
}

packed_floats!(f32: u32, f64: u64);

/// Two independent standard normal numbers.
#[inline(always)]
pub(super) fn normal_pair<T: Packed>(simd: impl Simd, [length, angle]: [T::Word; 2]) -> [T; 2] {
    let radius = (T::of(-2.0) * log_normal(simd, T::fine_unit(length))).sqrt();
    let (sin, cos) = sin_cos_of_turns(simd, T::unit(angle, true));
    [radius * cos, radius * sin]
}

/// # Safety
///
/// As for [`share`].
pub(super) unsafe fn run<T: Packed>(
    distribution: Distribution,
    draw: Draw,
    output: &Operand<'_>,
) -> Result<()> {
    let work = size_of::<T>() * if distribution == Distribution::Normal { 24 } else { 12 };
    // SAFETY: the contract is the same.
    unsafe {
        share(output, CHUNK, work, &|first, part| {
            fill::<T>(distribution, draw, first, part);
            Ok(())
        })
    }
}

/// Fills the elements from `first` on, which is a multiple of [`CHUNK`].
fn fill<T: Packed>(
    distribution: Distribution,
    draw: Draw,
    first: usize,
    output: &mut [MaybeUninit<T>],
) {
    let per_block = size_of::<philox::Block>() / size_of::<T>();
    let mut blocks = [[0; 2]; CHUNK];
    for (chunk, output) in output.chunks_mut(CHUNK * per_block).enumerate() {
        let blocks = &mut blocks[..output.len().div_ceil(per_block)];
        philox::consecutive(draw, first / per_block + chunk * CHUNK, blocks);
        let words: &[T::Word] = bytemuck::cast_slice(blocks);
        if distribution == Distribution::Normal {
            normals(words.as_chunks().0, output);
            continue;
        }
        let is_open = distribution == Distribution::OpenUniform;
        vectorized!(move _ => for (element, &word) in output.iter_mut().zip(words) {
            element.write(T::unit(word, is_open));
        });
    }
}

fn normals<T: Packed>(words: &[[T::Word; 2]], output: &mut [MaybeUninit<T>]) {
    let (pairs, odd) = output.as_chunks_mut::<2>();
    if let [last] = odd {
        let mut pair = [MaybeUninit::uninit(); 2];
        normals::<T>(&words[pairs.len()..], &mut pair);
        *last = pair[0];
    }
    vectorized!(move simd => for (pair, &words) in pairs.iter_mut().zip(words) {
        let [first, second] = normal_pair(simd, words);
        *pair = [MaybeUninit::new(first), MaybeUninit::new(second)];
    });
}

/// Runs [`Distribution::SmallInteger`], by Lemire's multiplication with rejection.
///
/// # Safety
///
/// As for [`share`].
pub(super) unsafe fn integers<T: Copy + Send + 'static>(
    draw: Draw,
    least: i64,
    count: u32,
    output: &Operand<'_>,
) -> Result<()>
where
    i64: AsPrimitive<T>,
{
    const PER_BLOCK: usize = size_of::<philox::Block>() / size_of::<u32>();
    let surplus = count.wrapping_neg() % count;
    let is_unfair = move |word: u32| word.wrapping_mul(count) < surplus;
    let number = move |offset: u64| least.wrapping_add(offset as i64).as_();
    let fill = |first: usize, part: &mut [MaybeUninit<T>]| {
        let (mut blocks, step) = ([[0; 2]; CHUNK], CHUNK * PER_BLOCK);
        for (part, first) in part.chunks_mut(step).zip((first..).step_by(step)) {
            let blocks = &mut blocks[..part.len().div_ceil(PER_BLOCK)];
            philox::consecutive(draw, first / PER_BLOCK, blocks);
            let words: &[u32] = bytemuck::cast_slice(blocks);
            let pairs = part.iter_mut().zip(words);
            let has_unfair = vectorized!(move _ => {
                let mut has_unfair = false;
                for (element, &word) in pairs {
                    element.write(number((u64::from(word) * u64::from(count)) >> u32::BITS));
                    has_unfair |= is_unfair(word);
                }
                has_unfair
            });
            for at in
                (0..if has_unfair { part.len() } else { 0 }).filter(|&at| is_unfair(words[at]))
            {
                // Wherever some word is unfair, so is a 64-bit zero.
                part[at].write(number(philox::settle(draw, first + at, 0, u64::from(count - 1))));
            }
        }
        Ok(())
    };
    // SAFETY: the contract is the same.
    unsafe { share(output, CHUNK, 48, &fill) }
}
