//! The error function, its complement and its inverse.

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI};

use fearless_simd::Simd;

use super::{
    Float,
    arithmetic::{Arithmetic, at_most, flip_sign},
    exponential::{curvature, exp_normal, reduce},
};

/// `erf(x) / x - 1` in powers of `x^2`, for each type.
pub(crate) const ERF_SERIES: ([f64; 7], [f64; 12]) = (
    [0.12837917, -0.37612626, 0.11283585, -0.026853805, 0.005188316, -0.00080100907, 7.853522e-5],
    [
        0.12837916709551256,
        -0.37612638903183515,
        0.11283791670944122,
        -0.026866170643104655,
        0.005223977606079443,
        -0.0008548325927962366,
        0.00012055293546460623,
        -1.4924711841836539e-5,
        1.6447126901788529e-6,
        -1.620628315388099e-7,
        1.3710863326467666e-8,
        -7.779270375421443e-10,
    ],
);

/// The logarithm of `erfc(x)` in powers of `x - 1`.
pub(crate) const LOG_ERFC: ([f64; 6], [f64; 17]) = (
    [-1.8496057, -2.6389585, -0.84322774, -0.041023567, 0.009023563, -0.0011497797],
    [
        -1.8496055099332485,
        -2.638967514234719,
        -0.8431072563624301,
        -0.041561097962871524,
        0.0100338245195281,
        -0.001977897071565023,
        0.00023729966311767156,
        2.6342432769486835e-5,
        -2.728812787057866e-5,
        9.795402334316281e-6,
        -2.257677171580362e-6,
        2.9813466517914357e-7,
        7.50557595996289e-9,
        -1.3743587707332074e-8,
        3.1823602326917795e-9,
        -3.6083528521000007e-10,
        1.7315362376959e-11,
    ],
);

/// A size of argument past which `erf` is 1.
pub(crate) const ERF_SATURATION: (f32, f64) = (4.0, 6.0);

/// `erf` from -1 to 1.
#[inline(always)]
fn erf_near_zero<T: Float>(simd: impl Simd, x: T) -> T {
    let series = simd.polynomial(x * x, ERF_SERIES.0, ERF_SERIES.1);
    simd.mul_add(x, series, x)
}

/// Within 1.2 ULP, and never past 1.
#[inline(always)]
pub(crate) fn erf<T: Float>(simd: impl Simd, x: T) -> T {
    let near = erf_near_zero(simd, x);
    let size = at_most(x.abs(), T::pick(ERF_SATURATION.0, ERF_SATURATION.1));
    let log_erfc = simd.polynomial(size - T::one(), LOG_ERFC.0, LOG_ERFC.1);
    let far = flip_sign(T::one() - exp_normal(simd, log_erfc), x);
    if x.abs() >= T::one() { far } else { near }
}

/// Within 3.4 ULP.
#[inline(always)]
pub(crate) fn erfc<T: Float>(simd: impl Simd, x: T) -> T {
    // For a positive `x` the result is `exp(-x^2) * (1 + excess) / (1 + 2x)`, where the excess is
    // small, and smooth in a variable that runs from -1 to 1.
    let (size, centre) = (at_most(x.abs(), T::pick(10.5, 27.5)), T::pick(2.0, 4.0));
    let excess = simd.polynomial(
        (size - centre) / (size + centre),
        [
            0.2769784,
            -0.09276399,
            -0.16603151,
            0.16405559,
            -0.054203086,
            -0.008060617,
            0.008626651,
            0.0013125449,
            -0.0012235756,
            -0.0003966206,
        ],
        [
            0.2329951186255525,
            -0.13962111684056286,
            0.015379652102620194,
            0.06809705425473313,
            -0.10103906603632502,
            0.09373283499692665,
            -0.06633036581203547,
            0.03716751556053289,
            -0.01619773405449189,
            0.005031969772016263,
            -0.0007577733643266602,
            -0.0001992555875394916,
            0.00015062230604229757,
            -2.440292187702633e-5,
            -1.1224867681750403e-5,
            5.7174117516196745e-6,
            3.013436438049735e-7,
            -8.34617529288112e-7,
            6.284668434005048e-8,
            1.1501749390481182e-7,
            -7.858151428955411e-9,
            -1.3591702786042788e-8,
            -1.7772879008464197e-9,
        ],
    );

    // The exponential would magnify the rounding error of the square. That of `short` has none.
    let shortener = T::ROUNDER * T::pick(1.0 / 256.0, 1.0 / 2097152.0);
    let (square, short) = (size * size, size + shortener - shortener);
    let lost = simd.mul_add(size - short, size + short, simd.mul_add(short, short, -square));
    let (n, r) = reduce(simd, -square);
    let r = r - lost;
    let growth = simd.mul_add(curvature(simd, r), r * r, r);

    let product = simd.mul_add(growth, excess, excess) + growth + T::one();
    let tail = n.scale(simd, product / (size + size + T::one()));
    let far = if x < T::zero() { T::of(2.0) - tail } else { tail };
    // Near zero the terms of the excess cancel.
    let near = T::one() - erf_near_zero(simd, x);
    if x.abs() < T::of(0.4) { near } else { far }
}

/// The `x` whose `erf` is `y`.
pub(crate) fn erfinv(y: f64) -> f64 {
    let size = y.abs();
    if size == 1.0 {
        return y * f64::INFINITY;
    }
    // Winitzki's guess is good to 0.2%, and each of Halley's steps triples the digits.
    const SHAPE: f64 = 0.147;
    let log = ((1.0 - size) * (1.0 + size)).ln();
    let middle = FRAC_2_PI / SHAPE + 0.5 * log;
    let mut x = ((middle * middle - log / SHAPE).sqrt() - middle).sqrt();
    for _ in 0..3 {
        let miss = if size < 0.5 { libm::erf(x) - size } else { 1.0 - size - libm::erfc(x) };
        let step = miss * (x * x).exp() / FRAC_2_SQRT_PI;
        x -= step / (1.0 + x * step);
    }
    x.copysign(y)
}
