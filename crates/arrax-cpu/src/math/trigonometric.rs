//! The circular functions and their inverses.
//!
//! `sin`, `cos` and `tan` hold only for [moderate](is_moderate) angles. Larger ones need hundreds
//! of bits of pi, which is no work for vectors.

use fearless_simd::Simd;

use super::{
    Float,
    arithmetic::{Arithmetic, Whole, exact_sum, flip_sign},
};

/// Whether [`sin`], [`cos`] and [`tan`] are accurate for this angle. They are for NaN.
#[inline(always)]
pub(crate) fn is_moderate<T: Float>(simd: impl Simd, x: T) -> bool {
    let limit: u64 = if simd.is_fused() && !T::SINGLE { 1 << 40 } else { 1 << 20 };
    x.is_nan() | (x.abs() <= T::of(limit as f64))
}

/// `n` and `r` such that `x = n * pi / 2 + r`, where `|r|` is hardly more than `pi / 4`.
#[inline(always)]
fn reduce<T: Float>(simd: impl Simd, x: T) -> (Whole<T>, T) {
    if simd.is_fused() {
        let n = simd.round_product(x, T::FRAC_2_PI());
        let r = simd.mul_add(n.value(), -T::FRAC_PI_2(), x);
        let r = simd.mul_add(n.value(), T::pick(4.371139e-8, -6.123233995736766e-17), r);
        return (n, simd.mul_add(n.value(), T::pick(1.7151245e-15, 1.4973849048591698e-33), r));
    }
    // Without fusion the products must be exact, so `pi / 2` comes in parts of 33 bits.
    let n = simd.round_product(x.widen(), std::f64::consts::FRAC_2_PI).value();
    let (r, lost) = exact_sum(x.widen() - n * 1.5707963267341256, n * -6.077100506303966e-11);
    let r = if T::SINGLE {
        r
    } else {
        (r - n * 2.0222662487111665e-21) + (lost - n * 8.4784276603689e-32)
    };
    (Whole::nearest(T::of(n)), T::of(r))
}

#[inline(always)]
fn sin_cos_reduced<T: Float>(simd: impl Simd, r: T) -> (T, T) {
    let square = r * r;
    let odd = simd.polynomial(
        square,
        [-0.1666665, 0.008331838, -0.00019473334],
        [
            -0.1666666666666663,
            0.00833333333332184,
            -0.0001984126982935853,
            2.755731353851627e-6,
            -2.5050734389739306e-8,
            1.5895433325570605e-10,
        ],
    );
    let even = simd.polynomial(
        square,
        [-0.5, 0.041666638, -0.0013886951, 2.4392224e-5],
        [
            -0.5,
            0.041666666666666595,
            -0.0013888888888873316,
            2.4801587288974378e-5,
            -2.755731420652481e-7,
            2.0875703693731884e-9,
            -1.1358649341595175e-11,
        ],
    );
    (simd.mul_add(r * square, odd, r), simd.mul_add(square, even, T::one()))
}

/// The sine of `n * pi / 2 + r`.
#[inline(always)]
fn sin_in_quadrant<T: Float>(simd: impl Simd, n: Whole<T>, r: T) -> T {
    let (sin, cos) = sin_cos_reduced(simd, r);
    flip_sign(if n.is_odd() { cos } else { sin }, n.bit_as_sign(1))
}

/// Within 2.1 ULP.
#[inline(always)]
pub(crate) fn sin<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, x.abs());
    flip_sign(sin_in_quadrant(simd, n, r), x)
}

/// Within 2.4 ULP.
#[inline(always)]
pub(crate) fn cos<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, x.abs());
    sin_in_quadrant(simd, n.plus(T::one()), r)
}

/// Within 3.3 ULP.
#[inline(always)]
pub(crate) fn tan<T: Float>(simd: impl Simd, x: T) -> T {
    let (n, r) = reduce(simd, x.abs());
    let (sin, cos) = sin_cos_reduced(simd, r);
    let (rise, run) = if n.is_odd() { (-cos, sin) } else { (sin, cos) };
    flip_sign(rise / run, x)
}

/// The sine and the cosine of a few whole turns or a part of one.
#[inline(always)]
pub(crate) fn sin_cos_of_turns<T: Float>(simd: impl Simd, turns: T) -> (T, T) {
    let n = simd.round_product(turns, T::of(4.0));
    let r = simd.mul_add(n.value(), T::of(-0.25), turns) * T::TAU();
    (sin_in_quadrant(simd, n, r), sin_in_quadrant(simd, n.plus(T::one()), r))
}

/// Whether `|x|` is over a half, with `acos(|x|) / 2` if so and `asin(|x|)` if not.
#[inline(always)]
fn asin_reduced<T: Float>(simd: impl Simd, x: T) -> (bool, T) {
    let steep = x.abs() > T::of(0.5);
    let square = if steep { simd.mul_add(x.abs(), T::of(-0.5), T::of(0.5)) } else { x * x };
    let sine = if steep { square.sqrt() } else { x.abs() };
    let series = simd.polynomial(
        square,
        [0.16666752, 0.074953094, 0.045469154, 0.024184741, 0.0421584],
        [
            0.16666666666665408,
            0.07500000000337105,
            0.04464285682826669,
            0.03038195913914949,
            0.022371758004302328,
            0.017359705428760894,
            0.013885228508715076,
            0.012169263679832875,
            0.006527710370349356,
            0.019529121473585005,
            -0.016225822480617196,
            0.03191350643962547,
        ],
    );
    (steep, simd.mul_add(sine * square, series, sine))
}

/// Within 2.3 ULP.
#[inline(always)]
pub(crate) fn asin<T: Float>(simd: impl Simd, x: T) -> T {
    let (steep, angle) = asin_reduced(simd, x);
    flip_sign(if steep { T::FRAC_PI_2() - (angle + angle) } else { angle }, x)
}

/// Within 1.3 ULP.
#[inline(always)]
pub(crate) fn acos<T: Float>(simd: impl Simd, x: T) -> T {
    let (steep, angle) = asin_reduced(simd, x);
    let angle = flip_sign(angle, x);
    let start = if x < T::zero() { T::PI() } else { T::zero() };
    if steep { start + (angle + angle) } else { T::FRAC_PI_2() - angle }
}

/// Within 2.1 ULP.
#[inline(always)]
pub(crate) fn atan<T: Float>(simd: impl Simd, x: T) -> T {
    atan2(simd, x, T::one())
}

/// Within 2.2 ULP.
#[inline(always)]
pub(crate) fn atan2<T: Float>(simd: impl Simd, y: T, x: T) -> T {
    // The angle is measured from the nearest axis or diagonal, so that its tangent is small.
    let steep = y.abs() > x.abs();
    let (small, large) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let diagonal = (small > large - small) | (small == T::infinity());
    let shrink = if large > T::one() { T::of(0.5) } else { T::one() };
    let rise = if diagonal { (small - large) * shrink } else { small };
    let run = if diagonal { simd.mul_add(small, shrink, large * shrink) } else { large };
    let tangent = if small == large { T::zero() } else { rise / run };

    let square = tangent * tangent;
    let series = simd.polynomial(
        square,
        [-0.33333233, 0.19994168, -0.14174205, 0.10155718, -0.051247858],
        [
            -0.3333333333333298,
            0.1999999999990312,
            -0.14285714276387143,
            0.11111110659694562,
            -0.09090896246145848,
            0.07692073931942833,
            -0.06663810768585161,
            0.05858299517045441,
            -0.05122006195108232,
            0.041864983441540014,
            -0.02743473219817048,
            0.010116607589184864,
        ],
    );
    let angle = simd.mul_add(tangent * square, series, tangent);
    let eighths = if diagonal { T::one() } else { T::zero() };
    let (eighths, angle) = if steep { (T::of(2.0) - eighths, -angle) } else { (eighths, angle) };
    let (eighths, angle) =
        if x.is_sign_negative() { (T::of(4.0) - eighths, -angle) } else { (eighths, angle) };
    flip_sign(simd.mul_add(eighths, T::FRAC_PI_4(), angle), y)
}
