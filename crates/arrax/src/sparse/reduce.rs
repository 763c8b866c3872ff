//! Reductions that visit only the stored terms.

use arrax_base::kernel::{Binary, Expr, Reduction};

use super::{Parts, SType, elementwise::Split, groups::spread, primitive::product};
use crate::{
    Array, Device, Result,
    ops::{
        elementwise::{Formula, map},
        histogram::tally::in_slots,
        reduce::Over,
    },
};

/// Folds terms that are sparse along some axes, which are kept, unless that needs a dense copy.
#[cold]
pub(crate) fn totals(
    terms: &Expr,
    inputs: &[&Array],
    shape: &[usize],
    axes: &[usize],
    reduction: Reduction,
) -> Result<Option<Array>> {
    use Binary::*;
    let Reduction::Fold(function @ (Add | Or | And | Maximum | Minimum | Fmax | Fmin)) = reduction
    else {
        return Ok(None);
    };
    let split = Split::new(terms, inputs, shape)?.filter(|_| !shape.contains(&0));
    let parts = match split {
        Some(split) if split.keeps_zero()? => split.at_entries()?,
        _ => return Ok(None),
    };
    let totals = match (parts.stype(), axes) {
        (SType::RowSparse, _) if !axes.contains(&0) => {
            spread(&fold(&parts.values, axes, function)?, parts.pattern.indices(), shape[0])?
        }
        (SType::RowSparse, _) => with_zeros(&parts, axes, function)?,
        (_, [_, _]) => with_zeros(&parts, &[0], function)?.insert_axis(0),
        (_, &[axis]) if matches!(function, Add | Or) => sums(&parts, axis)?.along(1 - axis, 2),
        _ => return Ok(None),
    };
    Ok(Some(totals))
}

fn fold(values: &Array, axes: &[usize], function: Binary) -> Result<Array> {
    let (over, formula) = (Over::new(values, &axes.into(), true)?, Formula::default());
    let (terms, reduction) = (formula.input(values), Reduction::Fold(function));
    over.reduce(&formula, terms, reduction, Some(0.into()), &|total| total)
}

/// Folds the values across entries. One zero stands for all that are not stored.
fn with_zeros(parts: &Parts, axes: &[usize], function: Binary) -> Result<Array> {
    let stored = fold(&parts.values, axes, function)?;
    if parts.values.size() == parts.shape().iter().product::<usize>() {
        return Ok(stored);
    }
    map([&stored], stored.dtype(), |[total]| total.binary(function, 0))
}

/// The sums along one axis of a CSR matrix.
fn sums(parts: &Parts, axis: usize) -> Result<Array> {
    let (Parts { pattern, values, .. }, dtype) = (parts, parts.values.dtype());
    // A complex infinity times one is NaN.
    if axis == 1 && !dtype.is_complex() {
        let working = super::primitive::working_dtype(dtype);
        let ones =
            Array::from_scalar(1.into(), working, Device::Cpu)?.expand(&parts.shape()[1..])?;
        return product(pattern, &values.cast(working)?, &ones)?.cast(dtype);
    }
    // Terms are added one by one here, so in double precision.
    let slots = if axis == 0 { pattern.indices() } else { &pattern.coordinates()?[0] };
    in_slots(slots, Some(values), parts.shape()[1 - axis])?.cast(dtype)
}
