//! The two float types that arithmetic is done in, and their exact operations.

use fearless_simd::Simd;
use num_traits::FloatConst;

use super::{Arithmetic, Integer};

/// `f32` or `f64`.
pub(crate) trait Float: num_traits::Float + FloatConst + Default + 'static {
    /// The unsigned integer of the same size.
    type Bits: Integer;
    const SINGLE: bool = size_of::<Self>() == 4;
    /// The bits below the exponent field.
    const FRACTION_BITS: usize;
    /// A number whose neighbours are 1 apart, so that adding it rounds to a whole number.
    const ROUNDER: Self;

    fn to_bits(self) -> Self::Bits;

    fn from_bits(bits: Self::Bits) -> Self;

    /// The bits above the fraction, read as a signed number.
    fn signed_exponent(bits: Self::Bits) -> Self;

    /// The constant for this type.
    #[inline(always)]
    fn pick(single: f32, double: f64) -> Self {
        Self::of(if Self::SINGLE { single.into() } else { double })
    }

    /// The nearest value.
    fn of(value: f64) -> Self;

    fn widen(self) -> f64;

    /// The nearest integer, with ties to even.
    fn rint(self) -> Self;

    fn next_after(self, toward: Self) -> Self;

    /// Rounds toward zero. As on x86-64, what does not fit gives the least integer.
    fn truncate_i32(self) -> i32;

    /// As [`Self::truncate_i32`].
    fn truncate_i64(self) -> i64;
}

macro_rules! floats {
    ($($T:ident: $Bits:ty),+) => {$(
        impl Float for $T {
            type Bits = $Bits;
            const FRACTION_BITS: usize = Self::MANTISSA_DIGITS as usize - 1;
            const ROUNDER: Self = 1.5 / Self::EPSILON;

            #[inline(always)]
            fn to_bits(self) -> $Bits {
                self.to_bits()
            }

            #[inline(always)]
            fn from_bits(bits: $Bits) -> Self {
                Self::from_bits(bits)
            }

            #[inline(always)]
            fn signed_exponent(bits: $Bits) -> Self {
                (bits.cast_signed() >> Self::FRACTION_BITS) as i32 as Self
            }

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn rint(self) -> Self {
                self.round_ties_even()
            }

            #[inline]
            fn next_after(self, toward: Self) -> Self {
                libm::Libm::<Self>::nextafter(self, toward)
            }

            floats!(@truncate truncate_i32 i32);
            floats!(@truncate truncate_i64 i64);
        }
    )+};
    (@truncate $name:ident $Int:ident) => {
        #[inline(always)]
        fn $name(self) -> $Int {
            let least = $Int::MIN as Self;
            // SAFETY: the value is finite and in range. A saturating `as` would not vectorise.
            unsafe { if self.abs() < -least { self } else { least }.to_int_unchecked() }
        }
    };
}

floats!(f32: u32, f64: u64);

/// Rounds toward zero. Negative values wrap.
#[inline(always)]
pub(crate) fn truncate_u64<T: Float>(x: T) -> u64 {
    let top = T::of(-(i64::MIN as f64));
    (if x >= top { (x - top).truncate_i64() ^ i64::MIN } else { x.truncate_i64() }) as u64
}

/// Positive zero for either zero, and NaN for NaN.
#[inline(always)]
pub(crate) fn sign<T: Float>(x: T) -> T {
    if x.abs() > T::zero() { T::one().copysign(x) } else { x.abs() }
}

/// Whether [`fmod`] holds: the rounded quotient is within 1 of the true one.
#[inline(always)]
pub(crate) fn has_small_quotient<T: Float>(simd: impl Simd, a: T, b: T) -> bool {
    simd.is_fused() & ((a / b).abs() < T::epsilon().recip()) & b.is_finite()
}

/// The exact remainder with the dividend's sign, where [`has_small_quotient`].
#[inline(always)]
pub(crate) fn fmod<T: Float>(simd: impl Simd, a: T, b: T) -> T {
    if !simd.is_fused() {
        return a;
    }
    let rest = simd.mul_add(-(a / b).abs().trunc(), b.abs(), a.abs());
    // The quotient may have been rounded up to a whole number.
    if rest < T::zero() { rest + b.abs() } else { rest }.copysign(a)
}

/// The remainder with the divisor's sign, from the `rest` with the dividend's.
#[inline(always)]
pub(crate) fn remainder<T: Float>(_: T, b: T, rest: T) -> T {
    let shifted = if (rest < T::zero()) != (b < T::zero()) { rest + b } else { rest };
    if rest.is_zero() { rest.copysign(b) } else { shifted }
}

/// The floor of the exact quotient, which that of the rounded one may exceed. `rest` is `a % b`.
#[inline(always)]
pub(crate) fn floor_divide<T: Float>(a: T, b: T, rest: T) -> T {
    let rounded_up = !rest.is_zero() & ((rest < T::zero()) != (b < T::zero()));
    let quotient = (a - rest) / b - if rounded_up { T::one() } else { T::zero() };
    // The division can miss the integer by a rounding error.
    let below = quotient.floor();
    let whole = if quotient - below > T::of(0.5) { below + T::one() } else { below };
    let whole = if quotient.is_zero() { quotient.copysign(a / b) } else { whole };
    if b.is_zero() { a / b } else { whole }
}
