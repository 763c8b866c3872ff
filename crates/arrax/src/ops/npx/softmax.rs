use arrax_base::{
    Tuple,
    kernel::{Binary, Kernel, Reduction, Unary},
};

use crate::{
    Array, Axes, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ensure, op,
    ops::{
        create::positions,
        elementwise::{Formula, Rule, map},
        reduce::Over,
    },
};

macro_rules! softmaxes {
    ($($(#[doc = $doc:expr])+ $name:ident: $log:literal;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// `length` has the shape of the other axes, and says how many elements of each lane take
        /// part, unless `use_length` is false. The data is first divided by `temperature`.
        #[op]
        pub fn $name(
            data: &Array,
            #[default(-1_isize)] axis: isize,
            #[option] length: Option<&Array>,
            #[option] temperature: Option<f64>,
            #[option] use_length: Option<bool>,
            #[option] dtype: Option<DType>,
        ) -> Result<Array> {
            ensure!(length.is_some() || use_length != Some(true), Value, "`use_length` needs `length`");
            let dtype = dtype.map_or_else(|| Rule::FLOAT.resolve(&[data.into()]), |dtype| Rule::FLOAT.check(dtype))?;
            let logits = data.cast(dtype.promote(data.dtype().inexact()))?;
            let logits = temperature.map_or(Ok(logits.clone()), |temperature| logits / temperature)?;
            let softmax = Softmax { axis: data.axis(axis)?, log: $log };
            match length.filter(|_| use_length != Some(false)) {
                Some(length) => softmax.of_prefixes(&logits, length)?.cast(dtype),
                None => softmax.apply(&[&logits])?.cast(dtype),
            }
        }
    )+};
}

softmaxes! {
    /// `exp(x)` over its sum along an axis. It is finite however large the elements are.
    softmax: false;
    /// The logarithm of [`softmax`], which is accurate where that would underflow.
    log_softmax: true;
}

macro_rules! masked_softmaxes {
    ($($(#[doc = $doc:expr])+ $name:ident: $log:literal;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// The mask broadcasts to the data, which is first divided by `temperature`. The result is
        /// computed without overflow even where `normalize` does not ask for that.
        #[op]
        pub fn $name(
            data: &Array,
            mask: &Array,
            #[default(-1_isize)] axis: isize,
            #[option(1.0)] temperature: f64,
            #[option(true)] normalize: bool,
        ) -> Result<Array> {
            _ = normalize;
            let logits = data.cast(Rule::FLOAT.resolve(&[data.into()])?)?;
            let logits = if temperature == 1.0 { logits } else { (logits / temperature)? };
            let mask = mask.cast(DType::Bool)?.expand(data.shape())?;
            Softmax { axis: data.axis(axis)?, log: $log }.masked(&logits, &mask)
        }
    )+};
}

masked_softmaxes! {
    /// [`softmax`] of the elements where `mask` is not zero. The others get 0.
    masked_softmax: false;
    /// [`log_softmax`] of the elements where `mask` is not zero. The others get minus infinity.
    masked_log_softmax: true;
}

/// The logarithm of the sum of `exp(x)` over some axes, or all, without overflow on the way.
#[op]
pub fn logsumexp(
    data: &Array,
    #[default] axis: Axes,
    #[option(false)] keepdims: bool,
) -> Result<Array> {
    let dtype = Rule::FLOAT.resolve(&[data.into()])?;
    let x = data.cast(dtype)?;
    let peaks =
        x.detach().max_with(axis.clone()).keepdims(true).initial(f64::NEG_INFINITY).run()?;
    let shifts = map([&peaks], dtype, |[peak]| peak.unary(Unary::IsFinite).select(peak, 0))?;
    let formula = Formula::default();
    let (terms, sum) =
        ((formula.input(&x) - formula.input(&shifts)).exp(), Reduction::Fold(Binary::Add));
    let sums =
        Over::new(&x, &axis, keepdims)?.reduce(&formula, terms, sum, Some(0.into()), &|sum| sum)?;
    map([&sums, &shifts.reshape(sums.shape())?], dtype, |[sum, shift]| sum.log() + shift)
        .map(Array::into_scalar)
}

#[derive(Clone, Copy)]
pub(super) struct Softmax {
    pub axis: usize,
    pub log: bool,
}

impl Softmax {
    fn of_prefixes(self, logits: &Array, length: &Array) -> Result<Array> {
        let mut lanes = logits.shape().to_vec();
        let extent = lanes.remove(self.axis);
        ensure!(
            length.shape() == lanes,
            Value,
            "`length` has shape {}, not {}",
            Tuple(length.shape()),
            Tuple(&lanes)
        );
        let steps = positions(extent, logits.device())?.along(self.axis, logits.ndim());
        self.masked(logits, &crate::less(steps, length.insert_axis(self.axis))?)
    }

    /// Elements where the mask is false take no part, and get probability 0.
    pub fn masked(self, logits: &Array, mask: &Array) -> Result<Array> {
        // A lane with nothing left must not turn to NaN, in the gradient either.
        let is_empty = crate::logical_not(mask.any_with(self.axis).keepdims(true).run()?)?;
        let logits = map([logits, mask, &is_empty], logits.dtype(), |[x, mask, is_empty]| {
            mask.select(x, f64::NEG_INFINITY).unless(is_empty, 0)
        })?;
        crate::where_(mask, self.apply(&[&logits])?, if self.log { f64::NEG_INFINITY } else { 0.0 })
    }

    fn sum(self, terms: &Array) -> Result<Array> {
        terms.sum_with(self.axis).keepdims(true).run()
    }

    /// The Jacobian of the plain softmax `y`, which is symmetric, applied to `change`.
    fn spread(self, y: &Array, change: &Array) -> Result<Array> {
        map([y, change, &self.sum(&(y * change)?)?], y.dtype(), |[y, change, mean]| {
            y * (change - mean)
        })
    }
}

impl Primitive for Softmax {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let x = inputs[0];
        Ok([Meta::like(inputs, x.shape(), Rule::FLOAT.check(x.dtype())?, x.device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Softmax { axis: self.axis, log: self.log }
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        let softmax = *self;
        Pullback::each(move |back, _| {
            let (y, grad) = (back.output(0)?, back.grad());
            match softmax.log {
                true => map([&y, grad, &softmax.sum(grad)?], y.dtype(), |[y, grad, total]| {
                    grad - y.exp() * total
                }),
                false => softmax.spread(&y, grad),
            }
        })
        .reading_outputs(true)
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let y = &call.outputs[0];
        let push = |tangent: &Array| match self.log {
            true => {
                tangent
                    - self.sum(&map([y, tangent], y.dtype(), |[y, tangent]| y.exp() * tangent)?)?
            }
            false => self.spread(y, tangent),
        };
        Ok([call.tangents[0].as_ref().map(push).transpose()?].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        Ok([Self { axis: self.axis + 1, ..*self }.apply(&[&batch.full(0)?])?].into())
    }
}
