//! The hyperbolic functions and their inverses.

use fearless_simd::Simd;

use super::{
    Float,
    arithmetic::{Arithmetic, at_most, flip_sign},
    exponential::{exp_reduced, reduce, saturation},
    logarithm::log1p,
};

/// `e^|x| / 2`, which is finite for a little longer than `e^|x|`.
#[inline(always)]
fn half_exp<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, at_most(x.abs(), saturation()));
    n.plus(-T::one()).scale(simd, exp_reduced(simd, r))
}

/// Within 1.7 ULP.
#[inline(always)]
pub(crate) fn sinh<T: Float>(simd: impl Simd, x: T) -> T {
    let series = simd.polynomial(
        x * x,
        [0.16666667, 0.0083333105, 0.00019842896, 2.7822132e-6],
        [
            0.16666666666666669,
            0.008333333333332912,
            0.00019841269841593665,
            2.7557319106555667e-6,
            2.505213105329768e-8,
            1.6056653005590613e-10,
            7.776847534087474e-13,
        ],
    );
    let near_zero = simd.mul_add(x * (x * x), series, x);
    let half = half_exp(simd, x);
    if x.abs() < T::one() { near_zero } else { flip_sign(half - T::of(0.25) / half, x) }
}

/// Within 1.5 ULP.
#[inline(always)]
pub(crate) fn cosh<T: Float>(simd: impl Simd, x: T) -> T {
    let half = half_exp(simd, x);
    half + T::of(0.25) / half
}

/// A size of argument past which `tanh` is 1.
pub(crate) const TANH_SATURATION: f64 = 20.0;

/// `(tanh(r) - r) / r^3` in powers of `r^2`, for each type.
pub(crate) const TANH_SERIES: ([f64; 3], [f64; 6]) = (
    [-0.33333322, 0.13331142, -0.05271521],
    [
        -0.3333333333333248,
        0.13333333332782218,
        -0.05396825277940455,
        0.021869370522233166,
        -0.008857302378826799,
        0.003444759386195543,
    ],
);

/// Within 2.6 ULP, and never past 1.
#[inline(always)]
pub(crate) fn tanh<T: Float>(simd: impl Simd, x: T) -> T {
    // The addition formula, on `r` and `n * ln(2) / 2`, whose `tanh` is `(2^n - 1) / (2^n + 1)`.
    let size = at_most(x.abs(), T::of(TANH_SATURATION));
    let n = simd.round_product(size, T::of(2.0) * T::LOG2_E());
    let r = simd.mul_add(n.value(), T::of(-0.5) * T::LN_2(), size);
    let series = simd.polynomial(r * r, TANH_SERIES.0, TANH_SERIES.1);
    let tanh_r = simd.mul_add(r * (r * r), series, r);
    let (below, above) = (n.exp2() - T::one(), n.exp2() + T::one());
    flip_sign(simd.mul_add(above, tanh_r, below) / simd.mul_add(below, tanh_r, above), x)
}

/// `log1p(excess)`, or for a `size` so large that `1 + excess` is twice that, a form that cannot
/// overflow.
#[inline(always)]
fn log1p_or_log_twice<T: Float>(simd: impl Simd, excess: T, size: T) -> T {
    let large = size > T::epsilon().recip();
    log1p(simd, if large { size } else { excess }) + if large { T::LN_2() } else { T::zero() }
}

/// Within 2.2 ULP.
#[inline(always)]
pub(crate) fn asinh<T: Float>(simd: impl Simd, x: T) -> T {
    let excess = x.abs() + x * x / (T::one() + simd.mul_add(x, x, T::one()).sqrt());
    flip_sign(log1p_or_log_twice(simd, excess, x.abs()), x)
}

/// Within 2.6 ULP.
#[inline(always)]
pub(crate) fn acosh<T: Float>(simd: impl Simd, x: T) -> T {
    let t = x - T::one();
    let found = log1p_or_log_twice(simd, t + simd.mul_add(t, t, t + t).sqrt(), x);
    if x < T::one() { T::nan() } else { found }
}

/// Within 2.5 ULP.
#[inline(always)]
pub(crate) fn atanh<T: Float>(simd: impl Simd, x: T) -> T {
    let size = x.abs();
    flip_sign(T::of(0.5) * log1p(simd, (size + size) / (T::one() - size)), x)
}
