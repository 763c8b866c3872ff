//! Scalar arithmetic as products need it: integers wrap.

use arrax_base::{Complex32, Complex64};

pub(super) trait Number: Copy + Default {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($number:ty),+ => $add:path, $multiply:path) => {$(
        impl Number for $number {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $add(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $multiply(self, other)
            }
        }
    )+};
}

numbers!(f32, f64, Complex32, Complex64 => std::ops::Add::add, std::ops::Mul::mul);
numbers!(u32, u64 => Self::wrapping_add, Self::wrapping_mul);
