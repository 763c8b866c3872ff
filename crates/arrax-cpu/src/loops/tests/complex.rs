//! Complex functions: values, branch cuts and special cases.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

use arrax_base::{
    Complex64,
    kernel::{Binary::*, Unary::*},
};
use num_complex::c64;

use super::*;

fn value(function: Unary, z: Complex64) -> Complex64 {
    apply(function, &[z])[0]
}

/// Whether each part is near, with any zero, infinity or NaN the same.
fn is_near(found: Complex64, expected: Complex64) -> bool {
    let near = |a: f64, b: f64| identical(a, b) || (a / b - 1.0).abs() < 1e-14;
    near(found.re, expected.re) && near(found.im, expected.im)
}

#[test]
fn ordinary_values_agree_with_the_textbook_formulas() {
    use Complex64 as C;
    type Reference = fn(C) -> C;
    let references: [(_, Reference); _] = [
        (Sqrt, C::sqrt),
        (Exp, C::exp),
        (Exp2, C::exp2),
        (Expm1, |z| z.exp() - 1.0),
        (Sign, |z| z / z.norm()),
        (Log, C::ln),
        (Log2, C::log2),
        (Log10, C::log10),
        (Log1p, |z| (z + 1.0).ln()),
        (Sin, C::sin),
        (Cos, C::cos),
        (Tan, C::tan),
        (Asin, C::asin),
        (Acos, C::acos),
        (Atan, C::atan),
        (Sinh, C::sinh),
        (Cosh, C::cosh),
        (Tanh, C::tanh),
        (Asinh, C::asinh),
        (Acosh, C::acosh),
        (Atanh, C::atanh),
    ];
    let (re, im) = pairs(&[-4.0, -1.1, -0.7, -0.1, 0.2, 0.9, 1.3, 6.0]);
    for z in re.into_iter().zip(im).map(|(re, im)| c64(re, im)) {
        for (function, reference) in references {
            assert!((value(function, z) / reference(z) - 1.0).norm() < 1e-13, "{function:?}({z})");
        }
    }
}

/// Each case also holds for the conjugate, which puts it on the other side of any cut.
#[test]
fn cuts_extremes_and_special_values_follow_annex_g() {
    let (acosh_2, huge) = (2_f64.acosh(), f64::MAX);
    #[rustfmt::skip]
    let cases = [
        (Sqrt, (-4.0, 0.0), (0.0, 2.0)),
        (Sqrt, (-0.0, 0.0), (0.0, 0.0)),
        (Sqrt, (NAN, INFINITY), (INFINITY, INFINITY)),
        (Sqrt, (-INFINITY, 1.0), (0.0, INFINITY)),
        (Sqrt, (INFINITY, NAN), (INFINITY, NAN)),
        (Sqrt, (0.0, huge), ((huge / 2.0).sqrt(), (huge / 2.0).sqrt())),
        (Exp, (INFINITY, 0.0), (INFINITY, 0.0)),
        (Exp, (-INFINITY, 2.0), (-0.0, 0.0)),
        (Exp, (NAN, 0.0), (NAN, 0.0)),
        (Exp, (710.0, 1e-300), (INFINITY, 2.233994766161711e8)),
        (Expm1, (1e-20, 1e-20), (1e-20, 1e-20)),
        (Expm1, (-INFINITY, INFINITY), (-1.0, 0.0)),
        (Log, (-0.0, 0.0), (-INFINITY, PI)),
        (Log, (INFINITY, NAN), (INFINITY, NAN)),
        (Log, (1.0, 1e-10), (5e-21, 1e-10)),
        (Log, (huge, huge), (huge.ln() + LN_2 / 2.0, FRAC_PI_4)),
        (Log1p, (1e-20, 1e-20), (1e-20, 1e-20)),
        (Log1p, (-1.0, 0.0), (-INFINITY, 0.0)),
        (Sinh, (INFINITY, 0.0), (INFINITY, 0.0)),
        (Sinh, (0.0, INFINITY), (0.0, NAN)),
        (Cosh, (-1.0, 0.0), (1_f64.cosh(), -0.0)),
        (Cosh, (710.0, 1e-300), (1.1169973830808555e308, 1.1169973830808555e8)),
        (Tanh, (1000.0, 1.0), (1.0, 0.0)),
        (Tanh, (INFINITY, NAN), (1.0, 0.0)),
        (Tanh, (0.0, INFINITY), (0.0, NAN)),
        (Asin, (2.0, 0.0), (FRAC_PI_2, acosh_2)),
        (Asin, (1e-20, 1e-20), (1e-20, 1e-20)),
        (Acos, (-2.0, 0.0), (PI, -acosh_2)),
        (Acos, (0.0, NAN), (FRAC_PI_2, NAN)),
        (Acos, (-INFINITY, INFINITY), (3.0 * FRAC_PI_4, -INFINITY)),
        (Atan, (-0.0, 2.0), (-FRAC_PI_2, 3_f64.ln() / 2.0)),
        (Asinh, (-0.0, 2.0), (-acosh_2, FRAC_PI_2)),
        (Asinh, (NAN, 0.0), (NAN, 0.0)),
        (Acosh, (-2.0, 0.0), (acosh_2, PI)),
        (Acosh, (huge, 0.0), (huge.ln() + LN_2, 0.0)),
        (Atanh, (1.0, 0.0), (INFINITY, 0.0)),
        (Atanh, (2.0, 0.0), (3_f64.ln() / 2.0, FRAC_PI_2)),
        (Atanh, (INFINITY, 1.0), (0.0, FRAC_PI_2)),
        (Atanh, (NAN, huge), (NAN, NAN)),
    ];
    for (function, (x, y), (re, im)) in cases {
        for (z, expected) in [(c64(x, y), c64(re, im)), (c64(x, -y), c64(re, -im))] {
            let found = value(function, z);
            assert!(is_near(found, expected), "{function:?}({z:?}) = {found:?}");
        }
    }
}

#[test]
fn arithmetic_is_exact_where_it_can_be() {
    let (huge, tiny) = (c64(f64::MAX, f64::MAX), c64(1e-320, 1e-320));
    let cases = [
        (Divide, huge, huge, Complex64::ONE),
        (Divide, tiny, tiny, Complex64::ONE),
        (Divide, c64(1.0, -1.0), Complex64::ZERO, c64(INFINITY, -INFINITY)),
        (Power, c64(1.0, 1.0), c64(8.0, 0.0), c64(16.0, 0.0)),
        (Power, c64(1.0, 1.0), c64(-2.0, 0.0), c64(0.0, -0.5)),
        (Power, Complex64::ZERO, Complex64::ZERO, Complex64::ONE),
        (Power, Complex64::ZERO, c64(1.5, 1.0), Complex64::ZERO),
        (Maximum, c64(1.0, 2.0), c64(1.0, 3.0), c64(1.0, 3.0)),
        (Fmin, c64(0.0, NAN), c64(1.0, 3.0), c64(1.0, 3.0)),
    ];
    for (function, a, b, expected) in cases {
        assert_eq!(
            combine::<_, Complex64>(function, &[a], &[b]),
            [expected],
            "{function:?}({a}, {b})"
        );
    }
}
