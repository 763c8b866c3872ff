//! Equality within a tolerance, and of whole arrays.

use arrax_base::{Shape, layout::broadcast_into};

use super::{Rule, Ufunc};
use crate::{Array, Operand, Result, op};

/// Whether `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself, and NaN to nothing
/// unless `equal_nan` is set.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(isclose(array![1.0, 1.1], 1.000001)?, array![true, false]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn isclose(
    a: Operand<'_>,
    b: Operand<'_>,
    #[option(1e-5)] rtol: Operand<'_>,
    #[option(1e-8)] atol: Operand<'_>,
    #[option(false)] equal_nan: bool,
) -> Result<Array> {
    Ufunc::default().apply([a, b, rtol, atol], Rule::Quotient, |[a, b, rtol, atol]| {
        let is_near = (a - b).abs().le(atol.real() + rtol.real() * b.abs()) & b.is_finite();
        let is_close = is_near | a.eq(b);
        if equal_nan { is_close | (a.is_nan() & b.is_nan()) } else { is_close }
    })
}

/// Whether [`isclose`] holds for every element.
#[op]
pub fn allclose(
    a: Operand<'_>,
    b: Operand<'_>,
    #[option(1e-5)] rtol: Operand<'_>,
    #[option(1e-8)] atol: Operand<'_>,
    #[option(false)] equal_nan: bool,
) -> Result<bool> {
    isclose_with(a, b).rtol(rtol).atol(atol).equal_nan(equal_nan).run()?.all(..)?.item()
}

/// Whether two arrays have the same shape and equal elements, whatever their dtypes.
#[op]
pub fn array_equal(a1: &Array, a2: &Array, #[option(false)] equal_nan: bool) -> Result<bool> {
    if a1.shape() != a2.shape() {
        return Ok(false);
    }
    let mut is_equal = crate::equal(a1, a2)?;
    if equal_nan {
        is_equal = (is_equal | (crate::isnan(a1)? & crate::isnan(a2)?)?)?;
    }
    is_equal.all(..)?.item()
}

/// Whether two arrays broadcast together, and then have equal elements.
#[op]
pub fn array_equiv(a1: &Array, a2: &Array) -> Result<bool> {
    let is_compatible = broadcast_into(&mut Shape::from_slice(a1.shape()), a2.shape()).is_ok();
    Ok(is_compatible && crate::equal(a1, a2)?.all(..)?.item()?)
}
