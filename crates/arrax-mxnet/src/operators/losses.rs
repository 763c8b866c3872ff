//! The output layers of classic graphs. Each gives a prediction, but has the gradient of a loss.

use arrax::{
    Array, Result, npx,
    transform::{CustomOp, Forward, custom},
};

use super::{Call, Operator, call::only, single};
use crate::dialect::cast;

pub fn rows() -> Vec<Operator> {
    let regression = |name: &str, predict: Predict, slope: fn(Array) -> Result<Array>| {
        single(&format!("{name}RegressionOutput(data, label; grad_scale=1)"), move |c| {
            let width = c[0].shape().iter().skip(1).product::<usize>();
            let scale = c.get::<f64>("grad_scale")? / width as f64;
            output(c, predict, move |prediction, label, _| {
                let label = cast(label, prediction.dtype())?.reshape(prediction.shape())?;
                slope((prediction - label)?)? * scale
            })
        })
    };
    vec![
        single(
            "SoftmaxOutput|Softmax(data, label; grad_scale=1, ignore_label=-1, \
             multi_output=False, use_ignore=False, preserve_shape=False, normalization=null, \
             out_grad=False, smooth_alpha=0)",
            softmax_output,
        ),
        regression("Linear", Array::copy, Ok),
        regression("Logistic", npx::sigmoid, Ok),
        regression("MAE", Array::copy, arrax::sign),
        single("MakeLoss(data; grad_scale=1, valid_thresh=0, normalization=null)", |c| {
            let (scale, threshold) = (c.get::<f64>("grad_scale")?, c.get::<f64>("valid_thresh")?);
            let normalization = Normalization::of(c)?;
            output(c, Array::copy, move |loss, _, _| {
                let batch = loss.shape().first().copied().unwrap_or(1);
                normalization.apply(
                    arrax::full_like(loss, scale)?,
                    batch,
                    &arrax::greater(loss, threshold)?,
                )
            })
        }),
        single("make_loss(data)", |c| output(c, Array::copy, |loss, _, _| arrax::ones_like(loss))),
        single("softmax_cross_entropy(data, label)", |c| {
            arrax::negative(npx::pick(&npx::log_softmax(&c[0], -1)?, &c[1], -1)?.sum(..)?)?
                .reshape(1)
        }),
    ]
}

type Predict = fn(&Array) -> Result<Array>;

/// A prediction, whose `gradient` comes from itself, the label and the gradient that arrives.
struct Output<P, G> {
    predict: P,
    gradient: G,
}

impl<P, G> CustomOp for Output<P, G>
where
    P: Fn(&Array) -> Result<Array> + Send + Sync + 'static,
    G: Fn(&Array, &Array, &Array) -> Result<Array> + Send + Sync + 'static,
{
    fn forward(&self, inputs: &[Array]) -> Result<Forward> {
        let prediction = (self.predict)(&inputs[0])?;
        let saved = [&prediction].into_iter().chain(&inputs[1..]).cloned().collect();
        Ok(Forward { outputs: vec![prediction], saved })
    }

    fn backward(&self, saved: &[Array], grads: &[Array]) -> Result<Vec<Array>> {
        let gradient = (self.gradient)(&saved[0], &saved[saved.len() - 1], &grads[0]);
        [gradient].into_iter().chain(saved[1..].iter().map(arrax::zeros_like)).collect()
    }
}

fn output(
    call: &Call<'_>,
    predict: impl Fn(&Array) -> Result<Array> + Send + Sync + 'static,
    gradient: impl Fn(&Array, &Array, &Array) -> Result<Array> + Send + Sync + 'static,
) -> Result<Array> {
    only(custom(Output { predict, gradient }, call.inputs)?)
}

#[derive(Clone, Copy, PartialEq)]
enum Normalization {
    None,
    Batch,
    Valid,
}

impl Normalization {
    fn of(call: &Call<'_>) -> Result<Self> {
        Ok(match call.word("normalization", &["null", "batch", "valid"])? {
            "batch" => Self::Batch,
            "valid" => Self::Valid,
            _ => Self::None,
        })
    }

    fn apply(self, gradient: Array, batch: usize, is_valid: &Array) -> Result<Array> {
        match self {
            Self::None => Ok(gradient),
            Self::Batch => gradient / batch as f64,
            Self::Valid => {
                &gradient / cast(&arrax::maximum(is_valid.sum(..)?, 1)?, gradient.dtype())?
            }
        }
    }
}

/// The label is read only for the gradient, since at inference it holds nothing.
fn softmax_output(call: &Call<'_>) -> Result<Array> {
    let (shape, is_dense) = (call[0].shape(), call[0].shape() == call[1].shape());
    let product = |extents: &[usize]| extents.iter().product::<usize>();
    // The classes are made the middle of three axes.
    let last = call[0].axis(-1)?;
    let [rows, classes, places] = if call.get("multi_output")? {
        [shape[0], shape[call[0].axis(1)?], product(&shape[2..])]
    } else if call.get("preserve_shape")? {
        [product(&shape[..last]), shape[last], 1]
    } else {
        [shape[0], product(&shape[1..]), 1]
    };
    let ignored = call.get::<bool>("use_ignore")?.then_some(call.get::<f64>("ignore_label")?);
    let (normalization, smoothing) = (Normalization::of(call)?, call.get::<f64>("smooth_alpha")?);
    let (scale, is_chained) = (call.get::<f64>("grad_scale")?, call.get::<bool>("out_grad")?);

    let predict = move |data: &Array| {
        npx::softmax(&data.reshape([rows, classes, places])?, 1)?.reshape(data.shape())
    };
    output(call, predict, move |chances, label, arriving| {
        let dtype = chances.dtype();
        let gradient = if is_dense {
            ((chances - cast(label, dtype)?)? * scale)?
        } else {
            let label = label.reshape([rows, places])?;
            let is_valid = arrax::not_equal(&label, ignored.unwrap_or(f64::NAN))?;
            let target = npx::one_hot_with(&arrax::where_(&is_valid, &label, 0)?, classes)
                .on_value(1.0 - smoothing)
                .off_value(smoothing / (classes.max(2) - 1) as f64)
                .dtype(dtype)
                .run()?;
            let error = (chances.reshape([rows, classes, places])? - target.swapaxes(1, 2)?)?;
            let spread = if normalization == Normalization::Valid { 1 } else { places };
            let error = arrax::where_(
                &arrax::expand_dims(&is_valid, 1)?,
                (error * (scale / spread as f64))?,
                0,
            )?;
            normalization.apply(error, rows, &is_valid)?.reshape(chances.shape())?
        };
        if is_chained { gradient * arriving } else { Ok(gradient) }
    })
}
