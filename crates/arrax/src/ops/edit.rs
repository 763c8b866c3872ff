//! Copies of an array with elements added or taken away.

use arrax_base::{Shape, Tuple, kernel::Binary};

use super::{
    Side, concatenate,
    create::positions,
    elementwise::{Formula, map},
    index::{Picks, check_range},
};
use crate::{
    Array, Axes, Axis, DType, Data, Index, Ints, Result, Slice, array::Meta, bail, ensure, error,
    op, table::keywords,
};

/// `values` joined to the end of `arr` along an axis; with no axis, after flattening both.
#[op]
pub fn append(arr: &Array, values: &Array, #[default] axis: Axis) -> Result<Array> {
    concatenate([arr, values], axis)
}

/// A copy without the indices of an axis that `obj` names: an integer, a slice, an array of
/// integers or a mask. With no axis the array is flattened first.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(delete(&array![1, 2, 3, 4], 1..3, 0)?, array![1, 4]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn delete(arr: &Array, obj: Index, #[default] axis: Axis) -> Result<Array> {
    let (source, axis) = resolve(arr, axis)?;
    let (extent, device) = (source.shape()[axis], source.device());
    let (start, count, step) = match obj {
        Index::At(at) => (position(at, extent, extent)?, 1, 1),
        Index::Slice(slice) => ascending(slice, extent)?,
        Index::Array(dropped) => {
            let is_misfit = dropped.dtype().is_bool() && dropped.shape() != [extent];
            let shape = Tuple(dropped.shape());
            ensure!(!is_misfit, Value, "a mask of shape {shape} does not match extent {extent}");
            let is_kept = crate::ones_with(extent, DType::Bool).device(dropped.device()).run()?;
            is_kept.set(&[dropped.into()], false)?;
            return crate::compress(&is_kept, &source, axis);
        }
        _ => bail!(Index, "`obj` must be an integer, a slice or an array"),
    };
    if step == 1 || count <= 1 {
        let rest = source.narrow(axis, start + count, extent - start - count);
        return concatenate([source.narrow(axis, 0, start), rest], axis);
    }
    // From `start` on, each run of `step - 1` kept elements follows one that is dropped.
    let formula = Formula::default();
    let index = formula.index(0);
    let dropped = ((index - start).binary(Binary::FloorDivide, step - 1) + 1).max(0).min(count);
    let kept = formula.evaluate_over(index + dropped, &[extent - count], device)?;
    Picks::along(axis).gather(&source, &[kept])
}

/// As [`Axis::resolve`], but an array without axes has no axis 0.
fn resolve(arr: &Array, axis: Axis) -> Result<(Array, usize)> {
    axis.0.map(|axis| arr.axis(axis)).transpose()?;
    axis.resolve(arr)
}

/// The least index, the count and the distance of the indices that a slice names.
fn ascending(slice: Slice, extent: usize) -> Result<(usize, usize, usize)> {
    let ((first, count), step) = (slice.resolve(extent)?, slice.step.unsigned_abs());
    Ok((if slice.step < 0 { first - count.saturating_sub(1) * step } else { first }, count, step))
}

/// An index that counts from `extent` if negative, and must be below `limit`.
fn position(index: isize, extent: usize, limit: usize) -> Result<usize> {
    let at = if index < 0 { extent.wrapping_add_signed(index) } else { index as usize };
    ensure!(at < limit, Index, "index {index} is out of bounds for an axis of size {extent}");
    Ok(at)
}

/// A copy with `values` put before the indices of an axis that `obj` names, as in [`delete`].
///
/// The values take the dtype of `arr`. For an integer `obj` their first axis lists the layers to
/// insert; otherwise they broadcast to the layers as those lie in the result.
#[op]
pub fn insert(arr: &Array, obj: Index, values: Data<'_>, #[default] axis: Axis) -> Result<Array> {
    let (source, axis) = resolve(arr, axis)?;
    let (extent, rank) = (source.shape()[axis], source.ndim());
    let values = values.to_array_beside(&source)?.with_rank(rank);
    let places = match obj {
        Index::At(at) => {
            let at = position(at, extent, extent + 1)?;
            return insert_run(&source, axis, at, &values.move_axis(0, axis));
        }
        Index::Slice(slice) => positions(extent, source.device())?.get(&[slice.into()])?,
        Index::Array(places) if places.ndim() > 1 => {
            bail!(Value, "`obj` can have one axis at most, not shape {}", Tuple(places.shape()))
        }
        Index::Array(mask) if mask.dtype().is_bool() => crate::nonzero(&mask)?[0].clone(),
        Index::Array(places) => places.to_indices()?,
        _ => bail!(Type, "`obj` must be an integer, a slice or an array"),
    };
    check_range(&places, -(extent as isize), extent + 1, move |stray| {
        error!(Index, "index {stray} is out of bounds for an axis of size {extent}")
    })?;
    let values = if places.ndim() == 0 { values.move_axis(0, axis) } else { values };
    let count = if places.size() == 1 { values.shape()[axis] } else { places.size() };
    let places = map([&places], DType::Int64, |[at]| at.unless(at.lt(0), at + extent))?;
    insert_scattered(&source, axis, &places.to_device(source.device())?.expand(&[count])?, &values)
}

fn insert_run(source: &Array, axis: usize, at: usize, values: &Array) -> Result<Array> {
    let mut shape = Shape::from_slice(source.shape());
    let extent = std::mem::replace(&mut shape[axis], values.shape()[axis]);
    let run = values.fitted_to(&shape)?.expand(&shape)?;
    concatenate([source.narrow(axis, 0, at), run, source.narrow(axis, at, extent - at)], axis)
}

/// Each element moves up by the number of insertions that come before it.
fn insert_scattered(source: &Array, axis: usize, places: &Array, values: &Array) -> Result<Array> {
    let (mut shape, device) = (Shape::from_slice(source.shape()), source.device());
    let old = positions(shape[axis], device)?;
    shape[axis] += places.size();
    let result = Array::zeroed(Meta::new(&shape, source.dtype(), device)?)?;
    let write = |values: &Array, to: Array| {
        Picks::along(axis).write(crate::dispatch::Write::Scatter, &result, values, &[to])
    };
    let order = crate::argsort(places, 0)?;
    write(values, (places + crate::argsort(&order, 0)?)?)?;
    let sorted = Picks::along(0).gather(places, &[order])?;
    write(source, (sorted.searchsorted_with(&old).side(Side::Right).run()? + &old)?)?;
    Ok(result)
}

/// A new array of any shape, filled with the elements in row-major order, over and over if need
/// be. An empty array gives zeros.
#[op]
pub fn resize(a: &Array, new_shape: Ints) -> Result<Array> {
    let meta = Meta::new(&new_shape.to_shape()?, a.dtype(), a.device())?;
    if a.size() == 0 {
        return Array::zeroed(meta);
    }
    let (source, resized) = (a.ravel()?, Array::uninit(meta)?);
    let (flat, rounds, rest) =
        (resized.ravel()?, resized.size() / a.size(), resized.size() % a.size());
    flat.narrow(0, 0, rounds * a.size()).reshape([rounds, a.size()])?.assign(&source)?;
    flat.narrow(0, rounds * a.size(), rest).assign(source.narrow(0, 0, rest))?;
    Ok(resized)
}

keywords! {
    /// The ends of an axis to trim.
    pub enum Trim {
        /// Both.
        Both = "fb" | "bf",
        /// The front.
        Front = "f",
        /// The back.
        Back = "b",
    }
}

/// A view without the layers at the ends of some axes, or all, that hold only zeros.
#[op]
pub fn trim_zeros(
    filt: &Array,
    #[option(Trim::Both)] trim: Trim,
    #[option] axis: Axes,
) -> Result<Array> {
    let mut trimmed = filt.clone();
    for axis in axis.resolve(filt.ndim())? {
        let others: Vec<_> = (0..filt.ndim()).filter(|&other| other != axis).collect();
        let is_used = filt.any(others)?.to_vec::<bool>()?;
        let first = is_used.iter().position(|&is_used| is_used);
        let kept = match first.zip(is_used.iter().rposition(|&is_used| is_used)) {
            None => 0..0,
            Some((first, _)) if trim == Trim::Front => first..is_used.len(),
            Some((_, last)) if trim == Trim::Back => 0..last + 1,
            Some((first, last)) => first..last + 1,
        };
        trimmed = trimmed.narrow(axis, kept.start, kept.len());
    }
    Ok(trimmed)
}
