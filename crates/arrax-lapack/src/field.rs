//! The two element types, and scaling by powers of two, which is exact.

use std::ops::{AddAssign, Div, Mul, MulAssign, SubAssign};

use faer::{MatMut, traits::ComplexField};
use num_complex::{Complex64, ComplexFloat};

use crate::{
    Failure, Result,
    blocks::column_mut,
    eig::Eigen,
    vectors::{Vectors, widened},
};

pub(crate) trait Field:
    ComplexField<Real = f64>
    + ComplexFloat<Real = f64>
    + Eigen
    + Vectors
    + Default
    + From<f64>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + 'static
{
    /// A quotient that overflows only if its value does.
    fn over(self, divisor: Self) -> Self;

    fn real(value: f64) -> Self {
        value.into()
    }

    /// The magnitude of the larger part, or NaN if either is.
    #[inline(always)]
    fn size(self) -> f64 {
        let (re, im) = (self.re().abs(), self.im().abs());
        if re > im || re.is_nan() { re } else { im }
    }
}

impl Field for f64 {
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.abs()
    }
}

impl Field for Complex64 {
    fn over(self, divisor: Self) -> Self {
        let size = divisor.size();
        (self / size) / (divisor / size)
    }
}

/// The exponent of a magnitude, within the range where its power and the reciprocal are normal.
pub(crate) fn exponent(size: f64) -> i32 {
    ((size.to_bits() >> 52) as i32 - 1023).clamp(-1022, 1022)
}

/// Two to a power from -1022 to 1023.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Brings the largest element near 1, so that no square leaves the range, and returns the factor
/// that undoes it. A matrix that is not finite is left as it is.
pub(crate) fn normalize<T: Field>(mut a: MatMut<'_, T>) -> Result<f64> {
    // The bits of magnitudes are ordered as their values are, with NaN last.
    let mut largest = 0;
    for j in 0..a.ncols() {
        let column = column_mut(a.as_mut(), j);
        largest = widened(
            #[inline(always)]
            || column.iter().fold(largest, |most, x| most.max(x.size().to_bits().cast_signed())),
        );
    }
    let largest = f64::from_bits(largest.cast_unsigned());
    if !largest.is_finite() {
        return Err(Failure::NotFinite);
    }
    let factor = power_of_two(-exponent(largest));
    for j in 0..a.ncols() {
        column_mut(a.as_mut(), j).iter_mut().for_each(|x| *x = *x * factor);
    }
    Ok(1.0 / factor)
}
