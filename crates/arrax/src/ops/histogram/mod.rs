//! Counting values in bins.

mod bins;
mod estimator;
pub(crate) mod tally;

use arrax_base::Tuple;

pub use self::{
    bins::{Bins, GridBins},
    estimator::BinEstimator,
};
use super::{Side, elementwise::map, index::check_range};
use crate::{Array, DType, Data, Result, bail, ensure, error, op};

/// How many values fall in each bin, and the edges of the bins.
///
/// `bins` is their number, spread evenly over `range` or the data, or a rule that gives that
/// number, or else their edges. A bin holds its left edge, and the last one its right edge too.
/// `weights` are summed in place of counts, and `density` scales the result to integrate to 1.
///
/// ```
/// # use arrax::prelude::*;
/// let (counts, edges) = histogram(&array![0.0, 0.5, 1.0, 2.0], 2)?;
/// assert_eq!((counts, edges), (array![2_i64, 2], array![0.0, 1.0, 2.0]));
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn histogram(
    a: &Array,
    #[default(10)] bins: Bins,
    #[option] range: Option<(f64, f64)>,
    #[option] density: Option<bool>,
    #[option] weights: Option<&Array>,
) -> Result<(Array, Array)> {
    let values = a.ravel()?;
    let edges =
        histogram_bin_edges_with(a, bins).maybe_range(range).maybe_weights(weights).run()?;
    let weights = weights.map(Array::ravel).transpose()?;
    let totals = tally::in_bins(&[values], std::slice::from_ref(&edges), weights.as_ref())?;
    let totals = totals.astype(weights.map_or(DType::Int64, |weights| weights.dtype()))?;
    match density {
        Some(true) => Ok((densities(&totals, std::slice::from_ref(&edges))?, edges)),
        _ => Ok((totals, edges)),
    }
}

/// The edges that [`histogram`] would give. No rule for the number of bins takes `weights`.
#[op]
pub fn histogram_bin_edges(
    a: &Array,
    #[default(10)] bins: Bins,
    #[option] range: Option<(f64, f64)>,
    #[option] weights: Option<&Array>,
) -> Result<Array> {
    if let Some(weights) = weights {
        check_weights(weights, a.shape())?;
        ensure!(!matches!(bins, Bins::Estimated(_)), Type, "bins cannot be estimated with weights");
    }
    let edges = bins.edges(&a.ravel()?, range)?;
    if let Bins::Edges(_) = bins {
        return Ok(edges);
    }
    let edges = edges.cast(a.dtype().quotient())?;
    let [left, right] = edges.neighbours(0);
    let (count, dtype) = (left.size(), edges.dtype());
    crate::greater_equal(&left, right)?.forbid([], move |[]| {
        error!(Value, "the range is too narrow for {count} bins of {dtype}")
    })?;
    Ok(edges)
}

/// The `float64` [`histogram`] of points with several coordinates, and the edges along each axis.
///
/// `sample` is an array with a row for each point, or a list with an array for each coordinate.
/// `bins` is one number for all axes, or has a number or edges for each, as `range` has a pair.
#[op]
pub fn histogramdd(
    sample: Data<'_>,
    #[default(10)] bins: GridBins,
    #[option] range: Option<Vec<Option<(f64, f64)>>>,
    #[option] density: Option<bool>,
    #[option] weights: Option<&Array>,
) -> Result<(Array, Vec<Array>)> {
    let points = sample.to_array(None)?;
    let has_rows = points.ndim() == 2 && matches!(sample, Data::Operand(_));
    let by_axis = if has_rows { points.t() } else { points.with_rank(2) };
    let &[rank, count] = by_axis.shape() else {
        bail!(Value, "the sample must have two axes at most, not shape {}", Tuple(by_axis.shape()))
    };
    ensure!(rank > 0, Value, "the points have no coordinates");
    arrax_base::layout::check_rank(rank)?;
    let (bins, ranges) = (bins.per_axis(rank)?, range.unwrap_or_else(|| vec![None; rank]));
    ensure!(ranges.len() == rank, Value, "{} ranges do not fit {rank} axes", ranges.len());
    let coordinates: Vec<_> = (0..rank).map(|axis| by_axis.select(0, axis)).collect();
    let edges = (0..rank).map(|axis| bins[axis].edges(&coordinates[axis], ranges[axis]));
    let edges = edges.collect::<Result<Vec<_>>>()?;

    let weights = weights.map(|weights| real_weights(weights, count)).transpose()?;
    let totals = tally::in_bins(&coordinates, &edges, weights.as_ref())?.astype(DType::Float64)?;
    Ok((if density == Some(true) { densities(&totals, &edges)? } else { totals }, edges))
}

/// [`histogramdd`] of the points `(x, y)`, with the edges along `x` and along `y`.
///
/// More than two numbers in `bins` are the edges for both.
#[op]
pub fn histogram2d(
    x: &Array,
    y: &Array,
    #[default(10)] bins: GridBins,
    #[option] range: Option<Vec<Option<(f64, f64)>>>,
    #[option] density: Option<bool>,
    #[option] weights: Option<&Array>,
) -> Result<(Array, Array, Array)> {
    ensure!(x.ndim() == 1, Type, "`x` must be a vector, not of shape {}", Tuple(x.shape()));
    let bins = match bins {
        GridBins::Listed(edges) if edges.ndim() == 1 && edges.size() > 2 => {
            GridBins::Each(vec![Bins::Edges(edges); 2])
        }
        bins => bins,
    };
    let call = histogramdd_with(crate::stack([x, y], 0)?.t(), bins).maybe_range(range);
    let (totals, edges) = call.maybe_density(density).maybe_weights(weights).run()?;
    Ok((totals, edges[0].clone(), edges[1].clone()))
}

/// How often each integer from 0 up occurs in a vector, or the `float64` sum of its `weights`.
///
/// The result reaches the greatest of them, and has at least `minlength` elements. Under `jit`,
/// where a length cannot depend on values, it has just so many, and a greater integer is an error.
#[op]
pub fn bincount(
    x: &Array,
    #[option] weights: Option<&Array>,
    #[option(0_usize)] minlength: usize,
) -> Result<Array> {
    ensure!(x.ndim() == 1, Value, "expected a vector, not shape {}", Tuple(x.shape()));
    let slots = if x.dtype().is_integer() { x.clone() } else { x.to_indices()? };
    let length = match slots.all_members() {
        _ if x.size() == 0 => minlength,
        Some(all) => minlength.max(slot_count(&all)?),
        None if minlength > 0 => {
            check_range(&slots, 0, minlength, move |stray| {
                error!(
                    Value,
                    "under jit `minlength` is the length, and {stray} has no bin among {minlength}"
                )
            })?;
            minlength
        }
        None => {
            bail!(Runtime, "without `minlength` the length depends on values, and there are none")
        }
    };
    let weights = weights.map(|weights| real_weights(weights, x.size())).transpose()?;
    tally::in_slots(&slots, weights.as_ref(), length)
}

/// One more than the greatest of some integers, none of which may be negative.
fn slot_count(slots: &Array) -> Result<usize> {
    // Without a sign a negative integer is the greatest, so one pass looks for both.
    let unsigned = match slots.dtype().size() {
        1 => DType::UInt8,
        2 => DType::UInt16,
        4 => DType::UInt32,
        _ => DType::UInt64,
    };
    let greatest = slots.view_as(slots.layout().clone(), unsigned, false).max(..)?.item::<u64>()?;
    if slots.dtype().integer_range().is_some_and(|(_, most)| i128::from(greatest) > most) {
        bail!(Value, "negative integers such as {} have no bin", slots.min(..)?.to_scalar()?);
    }
    Ok(greatest.min(i64::MAX as u64) as usize + 1)
}

/// For each of `x`, the number of its bin, where bin `i` lies between edges `i - 1` and `i`.
///
/// `bins` may rise or fall. A value on an edge goes to the bin of greater values, or with `right`
/// to that of smaller ones.
#[op]
pub fn digitize(x: &Array, bins: &Array, #[option(false)] right: bool) -> Result<Array> {
    bins::check_real(x)?;
    bins::check_real(bins)?;
    ensure!(
        bins.ndim() == 1,
        Value,
        "edges must be a vector, not of shape {}",
        Tuple(bins.shape())
    );
    let bins = &bins.to_device(x.device())?;
    let [before, after] = bins.neighbours(0);
    let falls = crate::greater(&before, &after)?.any(..)?;
    let turns = (crate::less(before, after)?.any(..)? & &falls)?;
    turns.forbid([bins], |[bins]| error!(Value, "the edges {bins} both rise and fall"))?;

    let rising = crate::where_(&falls, crate::flip(bins, 0)?, bins)?;
    let side = if right { Side::Left } else { Side::Right };
    let places = rising.searchsorted_with(x).side(side).run()?;
    let count = bins.size();
    map([&places, &falls], DType::Int64, |[place, falls]| place.unless(falls, -place + count))
        .map(Array::into_scalar)
}

fn check_weights(weights: &Array, shape: &[usize]) -> Result<()> {
    ensure!(
        weights.shape() == shape,
        Value,
        "weights of shape {} do not match {}",
        Tuple(weights.shape()),
        Tuple(shape)
    );
    Ok(())
}

fn real_weights(weights: &Array, count: usize) -> Result<Array> {
    check_weights(weights, &[count])?;
    ensure!(!weights.dtype().is_complex(), Type, "weights must be real, not {}", weights.dtype());
    weights.cast(DType::Float64)
}

/// Divides by the volume of each cell, and by the sum of all.
fn densities(totals: &Array, edges: &[Array]) -> Result<Array> {
    let mut densities = totals.clone();
    for (axis, along) in edges.iter().enumerate() {
        let widths = crate::diff(along)?.cast(DType::Float64)?;
        densities = (densities / widths.along(axis, edges.len()))?;
    }
    densities / totals.sum(..)?
}
