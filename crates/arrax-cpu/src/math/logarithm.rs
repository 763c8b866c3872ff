//! Logarithms. Each writes its argument as `2^e * m`, with `m` between `sqrt(1/2)` and `sqrt(2)`.

use fearless_simd::Simd;
use num_traits::WrappingSub;

use super::{
    Float,
    arithmetic::{Arithmetic, exact_sum},
    exponential::{exp, exp2},
};

#[inline(always)]
pub(crate) fn is_positive_normal<T: Float>(x: T) -> bool {
    let least = T::min_positive_value().to_bits();
    x.to_bits().wrapping_sub(&least) < T::infinity().to_bits() - least
}

/// `e` and `m` for a positive normal number.
#[inline(always)]
pub(super) fn split_normal<T: Float>(x: T) -> (T, T) {
    let offset = x.to_bits().wrapping_sub(&T::FRAC_1_SQRT_2().to_bits());
    let exponent = (offset >> T::FRACTION_BITS) << T::FRACTION_BITS;
    (T::signed_exponent(offset), T::from_bits(x.to_bits().wrapping_sub(&exponent)))
}

/// `e` and `m` for a positive finite number.
#[inline(always)]
pub(super) fn split<T: Float>(x: T) -> (T, T) {
    let subnormal = x < T::min_positive_value();
    let (e, m) = split_normal(x * if subnormal { T::epsilon().recip() } else { T::one() });
    (e - if subnormal { T::of(T::FRACTION_BITS as f64) } else { T::zero() }, m)
}

/// `found` if `x` is positive and finite, and otherwise the logarithm of `x` in any base.
#[inline(always)]
pub(super) fn or_special<T: Float>(found: T, x: T) -> T {
    let not_positive = if x == T::zero() { T::neg_infinity() } else { T::nan() };
    let positive = if x == T::infinity() { x } else { found };
    if x > T::zero() { positive } else { not_positive }
}

/// The two series of [`log_reduced`].
pub(crate) const LOG_SERIES: ([f64; 8], [f64; 7]) = (
    [
        -0.4999999,
        0.33333945,
        -0.25001776,
        0.19962238,
        -0.16570309,
        0.14916371,
        -0.14307784,
        0.08738837,
    ],
    [
        0.6666666666666734,
        0.39999999999416547,
        0.2857142874206337,
        0.22222198600314785,
        0.18183563146477452,
        0.15314076200620994,
        0.14795729572224092,
    ],
);

#[inline(always)]
fn log_reduced<T: Float>(simd: impl Simd, m: T) -> T {
    let f = m - T::one();
    if T::SINGLE {
        return simd.mul_add(simd.horner(f, LOG_SERIES.0), f * f, f);
    }
    // A series in `f` would be too long. The result is `2 * atanh(s)`, and `2 * s = f - s * f`.
    let s = f / (m + T::one());
    let series = simd.horner(s * s, LOG_SERIES.1);
    simd.mul_add(s, simd.mul_add(series, s * s, -f), f)
}

/// Within 1.5 ULP.
#[inline(always)]
pub(crate) fn log<T: Float>(simd: impl Simd, x: T) -> T {
    let (e, m) = split(x);
    or_special(simd.mul_add(e, T::LN_2(), log_reduced(simd, m)), x)
}

/// The bits of [`log`] in fewer steps, where [`is_positive_normal`].
#[inline(always)]
pub(crate) fn log_normal<T: Float>(simd: impl Simd, x: T) -> T {
    let (e, m) = split_normal(x);
    simd.mul_add(e, T::LN_2(), log_reduced(simd, m))
}

/// Within 2.2 ULP, and exact for powers of two.
#[inline(always)]
pub(crate) fn log2<T: Float>(simd: impl Simd, x: T) -> T {
    let (e, m) = split(x);
    or_special(simd.mul_add(log_reduced(simd, m), T::LOG2_E(), e), x)
}

/// Within 2.5 ULP, and exact for powers of ten.
#[inline(always)]
pub(crate) fn log10<T: Float>(simd: impl Simd, x: T) -> T {
    let (e, m) = split(x);
    // `log10(2)`, in a part whose product with `e` is exact, and the rest.
    let (high, low) =
        (T::pick(0.3010254, 0.3010299956640665), T::pick(4.605039e-6, -8.532344317057107e-14));
    or_special(simd.mul_add(e, high, simd.mul_add(log_reduced(simd, m), T::LOG10_E(), e * low)), x)
}

/// Within 1.7 ULP.
#[inline(always)]
pub(crate) fn log1p<T: Float>(simd: impl Simd, x: T) -> T {
    let sum = T::one() + x;
    let (e, m) = split_normal(sum);
    let lost_in_sum = (x - (sum - T::one())) / sum;
    let found = or_special(simd.mul_add(e, T::LN_2(), log_reduced(simd, m) + lost_in_sum), sum);
    if sum == T::one() { x } else { found }
}

/// The larger operand, the other's offset from it, and the rounding error of that offset, which
/// an exponential would magnify.
#[inline(always)]
fn larger_and_offset<T: Float>(a: T, b: T) -> (T, T, T) {
    let (larger, smaller) = if a > b { (a, b) } else { (b, a) };
    let (first, second) =
        if smaller.abs() > larger.abs() { (smaller, -larger) } else { (-larger, smaller) };
    let (offset, lost) = exact_sum(first, second);
    (larger, offset, if offset.is_finite() { lost } else { T::zero() })
}

/// `log1p(u * (1 + lost))` for `u` from 0 to 1, which needs no reduction and so rounds less.
#[inline(always)]
fn log1p_of_ratio<T: Float>(simd: impl Simd, u: T, lost: T) -> T {
    let s = u / (T::of(2.0) + u);
    let series = simd.polynomial(
        s * s,
        [0.6666641, 0.40021738, 0.27998558, 0.2802711],
        [
            0.6666666666666631,
            0.40000000000156216,
            0.2857142854795706,
            0.22222223964350332,
            0.1818174408939163,
            0.1538655682055467,
            0.13301010031499252,
            0.12105827697521215,
            0.08341110787343259,
            0.17016919104008416,
        ],
    );
    u + simd.mul_add(s, simd.mul_add(series, s * s, -u), (u - s * u) * lost)
}

/// Within 2.0 ULP. The result is the larger operand plus a positive term; where the two cancel, the
/// error is counted in units of the greater of them.
#[inline(always)]
pub(crate) fn logaddexp<T: Float>(simd: impl Simd, a: T, b: T) -> T {
    let (larger, offset, lost) = larger_and_offset(a, b);
    larger + if a == b { T::LN_2() } else { log1p_of_ratio(simd, exp(simd, offset), lost) }
}

/// Within 2.7 ULP, counted as for [`logaddexp`].
#[inline(always)]
pub(crate) fn logaddexp2<T: Float>(simd: impl Simd, a: T, b: T) -> T {
    let (larger, offset, lost) = larger_and_offset(a, b);
    let term = log1p_of_ratio(simd, exp2(simd, offset), lost * T::LN_2());
    if a == b { a + T::one() } else { simd.mul_add(term, T::LOG2_E(), larger) }
}
