//! Complex arithmetic and ordering.

use num_complex::{Complex, Complex64};

use super::{
    Float,
    complex_elementary::{exp, log},
};

#[inline(always)]
pub(crate) fn widen<T: Float>(z: Complex<T>) -> Complex64 {
    Complex::new(z.re.widen(), z.im.widen())
}

#[inline(always)]
pub(crate) fn narrow<T: Float>(z: Complex64) -> Complex<T> {
    Complex::new(T::of(z.re), T::of(z.im))
}

#[inline]
pub(crate) fn is_nan<T: Float>(z: Complex<T>) -> bool {
    z.re.is_nan() | z.im.is_nan()
}

/// By real and then imaginary part; false if any part is NaN.
#[inline]
pub(crate) fn less<T: Float>(a: Complex<T>, b: Complex<T>) -> bool {
    a.re < b.re && !a.im.is_nan() && !b.im.is_nan() || a.re == b.re && a.im < b.im
}

pub(crate) fn less_equal<T: Float>(a: Complex<T>, b: Complex<T>) -> bool {
    less(a, b) || a == b
}

/// Smith's method, which never squares the divisor.
#[inline(always)]
pub(crate) fn divide(a: Complex64, b: Complex64) -> Complex64 {
    // The sums below could overflow when the quotient does not.
    let large = ((a.l1_norm() > f64::MAX) | (b.l1_norm() > f64::MAX)) & (b.l1_norm() > 1.0);
    let scale = if large { 0.5 } else { 1.0 };
    let (a, b, is_flat) = (a * scale, b * scale, b.re.abs() >= b.im.abs());
    let (major, minor) = if is_flat { (b.re, b.im) } else { (b.im, b.re) };
    let ratio = minor / major;
    let re = if is_flat { a.re + a.im * ratio } else { a.re * ratio + a.im };
    let im = if is_flat { a.im - a.re * ratio } else { a.im * ratio - a.re };
    let is_zero = (b.re == 0.0) & (b.im == 0.0);
    let (re, im, norm) = if is_zero { (a.re, a.im, 0.0) } else { (re, im, major + minor * ratio) };
    Complex::new(re / norm, im / norm)
}

/// `z / |z|`, and zero for zero.
pub(crate) fn sign(z: Complex64) -> Complex64 {
    match (z.re.is_infinite(), z.im.is_infinite()) {
        (true, true) => Complex::new(f64::NAN, f64::NAN),
        (true, false) => Complex::new(z.re.signum(), 0.0),
        (false, true) => Complex::new(0.0, z.im.signum()),
        _ if z == Complex::ZERO => Complex::ZERO,
        _ => {
            // The norm of `z` itself could overflow, or be subnormal and so inexact.
            let scaled = z / z.re.abs().max(z.im.abs());
            scaled / scaled.norm()
        }
    }
}

/// Small integer exponents multiply, so that exact results stay exact.
pub(crate) fn power(base: Complex64, exponent: Complex64) -> Complex64 {
    if exponent == Complex::ZERO {
        Complex::ONE
    } else if base == Complex::ZERO {
        if exponent.re > 0.0 { Complex::ZERO } else { Complex::new(f64::NAN, f64::NAN) }
    } else if exponent.im == 0.0 && exponent.re.abs() < 100.0 && exponent.re.fract() == 0.0 {
        let product = base.powu(exponent.re.abs() as u32);
        if exponent.re < 0.0 { divide(Complex::ONE, product) } else { product }
    } else {
        exp(exponent * log(base))
    }
}
