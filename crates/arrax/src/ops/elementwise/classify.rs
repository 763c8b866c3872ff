//! What kind of number each element is, and replacing those that are not finite.

use arrax_base::{Kinds, kernel::Unary};

use super::{Formula, Rule, Term, Ufunc, float_parts::Format, ufuncs};
use crate::{Array, Bound, Operand, Result, op};

ufuncs! {
    /// Whether the value, or a part of it, is NaN.
    isnan(x); ufunc => ufunc.test(x, Rule::ANY, |x| x.is_nan());
    /// Whether the value, or a part of it, is infinite.
    isinf(x); ufunc => ufunc.test(x, Rule::ANY, |x| x.is_inf());
    /// Whether the value is neither infinite nor NaN, in any part.
    isfinite(x); ufunc => ufunc.test(x, Rule::ANY, |x| x.is_finite());
    /// Whether the sign bit is set, as it is in -0.0.
    signbit(x); ufunc => ufunc.test(x, Rule::FLOAT, |x| x.unary(Unary::SignBit));
}

impl Ufunc<'_> {
    fn test(self, x: Operand<'_>, rule: Rule, test: fn(Term<'_>) -> Term<'_>) -> Result<Array> {
        self.check_is_predicate()?;
        Self { dtype: None, ..self }.apply([x], rule, |[x]| test(x))
    }
}

/// Whether the value is +∞. Complex numbers are refused.
#[op]
pub fn isposinf(x: Operand<'_>, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }.test(x, Rule::FLOAT, |x| x.eq(f64::INFINITY))
}

/// Whether the value is -∞. Complex numbers are refused.
#[op]
pub fn isneginf(x: Operand<'_>, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }.test(x, Rule::FLOAT, |x| x.eq(f64::NEG_INFINITY))
}

/// Replaces NaN with `nan`, and infinities with `posinf` and `neginf`, which by default are the
/// extreme finite values. Complex numbers are treated part by part.
///
/// Without `copy` the input is changed in place.
#[op]
pub fn nan_to_num(
    x: &Array,
    #[option(true)] copy: Option<bool>,
    #[option(0.0)] nan: Operand<'_>,
    #[option] posinf: Bound<'_>,
    #[option] neginf: Bound<'_>,
) -> Result<Array> {
    let (dtype, is_in_place) = (x.dtype().real(), copy != Some(true) && !x.is_scalar());
    if !dtype.is_float() {
        return if is_in_place { Ok(x.clone()) } else { crate::copy(x).map(Array::into_scalar) };
    }
    let greatest = Format::of(dtype).greatest();
    let stand_ins =
        [nan, posinf.0.unwrap_or(greatest.into()), neginf.0.unwrap_or((-greatest).into())];
    for stand_in in &stand_ins {
        Rule::Within(Kinds::BOOL.or(Kinds::REAL)).check(stand_in.dtype())?;
        if let Some(array) = stand_in.array() {
            array.layout().check_broadcasts_to(x.shape())?;
        }
    }

    let ufunc = Ufunc { out: is_in_place.then_some(x), ..Ufunc::default() };
    let formula = Formula::default();
    let [nan, posinf, neginf] = stand_ins.each_ref().map(|value| formula.operand(value, dtype));
    let (nan, posinf, neginf) = (nan?, posinf?, neginf?);
    let result = formula.input(x).by_parts(|part| {
        let bounded = part.unless(part.eq(f64::INFINITY), posinf);
        bounded.unless(part.eq(f64::NEG_INFINITY), neginf).unless(part.is_nan(), nan)
    });
    ufunc.finish(&formula, result.stored_as(x.dtype()))
}
