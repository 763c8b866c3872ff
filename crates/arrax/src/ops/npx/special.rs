//! Special functions of real numbers.

use arrax_base::kernel::Unary;

use crate::{
    Array, Operand, Result, op,
    ops::elementwise::{Rule, Ufunc},
};

macro_rules! special_functions {
    ($($(#[doc = $doc:expr])+ $name:ident = |$x:ident| $body:expr;)+) => {$(
        $(#[doc = $doc])+
        #[op]
        pub fn $name(data: &Array, #[option] out: Option<&Array>) -> Result<Array> {
            Ufunc { out, ..Ufunc::default() }.apply([data.into()], Rule::FLOAT, |[$x]| $body)
        }
    )+};
}

special_functions! {
    /// The error function: `2 / √π` times the integral of `exp(-t²)` from 0 to each element.
    erf = |x| x.unary(Unary::Erf);
    /// `1 - erf(x)`, which is accurate where that would cancel.
    erfc = |x| x.unary(Unary::Erfc);
    /// The inverse of [`erf`], which is infinite at -1 and 1, and NaN beyond them.
    erfinv = |x| x.unary(Unary::ErfInv);
    /// The gamma function, which is `(x - 1)!` for positive integers and NaN for negative ones.
    gamma = |x| x.unary(Unary::Gamma);
    /// The logarithm of the absolute value of [`gamma`], which is finite where that would overflow.
    gammaln = |x| x.unary(Unary::LogGamma);
    /// The derivative of [`gammaln`]. It is NaN for negative integers.
    digamma = |x| x.digamma();
}

/// `x * log(y)`, but 0 where `x` is 0, unless `y` is NaN.
#[op]
pub fn xlogy(x: Operand<'_>, y: Operand<'_>, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }.apply([x, y], Rule::FLOAT, |[x, y]| {
        // A finite logarithm stays, since it is the derivative by `x`.
        x * y.unless(x.eq(0) & (y.le(0) | y.eq(f64::INFINITY)), 1).log()
    })
}
