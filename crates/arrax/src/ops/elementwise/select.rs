//! Choosing between values.

use super::{Formula, Rule, Ufunc};
use crate::{Array, Bound, Casting, DType, Operand, Result, op};

/// `x` where `condition` is true, and `y` elsewhere. The gradient goes to the one that is chosen.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(where_(&array![true, false], array![1.0, 2.0], 0)?, array![1.0, 0.0]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn where_(condition: &Array, x: Operand<'_>, y: Operand<'_>) -> Result<Array> {
    let (choices, formula) = ([x, y], Formula::default());
    let dtype = Operand::common_dtype(&choices);
    let condition = formula.stored(condition).truth();
    let (x, y) = (formula.operand(&choices[0], dtype)?, formula.operand(&choices[1], dtype)?);
    formula.evaluate(condition.select(x, y).stored_as(dtype))
}

/// Limits values to the range from `a_min` to `a_max`. Either bound may be left out, and where
/// they cross `a_max` wins. The other options are those of every ufunc.
#[op(method)]
pub fn clip(
    a: &Array,
    #[default]
    #[alias("min")]
    a_min: Bound<'_>,
    #[default]
    #[alias("max")]
    a_max: Bound<'_>,
    #[option] out: Option<&Array>,
    #[option] where_: Option<&Array>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    // An integer bound beyond the dtype's range limits nothing, and could not be converted.
    let (least, greatest) = a.dtype().integer_range().unwrap_or((i128::MIN, i128::MAX));
    let integer = |bound: &Operand<'_>| {
        bound.scalar().filter(|x| x.dtype().is_integer()).map(|x| x.to_i128())
    };
    let low = a_min.0.filter(|bound| integer(bound).is_none_or(|bound| bound >= least));
    let high = a_max.0.filter(|bound| integer(bound).is_none_or(|bound| bound <= greatest));

    let (has_low, has_high) = (low.is_some(), high.is_some());
    let operands: Vec<_> = [Some(a.into()), low, high].into_iter().flatten().collect();
    let ufunc = Ufunc { out, mask: where_, casting, dtype, ..Ufunc::default() };
    ufunc.apply_to_list(&operands, Rule::ANY, &|terms| {
        let raised = if has_low { terms[0].max(terms[1]) } else { terms[0] };
        if has_high { raised.min(terms[terms.len() - 1]) } else { raised }
    })
}
