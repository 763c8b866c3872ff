//! Conversions between `float32` and the 16-bit floats, which are held as their bits.

use super::chunked::map_scalar;
#[cfg(target_arch = "x86_64")]
use crate::isa::Isa;

const SIGN: u32 = 1 << 31;
/// The mantissa bits that `float32` has over `float16`.
const DROPPED: u32 = 13;
/// The difference between their exponent biases, in a `float32`'s exponent field.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: f32 = 1.0 / 16384.0;

/// The loop from `float32` to `float16`.
pub(super) unsafe fn narrow(x: *const u8, out: *mut u8, len: usize) {
    // SAFETY: the caller keeps the contract, and every level above the baseline has F16C.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if !matches!(Isa::current(), Isa::Baseline(_)) {
            return f16c::narrow(x.cast(), out.cast(), len);
        }
        map_scalar(to_half)(x, out, len);
    }
}

/// The loop from `float16` to `float32`.
pub(super) unsafe fn widen(x: *const u8, out: *mut u8, len: usize) {
    // SAFETY: the caller keeps the contract, and every level above the baseline has F16C.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if !matches!(Isa::current(), Isa::Baseline(_)) {
            return f16c::widen(x.cast(), out.cast(), len);
        }
        map_scalar(from_half)(x, out, len);
    }
}

/// Drops the low bits of a magnitude, rounding to nearest with ties to even.
#[inline(always)]
fn round_off(bits: u32, dropped: u32) -> u32 {
    bits.wrapping_add((1 << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped
}

#[inline(always)]
fn to_half(x: f32) -> u16 {
    let (size, bits) = (x.abs(), x.abs().to_bits());
    let magnitude = if size < LEAST_NORMAL {
        // The last bit of 0.5 is worth the least subnormal, so the addition does the rounding.
        (size + 0.5).to_bits() - 0.5_f32.to_bits()
    } else if size.is_nan() {
        0x7e00 | ((bits >> DROPPED) & 0x3ff)
    } else {
        round_off(bits.wrapping_sub(REBIAS), DROPPED).min(0x7c00)
    };
    (magnitude | ((x.to_bits() & SIGN) >> 16)) as u16
}

#[inline(always)]
fn from_half(x: u16) -> f32 {
    let bits = u32::from(x & 0x7fff);
    let magnitude = match bits {
        ..0x400 => (f32::from_bits(0.5_f32.to_bits() + bits) - 0.5).to_bits(),
        0x400..0x7c00 => (bits << DROPPED) + REBIAS,
        0x7c00 => f32::INFINITY.to_bits(),
        _ => (bits << DROPPED) | 0x7fc0_0000,
    };
    f32::from_bits(magnitude | ((u32::from(x) << 16) & SIGN))
}

#[inline(always)]
pub(super) fn to_bfloat(x: f32) -> u16 {
    (if x.is_nan() { (x.to_bits() >> 16) | 0x40 } else { round_off(x.to_bits(), 16) }) as u16
}

/// Narrows so that a second rounding, to 16 bits, gives what a single one would.
#[inline(always)]
pub(super) fn round_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    let (kept, size) = (f64::from(nearest).abs(), x.abs());
    f32::from_bits((nearest.to_bits() - u32::from(kept > size)) | u32::from(kept != size))
}

#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::*;

    const LANES: usize = 8;

    #[target_feature(enable = "avx,f16c")]
    pub(super) unsafe fn narrow(x: *const f32, out: *mut u16, len: usize) {
        // SAFETY: the caller promises `len` elements on each side.
        unsafe {
            for vector in 0..len / LANES {
                let wide = _mm256_loadu_ps(x.add(vector * LANES));
                let narrow = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(wide);
                _mm_storeu_si128(out.add(vector * LANES).cast(), narrow);
            }
            (len - len % LANES..len).for_each(|i| out.add(i).write(super::to_half(*x.add(i))));
        }
    }

    #[target_feature(enable = "avx,f16c")]
    pub(super) unsafe fn widen(x: *const u16, out: *mut f32, len: usize) {
        // SAFETY: the caller promises `len` elements on each side.
        unsafe {
            for vector in 0..len / LANES {
                let narrow = _mm_loadu_si128(x.add(vector * LANES).cast());
                _mm256_storeu_ps(out.add(vector * LANES), _mm256_cvtph_ps(narrow));
            }
            (len - len % LANES..len).for_each(|i| out.add(i).write(super::from_half(*x.add(i))));
        }
    }
}
