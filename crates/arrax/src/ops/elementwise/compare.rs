//! Comparisons. Integers compare exactly, whatever their dtypes.

use super::{Formula, Rule, Term, Ufunc, ufuncs};
use crate::{
    Array, DType, Kind, Operand, Result, Scalar,
    dispatch::{Shortcut, shortcut},
    ensure,
};

ufuncs! {
    /// `x1 == x2`. NaN equals nothing.
    equal(x1, x2); ufunc => compare(ufunc, shortcut!(), [x1, x2], |a, b| a.eq(b));
    /// `x1 != x2`. NaN differs from everything.
    not_equal(x1, x2); ufunc => compare(ufunc, shortcut!(), [x1, x2], |a, b| a.ne(b));
    /// `x1 < x2`. Complex numbers compare by real part, then by imaginary part.
    less(x1, x2); ufunc => compare(ufunc, shortcut!(), [x1, x2], |a, b| a.lt(b));
    /// `x1 <= x2`.
    less_equal(x1, x2); ufunc => compare(ufunc, shortcut!(), [x1, x2], |a, b| a.le(b));
    /// `x1 > x2`.
    greater(x1, x2); ufunc => compare(ufunc, shortcut!(), [x1, x2], |a, b| a.gt(b));
    /// `x1 >= x2`.
    greater_equal(x1, x2); ufunc => compare(ufunc, shortcut!(), [x1, x2], |a, b| a.ge(b));
}

type Relation = for<'e> fn(Term<'e>, Term<'e>) -> Term<'e>;

fn compare(
    ufunc: Ufunc<'_>,
    shortcut: &Shortcut,
    mut operands: [Operand<'_>; 2],
    relation: Relation,
) -> Result<Array> {
    ufunc.check_is_predicate()?;
    let ufunc = Ufunc { dtype: None, ..ufunc };
    let common = Operand::common_dtype(&operands);
    if common.is_integer() {
        // A number outside the dtype lies beyond every element, as an infinity does.
        for operand in &mut operands {
            if let Some(value) = operand.scalar().filter(|value| value.check_fits(common).is_err())
            {
                *operand = Scalar::Float(f64::INFINITY.copysign(value.to_f64())).into();
            }
        }
    } else if operands.iter().all(|operand| operand.dtype().is_integer()) {
        return compare_across_signs(ufunc, &operands, relation);
    }
    ufunc.apply_fixed(shortcut, operands, Rule::ANY, |[a, b]| relation(a, b))
}

/// `uint64` and a signed integer would meet in `float64`, which holds neither.
fn compare_across_signs(
    ufunc: Ufunc<'_>,
    operands: &[Operand<'_>; 2],
    relation: Relation,
) -> Result<Array> {
    let formula = Formula::default();
    let [a, b] = operands.each_ref().map(|operand| formula.operand(operand, operand.dtype()));
    let (a, b) = (a?, b?);
    let is_negative = if a.dtype().kind() == Kind::Signed { a } else { b }.lt(0);
    let as_floats = relation(a.cast(DType::Float64), b.cast(DType::Float64));
    let as_unsigned = relation(a.cast(DType::UInt64), b.cast(DType::UInt64));
    ufunc.finish(&formula, is_negative.select(as_floats, as_unsigned))
}

impl Ufunc<'_> {
    /// A function that gives truth values can be asked for no other dtype.
    pub(super) fn check_is_predicate(&self) -> Result<()> {
        let dtype = self.dtype.unwrap_or(DType::Bool);
        ensure!(dtype.is_bool(), Type, "the result is boolean, so `dtype` cannot be {dtype}");
        Ok(())
    }
}
