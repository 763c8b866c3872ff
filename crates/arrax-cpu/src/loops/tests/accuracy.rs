//! Sweeps the real functions against correctly rounded `f64` ones.

use std::f64::consts::{FRAC_PI_2, LN_2};

use arrax_base::kernel::{Binary::*, Unary::*};

use super::*;
use crate::{isa::on_each_isa, math::Float};

const BOUND: f64 = 4.0;
const SAMPLES: usize = 3000;

/// Values from every binade, then more from where the functions change method or cancel.
fn sweep<T: Float>(seed: usize) -> Vec<T> {
    let mut values = special_values();
    for i in 0..SAMPLES {
        let bits = scrambled(seed * SAMPLES + i);
        let unit = bits as i64 as f64 / 2_f64.powi(63);
        let any = if T::SINGLE {
            f32::from_bits((bits >> 32) as u32).into()
        } else {
            f64::from_bits(bits)
        };
        let scale = 2_f64.powi(i as i32 % 44);
        values.extend([any, unit, 2.0 * unit, 1.0 + unit / scale, unit / scale, unit * scale]);
        values.extend([110.0 * unit, 760.0 * unit, (unit * scale).round() * FRAC_PI_2]);
    }
    values.into_iter().map(T::of).collect()
}

/// Whether `found` is within the bound of `exact`, in units of `T`'s spacing at `size`.
fn is_accurate<T: Float>(found: T, exact: f64, size: f64) -> bool {
    let vanishes = size == 0.0 || found.is_zero() && T::of(size).is_zero();
    if vanishes || !T::of(exact).is_finite() {
        return identical(found.widen(), T::of(exact).widen());
    }
    let size = size.abs().max(T::min_positive_value().widen());
    let spacing = f64::from_bits(size.to_bits() >> 52 << 52) * T::epsilon().widen();
    // An `f64` reference may itself be half a unit off.
    (found.widen() - exact).abs() / spacing <= if T::SINGLE { BOUND } else { BOUND - 0.5 }
}

fn check_unary<T: Float + Element>(function: Unary, reference: fn(f64) -> f64) {
    let x = sweep::<T>(0);
    let exact: Vec<_> = x.iter().map(|x| reference(x.widen())).collect();
    on_each_isa(|| {
        for ((found, &exact), x) in apply::<T, T>(function, &x).into_iter().zip(&exact).zip(&x) {
            assert!(
                is_accurate(found, exact, exact),
                "{function:?}({x:?}) = {found:?}, not {exact:?}"
            );
        }
    });
}

/// The reference gives the exact result and the size whose spacing counts as the unit.
fn check_binary<T: Float + Element>(function: Binary, reference: impl Fn(f64, f64) -> (f64, f64)) {
    let (mut a, mut b) = pairs(&special_values().into_iter().map(T::of).collect::<Vec<_>>());
    let (x, y) = (sweep::<T>(1), sweep::<T>(2));
    for (i, &x) in x.iter().enumerate() {
        // The second partner takes a power of `x` to anywhere in the range of `T`.
        let reach = T::of(scrambled(i) as i64 as f64 / 2_f64.powi(63)) * T::max_value().ln();
        a.extend([x, x.abs()]);
        b.extend([y[scrambled(i) as usize % y.len()], reach / x.abs().ln()]);
    }
    let exact: Vec<_> = a.iter().zip(&b).map(|(a, b)| reference(a.widen(), b.widen())).collect();
    on_each_isa(|| {
        for (i, found) in combine::<T, T>(function, &a, &b).into_iter().enumerate() {
            let ((exact, size), a, b) = (exact[i], a[i], b[i]);
            assert!(
                is_accurate(found, exact, size),
                "{function:?}({a:?}, {b:?}) = {found:?}, not {exact:?}"
            );
        }
    });
}

#[test]
fn functions_of_one_element_are_accurate_everywhere() {
    use pxfm::*;
    let references: [(_, fn(_) -> _); _] = [
        (Cbrt, f_cbrt),
        (Exp, f_exp),
        (Exp2, f_exp2),
        (Expm1, f_expm1),
        (Sigmoid, f_logistic),
        (Log, f_log),
        (Log2, f_log2),
        (Log10, f_log10),
        (Log1p, f_log1p),
        (Sin, f_sin),
        (Cos, f_cos),
        (Tan, f_tan),
        (Asin, f_asin),
        (Acos, f_acos),
        (Atan, f_atan),
        (Sinh, f_sinh),
        (Cosh, f_cosh),
        (Tanh, f_tanh),
        (Asinh, f_asinh),
        (Acosh, f_acosh),
        (Atanh, f_atanh),
        (Erf, f_erf),
        (Erfc, f_erfc),
        (ErfInv, f_erfinv),
    ];
    for (function, reference) in references {
        check_unary::<f32>(function, reference);
        check_unary::<f64>(function, reference);
    }
}

#[test]
fn functions_of_two_elements_are_accurate_everywhere() {
    let references: [(_, fn(_, _) -> _); _] =
        [(Power, pxfm::f_pow), (Atan2, pxfm::f_atan2), (Hypot, pxfm::f_hypot)];
    for (function, reference) in references {
        let reference = |a, b| (reference(a, b), reference(a, b));
        check_binary::<f32>(function, reference);
        check_binary::<f64>(function, reference);
    }
}

#[test]
fn sums_of_exponentials_are_accurate_everywhere() {
    for (function, log_base) in [(LogAddExp, 1.0), (LogAddExp2, LN_2)] {
        check_binary::<f32>(function, |a, b| {
            let distance = if a == b { 0.0 } else { (a - b).abs() };
            let term = (-distance * log_base).exp().ln_1p() / log_base;
            let sum = a.max(b) + term;
            (sum, sum.abs().max(a.max(b).abs()).max(term))
        });
    }
    // No wider reference is at hand for `f64`, but these are known exactly.
    on_each_isa(|| {
        let (a, b) =
            ([0.0, -INFINITY, INFINITY, 1e300, 0.0], [0.0, -INFINITY, -INFINITY, -1e300, -1000.0]);
        assert_eq!(
            combine::<_, f64>(LogAddExp2, &a, &b),
            [1.0, -INFINITY, INFINITY, 1e300, 2_f64.powi(-1000) / LN_2]
        );
        assert_eq!(combine::<_, f64>(LogAddExp, &a, &b), [LN_2, -INFINITY, INFINITY, 1e300, 0.0]);
    });
}

#[test]
fn results_that_are_round_numbers_are_exact() {
    fn check<T: Float + Element>() {
        let of = |values: &[f64]| values.iter().copied().map(T::of).collect::<Vec<_>>();
        let whole: Vec<_> = (-37..38).map(f64::from).collect();
        let image =
            |function: fn(f64) -> f64| of(&whole.iter().copied().map(function).collect::<Vec<_>>());
        assert_eq!(apply::<T, T>(Exp2, &of(&whole)), image(f64::exp2));
        assert_eq!(apply::<T, T>(Log2, &image(f64::exp2)), of(&whole));
        assert_eq!(apply::<T, T>(Log10, &image(pxfm::f_exp10)), of(&whole));
        assert_eq!(apply::<T, T>(Cbrt, &image(|x| x * x * x)), of(&whole));
        assert_eq!(combine::<T, T>(Power, &of(&whole), &image(|_| 3.0)), image(|x| x * x * x));
        assert_eq!(
            combine::<T, T>(Hypot, &image(|x| 3.0 * x), &image(|x| 4.0 * x)),
            image(|x| 5.0 * x.abs())
        );
        assert_eq!(apply::<T, T>(Sin, &[T::FRAC_PI_2()]), [T::one()]);
        assert_eq!(apply::<T, T>(Cos, &[T::zero(), T::PI()]), [T::one(), -T::one()]);
        assert_eq!(apply::<T, T>(Atan, &[T::one()]), [T::FRAC_PI_4()]);
        for function in [Sin, Cos, Tanh, Sigmoid] {
            assert!(!apply::<T, T>(function, &sweep(3)).iter().any(|y| y.abs() > T::one()));
        }
    }
    on_each_isa(check::<f32>);
    on_each_isa(check::<f64>);
}
