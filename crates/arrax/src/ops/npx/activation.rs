use arrax_base::{Kinds, kernel::Unary};

use crate::{
    Array, Result, op,
    ops::elementwise::{Rule, Ufunc},
};

/// The positive part of each element. The gradient at 0 is 0.
#[op]
pub fn relu(data: &Array, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }
        .apply([data.into()], Rule::Within(Kinds::REAL), |[x]| x.unless(x.le(0), 0))
}

/// `1 / (1 + exp(-x))` of each element.
#[op]
pub fn sigmoid(data: &Array, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }
        .apply([data.into()], Rule::FLOAT, |[x]| x.unary(Unary::Sigmoid))
}
