//! Sums weights, or else ones, by slot.
//!
//! Among edges, slot 0 is for the values below the first, slot `i` for those in the bin that edge
//! `i` ends, and the last slot for NaN and the values above the last edge.

use arrax_base::{Shape, kernel::OnePass};
use smallvec::SmallVec;

use crate::{
    Array, DType, Result, Side, dispatch,
    ops::{
        elementwise::map,
        index::{Picks, scatter_add},
    },
};

/// The total weight of the points in each cell of a grid, as a view in a wide dtype.
pub(super) fn in_bins(
    coordinates: &[Array],
    edges: &[Array],
    weights: Option<&Array>,
) -> Result<Array> {
    let shape: Shape = edges.iter().map(|edges| edges.size() + 1).collect();
    let totals = if let ([values], [edges]) = (coordinates, edges)
        && values.dtype().promote(edges.dtype()).is_float()
        && let Some(totals) =
            if_in_one_pass(OnePass::Histogram, &[values, edges], weights, shape[0])?
    {
        totals
    } else {
        let mut slots = slots_of(&coordinates[0], &edges[0])?;
        for (values, edges) in coordinates.iter().zip(edges).skip(1) {
            let terms = [&slots, &slots_of(values, edges)?];
            slots = map(terms, DType::Int64, |[outer, own]| outer * (edges.size() + 1) + own)?;
        }
        arrax_base::layout::byte_count(&shape, DType::Int64)?;
        in_slots(&slots, weights, shape.iter().product())?.reshape(&shape[..])?
    };
    Ok((0..shape.len()).fold(totals, |totals, axis| totals.narrow(axis, 1, shape[axis] - 2)))
}

fn slots_of(values: &Array, edges: &Array) -> Result<Array> {
    let (values, edges) = (values.detach(), edges.detach());
    let (last, dtype) = (edges.size() - 1, values.dtype().promote(edges.dtype()));
    let slots = edges.searchsorted_with(&values).side(Side::Right).run()?;
    map([&slots, &values, &edges.select(0, last)], DType::Int64, |[slot, value, end]| {
        slot.unless(value.cast(dtype).eq(end.cast(dtype)), last)
    })
}

/// The totals, in a wide dtype, for a vector of slots from 0 to below `length`.
pub(crate) fn in_slots(slots: &Array, weights: Option<&Array>, length: usize) -> Result<Array> {
    let slots =
        &if OnePass::is_narrow(slots.dtype()) { slots.clone() } else { slots.to_indices()? };
    if let Some(totals) = if_in_one_pass(OnePass::Tally, &[slots], weights, length)? {
        return Ok(totals);
    }
    let device = slots.device();
    let one = || Array::from_scalar(1.into(), DType::Int64, device);
    let weights = weights.map_or_else(one, |weights| weights.to_device(device))?;
    let dtype = match weights.dtype() {
        inexact if inexact.is_inexact() => inexact.promote(DType::Float64),
        exact => exact.accumulator(),
    };
    let totals = crate::zeros_with(length, dtype).device(device).run()?;
    scatter_add(&totals, &Picks::along(0), &weights, &[slots.to_indices()?])?;
    Ok(totals)
}

/// The totals from a kernel, unless they need rules or the weights are not real floats.
fn if_in_one_pass(
    pass: OnePass,
    operands: &[&Array],
    weights: Option<&Array>,
    length: usize,
) -> Result<Option<Array>> {
    let inputs: SmallVec<[_; 3]> = operands.iter().copied().chain(weights).collect();
    if !(weights.is_none_or(|it| it.dtype().is_float()) && dispatch::needs_no_rules(&inputs)) {
        return Ok(None);
    }
    let ready = |(position, input): (usize, &Array)| match (pass, position) {
        (OnePass::Tally, 0) => Ok(input.clone()),
        _ => input.cast(DType::Float64),
    };
    let inputs = inputs.into_iter().enumerate().map(ready).collect::<Result<SmallVec<[_; 3]>>>()?;
    let dtype = if weights.is_some() { DType::Float64 } else { DType::Int64 };
    dispatch::in_one_pass(pass, &SmallVec::<[_; 3]>::from_iter(&inputs), &[length], dtype).map(Some)
}
