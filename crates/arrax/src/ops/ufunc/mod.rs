//! The methods of NumPy's ufuncs. Each takes the name of the ufunc first.
//!
//! ```
//! # use arrax::prelude::*;
//! let x = array![3, 1, 4, 1];
//! assert_eq!(ufunc::accumulate("maximum", &x, 0)?, array![3, 3, 4, 4]);
//! ufunc::at("multiply", &x, s![array![0, 0]], 2)?;
//! assert_eq!(x, array![12, 1, 4, 1]);
//! # Ok::<(), arrax::Error>(())
//! ```

mod at;
mod fold;
mod function;

use arrax_base::layout::check_rank;

pub use self::{at::*, fold::*, function::Function};
use crate::{
    Array, Arrays, Casting, DType, Order, Result, Results, op,
    table::{FromValue, IntoValue, Value},
};

/// Applies a binary ufunc to every pair of an element of `A` and one of `B`. The result has the
/// axes of `A` and then those of `B`. The options are the ufunc's own.
#[op]
pub fn outer(
    ufunc: &str,
    A: &Array,
    B: &Array,
    #[option] out: Option<&Array>,
    #[option] where_: Option<&Array>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option(Order::K)] order: Order,
    #[option] dtype: Option<DType>,
) -> Result<Results> {
    let function = Function::named(ufunc)?;
    function.check_is_binary()?;
    check_rank(A.ndim() + B.ndim())?;
    let rows = (0..B.ndim()).fold(A.clone(), |rows, _| rows.insert_axis(rows.ndim()));
    let options = [
        ("out", out.cloned().into_value()),
        ("where", where_.cloned().into_value()),
        ("casting", casting.into_value()),
        ("order", order.into_value()),
        ("dtype", dtype.into_value()),
    ];
    match function.call(&[&rows, B], options)? {
        Value::Array(result) => Ok(result.into()),
        mut results => {
            let results = Arrays::from_value(&mut results)?.0;
            Ok(Results { first: results[0].clone(), all: Some(results) })
        }
    }
}
