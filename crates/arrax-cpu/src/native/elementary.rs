//! The commonest functions of [`crate::math`] as instructions, step for step.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::graph::{Function, Lanes};
use crate::math::{
    Float,
    erf::{ERF_SATURATION, ERF_SERIES, LOG_ERFC},
    exponential::{CURVATURE, ln_2_parts, saturation},
    hyperbolic::{TANH_SATURATION, TANH_SERIES},
    logarithm::LOG_SERIES,
};

pub(super) fn exp(x: Lanes<'_>) -> Lanes<'_> {
    let limit = x.pick(saturation::<f32>().into(), saturation::<f64>());
    let x = at_most(x.number(-limit).apply(Function::Greater, [x]), limit);
    let (n, reduced) = exp_parts(x);
    let half = round_product(value(n), 0.5);
    reduced * exp2(half) * exp2(n - half + rounder(x))
}

/// `n` and `e^r`, where `x = n * ln(2) + r`.
fn exp_parts(x: Lanes<'_>) -> (Lanes<'_>, Lanes<'_>) {
    let (single, double) = (ln_2_parts::<f32>(), ln_2_parts::<f64>());
    let (high, low) = x.pick((single.0.into(), single.1.into()), double);
    let (n, one) = (round_product(x, LOG2_E), x.number(1.0));
    let r = value(n).mul_add(x.number(-low), value(n).mul_add(x.number(-high), x));
    (n, polynomial(r, &CURVATURE).mul_add(r, one).mul_add(r, one))
}

pub(super) fn erf(x: Lanes<'_>) -> Lanes<'_> {
    let near = x.mul_add(polynomial(x * x, &ERF_SERIES), x);
    let size = at_most(x.abs(), x.pick(ERF_SATURATION.0.into(), ERF_SATURATION.1));
    let (n, reduced) = exp_parts(polynomial(size - 1.0, &LOG_ERFC));
    let far = flip_sign(x.number(1.0) - scale(n, reduced), x);
    x.number(1.0).apply(Function::LESS_EQUAL, [x.abs()]).select(far, near)
}

pub(super) fn sigmoid(x: Lanes<'_>) -> Lanes<'_> {
    let small = exp(x | -0.0);
    x.number(0.0).less(x).select(x.number(1.0), small) / (small + 1.0)
}

pub(super) fn tanh(x: Lanes<'_>) -> Lanes<'_> {
    let size = at_most(x.abs(), TANH_SATURATION);
    let n = round_product(size, 2.0 * LOG2_E);
    let r = value(n).mul_add(x.number(-0.5 * LN_2), size);
    let tanh_r = (r * (r * r)).mul_add(polynomial(r * r, &TANH_SERIES), r);
    let (below, above) = (exp2(n) - 1.0, exp2(n) + 1.0);
    flip_sign(above.mul_add(tanh_r, below) / below.mul_add(tanh_r, above), x)
}

pub(super) fn log(x: Lanes<'_>) -> Lanes<'_> {
    let (fraction, least) = (fraction_bits(x), x.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
    let is_subnormal = x.less(x.number(least));
    let normal = x * is_subnormal.select(x.number((1_u64 << fraction) as f64), x.number(1.0));
    // The exponent is found with its bias, since there is no signed shift of 64 bits.
    let offset = x.number(1.0).subtract_bits(x.number(FRAC_1_SQRT_2));
    let biased = normal.add_bits(offset).shift_right(fraction);
    let power = biased.apply(Function::ShiftLeft(fraction), []);
    let m = normal.subtract_bits(power).add_bits(x.number(1.0));
    let e = biased.add_bits(x.number(rounder(x))) - (rounder(x) + x.pick(127.0, 1023.0));
    let e = e - (is_subnormal & f64::from(fraction));

    let f = m - 1.0;
    let single = || polynomial(f, &LOG_SERIES).mul_add(f * f, f);
    let double = || {
        let s = f / (m + 1.0);
        s.mul_add(polynomial(s * s, &LOG_SERIES).mul_add(s * s, -f), f)
    };
    let found = e.mul_add(x.number(LN_2), if x.pick(true, false) { single() } else { double() });
    let equals = |number| x.apply(Function::EQUAL, [x.number(number)]);
    let not_positive = equals(0.0).select(x.number(f64::NEG_INFINITY), x.number(f64::NAN));
    x.number(0.0).less(x).select(equals(f64::INFINITY).select(x, found), not_positive)
}

fn polynomial<'g, const M: usize, const N: usize>(
    x: Lanes<'g>,
    (single, double): &([f64; M], [f64; N]),
) -> Lanes<'g> {
    let coefficients = x.pick(&single[..], &double[..]).iter().rev().map(|&term| x.number(term));
    coefficients.reduce(|sum, term| sum.mul_add(x, term)).unwrap_or(x)
}

fn at_most(x: Lanes<'_>, limit: f64) -> Lanes<'_> {
    x.number(limit).apply(Function::Lesser, [x])
}

fn fraction_bits(x: Lanes<'_>) -> u8 {
    x.pick(f32::FRACTION_BITS, f64::FRACTION_BITS) as u8
}

fn rounder(x: Lanes<'_>) -> f64 {
    x.pick(f32::ROUNDER.into(), f64::ROUNDER)
}

/// A whole number is held with the rounder added, which leaves it in the low bits.
fn round_product(x: Lanes<'_>, factor: f64) -> Lanes<'_> {
    x.mul_add(x.number(factor), x.number(rounder(x)))
}

fn value(whole: Lanes<'_>) -> Lanes<'_> {
    whole - rounder(whole)
}

fn scale<'g>(whole: Lanes<'g>, x: Lanes<'g>) -> Lanes<'g> {
    whole.apply(Function::ShiftLeft(fraction_bits(whole)), []).add_bits(x)
}

fn exp2(whole: Lanes<'_>) -> Lanes<'_> {
    scale(whole, whole.number(1.0))
}

fn flip_sign<'g>(x: Lanes<'g>, sign: Lanes<'g>) -> Lanes<'g> {
    x ^ (sign & -0.0)
}
