//! Choosing between values.

use super::{Formula, Rule, Ufunc};
use crate::{Array, Bound, Casting, DType, Operand, Result, op, table::named};

/// `x` where `condition` is true, and `y` elsewhere. The gradient goes to the one that is chosen.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(where_(&array![true, false], array![1.0, 2.0], 0)?, array![1.0, 0.0]);
/// # Ok::<(), arrax::Error>(())
/// ```
pub fn where_<'a>(
    condition: &Array,
    x: impl Into<Operand<'a>>,
    y: impl Into<Operand<'a>>,
) -> Result<Array> {
    named("where", || either(condition, &[x.into(), y.into()]))
}

fn either(condition: &Array, choices: &[Operand<'_>; 2]) -> Result<Array> {
    let (dtype, formula) = (Operand::common_dtype(choices), Formula::default());
    let condition = formula.stored(condition).truth();
    let (x, y) = (formula.operand(&choices[0], dtype)?, formula.operand(&choices[1], dtype)?);
    formula.evaluate(condition.select(x, y).stored_as(dtype))
}

/// In the table `where` has a second form, with another kind of result, that Rust has no use for.
mod dynamic {
    use crate::{Array, Bound, Result, Results, bail, op};

    /// `x` where `condition` is true, and `y` elsewhere. The gradient goes to the one that is
    /// chosen. With the condition alone it is [`nonzero`].
    #[op]
    fn where_(
        condition: &Array,
        #[default] x: Bound<'_>,
        #[default] y: Bound<'_>,
    ) -> Result<Results> {
        match (x.0, y.0) {
            (Some(x), Some(y)) => super::either(condition, &[x, y]).map(Results::from),
            (None, None) => {
                let indices = condition.nonzero()?.0;
                Ok(Results { first: indices[0].clone(), all: Some(indices) })
            }
            _ => bail!(Value, "either both of `x` and `y` must be given, or neither"),
        }
    }
}

/// Limits values to the range from `min` to `max`. Either bound may be left out, and where
/// they cross `max` wins. The other options are those of every ufunc.
#[op(method)]
pub fn clip(
    a: &Array,
    #[default]
    #[alias("a_min")]
    min: Bound<'_>,
    #[default]
    #[alias("a_max")]
    max: Bound<'_>,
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
    let low = min.0.filter(|bound| integer(bound).is_none_or(|bound| bound >= least));
    let high = max.0.filter(|bound| integer(bound).is_none_or(|bound| bound <= greatest));

    let (has_low, has_high) = (low.is_some(), high.is_some());
    let operands: Vec<_> = [Some(a.into()), low, high].into_iter().flatten().collect();
    let ufunc = Ufunc { out, mask: where_, casting, dtype, ..Ufunc::default() };
    ufunc.apply_to_list(&operands, Rule::ANY, &|terms| {
        let raised = if has_low { terms[0].max(terms[1]) } else { terms[0] };
        if has_high { raised.min(terms[terms.len() - 1]) } else { raised }
    })
}
