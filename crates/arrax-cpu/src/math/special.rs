//! Two families of functions that hold their own derivatives. They are rare, so they are worked out
//! one element at a time, in `f64`.

use std::f64::consts::{PI, TAU};

/// The factorial of a greater order would overflow.
const MAX_ORDER: f64 = 170.0;

/// The Bernoulli numbers B₂, B₄ and so on.
const BERNOULLI: [f64; 9] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
];

/// From here on [`BERNOULLI`] has enough terms for the digamma function.
const ASYMPTOTIC: f64 = 10.0;

fn whole(order: f64) -> Option<i32> {
    ((0.0..=MAX_ORDER).contains(&order) && order.fract() == 0.0).then_some(order as i32)
}

/// The derivative of the digamma function of this order.
pub(crate) fn polygamma(order: f64, x: f64) -> f64 {
    match whole(order) {
        Some(0) => digamma(x),
        Some(n) => -(1..=n).map(|k| -f64::from(k)).product::<f64>() * zeta(n + 1, x),
        None => f64::NAN,
    }
}

fn digamma(x: f64) -> f64 {
    if x == 0.0 {
        -x.recip()
    } else if x < 0.0 {
        let offset = x - x.round();
        if offset == 0.0 { f64::NAN } else { digamma(1.0 - x) - PI / (PI * offset).tan() }
    } else if x < 1.0 {
        digamma_near_root(x + 1.0) - x.recip()
    } else if x < ASYMPTOTIC {
        let start = x.fract() + 1.0;
        (0..x as i32 - 1)
            .fold(digamma_near_root(start), |sum, k| sum + (start + f64::from(k)).recip())
    } else {
        let terms = BERNOULLI.iter().zip(1..10).map(|(number, k)| number / f64::from(2 * k));
        x.ln() - 0.5 / x - terms.rev().fold(0.0, |sum, term| (sum + term) / (x * x))
    }
}

/// From 1 to 2, with the root as a factor so that the relative error is small there too.
fn digamma_near_root(x: f64) -> f64 {
    const COEFFICIENTS: [f64; 16] = [
        1.414380859739958,
        0.32051536505314504,
        -0.06493160890418556,
        0.018875832747765588,
        -0.006343606950425269,
        0.0022948511151295926,
        -0.0008656448959268865,
        0.0003349195573587477,
        -0.00013167684890969732,
        5.231655216489806e-5,
        -2.093482109757602e-5,
        8.40160606053195e-6,
        -3.362461972902033e-6,
        1.3987293854687678e-6,
        -6.388838563896367e-7,
        2.1067341167332963e-7,
    ];
    let offset = x - 1.4616321449683622 - 9.549995429965697e-17;
    offset * COEFFICIENTS.iter().rev().fold(0.0, |sum, coefficient| sum * offset + coefficient) / x
}

/// Hurwitz's function: the sum of `(x + k)^-s` over all `k` from 0, for `s` above 1.
fn zeta(s: i32, x: f64) -> f64 {
    if x < 0.0 && x.fract() != 0.0 {
        let negative_terms = zeta(s, x.ceil() - x) - zeta(s, 1.0 - x);
        return zeta(s, x - x.floor()) + (-1.0_f64).powi(s) * negative_terms;
    }
    if x <= 0.0 {
        return if s % 2 == 0 && x.is_finite() { f64::INFINITY } else { f64::NAN };
    }
    // Some terms one by one, and the rest by the Euler-Maclaurin formula.
    let (s, mut x, mut sum) = (f64::from(s), x, 0.0);
    while x < ASYMPTOTIC + s {
        (sum, x) = (sum + x.powf(-s), x + 1.0);
    }
    let (mut series, mut factor) = (1.0 / (s - 1.0) + 0.5 / x, 0.5 * s / (x * x));
    for (number, k) in BERNOULLI.iter().zip((2..).step_by(2).map(f64::from)) {
        series += number * factor;
        factor *= (s + k - 1.0) * (s + k) / ((k + 1.0) * (k + 2.0) * x * x);
    }
    sum + series * x.powf(1.0 - s)
}

/// The modified Bessel function of the first kind.
pub(crate) fn bessel_i(order: f64, x: f64) -> f64 {
    let Some(n) = whole(order.abs()) else { return f64::NAN };
    let (size, order) = (x.abs(), order.abs());
    let value = if size == f64::INFINITY {
        size
    } else if size < 20.0 + order * order {
        let first: f64 = (1..=n).map(|k| 0.5 * size / f64::from(k)).product();
        first * sum_by_ratios(|k| 0.25 * size * size / (k * (k + order)))
    } else {
        let ratio = |k: f64| ((2.0 * k - 1.0).powi(2) - 4.0 * order * order) / (8.0 * k * size);
        // The exponential would overflow before the result does.
        let root = (0.5 * size).exp();
        root * (sum_by_ratios(ratio) / TAU.sqrt() / size.sqrt()) * root
    };
    if n % 2 == 1 { value.copysign(x) } else { value }
}

/// The series that starts with 1, given each later term over the one before, until they vanish.
fn sum_by_ratios(ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, 1.0_f64, 1.0);
    while term.abs() > 0.25 * f64::EPSILON * sum {
        term *= ratio(k);
        (sum, k) = (sum + term, k + 1.0);
    }
    sum
}
