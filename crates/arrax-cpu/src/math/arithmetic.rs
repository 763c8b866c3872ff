//! The steps that the real functions are built from.

use fearless_simd::Simd;

use super::Float;

/// Arithmetic whose best form depends on the instruction set.
pub(crate) trait Arithmetic: Simd {
    /// Whether the processor multiplies and adds with one rounding.
    #[inline(always)]
    fn is_fused(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return !matches!(self.level(), fearless_simd::Level::Sse2(_));
        #[cfg(target_arch = "aarch64")]
        return true;
    }

    /// `a * b + c`, with one rounding where that is fast.
    #[inline(always)]
    fn mul_add<T: Float>(self, a: T, b: T, c: T) -> T {
        if self.is_fused() { a.mul_add(b, c) } else { a * b + c }
    }

    /// The polynomial with these coefficients, the constant one first.
    #[inline(always)]
    fn horner<T: Float, const N: usize>(self, x: T, coefficients: [f64; N]) -> T {
        let mut sum = T::of(coefficients[N - 1]);
        for i in 1..N {
            sum = self.mul_add(sum, x, T::of(coefficients[N - 1 - i]));
        }
        sum
    }

    /// The first polynomial for an `f32`, and the second for an `f64`.
    #[inline(always)]
    fn polynomial<T: Float, const M: usize, const N: usize>(
        self,
        x: T,
        single: [f64; M],
        double: [f64; N],
    ) -> T {
        if T::SINGLE { self.horner(x, single) } else { self.horner(x, double) }
    }

    /// The whole number nearest to `a * b`.
    #[inline(always)]
    fn round_product<T: Float>(self, a: T, b: T) -> Whole<T> {
        Whole(self.mul_add(a, b, T::ROUNDER))
    }

    /// The rounded product and its rounding error.
    #[inline(always)]
    fn exact_product(self, a: f64, b: f64) -> (f64, f64) {
        let product = a * b;
        if self.is_fused() {
            return (product, a.mul_add(b, -product));
        }
        let upper_half = |x: f64| f64::from_bits(x.to_bits() & (u64::MAX << 27));
        let (a_high, b_high) = (upper_half(a), upper_half(b));
        let (a_low, b_low) = (a - a_high, b - b_high);
        (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
    }
}

impl<S: Simd> Arithmetic for S {}

/// The rounded sum and its rounding error. `large` must be zero or no smaller than `small`.
#[inline(always)]
pub(super) fn exact_sum<T: Float>(large: T, small: T) -> (T, T) {
    let sum = large + small;
    (sum, large - sum + small)
}

/// A small whole number plus [`Float::ROUNDER`], which leaves the number in the low bits.
#[derive(Clone, Copy)]
pub(crate) struct Whole<T>(T);

impl<T: Float> Whole<T> {
    #[inline(always)]
    pub(super) fn nearest(x: T) -> Self {
        Self(x + T::ROUNDER)
    }

    #[inline(always)]
    pub(super) fn value(self) -> T {
        self.0 - T::ROUNDER
    }

    #[inline(always)]
    pub(super) fn plus(self, whole: T) -> Self {
        Self(self.0 + whole)
    }

    /// A zero that is negative if this bit of the number is set.
    #[inline(always)]
    pub(super) fn bit_as_sign(self, bit: usize) -> T {
        T::from_bits((self.0.to_bits() >> bit) << (8 * size_of::<T>() - 1))
    }

    #[inline(always)]
    pub(super) fn is_odd(self) -> bool {
        self.bit_as_sign(0).is_sign_negative()
    }

    /// `x * 2^self`, where `x` and the result are both normal.
    #[inline(always)]
    pub(super) fn scale_normal(self, x: T) -> T {
        use num_traits::WrappingAdd;
        T::from_bits(x.to_bits().wrapping_add(&(self.0.to_bits() << T::FRACTION_BITS)))
    }

    /// `2^self`, which must be normal.
    #[inline(always)]
    pub(super) fn exp2(self) -> T {
        self.scale_normal(T::one())
    }

    /// `x * 2^self` for an `x` near 1, in two steps so that it may overflow or be subnormal.
    #[inline(always)]
    pub(super) fn scale(self, simd: impl Simd, x: T) -> T {
        let half = simd.round_product(self.value(), T::of(0.5));
        x * half.exp2() * Self::nearest(self.0 - half.0).exp2()
    }
}

/// The lesser of the two, and NaN if `x` is.
#[inline(always)]
pub(super) fn at_most<T: Float>(x: T, limit: T) -> T {
    if x > limit { limit } else { x }
}

/// The greater of the two, and NaN if `x` is.
#[inline(always)]
pub(super) fn at_least<T: Float>(x: T, limit: T) -> T {
    if x < limit { limit } else { x }
}

/// `x`, negated if `sign` has its sign bit set.
#[inline(always)]
pub(super) fn flip_sign<T: Float>(x: T, sign: T) -> T {
    T::from_bits(x.to_bits() ^ (sign.to_bits() & T::neg_zero().to_bits()))
}
