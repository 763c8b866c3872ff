//! The numbers that sums of products are formed in.

use std::ops::Add;

use arrax_base::{Complex32, Complex64};
use fearless_simd::Simd;

use super::Arithmetic;

/// A term of a dot product. Integers wrap.
pub(crate) trait Term: Copy + Default + Sync {
    fn plus(self, other: Self) -> Self;

    fn plus_product(self, simd: impl Simd, a: Self, b: Self) -> Self;
}

macro_rules! terms {
    ($($T:ty),+: $plus:path, |$simd:pat_param, $sum:ident, $a:ident, $b:ident| $fused:expr) => {$(
        impl Term for $T {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn plus_product(self, $simd: impl Simd, $a: Self, $b: Self) -> Self {
                let $sum = self;
                $fused
            }
        }
    )+};
}

terms!(f32, f64: Add::add, |simd, sum, a, b| simd.mul_add(a, b, sum));
terms!(Complex32, Complex64: Add::add, |_, sum, a, b| sum + a * b);
terms!(i64: i64::wrapping_add, |_, sum, a, b| sum.wrapping_add(a.wrapping_mul(b)));
