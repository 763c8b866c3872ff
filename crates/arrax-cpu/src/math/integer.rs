//! Integer arithmetic that wraps and never traps.

use std::hint::select_unpredictable;

use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};

use super::Float;

/// The eight integer types.
pub(crate) trait Integer:
    PrimInt + Default + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg + 'static
{
    type Unsigned: Integer;
    const BITS: u64 = 8 * size_of::<Self>() as u64;

    /// Extends a signed value with its sign, and an unsigned one with zeros.
    fn extend(self) -> u64;

    /// Keeps the low bits.
    fn wrap(bits: u64) -> Self;

    #[inline(always)]
    fn is_negative(self) -> bool {
        self < Self::zero()
    }

    #[inline(always)]
    fn magnitude(self) -> Self::Unsigned {
        Integer::wrap(if self.is_negative() { self.wrapping_neg() } else { self }.extend())
    }
}

macro_rules! integers {
    ($($($T:ty),+ => $Unsigned:ty;)+) => {$($(
        impl Integer for $T {
            type Unsigned = $Unsigned;

            #[inline(always)]
            fn extend(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn wrap(bits: u64) -> Self {
                bits as Self
            }
        }
    )+)+};
}

integers! { i8, u8 => u8; i16, u16 => u16; i32, u32 => u32; i64, u64 => u64; }

/// The quotient rounded toward zero, which wraps; anything for a divisor of zero.
///
/// Vectors have no integer division, but that of a float with enough bits is as good.
#[inline(always)]
fn truncated_quotient<T: Integer>(a: T, b: T) -> T {
    let (x, y) = (a.extend() as i64, b.extend() as i64);
    match T::BITS {
        64 => a.checked_div(&b).unwrap_or(a),
        // Only a divisor of 1 gives a quotient that needs the top bit.
        32 => select_unpredictable(
            b.is_one(),
            a,
            T::wrap((x as f64 / y as f64).truncate_i32() as u64),
        ),
        _ => T::wrap((x as f32 / y as f32).truncate_i32() as u64),
    }
}

/// The quotient rounded down and its remainder, or zeros for a divisor of zero.
#[inline(always)]
pub(crate) fn div_mod<T: Integer>(a: T, b: T) -> (T, T) {
    let quotient = truncated_quotient(a, b);
    let rest = a.wrapping_sub(&quotient.wrapping_mul(&b));
    // All ones where the truncation rounded up.
    let step = T::wrap((!rest.is_zero() & (rest ^ b).is_negative()).into()).wrapping_neg();
    let unless_by_zero = |x| select_unpredictable(b.is_zero(), b, x);
    (unless_by_zero(quotient.wrapping_add(&step)), unless_by_zero(rest.wrapping_add(&(b & step))))
}

/// The remainder with the dividend's sign, or zero for a divisor of zero.
#[inline]
pub(crate) fn fmod<T: Integer>(a: T, b: T) -> T {
    a.checked_div(&b).map_or(T::zero(), |quotient| a.wrapping_sub(&quotient.wrapping_mul(&b)))
}

/// Zero for a negative exponent.
#[inline]
pub(crate) fn power<T: Integer>(base: T, exponent: T) -> T {
    if exponent.is_negative() {
        T::zero()
    } else {
        T::wrap(wrapping_power(base.extend(), exponent.extend()))
    }
}

#[inline]
fn wrapping_power(mut base: u64, mut exponent: u64) -> u64 {
    let mut result = 1_u64;
    while exponent != 0 {
        result = result.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    result
}

#[inline(always)]
pub(crate) fn shift_left<T: Integer>(x: T, count: T) -> T {
    let shifted = x << (count.extend() % T::BITS) as usize;
    if count.extend() < T::BITS { shifted } else { T::zero() }
}

#[inline(always)]
pub(crate) fn shift_right<T: Integer>(x: T, count: T) -> T {
    let shifted = x >> count.extend().min(T::BITS - 1) as usize;
    if T::min_value().is_negative() | (count.extend() < T::BITS) { shifted } else { T::zero() }
}

pub(crate) fn gcd<T: Integer>(a: T, b: T) -> T {
    T::wrap(euclid(a.magnitude().extend(), b.magnitude().extend()))
}

pub(crate) fn lcm<T: Integer>(a: T, b: T) -> T {
    let (a, b) = (a.magnitude().extend(), b.magnitude().extend());
    T::wrap(a.checked_div(euclid(a, b)).map_or(0, |part| part.wrapping_mul(b)))
}

fn euclid(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// Divides unsigned integers with a multiplication, by Granlund and Montgomery's method.
#[derive(Clone, Copy)]
pub(crate) struct Reciprocal {
    /// The reciprocal, scaled to one more bit than the dividends have and rounded up, without that bit.
    pub fraction: u64,
    pub shift: u32,
}

impl Reciprocal {
    /// For dividends of some number of `bits`. The divisor must be 2 or more, and fit as many.
    #[inline]
    pub(crate) fn of(divisor: u64, bits: u64) -> Self {
        let (shift, divisor) = ((divisor - 1).ilog2(), u128::from(divisor));
        Self { fraction: ((((2 << shift) - divisor) << bits) / divisor + 1) as u64, shift }
    }

    #[inline(always)]
    pub(crate) fn times<T: Integer>(self, x: T) -> T {
        let (a, b) = (x.extend(), T::wrap(self.fraction).extend());
        // Each width takes the narrowest product, so that vectors hold the most.
        let high = T::wrap(match T::BITS {
            8 => ((a as u16 * b as u16) >> 8).into(),
            16 => ((a as u32 * b as u32) >> 16).into(),
            32 => (a * b) >> 32,
            _ => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        });
        (x.wrapping_sub(&high) >> 1).wrapping_add(&high) >> self.shift as usize
    }
}
