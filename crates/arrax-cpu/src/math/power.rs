//! Powers and roots.

use fearless_simd::Simd;

use super::{
    Float,
    arithmetic::{Arithmetic, Whole, at_least, at_most, exact_sum, flip_sign},
    exponential::{curvature, ln_2_parts, saturation},
    logarithm::{is_positive_normal, or_special, split, split_normal},
};

/// Within 0.8 ULP, and exact where the true result is a float.
#[inline(always)]
pub(crate) fn pow<T: Float>(simd: impl Simd, x: T, y: T) -> T {
    let size = x.abs();
    let (e, m) = split(size);
    let found = pow_split(simd, or_special(e, size), m, y);
    let found = if (size == T::one()) | (y == T::zero()) { T::one() } else { found };
    let whole = is_whole(y);
    let odd = whole & !is_whole(y * T::of(0.5));
    let found = if odd { flip_sign(found, x) } else { found };
    if (x < T::zero()) & x.is_finite() & !whole { T::nan() } else { found }
}

/// Whether `x^y` involves no sign and no special value.
#[inline(always)]
pub(crate) fn is_plain_power<T: Float>(x: T, y: T) -> bool {
    is_positive_normal(x) & y.is_finite()
}

/// The bits of [`pow`] in fewer steps, where [`is_plain_power`].
#[inline(always)]
pub(crate) fn pow_plain<T: Float>(simd: impl Simd, x: T, y: T) -> T {
    let (e, m) = split_normal(x);
    pow_split(simd, e, m, y)
}

/// Infinities count as whole.
#[inline(always)]
fn is_whole<T: Float>(x: T) -> bool {
    let all_whole_from = T::epsilon().recip();
    let size = at_most(x.abs(), all_whole_from);
    size + all_whole_from - all_whole_from == size
}

/// `(2^e * m)^y`. The exponential magnifies any error in the logarithm, so that is found with
/// more bits than the result has.
#[inline(always)]
fn pow_split<T: Float>(simd: impl Simd, e: T, m: T, y: T) -> T {
    let (e, m, y) = (e.widen(), m.widen(), y.widen());
    T::of(if T::SINGLE { pow_single(simd, e, m, y) } else { pow_double(simd, e, m, y) })
}

#[inline(always)]
fn pow_single(simd: impl Simd, e: f64, m: f64, y: f64) -> f64 {
    let s = (m - 1.0) / (m + 1.0);
    let log2 = simd.mul_add(
        s,
        simd.horner(
            s * s,
            [
                2.8853900817901437,
                0.9617966732778752,
                0.5770835958353409,
                0.41167212909671497,
                0.34074010209576344,
            ],
        ),
        e,
    );
    let exponent = at_most(at_least(y * log2, -200.0), 200.0);
    let n = Whole::nearest(exponent);
    let r = exponent - n.value();
    n.scale_normal(simd.mul_add(
        r,
        simd.horner(
            r,
            [
                0.6931472028559976,
                0.2402264791355174,
                0.055503324689538475,
                0.009618437360642985,
                0.001339887531867088,
                0.00015353536034220245,
            ],
        ),
        1.0,
    ))
}

#[inline(always)]
fn pow_double(simd: impl Simd, e: f64, m: f64, y: f64) -> f64 {
    let (log, log_low) = log_in_two_parts(simd, e, m);
    let (exponent, low) = simd.exact_product(y, if e.is_finite() { log } else { e });
    let limit = saturation();
    let low = if exponent.abs() < limit { simd.mul_add(y, log_low, low) } else { 0.0 };
    let exponent = at_most(at_least(exponent, -limit), limit);

    let (ln_2, ln_2_low) = ln_2_parts::<f64>();
    let n = simd.round_product(exponent, std::f64::consts::LOG2_E);
    let (r, r_low) = exact_sum(
        simd.mul_add(n.value(), -ln_2, exponent),
        simd.mul_add(n.value(), -ln_2_low, low),
    );
    let (head, head_low) = exact_sum(1.0, r);
    n.scale(simd, head + simd.mul_add(r * r, curvature(simd, r), head_low + r_low))
}

/// `log(2^e * m)` to about 64 bits, from the series of `2 * atanh((m - 1) / (m + 1))`.
#[inline(always)]
fn log_in_two_parts(simd: impl Simd, e: f64, m: f64) -> (f64, f64) {
    const TWO_THIRDS: (f64, f64) = (2.0 / 3.0, 3.700743415417188e-17);
    let f = m - 1.0;
    let reciprocal = 1.0 / (m + 1.0);
    let s = f * reciprocal;
    let (sf, sf_low) = simd.exact_product(s, f);
    let s_low = (simd.mul_add(s, -2.0, f) - sf - sf_low) * reciprocal;

    let (square, square_low) = simd.exact_product(s, s);
    let (cube, cube_low) = simd.exact_product(square, s);
    let series = simd.horner(
        square,
        [
            0.40000000000002256,
            0.28571428570099594,
            0.2222222251991977,
            0.18181784367418286,
            0.15386757315763253,
            0.13256818155157854,
            0.13196324477580607,
        ],
    );
    let (factor, factor_low) = exact_sum(TWO_THIRDS.0, simd.mul_add(square, series, TWO_THIRDS.1));
    let (tail, low) = simd.exact_product(cube, factor);
    let low = simd.mul_add(
        simd.mul_add(square_low, s, cube_low),
        factor,
        simd.mul_add(cube, factor_low, low),
    );
    // The slope of the whole series is `2 / (1 - s^2)`.
    let low = simd.mul_add(s_low, simd.horner(square, [2.0; 3]), low);

    let (ln_2, ln_2_low) = ln_2_parts::<f64>();
    let (head, head_low) = exact_sum(e * ln_2, s + s);
    let (sum, sum_low) = exact_sum(head, tail);
    exact_sum(sum, simd.mul_add(e, ln_2_low, low + head_low + sum_low))
}

/// Within 0.6 ULP, and exact for cubes.
#[inline(always)]
pub(crate) fn cbrt<T: Float>(simd: impl Simd, x: T) -> T {
    let (e, m) = split(x.abs());
    let third = simd.round_product(e, T::of(1.0 / 3.0));
    let rest = simd.mul_add(third.value(), T::of(-3.0), e);
    let target = Whole::nearest(rest).scale_normal(m);
    // The second polynomial is `2^(rest / 3)` at -1, 0 and 1.
    let guess = simd.polynomial(
        m,
        [0.49250948, 0.7397181, -0.29037923, 0.05822091],
        [
            0.42168958144624363,
            1.0560159660681274,
            -0.8360713685150805,
            0.51096728104176,
            -0.17955747571036457,
            0.026955028811109727,
        ],
    ) * simd.horner(rest, [1.0, 0.2331102620, 0.0268107879]);
    // A guess of few bits has an exact cube, so the binomial series corrects it fully.
    let coarse = T::ROUNDER * T::pick(1.0 / 128.0, 1.0 / 65536.0);
    let guess = guess + coarse - coarse;
    let cube = guess * guess * guess;
    let miss = (target - cube) / cube;
    let root =
        simd.mul_add(guess * miss, simd.horner(miss, [1.0 / 3.0, -1.0 / 9.0, 5.0 / 81.0]), guess);
    if x.is_finite() & (x != T::zero()) { flip_sign(third.scale_normal(root), x) } else { x }
}

/// Within 1.2 ULP.
#[inline(always)]
pub(crate) fn hypot<T: Float>(a: T, b: T) -> T {
    const HUGE: f64 = f64::from_bits((1023 + 600) << 52);
    let (x, y) = (a.widen().abs(), b.widen().abs());
    let (large, small) = (!T::SINGLE & (x + y > 1e150), !T::SINGLE & (x + y < 1e-140));
    let scale = if large {
        1.0 / HUGE
    } else if small {
        HUGE
    } else {
        1.0
    };
    let unscale = if large {
        HUGE
    } else if small {
        1.0 / HUGE
    } else {
        1.0
    };
    let (x, y) = (x * scale, y * scale);
    let found = T::of((x * x + y * y).sqrt() * unscale);
    if a.is_infinite() | b.is_infinite() { T::infinity() } else { found }
}
