//! Pooling layers.

use arrax_base::{
    Shape, Tuple,
    kernel::{self, Divisor, Kernel, Pool, Window},
};

use super::{Arrangement, Frame, ImageLayout, joined};
use crate::{
    Array, Ints, Result,
    array::Meta,
    autodiff::{Batch, Gradient, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ensure, op,
    ops::elementwise::{Rule, map},
    table::keywords,
};

keywords! {
    /// How [`pooling`] combines a window.
    pub enum PoolType {
        /// The greatest element, or NaN if there is one.
        Max = "max",
        /// The mean.
        Avg = "avg",
        /// The sum.
        Sum = "sum",
        /// The `p`th root of the sum of the `p`th powers.
        Lp = "lp",
    }
}

keywords! {
    /// How many windows [`pooling`] takes along an axis.
    pub enum PoolingConvention {
        /// Those that lie within the padded image.
        Valid = "valid",
        /// Also one that reaches past it, if the last positions would otherwise be left out.
        Full = "full",
        /// One for each multiple of the stride within the image, which must not be padded.
        Same = "same",
    }
}

/// Combines the elements in each window of `kernel` positions, channel by channel.
///
/// `data`, `layout`, `stride` and `pad` are as for [`convolution`](super::convolution), so the
/// stride is 1 unless it is given. With `global_pool` the one window is the whole image, whatever
/// the other arguments say. Padding is never the maximum, and counts towards a mean unless
/// `count_include_pad` is false. `p_value` is the power for `"lp"`. `cudnn_off` is a hint, which
/// never changes what is computed.
///
/// The gradient of a maximum goes to the first element that attains it. A window that lies wholly
/// outside the image has the maximum minus infinity, and otherwise gives 0.
///
/// ```
/// # use arrax::prelude::*;
/// let halved = npx::pooling_with(&array![[[1.0, 3.0, 2.0, 0.0]]]).kernel(2).stride(2).run()?;
/// assert_eq!(halved, array![[[3.0, 2.0]]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn pooling(
    data: &Array,
    #[option] kernel: Option<Ints>,
    #[option(PoolType::Max)] pool_type: PoolType,
    #[option(false)] global_pool: bool,
    #[option(false)] cudnn_off: bool,
    #[option(PoolingConvention::Valid)] pooling_convention: PoolingConvention,
    #[option] stride: Option<Ints>,
    #[option] pad: Option<Ints>,
    #[option] p_value: Option<usize>,
    #[option] count_include_pad: Option<bool>,
    #[option] layout: Option<ImageLayout>,
) -> Result<Array> {
    _ = cudnn_off;
    let arrangement = Arrangement::new(data, layout)?;
    let dtype = Rule::FLOAT.resolve(&[data.into()])?;
    let x = arrangement.to_inner(data.cast(dtype)?);
    let windows = match global_pool {
        true => None,
        false => Some(windows(arrangement, &x, kernel, stride, pad, pooling_convention)?),
    };
    let pool = |function, x: &Array| match &windows {
        Some((axes, frame)) => {
            Pooling { spec: kernel::Pooling { function, axes: *axes }, frame: frame.clone() }
                .apply(&[x])
        }
        None => whole(function, x),
    };
    let sums = |x: &Array| pool(Pool::Sum(Divisor::One), x);
    let result = match (pool_type, p_value) {
        (PoolType::Max, _) => pool(Pool::Max, &x)?,
        (PoolType::Avg, _) if count_include_pad == Some(false) => {
            pool(Pool::Sum(Divisor::Inside), &x)?
        }
        (PoolType::Avg, _) => pool(Pool::Sum(Divisor::Padded), &x)?,
        (PoolType::Sum, _) | (PoolType::Lp, Some(1)) => sums(&x)?,
        (PoolType::Lp, p) => {
            let p = p.unwrap_or(0);
            ensure!(p > 0, Value, "\"lp\" pooling needs a `p_value` of 1 or more");
            let powers =
                map([&x], dtype.computed(), |[x]| if p == 2 { x.square() } else { x.pow(p) })?;
            map([&sums(&powers)?], dtype, |[sum]| {
                // At zero the subgradient of least norm is zero.
                let (is_zero, size) = (sum.eq(0), sum.abs());
                let size = size.unless(is_zero, 1);
                sum.sign() * if p == 2 { size.sqrt() } else { size.pow(1.0 / p as f64) }
            })?
        }
    };
    Ok(arrangement.to_outer(result))
}

/// The windows that the options describe, and the result that they make.
fn windows(
    arrangement: Arrangement,
    x: &Array,
    kernel: Option<Ints>,
    stride: Option<Ints>,
    pad: Option<Ints>,
    convention: PoolingConvention,
) -> Result<([Window; 3], Frame)> {
    ensure!(
        kernel.as_ref().is_some_and(|kernel| !kernel.is_empty()),
        Value,
        "expected `kernel` or `global_pool`"
    );
    let sizes = arrangement.each_axis("kernel", kernel.as_ref(), 1)?;
    let strides = arrangement.each_axis("stride", stride.as_ref(), 1)?;
    let pads = arrangement.each_axis("pad", pad.as_ref(), 0)?;
    let mut shape = Shape::from_slice(x.shape());
    for (axis, extent) in shape[2..].iter_mut().enumerate() {
        let [size, stride, pad] = [sizes, strides, pads].map(|numbers| numbers[axis] as usize);
        let padded = *extent + 2 * pad;
        if convention == PoolingConvention::Same {
            ensure!(pad == 0, Value, "the convention \"same\" takes no `pad`, but it is {pad}");
            *extent = extent.div_ceil(stride);
            continue;
        }
        ensure!(
            size <= padded,
            Value,
            "a window of {size} does not fit {padded} padded positions, along axis {axis} of space"
        );
        let slack = if convention == PoolingConvention::Full { stride - 1 } else { 0 };
        *extent = (padded - size + slack) / stride + 1;
    }
    let axes =
        [0, 1, 2].map(|axis| Window { size: sizes[axis], stride: strides[axis], pad: pads[axis] });
    Ok((axes, arrangement.result(shape, x)))
}

/// Pools each image as one window, which is a reduction.
fn whole(function: Pool, x: &Array) -> Result<Array> {
    let (planes, space) = x.shape().split_at(2);
    ensure!(!space.contains(&0), Value, "images of shape {} have nothing to pool", Tuple(space));
    let lanes = x.reshape([planes[0], planes[1], space.iter().product()])?;
    let pooled = match function {
        Pool::Sum(Divisor::One) => lanes.sum(2)?,
        Pool::Sum(_) => lanes.mean(2)?,
        _ => crate::take_along_axis(&lanes, &lanes.argmax(2)?.insert_axis(2), 2)?,
    };
    pooled.reshape([planes, &[1; 3][..space.len()]].concat())
}

/// A pooling kernel. All but the maximum are linear in their last input, and the peaks of a first
/// one do not move with a small change.
struct Pooling {
    spec: kernel::Pooling,
    frame: Frame,
}

impl Primitive for Pooling {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([self.frame.meta(inputs[0])?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Pooling(self.spec)
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        let function = match self.spec.function {
            Pool::Max | Pool::FromPeaks => Pool::ToPeaks,
            Pool::ToPeaks => Pool::FromPeaks,
            Pool::Sum(divisor) => Pool::Spread(divisor),
            Pool::Spread(divisor) => Pool::Sum(divisor),
        };
        let (spec, last) = (kernel::Pooling { function, ..self.spec }, wanted.len() - 1);
        let has_peaks = matches!(function, Pool::ToPeaks | Pool::FromPeaks);
        Pullback::each(move |back, input| {
            if input != last {
                return Ok(Gradient::Zero);
            }
            let keys = has_peaks.then(|| back.input(0)).transpose()?;
            let inputs: Vec<_> = keys.iter().chain([back.grad()]).collect();
            Self { spec, frame: Frame::of(back.meta(input)) }.apply(&inputs).map(Gradient::Dense)
        })
        .reading(has_peaks.then_some(0))
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let Some(Some(tangent)) = call.tangents.last() else { return Ok([None].into()) };
        let tangent = match self.spec.function {
            Pool::Max => {
                let spec = kernel::Pooling { function: Pool::FromPeaks, ..self.spec };
                Self { spec, frame: self.frame.clone() }.apply(&[call.inputs[0], tangent])?
            }
            Pool::FromPeaks | Pool::ToPeaks => self.apply(&[call.inputs[0], tangent])?,
            Pool::Sum(_) | Pool::Spread(_) => self.apply(&[tangent])?,
        };
        Ok([Some(tangent)].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let inputs = (0..batch.inputs.len())
            .map(|input| joined(batch, input, 0))
            .collect::<Result<Vec<_>>>()?;
        let all = Self { spec: self.spec, frame: self.frame.widened(0, batch.size) };
        Ok([self.frame.split(&all.apply(&inputs.iter().collect::<Vec<_>>())?, 0, batch.size)?]
            .into())
    }
}
