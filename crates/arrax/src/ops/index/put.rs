//! Writing to chosen elements of an existing array.

use arrax_base::Tuple;

use super::{Picks, bounds::OutOfRange};
use crate::{
    Array, Axis, Casting, Data, Destination, Operand, Result,
    dispatch::{Claim, Write},
    ensure, op,
    ops::{
        check_cast,
        elementwise::{Formula, Ufunc},
    },
};

/// Copies `src`, which broadcasts, into `dst` where `where` is true. `casting` limits the
/// conversion.
#[op]
pub fn copyto(
    dst: Destination<'_>,
    src: Operand<'_>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option] where_: Option<&Array>,
) -> Result<()> {
    let values = match src {
        Operand::Array(array) => array.fitted_to(dst.shape())?,
        Operand::Scalar(value) => {
            Array::from_scalar(value, value.promote(dst.dtype()), dst.device())?
        }
    };
    let ufunc = Ufunc { out: Some(&dst), mask: where_, casting, ..Ufunc::default() };
    let formula = Formula::default();
    ufunc.finish(&formula, formula.stored(&values)).map(drop)
}

/// Writes `v`, over and over if it is short, to the positions `ind` of the flattened array. Of
/// repeated positions the last wins.
#[op(method)]
pub fn put(
    a: Destination<'_>,
    #[alias("indices")] ind: &Array,
    #[alias("values")] v: Data<'_>,
    #[option(OutOfRange::Raise)] mode: OutOfRange,
) -> Result<()> {
    a.check_writable()?;
    let positions = mode.confine(&ind.reshape(-1)?, a.size())?.to_device(a.device())?;
    let values = v.to_array_beside(&a)?;
    if values.size() == 0 {
        return Ok(());
    }
    let values = cycled(&values, positions.shape())?;
    change_flat(&a, |flat| Picks::along(0).write(Write::Scatter, flat, &values, &[positions]))
}

/// Values that broadcast to what [`resize`](crate::resize) would give.
fn cycled(values: &Array, shape: &[usize]) -> Result<Array> {
    match values.size() {
        1 => values.reshape(&shape[..0]),
        size if size == shape.iter().product::<usize>() => values.reshape(shape),
        _ => crate::resize(values, shape),
    }
}

/// Changes an array through its flattened form, which is written back if it had to be a copy.
fn change_flat(a: &Array, change: impl FnOnce(&Array) -> Result<()>) -> Result<()> {
    if let Some(layout) = a.layout().reshape(&[a.size()]) {
        return change(&a.view(layout));
    }
    let _claim = Claim::on(a);
    let flat = a.reshape(-1)?;
    change(&flat)?;
    a.assign(flat.reshape(a.shape())?)
}

/// Writes the first of `vals`, over and over if they are too few, to the elements where `mask` is
/// true: the inverse of [`extract`](crate::extract).
#[op]
pub fn place(arr: Destination<'_>, mask: &Array, vals: Data<'_>) -> Result<()> {
    let (mask, values) = mask_and_values(&arr, mask, &vals)?;
    let positions = crate::flatnonzero(&mask)?;
    let count = positions.size();
    ensure!(values.size() > 0 || count == 0, Value, "there are no values for {count} places");
    put(arr, &positions, values)
}

/// Where `mask` is true, writes the element of `values` that has the same position in the
/// flattened array. Short values are repeated.
#[op]
pub fn putmask(a: Destination<'_>, mask: &Array, values: Data<'_>) -> Result<()> {
    let (mask, values) = mask_and_values(&a, mask, &values)?;
    if values.size() == 0 {
        return Ok(());
    }
    copyto_with(a, cycled(&values, a.shape())?).where_(&mask).run()
}

/// A mask in the shape of `target`, and values in its dtype, to which an array must cast safely.
fn mask_and_values(target: &Array, mask: &Array, values: &Data<'_>) -> Result<(Array, Array)> {
    target.check_writable()?;
    ensure!(
        mask.size() == target.size(),
        Value,
        "a mask of shape {} does not have the size of shape {}",
        Tuple(mask.shape()),
        Tuple(target.shape())
    );
    if let Data::Operand(Operand::Array(array)) = values
        && !array.is_scalar()
    {
        check_cast("the values", array.dtype(), target.dtype(), Casting::Safe)?;
    }
    let mask = mask.cast(crate::DType::Bool)?.to_device(target.device())?;
    Ok((mask.reshape(target.shape())?, values.to_array_beside(target)?))
}

/// Writes `values`, which broadcast, to the elements that
/// [`take_along_axis`](crate::take_along_axis) reads.
#[op]
pub fn put_along_axis(
    arr: Destination<'_>,
    indices: &Array,
    values: Data<'_>,
    axis: Axis,
) -> Result<()> {
    arr.check_writable()?;
    let values = values.to_array_beside(&arr)?;
    let write = |target: &Array, axis| {
        let (picks, indices) = Picks::along_lanes(target.shape(), indices, target.axis(axis)?)?;
        picks.write(Write::Scatter, target, &values, &indices)
    };
    match axis.0 {
        Some(axis) => write(&arr, axis),
        None => change_flat(&arr, |flat| write(flat, 0)),
    }
}
