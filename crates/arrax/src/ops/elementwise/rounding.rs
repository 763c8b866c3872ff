use arrax_base::{Kinds, kernel::Unary};

use super::{Formula, Rule, Term, Ufunc, ufuncs};
use crate::{Array, DType, Result, ensure, op};

const ORDERED: Rule = Rule::Within(Kinds::BOOL.or(Kinds::REAL));

ufuncs! {
    /// The greatest whole number that is not above `x`, in the dtype of `x`.
    floor(x): ORDERED => whole(x, Unary::Floor);
    /// The least whole number that is not below `x`, in the dtype of `x`.
    ceil(x): ORDERED => whole(x, Unary::Ceil);
    /// The nearest whole number toward zero, in the dtype of `x`.
    trunc | "fix"(x): ORDERED => whole(x, Unary::Trunc);
    /// The nearest whole number, with ties to even. Complex numbers round each part.
    rint(x): Rule::INEXACT => x.by_parts(|part| part.unary(Unary::Rint));
}

fn whole(x: Term<'_>, rounding: Unary) -> Term<'_> {
    if x.dtype().is_float() { x.unary(rounding) } else { x }
}

/// Rounds to a number of decimal places, with ties to even. Negative `decimals` round to tens,
/// hundreds and so on.
///
/// The value is scaled, rounded and scaled back in its own dtype. One that is too large to scale
/// has no such places, and stays as it is.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(array![0.125, 2.5].round(2)?, array![0.12, 2.5]);
/// assert_eq!(array![15, 25].round(-1)?, array![20, 20]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op(method, alias = "around")]
pub fn round(
    a: &Array,
    #[default(0_isize)] decimals: isize,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let (dtype, ufunc) = (a.dtype(), Ufunc { out, ..Ufunc::default() });
    if dtype.is_integer() && decimals >= 0 {
        return ufunc.apply([a.into()], Rule::ANY, |[x]| x);
    } else if decimals == 0 {
        return rint_with(a).maybe_out(out).run();
    }
    ensure!(!dtype.is_bool(), Type, "booleans cannot be rounded to {decimals} decimals");
    let working = if dtype.is_integer() { DType::Float64 } else { dtype.real() };
    let formula = Formula::default();
    let scale = formula.constant(10_f64.powf(decimals.unsigned_abs() as f64), working);
    let rounded = formula.input(a).by_parts(|part| {
        let part = part.cast(working);
        let scaled = if decimals > 0 { part * scale } else { part / scale }.cast(working);
        let whole = scaled.unary(Unary::Rint);
        let restored = if decimals > 0 { whole / scale } else { whole * scale };
        scaled.is_finite().select(restored.unless(whole.eq(0), whole), part)
    });
    ufunc.finish(&formula, rounded.stored_as(dtype))
}
