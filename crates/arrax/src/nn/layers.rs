//! The common layers. Each casts its input to the dtype of its weights.

use super::Layer;
use crate::{
    Array, DType, Ints, Result,
    autograd::GradReq,
    io::Named,
    npx::{self, PoolType},
    random,
};

fn variable(array: Array) -> Result<Array> {
    array.attach_grad(GradReq::Write).map(|()| array)
}

/// Glorot's uniform weights, for a shape that starts with the outputs and the inputs.
pub(super) fn weights(shape: &[usize]) -> Result<Array> {
    let fans = (shape[0] + shape[1]) as f64 * shape[2..].iter().map(|&n| n as f64).product::<f64>();
    let limit = (6.0 / fans.max(1.0)).sqrt();
    variable(random::uniform_with(-limit, limit, shape).dtype(DType::Float32).run()?)
}

pub(super) fn biases(count: usize) -> Result<Array> {
    variable(crate::zeros(count, DType::Float32)?)
}

fn gains(count: usize) -> Result<Array> {
    variable(crate::ones(count, DType::Float32)?)
}

/// The listed fields of a layer, under their own names.
macro_rules! arrays {
    ($($field:ident),+) => {
        fn arrays(&self) -> Named {
            Named::from([$((stringify!($field).into(), self.$field.clone())),+])
        }
    };
}

/// `x @ weight.T + bias`, along the last axis.
pub struct Dense {
    /// A row for each output.
    pub weight: Array,
    /// An element for each output.
    pub bias: Array,
}

impl Dense {
    /// With random weights and a bias of zeros.
    pub fn new(inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self { weight: weights(&[outputs, inputs])?, bias: biases(outputs)? })
    }
}

impl Layer for Dense {
    fn forward(&self, x: &Array) -> Result<Array> {
        let x = x.cast(self.weight.dtype())?;
        npx::fully_connected_with(&x, &self.weight, &self.bias).flatten(false).run()
    }

    arrays!(weight, bias);
}

/// A [convolution](npx::convolution) of `(batch, channels, ..)` along one to three further axes.
pub struct Convolution {
    /// Of shape `(outputs, inputs / groups, ..kernel)`.
    pub weight: Array,
    /// An element for each output channel.
    pub bias: Array,
    stride: Option<Ints>,
    pad: Option<Ints>,
    groups: usize,
}

impl Convolution {
    /// With random weights, a stride of 1 and no padding.
    pub fn new(inputs: usize, outputs: usize, kernel: impl Into<Ints>) -> Result<Self> {
        Self::grouped(inputs, outputs, kernel, 1)
    }

    /// One in which each output sees only the inputs of its own group.
    pub fn grouped(
        inputs: usize,
        outputs: usize,
        kernel: impl Into<Ints>,
        groups: usize,
    ) -> Result<Self> {
        crate::ensure!(
            groups > 0 && inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups),
            Value,
            "{inputs} inputs and {outputs} outputs do not make {groups} equal groups"
        );
        let weight =
            weights(&[&[outputs, inputs / groups], &kernel.into().to_shape()?[..]].concat())?;
        Ok(Self { weight, bias: biases(outputs)?, stride: None, pad: None, groups })
    }

    /// With this distance between windows along each axis.
    #[must_use]
    pub fn stride(self, stride: impl Into<Ints>) -> Self {
        Self { stride: Some(stride.into()), ..self }
    }

    /// With this many zeros at both ends of each axis.
    #[must_use]
    pub fn pad(self, pad: impl Into<Ints>) -> Self {
        Self { pad: Some(pad.into()), ..self }
    }
}

impl Layer for Convolution {
    fn forward(&self, x: &Array) -> Result<Array> {
        let x = x.cast(self.weight.dtype())?;
        let call = npx::convolution_with(&x, &self.weight, &self.bias).num_group(self.groups);
        call.maybe_stride(self.stride.clone()).maybe_pad(self.pad.clone()).run()
    }

    arrays!(weight, bias);
}

/// [Pooling](npx::pooling) over windows that lie side by side.
pub fn pooling(kind: PoolType, window: impl Into<Ints>) -> impl Layer {
    let window = window.into();
    move |x: &Array| {
        npx::pooling_with(x).pool_type(kind).kernel(window.clone()).stride(window.clone()).run()
    }
}

/// [Dropout](npx::dropout) of this share of the elements, in training.
pub fn dropout(rate: f64) -> impl Layer {
    move |x: &Array| npx::dropout(x, rate)
}

/// [Batch normalisation](npx::batch_norm) of the channels along axis 1.
#[allow(missing_docs)]
pub struct BatchNorm {
    pub gamma: Array,
    pub beta: Array,
    pub running_mean: Array,
    pub running_var: Array,
}

impl BatchNorm {
    /// With a gain of 1, and the statistics of a standard normal input.
    pub fn new(channels: usize) -> Result<Self> {
        let (running_mean, running_var) =
            (crate::zeros(channels, DType::Float32)?, crate::ones(channels, DType::Float32)?);
        Ok(Self { gamma: gains(channels)?, beta: biases(channels)?, running_mean, running_var })
    }
}

impl Layer for BatchNorm {
    fn forward(&self, x: &Array) -> Result<Array> {
        let (x, Self { gamma, beta, running_mean, running_var }) =
            (x.cast(self.gamma.dtype())?, self);
        let call = npx::batch_norm_with(&x, gamma, beta, running_mean, running_var);
        Ok(call.fix_gamma(false).eps(1e-5).run()?.first)
    }

    arrays!(gamma, beta, running_mean, running_var);
}

/// [Layer normalisation](npx::layer_norm) of the last axis.
#[allow(missing_docs)]
pub struct LayerNorm {
    pub gamma: Array,
    pub beta: Array,
}

impl LayerNorm {
    /// With a gain of 1 and a bias of 0.
    pub fn new(features: usize) -> Result<Self> {
        Ok(Self { gamma: gains(features)?, beta: biases(features)? })
    }
}

impl Layer for LayerNorm {
    fn forward(&self, x: &Array) -> Result<Array> {
        Ok(npx::layer_norm(&x.cast(self.gamma.dtype())?, &self.gamma, &self.beta)?.first)
    }

    arrays!(gamma, beta);
}

/// A learned vector for each token.
pub struct Embedding {
    /// A row for each token.
    pub weight: Array,
}

impl Embedding {
    /// With standard normal vectors.
    pub fn new(tokens: usize, width: usize) -> Result<Self> {
        let weight = random::standard_normal_with([tokens, width]).dtype(DType::Float32).run()?;
        Ok(Self { weight: variable(weight)? })
    }
}

impl Layer for Embedding {
    fn forward(&self, tokens: &Array) -> Result<Array> {
        npx::embedding(tokens, &self.weight)
    }

    arrays!(weight);
}

/// The mean over a batch of minus the logarithm of the probability that logits give each label.
pub fn cross_entropy(logits: &Array, labels: &Array) -> Result<Array> {
    crate::negative(npx::pick(&npx::log_softmax(logits, -1)?, labels, -1)?.mean(..)?)
}
