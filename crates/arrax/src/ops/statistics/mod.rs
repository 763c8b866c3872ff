//! Weighted averages, covariances and order statistics.

mod covariance;
mod method;
mod quantile;

use arrax_base::{
    Shape, Tuple,
    kernel::{Binary, Reduction},
    layout::AxisList,
};

pub use self::{covariance::*, method::QuantileMethod, quantile::*};
use super::{elementwise::Formula, reduce::Over};
use crate::{Array, Axes, DType, Result, Results, ensure, error, op};

/// The mean over some axes, or all, in which each element counts as much as its weight.
///
/// `weights` have the array's shape, or that of the named axes, and must not sum to zero.
/// `returned` asks for their sums as a second result.
///
/// ```
/// # use arrax::prelude::*;
/// let mean = average_with(&array![1, 5], ..).weights(&array![3, 1]).run()?;
/// assert_eq!(mean.item::<f64>()?, 2.0);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn average(
    a: &Array,
    #[default] axis: Axes,
    #[option] weights: Option<&Array>,
    #[option(false)] returned: bool,
    #[option(false)] keepdims: bool,
) -> Result<Results> {
    axis.resolve(a.ndim())?;
    let over = Over::new(a, &axis, keepdims)?;
    let (mean, total_weight) = match weights {
        None => {
            let mean = a.mean_with(axis).keepdims(keepdims).run()?;
            let count = Array::from_scalar(over.count().into(), mean.dtype(), a.device())?;
            (mean, count)
        }
        Some(weights) => {
            let weights = aligned_weights(weights, a, &axis)?;
            let own = if a.dtype().is_inexact() { a.dtype() } else { DType::Float64 };
            let dtype = own.promote(weights.dtype());
            let total = weights.sum_with(axis).dtype(dtype).keepdims(keepdims).run()?;
            crate::equal(&total, 0)?
                .forbid([], |[]| error!(ZeroDivision, "the weights sum to zero"))?;
            let formula = Formula::default();
            let terms = formula.stored(a).cast(dtype) * formula.stored(&weights).cast(dtype);
            let sum = Reduction::Fold(Binary::Add);
            let sums = over.reduce(&formula, terms, sum, Some(0.into()), &|sum| sum)?;
            ((sums / &total)?.cast(dtype)?.into_scalar(), total)
        }
    };
    let totals = returned.then(|| total_weight.expand(mean.shape())?.copy()).transpose()?;
    Ok(Results::new(mean, [totals.map(Array::into_scalar)]))
}

/// The greatest element less the least, over some axes or all, in the array's dtype.
#[op]
pub fn ptp(
    a: &Array,
    #[default] axis: Axes,
    #[option] out: Option<&Array>,
    #[option(false)] keepdims: bool,
) -> Result<Array> {
    let greatest = a.max_with(axis.clone()).keepdims(keepdims).run()?;
    super::deliver((greatest - a.min_with(axis).keepdims(keepdims).run()?)?, out)
}

/// Weights with the shape of `a` or of its named axes, as an array that broadcasts to `a`.
fn aligned_weights(weights: &Array, a: &Array, axis: &Axes) -> Result<Array> {
    let weights = weights.to_device(a.device())?;
    if weights.shape() == a.shape() {
        return Ok(weights);
    }
    let (given, whole) = (Tuple(weights.shape()), Tuple(a.shape()));
    ensure!(axis.0.is_some(), Type, "weights of shape {given} for shape {whole} need an axis");
    let axes = axis.resolve(a.ndim())?;
    let expected: Shape = axes.iter().map(|&axis| a.shape()[axis]).collect();
    ensure!(
        weights.shape() == &expected[..],
        Value,
        "weights of shape {given} do not match axes {} of shape {whole}",
        Tuple(&axes)
    );
    let mut order: AxisList = (0..axes.len()).collect();
    order.sort_by_key(|&own| axes[own]);
    let others = (0..a.ndim()).filter(|axis| !axes.contains(axis));
    Ok(others.fold(weights.permute(order), |weights, axis| weights.insert_axis(axis)))
}
