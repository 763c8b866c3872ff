//! The step that the normalisation layers share.

use std::ops::Range;

use arrax_base::{
    Shape,
    kernel::{Binary, Layer, Reduction},
    layout::AxisList,
};

use super::whole;
use crate::{
    Array, DType, Result,
    dispatch::{Composite, Pulled},
    jit::fuse,
    ops::{
        elementwise::{Formula, Term, map},
        reduce::Over,
    },
};

/// The kernel takes one row at a time. Many short rows are better taken together, and few long
/// ones are better shared among threads.
const SHORT_ROW: usize = 64;
const LONG_ROW: usize = 1 << 16;
const FEW_ROWS: usize = 8;
const MANY_ROWS: usize = 256;

/// Takes `[x, gain, bias]`, of one rank, to `(x - mean) / √(variance + eps) * gain + bias`, the mean
/// and the variance. All but `x` and the first result are in the dtype that `x` is computed in.
#[derive(Clone)]
pub(super) struct Standardize {
    /// The axes that the statistics are taken over.
    pub axes: AxisList,
    pub eps: f64,
}

impl Standardize {
    /// The reciprocal of the standard deviation.
    pub fn scale(&self, variance: &Array) -> Result<Array> {
        map([variance], variance.dtype(), |[variance]| 1.0 / (variance + self.eps).sqrt())
    }

    /// The result for statistics that are given.
    pub fn with(
        &self,
        [x, gain, bias]: [&Array; 3],
        mean: &Array,
        variance: &Array,
    ) -> Result<Array> {
        let scale = self.scale(variance)?;
        if self.is_shared(gain) {
            let factor = (scale * gain)?;
            return map([x, mean, &factor, bias], x.dtype(), |[x, mean, factor, bias]| {
                (x - mean) * factor + bias
            });
        }
        map([x, mean, &scale, gain, bias], x.dtype(), |[x, mean, scale, gain, bias]| {
            (x - mean) * scale * gain + bias
        })
    }

    /// The outputs by the CPU's kernel, if statistics are over dense rows that suit it.
    fn by_rows(&self, inputs: &[Array]) -> Result<Option<Vec<Array>>> {
        let (x, shape, first) = (&inputs[0], inputs[0].shape(), inputs[0].ndim() - self.axes.len());
        let count = |axes: &[usize]| axes.iter().product::<usize>();
        let (rows, len) = (count(&shape[..first]), count(&shape[first..]));
        let is_dense = self.axes.iter().copied().eq(first..x.ndim()) && x.layout().is_contiguous();
        let is_shaped =
            (len >= SHORT_ROW || rows < MANY_ROWS) && (len < LONG_ROW || rows >= FEW_ROWS);
        if !(is_dense && is_shaped && x.dtype() == x.dtype().computed() && whole::suits(inputs)) {
            return Ok(None);
        }
        let varies =
            |axis: &usize| inputs[1..].iter().any(|parameter| parameter.shape()[*axis] > 1);
        let start = (0..first).find(varies).unwrap_or(first);
        let end = (first..x.ndim()).rfind(varies).map_or(first, |axis| axis + 1);
        let spread = |range: Range<usize>| -> Shape {
            (0..x.ndim()).map(|axis| if range.contains(&axis) { shape[axis] } else { 1 }).collect()
        };
        let table = |parameter: &Array| {
            let dense = crate::ascontiguousarray(&parameter.expand(&spread(start..end))?, None)?;
            dense.reshape([count(&shape[start..first]), count(&shape[first..end])])
        };
        let inputs = [x.reshape([rows, len])?, table(&inputs[1])?, table(&inputs[2])?];
        let layer = Layer::Standardize { eps: self.eps };
        let outputs = whole::run(layer, &inputs, &[&[rows, len], &[rows, 1], &[rows, 1]])?;
        let shapes = [0..x.ndim(), 0..first, 0..first].map(spread);
        outputs.iter().zip(shapes).map(|(output, shape)| output.reshape(shape).map(Some)).collect()
    }

    /// Whether elements that share their statistics share this parameter too.
    fn is_shared(&self, parameter: &Array) -> bool {
        self.axes.iter().all(|&axis| parameter.shape()[axis] == 1)
    }
}

/// The sum along some axes of a formula of arrays that broadcast to the first.
fn sum<const N: usize>(
    axes: &[usize],
    arrays: [&Array; N],
    body: impl for<'e> FnOnce([Term<'e>; N]) -> Term<'e>,
) -> Result<Array> {
    let formula = Formula::default();
    let (terms, sum) = (body(arrays.map(|x| formula.input(x))), Reduction::Fold(Binary::Add));
    Over::new(arrays[0], &axes.into(), true)?.reduce(&formula, terms, sum, Some(0.into()), &|x| x)
}

impl Composite for Standardize {
    const FIRST_SAVED: usize = 1;

    fn compute(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        if let Some(outputs) = self.by_rows(inputs)? {
            return Ok(outputs);
        }
        let (inputs @ [x, ..], axes) = ([0, 1, 2].map(|at| &inputs[at]), &self.axes[..]);
        let dtype: DType = x.dtype().computed();
        fuse(&inputs, || {
            let mean = x.mean_with(axes).dtype(dtype).keepdims(true).run()?;
            let variance = x.var_with(axes).dtype(dtype).keepdims(true).mean(&mean).run()?;
            Ok(vec![self.with(inputs, &mean, &variance)?, mean, variance])
        })
    }

    fn gradients(&self, call: &Pulled) -> Result<Vec<Option<Array>>> {
        let ([x, gain, bias], mean) = ([0, 1, 2].map(|at| &call.inputs[at]), &call.saved[0]);
        let (grad, scale, dtype) = (call.grad(0, x)?, self.scale(&call.saved[1])?, mean.dtype());
        let share = 1.0 / self.axes.iter().map(|&axis| x.shape()[axis] as f64).product::<f64>();
        if self.is_shared(gain) && self.is_shared(bias) {
            // The two sums that the parameters need serve the input too.
            let total = sum(&self.axes, [&grad], |[g]| g)?;
            let moment = sum(&self.axes, [x, mean, &grad], |[x, mean, g]| (x - mean) * g)?;
            let moment = (moment * &scale)?;
            let for_x = call.if_wanted(0, || {
                let slope =
                    map([&moment, &scale], dtype, |[moment, scale]| moment * scale * share)?;
                let (shift, factor) = ((&total * share)?, (&scale * gain)?);
                map([x, mean, &slope, &shift, &grad, &factor], x.dtype(), |terms| {
                    let [x, mean, slope, shift, g, factor] = terms;
                    (g - ((x - mean) * slope + shift)) * factor
                })
            })?;
            return Ok(vec![for_x, Some(moment), Some(total)]);
        }
        let for_x = call.if_wanted(0, || {
            let mut results = fuse(&[x, gain, mean, &grad, &scale], || {
                let total = sum(&self.axes, [&grad, gain], |[g, gain]| g * gain)?;
                let moment = sum(&self.axes, [x, mean, &grad, gain], |[x, mean, g, gain]| {
                    (x - mean) * g * gain
                })?;
                let slope = map([&moment, &scale], dtype, |[m, scale]| m * scale * scale * share)?;
                let arrays = [x, mean, &slope, &(total * share)?, &grad, gain, &scale];
                Ok(vec![map(arrays, x.dtype(), |[x, mean, slope, shift, g, gain, scale]| {
                    let fitted = (x - mean) * slope + shift;
                    (g * gain - fitted) * scale
                })?])
            })?;
            Ok(results.remove(0))
        })?;
        let repeats = |parameter: &Array| -> AxisList {
            (0..x.ndim()).filter(|&axis| parameter.shape()[axis] == 1).collect()
        };
        let for_gain = call.if_wanted(1, || {
            sum(&repeats(gain), [x, mean, &scale, &grad], |[x, mean, scale, g]| {
                (x - mean) * scale * g
            })
        })?;
        Ok(vec![for_x, for_gain, call.if_wanted(2, || sum(&repeats(bias), [&grad], |[g]| g))?])
    }

    fn batch(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        Self { axes: self.axes.iter().map(|axis| axis + 1).collect(), ..*self }.apply(inputs)
    }
}
