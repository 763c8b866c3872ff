//! The elementary functions of a complex number, with the special values of C99's Annex G.
//!
//! The sign of a zero picks the side of a branch cut. The inverse functions use the formulas of
//! Kahan's "Branch Cuts for Complex Elementary Functions".

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_E};

use num_complex::{Complex64, c64};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;
/// The real exponential of anything smaller is finite.
const SAFE_EXPONENT: f64 = 709.0;
/// Squares of sizes between this and its reciprocal stay normal.
const HUGE: f64 = 1e150;
/// A power of two whose square lifts any subnormal into the normal range.
const LIFT: f64 = (1 << 27) as f64;

fn is_huge(z: Complex64) -> bool {
    z.re.abs().max(z.im.abs()) > HUGE
}

/// A power of two whose square brings `|z|` away from overflow and the subnormals.
fn safe_scale(z: Complex64) -> f64 {
    match z.re.abs().max(z.im.abs()) {
        1e300.. => 0.5,
        ..1e-300 => LIFT,
        _ => 1.0,
    }
}

/// `-i * function(i * z)`, which turns a hyperbolic function into its circular one.
fn circular(function: fn(Complex64) -> Complex64, z: Complex64) -> Complex64 {
    let w = function(c64(-z.im, z.re));
    c64(w.im, -w.re)
}

/// `z * e^x * factor`, where `e^x` alone may overflow.
fn times_exp(z: Complex64, x: f64, factor: f64) -> Complex64 {
    if x < SAFE_EXPONENT {
        return z * (x.exp() * factor);
    }
    let root = (x / 4.0).exp();
    z * root * root * root * (root * factor)
}

pub(crate) fn sqrt(z: Complex64) -> Complex64 {
    if z.im.is_infinite() {
        return c64(INFINITY, z.im);
    } else if z == Complex64::ZERO {
        return c64(0.0, z.im);
    }
    let scale = safe_scale(z);
    let scaled = z * (scale * scale);
    let large = ((scaled.re.abs() + scaled.norm()) / 2.0).sqrt() / scale;
    let small = z.im.abs() / (2.0 * large);
    if z.re < 0.0 { c64(small, large.copysign(z.im)) } else { c64(large, small.copysign(z.im)) }
}

pub(crate) fn exp(z: Complex64) -> Complex64 {
    if z.im == 0.0 {
        c64(z.re.exp(), z.im)
    } else if z.re.is_infinite() && !z.im.is_finite() {
        if z.re < 0.0 { c64(0.0, 0_f64.copysign(z.im)) } else { c64(z.re, NAN) }
    } else {
        times_exp(Complex64::cis(z.im), z.re, 1.0)
    }
}

pub(crate) fn exp2(z: Complex64) -> Complex64 {
    if z.re.abs() < 1023.0 { Complex64::cis(z.im * LN_2) * z.re.exp2() } else { exp(z * LN_2) }
}

pub(crate) fn expm1(z: Complex64) -> Complex64 {
    if z.re.abs() < 1.0 {
        let (sin, cos) = z.im.sin_cos();
        // Adding zero turns -0 into the +0 that the Array API standard asks for.
        c64(z.re.exp_m1() * cos - 2.0 * (z.im / 2.0).sin().powi(2) + 0.0, z.re.exp() * sin)
    } else {
        exp(z) - 1.0
    }
}

/// `log(|z|)`.
fn log_norm(z: Complex64) -> f64 {
    let scale = safe_scale(z);
    let norm = (z * (scale * scale)).norm();
    if (0.7..1.5).contains(&norm) {
        let (large, small) = (z.re.abs().max(z.im.abs()), z.re.abs().min(z.im.abs()));
        ((large - 1.0) * (large + 1.0) + small * small).ln_1p() / 2.0
    } else if scale == 1.0 {
        norm.ln()
    } else {
        norm.ln() - 2.0 * scale.ln()
    }
}

pub(crate) fn log(z: Complex64) -> Complex64 {
    c64(log_norm(z), z.arg())
}

pub(crate) fn log2(z: Complex64) -> Complex64 {
    log(z) * LOG2_E
}

pub(crate) fn log10(z: Complex64) -> Complex64 {
    log(z) * LOG10_E
}

pub(crate) fn log1p(z: Complex64) -> Complex64 {
    if z.l1_norm() < 0.5 {
        c64((z.re * (2.0 + z.re) + z.im * z.im).ln_1p() / 2.0, (z + 1.0).arg())
    } else {
        log(z + 1.0)
    }
}

pub(crate) fn sinh(z: Complex64) -> Complex64 {
    let ((x, y), (sin, cos)) = ((z.re, z.im), z.im.sin_cos());
    if y == 0.0 {
        c64(x.sinh(), y)
    } else if !y.is_finite() && (x == 0.0 || x.is_infinite()) {
        c64(x, NAN)
    } else if x.abs() < SAFE_EXPONENT {
        c64(x.sinh() * cos, x.cosh() * sin)
    } else {
        times_exp(c64(x.signum() * cos, sin), x.abs(), 0.5)
    }
}

pub(crate) fn cosh(z: Complex64) -> Complex64 {
    let ((x, y), (sin, cos)) = ((z.re, z.im), z.im.sin_cos());
    if y == 0.0 {
        c64(x.cosh(), if x.is_nan() { y } else { y * x.signum() })
    } else if !y.is_finite() && x == 0.0 {
        c64(NAN, 0.0)
    } else if !y.is_finite() && x.is_infinite() {
        c64(INFINITY, NAN)
    } else if x.abs() < SAFE_EXPONENT {
        c64(x.cosh() * cos, x.sinh() * sin)
    } else {
        times_exp(c64(cos, x.signum() * sin), x.abs(), 0.5)
    }
}

pub(crate) fn tanh(z: Complex64) -> Complex64 {
    let (x, y) = (z.re, z.im);
    if y == 0.0 {
        c64(x.tanh(), y)
    } else if x.is_infinite() {
        // The Array API standard gives the zero this sign, where C gives it that of `sin(2y)`.
        c64(x.signum(), 0_f64.copysign(y))
    } else if !y.is_finite() {
        c64(if x == 0.0 { x } else { NAN }, NAN)
    } else if x.abs() > 22.0 {
        c64(x.signum(), 4.0 * y.sin() * y.cos() * (-2.0 * x.abs()).exp())
    } else {
        let (tan, sinh) = (y.tan(), x.sinh());
        let stretched = (1.0 + tan * tan) * sinh;
        c64(stretched * (1.0 + sinh * sinh).sqrt(), tan) / (1.0 + stretched * sinh)
    }
}

pub(crate) fn sin(z: Complex64) -> Complex64 {
    circular(sinh, z)
}

pub(crate) fn cos(z: Complex64) -> Complex64 {
    cosh(c64(-z.im, z.re))
}

pub(crate) fn tan(z: Complex64) -> Complex64 {
    circular(tanh, z)
}

/// The real parts of `asin(z)` and `acos(z)`, and the imaginary part of the first.
fn arc_parts(z: Complex64) -> (f64, f64, f64) {
    let (x, y) = (z.re, z.im);
    if is_huge(z) {
        return (x.atan2(y.abs()), y.abs().atan2(x), (log_norm(z) + LN_2).copysign(y));
    } else if x == 0.0 {
        return (x, FRAC_PI_2, libm::asinh(y));
    }
    let (below, above) = (sqrt(c64(1.0 - x, -y)), sqrt(c64(1.0 + x, y)));
    let height = libm::asinh((below.conj() * above).im);
    (x.atan2((below * above).re), 2.0 * below.re.atan2(above.re), height)
}

pub(crate) fn asin(z: Complex64) -> Complex64 {
    let (angle, _, height) = arc_parts(z);
    c64(angle, height)
}

pub(crate) fn acos(z: Complex64) -> Complex64 {
    let (_, angle, height) = arc_parts(z);
    c64(angle, -height)
}

pub(crate) fn atan(z: Complex64) -> Complex64 {
    circular(atanh, z)
}

pub(crate) fn asinh(z: Complex64) -> Complex64 {
    circular(asin, z)
}

pub(crate) fn acosh(z: Complex64) -> Complex64 {
    let (_, angle, height) = arc_parts(z);
    c64(height.abs(), angle.copysign(z.im))
}

pub(crate) fn atanh(z: Complex64) -> Complex64 {
    let (x, y) = (z.re.abs(), z.im);
    if x == 0.0 {
        return c64(z.re, y.atan());
    } else if is_huge(z) {
        let norm = (z / 2.0).norm();
        let re = if norm.is_infinite() { 0.0 } else { x / 4.0 / norm / norm };
        return c64(
            re.copysign(z.re),
            if re.is_nan() || y.is_nan() { NAN } else { FRAC_PI_2.copysign(y) },
        );
    }
    let re = if x == 1.0 && y.abs() < 1.0 / HUGE {
        (LN_2 - y.abs().ln()) / 2.0
    } else {
        (4.0 * x / ((1.0 - x).powi(2) + y * y)).ln_1p() / 4.0
    };
    c64(re.copysign(z.re), (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0)
}
