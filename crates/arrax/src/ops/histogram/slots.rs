//! Finds the bin of each value. Slot 0 is for the values below the first edge, slot `i` for those
//! in the bin that edge `i` ends, and the last slot for NaN and the values above the last edge.

use arrax_base::kernel::{Binary, Unary};

use crate::{
    Array, DType, Result, Side,
    ops::{
        elementwise::{Term, map},
        index::Picks,
    },
};

/// With fewer edges, or fewer values, a search is faster than measuring.
const FEWEST_MEASURED_EDGES: usize = 17;
const FEWEST_MEASURED_VALUES: usize = 1 << 12;

pub(super) fn of(values: &Array, edges: &Array) -> Result<Array> {
    let (values, edges) = (values.detach(), edges.detach());
    let (last, dtype) = (edges.size() - 1, values.dtype().promote(edges.dtype()));
    let (first, end) = (edges.select(0, 0), edges.select(0, last));
    if edges.size() < FEWEST_MEASURED_EDGES
        || values.size() < FEWEST_MEASURED_VALUES
        || !are_even(&edges, &first, &end)?
    {
        let slots = edges.searchsorted_with(&values).side(Side::Right).run()?;
        return map([&slots, &values, &end], DType::Int64, |[slot, value, end]| {
            slot.unless(value.cast(dtype).eq(end.cast(dtype)), last)
        });
    }
    // Measuring finds the two bins that a value may be in, and the edge between them decides.
    let nearest = [map([&values, &first, &end], DType::Int64, |terms| {
        place(terms, last).binary(Binary::Fmin, last).max(0).unary(Unary::Rint)
    })?];
    let edge = Picks::along(0).gather(&edges, &nearest)?;
    map([&values, &nearest[0], &edge, &end], DType::Int64, |[value, nearest, edge, end]| {
        let [value, edge, end] = [value, edge, end].map(|term| term.cast(dtype));
        nearest + (!(value.lt(edge) | value.eq(end))).cast(DType::Int64)
    })
}

/// Where a value lies among evenly spaced edges that are numbered from 0 to `last`.
fn place(terms: [Term<'_>; 3], last: usize) -> Term<'_> {
    let [value, first, end] = terms.map(|term| term.cast(DType::Float64));
    (value - first) * (last as f64 / (end - first))
}

/// Whether each edge is known to lie within a quarter of a bin of its even place.
fn are_even(edges: &Array, first: &Array, end: &Array) -> Result<bool> {
    let numbers = crate::ops::create::positions(edges.size(), edges.device())?;
    let is_off = map([edges, first, end, &numbers], DType::Bool, |[edge, first, end, number]| {
        !(place([edge, first, end], edges.size() - 1) - number.cast(DType::Float64)).abs().lt(0.25)
    })?;
    is_off.all_members().map_or(Ok(false), |all| Ok(!all.any(..)?.item::<bool>()?))
}
