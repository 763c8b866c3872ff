//! Counting values in bins.

use arrax_base::Tuple;

use super::{
    Side,
    elementwise::map,
    index::{Picks, scatter_add},
};
use crate::{Array, DType, Operand, Result, ensure, op};

/// How many values fall in each bin, and the edges of the bins.
///
/// `bins` is their number, spread evenly over `range` or the data, or else their edges. A bin
/// holds its left edge, and the last one its right edge too. `weights` are summed in place of
/// counts, and `density` scales the result to integrate to 1.
#[op]
pub fn histogram(
    a: &Array,
    #[default(10)] bins: Operand<'_>,
    #[option] range: Option<(f64, f64)>,
    #[option(false)] density: Option<bool>,
    #[option] weights: Option<&Array>,
) -> Result<(Array, Array)> {
    ensure!(!a.dtype().is_complex(), Type, "complex numbers have no bins");
    let values = a.detach().ravel()?;
    let edges = match bins.array().filter(|edges| edges.ndim() > 0) {
        Some(edges) => check_edges(edges)?,
        None => even_edges(&values, &bins, range)?,
    };
    let count = edges.size().saturating_sub(1);

    // Slots 0 and `count + 1` take the values below and above all bins.
    let slots = edges.searchsorted_with(&values).side(Side::Right).run()?;
    let is_last_edge = crate::equal(&values, edges.select(0, count))?;
    let slots =
        map([&slots, &is_last_edge], DType::Int64, |[slot, is_last]| slot.unless(is_last, count))?;
    let weights = match weights {
        Some(weights) => {
            ensure!(
                weights.shape() == a.shape(),
                Value,
                "weights of shape {} do not match {}",
                Tuple(weights.shape()),
                Tuple(a.shape())
            );
            weights.ravel()?
        }
        None => Array::from_scalar(1.into(), DType::Int64, a.device())?,
    };
    let wide = if weights.dtype().is_inexact() {
        weights.dtype().promote(DType::Float64)
    } else {
        weights.dtype()
    };
    let totals = crate::zeros_with(count + 2, wide).device(a.device()).run()?;
    scatter_add(&totals, &Picks::along(0), &weights, &[slots])?;
    let totals = totals.narrow(0, 1, count).astype(weights.dtype())?;
    if density != Some(true) {
        return Ok((totals, edges));
    }
    let widths = (edges.narrow(0, 1, count) - edges.narrow(0, 0, count))?.cast(DType::Float64)?;
    Ok((((&totals / widths)? / totals.sum(..)?)?, edges))
}

fn check_edges(edges: &Array) -> Result<Array> {
    ensure!(
        edges.ndim() == 1 && edges.size() > 0,
        Value,
        "edges must be a vector, not of shape {}",
        Tuple(edges.shape())
    );
    let count = edges.size() - 1;
    let falls = crate::greater(edges.narrow(0, 0, count), edges.narrow(0, 1, count))?.any(..)?;
    ensure!(!falls.item::<bool>()?, Value, "the edges {edges} do not increase");
    Ok(edges.clone())
}

fn even_edges(values: &Array, bins: &Operand<'_>, range: Option<(f64, f64)>) -> Result<Array> {
    ensure!(
        bins.dtype().is_integer(),
        Type,
        "the number of bins must be an integer, not {}",
        bins.dtype()
    );
    let count = bins.to_array(DType::Int64, crate::Device::Cpu)?.item::<i64>()?;
    ensure!(count > 0, Value, "there must be at least one bin, not {count}");
    let (low, high) = match range {
        Some(range) => range,
        None if values.size() == 0 => (0.0, 1.0),
        None => (values.min(..)?.item()?, values.max(..)?.item()?),
    };
    ensure!(
        low.is_finite() && high.is_finite() && low <= high,
        Value,
        "bins cannot run from {low} to {high}"
    );
    let (low, high) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
    let edges = crate::linspace_with(low, high, count as usize + 1);
    Ok(edges.dtype(values.dtype().quotient()).device(values.device()).run()?.first)
}
