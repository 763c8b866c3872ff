//! The two float types that arithmetic is done in, and their exact operations.

use num_traits::FloatConst;

use super::Integer;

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

/// The remainder with the divisor's sign.
pub(crate) fn remainder<T: Float>(a: T, b: T) -> T {
    let rest = a % b;
    if rest.is_zero() {
        rest.copysign(b)
    } else if (rest < T::zero()) != (b < T::zero()) {
        rest + b
    } else {
        rest
    }
}

/// The floor of the exact quotient, which that of the rounded one may exceed.
pub(crate) fn floor_divide<T: Float>(a: T, b: T) -> T {
    if b.is_zero() {
        return a / b;
    }
    let rest = a % b;
    let rounded_up = !rest.is_zero() && (rest < T::zero()) != (b < T::zero());
    let quotient = (a - rest) / b - if rounded_up { T::one() } else { T::zero() };
    if quotient.is_zero() {
        return quotient.copysign(a / b);
    }
    // The division can miss the integer by a rounding error.
    let below = quotient.floor();
    if quotient - below > T::of(0.5) { below + T::one() } else { below }
}
