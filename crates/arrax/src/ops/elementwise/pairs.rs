//! The ufuncs that have two results.

use arrax_base::{
    Kinds,
    kernel::{Binary, Unary},
};

use super::{Formula, Rule, Ufunc};
use crate::{Array, Casting, DType, Operand, Order, Result, ensure, op, ops::check_cast};

/// Where two results go, if not to new arrays.
type Destinations<'a> = (Option<&'a Array>, Option<&'a Array>);

macro_rules! pair_ufuncs {
    ($($(#[doc = $doc:expr])+ $name:ident($($x:ident),+): $rule:expr => $first:expr, $second:expr;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// The results go to `out1` and `out2`, or to the pair `out`, where those are given. The
        /// other options are those of every ufunc.
        #[op(ufunc)]
        pub fn $name(
            $($x: Operand<'_>,)+
            #[option] out1: Option<&Array>,
            #[option] out2: Option<&Array>,
            #[option] out: Option<Destinations<'_>>,
            #[option] where_: Option<&Array>,
            #[option(Casting::SameKind)] casting: Casting,
            #[option(Order::K)] order: Order,
            #[option] dtype: Option<DType>,
        ) -> Result<(Array, Array)> {
            let is_once = out.is_none() || out1.or(out2).is_none();
            ensure!(is_once, Type, "`out` cannot be given beside `out1` or `out2`");
            let ufunc = Ufunc { out: None, mask: where_, casting, order, dtype };
            // Both are computed before either is stored, since a destination may be an operand.
            let first = ufunc.apply([$(Operand::from(&$x)),+], $rule, |[$($x),+]| $first)?;
            let second = ufunc.apply([$($x),+], $rule, |[$($x),+]| $second)?;
            ufunc.store_pair((first, second), out.unwrap_or((out1, out2)))
        }
    )+};
}

pair_ufuncs! {
    /// The results of [`floor_divide`](crate::floor_divide) and [`remainder`](crate::remainder).
    divmod(x1, x2): Rule::Counting(Kinds::REAL) =>
        x1.binary(Binary::FloorDivide, x2), x1.binary(Binary::Remainder, x2);
    /// The fractional and the whole part, both with the sign of `x`.
    modf(x): Rule::FLOAT =>
        (x - x.unary(Unary::Trunc)).unless(x.is_inf(), 0).binary(Binary::CopySign, x),
        x.unary(Unary::Trunc);
    /// A mantissa whose magnitude is from 0.5 to below 1, and the `int32` power of 2 that scales it
    /// to `x`. Zeros, infinities and NaN are their own mantissa.
    frexp(x): Rule::FLOAT => x.unary(Unary::Mantissa), x.unary(Unary::Exponent);
}

impl Ufunc<'_> {
    /// Checks both destinations before it writes to either.
    fn store_pair(self, results: (Array, Array), out: Destinations<'_>) -> Result<(Array, Array)> {
        for (result, out) in [(&results.0, out.0), (&results.1, out.1)] {
            let Some(out) = out else { continue };
            out.check_writable()?;
            result.layout().check_broadcasts_to(out.shape())?;
            check_cast("a result", result.dtype(), out.dtype(), self.casting)?;
        }
        let store = |result: Array, out: Option<&Array>| {
            if out.is_none() {
                return Ok(result);
            }
            let (ufunc, formula) = (Ufunc { out, ..self }, Formula::default());
            ufunc.finish(&formula, formula.stored(&result))
        };
        Ok((store(results.0, out.0)?, store(results.1, out.1)?))
    }
}
