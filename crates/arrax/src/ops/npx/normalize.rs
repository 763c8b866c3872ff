//! The normalisations. A missing `gamma` is 1 and a missing `beta` is 0.

use arrax_base::{Shape, Tuple};

use super::standardize::Standardize;
use crate::{
    Array, Axes, Destination, Result, Results, autograd,
    dispatch::Composite,
    ensure, linalg, op,
    ops::elementwise::{Rule, map, map_into},
};

/// Divides by the `p`-norm over some axes, or by `eps` where the norm is less than that.
#[op]
pub fn normalize(
    data: &Array,
    #[option(2.0)] p: f64,
    #[option(1)] axis: Axes,
    #[option(1e-12)] eps: f64,
) -> Result<Array> {
    let norms = linalg::vector_norm_with(data).ord(p).axis(axis).keepdims(true).run()?;
    // A 16-bit float may not hold `eps`.
    let divisors = crate::maximum(norms.cast(norms.dtype().computed())?, eps)?;
    (data / divisors)?.cast(data.dtype().promote(norms.dtype()))
}

/// Gives each channel along `axis` a mean of `beta` and a standard deviation of `gamma`.
///
/// In training mode it uses the statistics of the batch, and moves the running ones towards them:
/// they keep a share of `momentum`, and the variance is the biased one. Otherwise, or with
/// `use_global_stats`, it uses the running ones. **`fix_gamma`, the default, takes `gamma` as 1.**
///
/// `output_mean_var` adds the mean and the reciprocal of the standard deviation, as constants.
/// `cudnn_off` is a hint that changes nothing.
#[op]
pub fn batch_norm(
    #[alias("x")] data: &Array,
    gamma: Option<&Array>,
    beta: Option<&Array>,
    #[alias("running_mean")] moving_mean: Destination<'_>,
    #[alias("running_var")] moving_var: Destination<'_>,
    #[option(1e-3)] eps: f64,
    #[option(0.9)] momentum: f64,
    #[option(true)] fix_gamma: bool,
    #[option(false)] use_global_stats: bool,
    #[option(false)] output_mean_var: bool,
    #[option(1_isize)] axis: isize,
    #[option] cudnn_off: Option<bool>,
) -> Result<Results> {
    _ = cudnn_off;
    let (channels, axis) = (Channels::new(data, axis)?, data.axis(axis)?);
    let step = standardize((0..data.ndim()).filter(|&other| other != axis), eps)?;
    let mut inputs = channels.inputs(gamma, beta)?;
    if fix_gamma {
        inputs[1] = channels.parameter("gamma", None, 1)?;
    }
    let running = [("moving_mean", moving_mean), ("moving_var", moving_var)];
    let [mean, variance] =
        running.map(|(name, array)| channels.parameter(name, Some(&array.detach()), 0));
    let (mut mean, mut variance) = (mean?, variance?);

    let result = if use_global_stats || !autograd::is_training() {
        step.with(inputs.each_ref(), &mean, &variance)?
    } else {
        for (_, array) in running {
            Rule::FLOAT.check(array.dtype()).and(array.check_writable())?;
        }
        let outputs = step.apply(&inputs)?;
        (mean, variance) = (outputs[1].detach(), outputs[2].detach());
        // An empty batch has no statistics to move towards.
        let moves = [(moving_mean, &mean), (moving_var, &variance)];
        for (old, new) in moves.into_iter().filter(|_| data.size() > 0) {
            map_into(&old, [&old.detach(), &new.reshape(old.shape())?], |[old, new]| {
                old * momentum + new.cast(old.dtype()) * (1.0 - momentum)
            })?;
        }
        outputs[0].clone()
    };
    if !output_mean_var {
        return Ok(result.into());
    }
    let statistics = [mean.copy()?, step.scale(&variance)?];
    let [mean, scale] = statistics.map(|array| array.reshape(moving_mean.shape()));
    Ok(Results::new(result, [Some(mean?), Some(scale?)]))
}

/// Gives each lane along `axis` a mean of 0 and a variance of 1, then multiplies it by `gamma` and
/// adds `beta`. `output_mean_var` adds the mean and the standard deviation, as constants.
#[op]
pub fn layer_norm(
    #[alias("x")] data: &Array,
    #[default] gamma: Option<&Array>,
    #[default] beta: Option<&Array>,
    #[option(-1_isize)] axis: isize,
    #[option(1e-5)] eps: f64,
    #[option(false)] output_mean_var: bool,
) -> Result<Results> {
    let inputs = Channels::new(data, axis)?.inputs(gamma, beta)?;
    let outputs = standardize([data.axis(axis)?], eps)?.apply(&inputs)?;
    let statistics = output_mean_var.then(|| mean_and_deviation(&outputs, eps)).transpose()?;
    Ok(Results::new(outputs[0].clone(), statistics.into_iter().flatten().map(Some)))
}

/// Normalises each sample over each of `num_groups` equal runs of channels, which lie along axis 1.
///
/// `gamma` and `beta` have an element for each channel, or for each group. `output_mean_var` adds
/// the mean and the standard deviation of each sample's groups, as constants.
#[op]
pub fn group_norm(
    #[alias("x")] data: &Array,
    #[default] gamma: Option<&Array>,
    #[default] beta: Option<&Array>,
    #[option(1_usize)] num_groups: usize,
    #[option(1e-5)] eps: f64,
    #[option(false)] output_mean_var: bool,
) -> Result<Results> {
    data.check_rank_from(2)?;
    let (samples, count) = (data.shape()[0], data.shape()[1]);
    ensure!(
        num_groups > 0 && count.is_multiple_of(num_groups),
        Value,
        "{count} channels do not make {num_groups} equal groups"
    );
    let grouped = [&[samples, num_groups, count / num_groups], &data.shape()[2..]].concat();
    let (by_channel, by_group) =
        (Channels::new(data, 1)?, Channels::new(&data.reshape(&grouped[..])?, 1)?);
    let parameter = |name, given: Option<&Array>, default| match given {
        Some(each) if each.shape() != [num_groups] => {
            let mut shape = Shape::from_elem(1, grouped.len());
            shape[1..3].copy_from_slice(&grouped[1..3]);
            by_channel.parameter(name, given, default)?.reshape(shape)
        }
        _ => by_group.parameter(name, given, default),
    };
    let inputs =
        [by_group.data.clone(), parameter("gamma", gamma, 1)?, parameter("beta", beta, 0)?];
    let outputs = standardize(2..grouped.len(), eps)?.apply(&inputs)?;
    let result = outputs[0].reshape(data.shape())?;
    if !output_mean_var {
        return Ok(result.into());
    }
    let [mean, deviation] =
        mean_and_deviation(&outputs, eps)?.map(|array| array.reshape([samples, num_groups]));
    Ok(Results::new(result, [Some(mean?), Some(deviation?)]))
}

/// Normalises each channel, along axis 1, of each sample over the axes that follow.
#[op]
pub fn instance_norm(
    #[alias("x")] data: &Array,
    #[default] gamma: Option<&Array>,
    #[default] beta: Option<&Array>,
    #[option(1e-3)] eps: f64,
) -> Result<Array> {
    data.check_rank_from(3)?;
    let inputs = Channels::new(data, 1)?.inputs(gamma, beta)?;
    Ok(standardize(2..data.ndim(), eps)?.apply(&inputs)?.swap_remove(0))
}

fn standardize(axes: impl IntoIterator<Item = usize>, eps: f64) -> Result<Standardize> {
    ensure!(eps >= 0.0, Value, "`eps` must be at least 0, not {eps}");
    Ok(Standardize { axes: axes.into_iter().collect(), eps })
}

fn mean_and_deviation(outputs: &[Array], eps: f64) -> Result<[Array; 2]> {
    let (dtype, variance) = (outputs[0].dtype(), outputs[2].detach());
    let deviation = map([&variance], dtype, |[variance]| (variance + eps).sqrt())?;
    Ok([outputs[1].detach().astype(dtype)?, deviation])
}

/// Floating-point data, and the axis that its parameters lie along.
struct Channels {
    data: Array,
    axis: usize,
}

impl Channels {
    fn new(data: &Array, axis: isize) -> Result<Self> {
        Ok(Self { data: data.cast(Rule::FLOAT.resolve(&[data.into()])?)?, axis: data.axis(axis)? })
    }

    fn inputs(&self, gamma: Option<&Array>, beta: Option<&Array>) -> Result<[Array; 3]> {
        Ok([
            self.data.clone(),
            self.parameter("gamma", gamma, 1)?,
            self.parameter("beta", beta, 0)?,
        ])
    }

    /// A vector, or a default in its place, ready to meet the data.
    fn parameter(&self, name: &str, given: Option<&Array>, default: i32) -> Result<Array> {
        let Self { data, axis } = self;
        let dtype = data.dtype().computed();
        let Some(given) = given else {
            return Ok(
                Array::from_scalar(default.into(), dtype, data.device())?.with_rank(data.ndim())
            );
        };
        Rule::FLOAT.resolve(&[given.into()])?;
        ensure!(
            given.shape() == [data.shape()[*axis]],
            Value,
            "`{name}` has shape {}, but axis {axis} of the data's shape {} needs ({},)",
            Tuple(given.shape()),
            Tuple(data.shape()),
            data.shape()[*axis]
        );
        Ok(given.cast(dtype)?.along(*axis, data.ndim()))
    }
}
