//! Reading and writing at coordinates that are stacked along the first axis of one array.

use arrax_base::{Kinds, Tuple};

use crate::{
    Array, DType, Data, Ints, Result,
    array::Meta,
    dispatch::Write,
    ensure, op,
    ops::{
        elementwise::{Rule, map},
        index::Picks,
    },
};

/// `indices[i]` indexes axis `i` of `target`. Floats are truncated.
fn coordinates(indices: &Array, target: &Array) -> Result<(Picks, Vec<Array>)> {
    Rule::Within(Kinds::REAL).check(indices.dtype())?;
    let count = indices.shape().first().copied().unwrap_or(0);
    ensure!(
        (1..=target.ndim()).contains(&count),
        Index,
        "indices of shape {} do not list leading axes of shape {}",
        Tuple(indices.shape()),
        Tuple(target.shape())
    );
    let indices = match indices.dtype().is_float() {
        // NaN and what is too large to convert stay out of range.
        true => map([&indices.detach()], DType::Int64, |[index]| {
            index.unless(!index.abs().lt(1e18), 1e18)
        })?,
        false => indices.to_indices()?,
    };
    let rows = crate::unstack(&indices.to_device(target.device())?, 0)?;
    Ok((Picks { axes: (0..count).collect(), place: 0 }, rows.0))
}

/// `data[indices[0], indices[1], ...]`. Negative indices count from the end.
///
/// ```
/// # use arrax::prelude::*;
/// let corners = npx::gather_nd(&array![[1, 2], [3, 4]], &array![[0, 1], [1, 0]])?;
/// assert_eq!(corners, array![2, 3]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn gather_nd(data: &Array, indices: &Array) -> Result<Array> {
    let (picks, indices) = coordinates(indices, data)?;
    picks.gather(data, &indices).map(Array::into_scalar)
}

/// Zeros of `shape`, with `data` where [`gather_nd`] reads. Of repeated indices the last wins.
#[op]
pub fn scatter_nd(data: &Array, indices: &Array, shape: Ints) -> Result<Array> {
    let zeros = Array::zeroed(Meta::new(&shape.to_shape()?, data.dtype(), data.device())?)?;
    written(zeros, Write::Scatter, indices, data)
}

/// A copy of `a` with `val` added at each column of `ind`, once for each time that it is listed.
///
/// A vector `ind` lists indices of the first axis. `val` broadcasts to what is indexed.
#[op]
pub fn index_add(a: &Array, ind: &Array, val: Data<'_>) -> Result<Array> {
    written(crate::copy(a)?, Write::ScatterAdd, &ind.clone().with_rank(2), &val.to_array_beside(a)?)
}

/// As [`index_add`], but `val` replaces the elements. Of repeated indices the last wins.
#[op]
pub fn index_update(a: &Array, ind: &Array, val: Data<'_>) -> Result<Array> {
    written(crate::copy(a)?, Write::Scatter, &ind.clone().with_rank(2), &val.to_array_beside(a)?)
}

fn written(
    target: Array,
    write: fn(Picks) -> Write,
    indices: &Array,
    values: &Array,
) -> Result<Array> {
    let (picks, indices) = coordinates(indices, &target)?;
    picks.write(write, &target, values, &indices)?;
    Ok(target)
}
