//! Exponentials. Each writes its result as `2^n * e^r`, with `|r|` at most `ln(2) / 2`.

use fearless_simd::Simd;

use super::{
    Float,
    arithmetic::{Arithmetic, Whole, at_least, at_most},
};

/// `ln(2)` as a part whose product with any exponent is exact, and the rest.
#[inline(always)]
pub(crate) fn ln_2_parts<T: Float>() -> (T, T) {
    (T::pick(0.69314575, 0.6931471805601177), T::pick(1.4286068e-6, -1.7239444525614835e-13))
}

/// `n` and `r` such that `x = n * ln(2) + r`.
#[inline(always)]
pub(super) fn reduce<T: Float>(simd: impl Simd, x: T) -> (Whole<T>, T) {
    let (n, (high, low)) = (simd.round_product(x, T::LOG2_E()), ln_2_parts::<T>());
    (n, simd.mul_add(n.value(), -low, simd.mul_add(n.value(), -high, x)))
}

/// The coefficients of [`curvature`], for each type.
pub(crate) const CURVATURE: ([f64; 5], [f64; 10]) = (
    [0.49999994, 0.16666546, 0.04166842, 0.008366246, 0.0013805905],
    [
        0.5000000000000004,
        0.16666666666666516,
        0.041666666666584244,
        0.008333333333451863,
        0.0013888888929495698,
        0.00019841269560590927,
        2.4801507427936124e-5,
        2.7557564606171893e-6,
        2.7625280631658086e-7,
        2.5000282847903465e-8,
    ],
);

/// `(e^r - 1 - r) / r^2`.
#[inline(always)]
pub(super) fn curvature<T: Float>(simd: impl Simd, r: T) -> T {
    simd.polynomial(r, CURVATURE.0, CURVATURE.1)
}

#[inline(always)]
pub(super) fn exp_reduced<T: Float>(simd: impl Simd, r: T) -> T {
    simd.mul_add(simd.mul_add(curvature(simd, r), r, T::one()), r, T::one())
}

/// A size of argument past which `exp` is zero or infinite.
#[inline(always)]
pub(crate) fn saturation<T: Float>() -> T {
    T::pick(110.0, 750.0)
}

/// Within 1.2 ULP.
#[inline(always)]
pub(crate) fn exp<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, at_most(at_least(x, -saturation::<T>()), saturation()));
    n.scale(simd, exp_reduced(simd, r))
}

/// Whether `exp(x)` is well inside the normal range.
#[inline(always)]
pub(crate) fn has_normal_exp<T: Float>(x: T) -> bool {
    x.abs() < T::pick(87.0, 708.0)
}

/// The bits of [`exp`] in fewer steps, where [`has_normal_exp`].
#[inline(always)]
pub(crate) fn exp_normal<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, x);
    n.scale_normal(exp_reduced(simd, r))
}

/// Within 1.2 ULP, and exact for whole numbers.
#[inline(always)]
pub(crate) fn exp2<T: Float>(simd: impl Simd, x: T) -> T {
    let limit = saturation::<T>() * T::LOG2_E();
    let x = at_most(at_least(x, -limit), limit);
    let n = Whole::nearest(x);
    n.scale(simd, exp_reduced(simd, (x - n.value()) * T::LN_2()))
}

/// Within 2.1 ULP.
#[inline(always)]
pub(crate) fn expm1<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, at_most(at_least(x, T::of(-40.0)), T::pick(89.0, 710.0)));
    let excess = simd.mul_add(curvature(simd, r), r * r, r);
    // Half of the result is formed, since `2^n` can overflow when the result does not.
    let scale = n.plus(-T::one()).exp2();
    let half = simd.mul_add(scale, excess, scale - T::of(0.5));
    if x.abs() < T::epsilon() { x } else { half + half }
}

/// Within 2.3 ULP.
#[inline(always)]
pub(crate) fn sigmoid<T: Float>(simd: impl Simd, x: T) -> T {
    let small = exp(simd, -x.abs());
    (if x > T::zero() { T::one() } else { small }) / (T::one() + small)
}
