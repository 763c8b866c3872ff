//! Roots, exponentials, logarithms and trigonometry. Integers give the narrowest float that holds
//! them, and real results are within 4 ULP.

use std::f64::consts::PI;

use arrax_base::kernel::{Binary, Unary};

use super::{Rule, Ufunc, ufuncs};
use crate::{Array, Operand, Result, op};

ufuncs! {
    /// The square root; for complex numbers, the one whose real part is not negative.
    sqrt(x): Rule::INEXACT => x.sqrt();
    /// The real cube root.
    cbrt(x): Rule::FLOAT => x.unary(Unary::Cbrt);
    /// `sqrt(x1² + x2²)`, with no overflow on the way.
    hypot(x1, x2): Rule::FLOAT => x1.hypot(x2);

    /// `e` to the power `x`.
    exp(x): Rule::INEXACT => x.exp();
    /// 2 to the power `x`.
    exp2(x): Rule::INEXACT => x.unary(Unary::Exp2);
    /// `exp(x) - 1`, accurate near zero.
    expm1(x): Rule::INEXACT => x.unary(Unary::Expm1);
    /// The natural logarithm.
    log(x): Rule::INEXACT => x.log();
    /// The logarithm to base 2.
    log2(x): Rule::INEXACT => x.unary(Unary::Log2);
    /// The logarithm to base 10.
    log10(x): Rule::INEXACT => x.unary(Unary::Log10);
    /// `log(1 + x)`, accurate near zero.
    log1p(x): Rule::INEXACT => x.unary(Unary::Log1p);
    /// `log(exp(x1) + exp(x2))`, with no overflow on the way.
    logaddexp(x1, x2): Rule::FLOAT => x1.binary(Binary::LogAddExp, x2);
    /// `log2(exp2(x1) + exp2(x2))`, with no overflow on the way.
    logaddexp2(x1, x2): Rule::FLOAT => x1.binary(Binary::LogAddExp2, x2);

    /// The sine of an angle in radians.
    sin(x): Rule::INEXACT => x.sin();
    /// The cosine of an angle in radians.
    cos(x): Rule::INEXACT => x.cos();
    /// The tangent of an angle in radians.
    tan(x): Rule::INEXACT => x.unary(Unary::Tan);
    /// The angle from -π/2 to π/2 whose sine is `x`.
    arcsin | "asin"(x): Rule::INEXACT => x.unary(Unary::Asin);
    /// The angle from 0 to π whose cosine is `x`.
    arccos | "acos"(x): Rule::INEXACT => x.unary(Unary::Acos);
    /// The angle from -π/2 to π/2 whose tangent is `x`.
    arctan | "atan"(x): Rule::INEXACT => x.unary(Unary::Atan);
    /// The angle from -π to π of the point whose height is `x1` and whose abscissa is `x2`.
    arctan2 | "atan2"(x1, x2): Rule::FLOAT => x1.binary(Binary::Atan2, x2);
    /// Converts radians to degrees.
    degrees | "rad2deg"(x): Rule::FLOAT => x * (180.0 / PI);
    /// Converts degrees to radians.
    radians | "deg2rad"(x): Rule::FLOAT => x * (PI / 180.0);

    /// The hyperbolic sine.
    sinh(x): Rule::INEXACT => x.unary(Unary::Sinh);
    /// The hyperbolic cosine.
    cosh(x): Rule::INEXACT => x.unary(Unary::Cosh);
    /// The hyperbolic tangent.
    tanh(x): Rule::INEXACT => x.unary(Unary::Tanh);
    /// The inverse of [`sinh`].
    arcsinh | "asinh"(x): Rule::INEXACT => x.unary(Unary::Asinh);
    /// The inverse of [`cosh`] whose real part is not negative.
    arccosh | "acosh"(x): Rule::INEXACT => x.unary(Unary::Acosh);
    /// The inverse of [`tanh`].
    arctanh | "atanh"(x): Rule::INEXACT => x.unary(Unary::Atanh);
}

/// `sin(πx) / (πx)`, which is 1 at zero.
#[op]
pub fn sinc(x: Operand<'_>) -> Result<Array> {
    Ufunc::default().apply([x], Rule::Quotient, |[x]| {
        // Near zero the quotient's derivatives cancel, and the series is exact to rounding.
        let angle = x * PI;
        let is_small = angle.abs().lt(0.01);
        let (far, square) = (angle.unless(is_small, 1), is_small.select(angle, 0).square());
        is_small.select((square * (1.0 / 120.0) - 1.0 / 6.0) * square + 1, far.sin() / far)
    })
}

/// The modified Bessel function of the first kind and of order 0, within 10 ULP. Integers give
/// `float64`.
#[op]
pub fn i0(x: &Array) -> Result<Array> {
    let dtype = Rule::FLOAT.check(x.dtype().quotient())?;
    super::map([x], dtype, |[x]| x.cast(dtype).i0()).map(Array::into_scalar)
}
