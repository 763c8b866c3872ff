//! The nonlinear functions between layers.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use arrax_base::{
    Kinds, Tuple,
    kernel::{Binary, Unary},
};

use crate::{
    Array, DType, Operand, Result, autograd, ensure, error, op,
    ops::elementwise::{Rule, Term, Ufunc},
    random,
    table::keywords,
};

/// The positive part of each element. The gradient at 0 is 0.
#[op]
pub fn relu(data: &Array, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }
        .apply([data.into()], Rule::Within(Kinds::REAL), |[x]| x.relu())
}

/// `1 / (1 + exp(-x))` of each element.
#[op]
pub fn sigmoid(data: &Array, #[option] out: Option<&Array>) -> Result<Array> {
    Ufunc { out, ..Ufunc::default() }.apply([data.into()], Rule::FLOAT, |[x]| x.sigmoid())
}

keywords! {
    /// A function that has no parameter.
    pub enum Activation {
        /// `max(x, 0)`.
        Relu = "relu",
        /// `1 / (1 + exp(-x))`.
        Sigmoid = "sigmoid",
        /// The logarithm of the sigmoid.
        LogSigmoid = "log_sigmoid",
        /// The hyperbolic tangent.
        Tanh = "tanh",
        /// `log(1 + exp(x))`.
        SoftRelu = "softrelu" | "softplus",
        /// `x / (1 + |x|)`.
        SoftSign = "softsign",
        /// `x * sigmoid(x)`.
        Silu = "silu" | "swish",
        /// `x * tanh(softrelu(x))`.
        Mish = "mish",
        /// See [`gelu`].
        Gelu = "gelu",
    }
}

/// Applies the function that `act_type` names to each element.
#[op]
pub fn activation(
    data: &Array,
    #[default(Activation::Relu)] act_type: Activation,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let rule = if act_type == Activation::Relu { Rule::Within(Kinds::REAL) } else { Rule::FLOAT };
    Ufunc { out, ..Ufunc::default() }.apply([data.into()], rule, |[x]| match act_type {
        Activation::Relu => x.relu(),
        Activation::Sigmoid => x.sigmoid(),
        Activation::LogSigmoid => -soft_relu(-x),
        Activation::Tanh => x.tanh(),
        Activation::SoftRelu => soft_relu(x),
        Activation::SoftSign => x / (x.abs() + 1),
        Activation::Silu => x * x.sigmoid(),
        Activation::Mish => x * soft_relu(x).tanh(),
        Activation::Gelu => exact_gelu(x),
    })
}

fn soft_relu(x: Term<'_>) -> Term<'_> {
    x.binary(Binary::LogAddExp, 0)
}

fn exact_gelu(x: Term<'_>) -> Term<'_> {
    match x.dtype() {
        DType::Float64 => (x * -FRAC_1_SQRT_2).unary(Unary::Erfc) * 0.5 * x,
        _ => ((x * FRAC_1_SQRT_2).unary(Unary::Erf) * 0.5 + 0.5) * x,
    }
}

keywords! {
    /// How [`gelu`] finds the normal distribution function.
    pub enum Approximation {
        /// From the error function.
        Exact = "none" | "erf",
        /// As `(1 + tanh(√(2 / π) (x + 0.044715 x³))) / 2`, which GPT-2 was trained with.
        Tanh = "tanh",
        /// As `sigmoid(1.702 x)`.
        Sigmoid = "sigmoid",
    }
}

/// Each element times the probability that a standard normal number is less than it.
///
/// In `float64` the tiny results for negative elements are accurate too. In the narrower floats,
/// which networks use, the error is a few ULP of the element, for twice the speed.
#[op]
pub fn gelu(
    #[alias("x")] data: &Array,
    #[option(Approximation::Exact)]
    #[alias("approximation")]
    approximate: Approximation,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    const SLOPE: f64 = SQRT_2 * FRAC_2_SQRT_PI;
    Ufunc { out, ..Ufunc::default() }.apply([data.into()], Rule::FLOAT, |[x]| match approximate {
        Approximation::Exact => exact_gelu(x),
        Approximation::Tanh => ((x.square() * (0.044715 * SLOPE) + SLOPE) * x).sigmoid() * x,
        Approximation::Sigmoid => (x * 1.702).sigmoid() * x,
    })
}

keywords! {
    /// What [`leaky_relu`] makes of elements that are not positive.
    pub enum Leak {
        /// `slope * x`.
        Leaky = "leaky",
        /// `gamma * x`, with a `gamma` for each place along axis 1, or one for all.
        Learned = "prelu",
        /// `x` times a random slope between the bounds in training, and otherwise their mean.
        Random = "rrelu",
        /// `slope * (exp(x) - 1)`.
        Elu = "elu",
        /// An ELU that is scaled to keep a mean of 0 and a variance of 1.
        Selu = "selu",
        /// [`gelu`] of every element.
        Gelu = "gelu",
    }
}

/// A [`relu`] that lets something of the negative elements through, as `act_type` says.
#[op]
pub fn leaky_relu(
    data: &Array,
    #[default] gamma: Option<&Array>,
    #[option(Leak::Leaky)] act_type: Leak,
    #[option(0.25)] slope: f64,
    #[option(0.125)] lower_bound: f64,
    #[option(0.334)] upper_bound: f64,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    const SELU_SLOPE: f64 = 1.673_263_242_354_377_2;
    const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
    fn elu(x: Term<'_>, slope: f64) -> Term<'_> {
        // The exponential of a large element would make its gradient NaN.
        x.gt(0).select(x, x.unless(x.gt(0), 0).unary(Unary::Expm1) * slope)
    }

    ensure!(gamma.is_none() || act_type == Leak::Learned, Value, "only \"prelu\" takes `gamma`");
    let ufunc = Ufunc { out, ..Ufunc::default() };
    let slopes: Operand<'_> = match act_type {
        Leak::Elu => return ufunc.apply([data.into()], Rule::FLOAT, |[x]| elu(x, slope)),
        Leak::Selu => {
            return ufunc.apply([data.into()], Rule::FLOAT, |[x]| elu(x, SELU_SLOPE) * SELU_SCALE);
        }
        Leak::Gelu => return ufunc.apply([data.into()], Rule::FLOAT, |[x]| exact_gelu(x)),
        Leak::Leaky => slope.into(),
        Leak::Learned => {
            let gamma = gamma.ok_or_else(|| error!(Type, "\"prelu\" needs `gamma`"))?;
            learned_slopes(data, gamma)?.into()
        }
        Leak::Random if autograd::is_training() => {
            let slopes = random::uniform_with(lower_bound, upper_bound, data.shape());
            slopes.dtype(Rule::FLOAT.resolve(&[data.into()])?).device(data.device()).run()?.into()
        }
        Leak::Random => lower_bound.midpoint(upper_bound).into(),
    };
    ufunc.apply([data.into(), slopes], Rule::FLOAT, |[x, slope]| x.gt(0).select(x, x * slope))
}

/// `gamma` with its first axis along the channels of `data`.
fn learned_slopes(data: &Array, gamma: &Array) -> Result<Array> {
    let slopes = match (gamma.ndim(), data.ndim()) {
        (1, 0) => gamma.reshape([0_usize; 0])?,
        (1, rank @ 2..) => gamma.clone().along(1, rank),
        _ => gamma.clone(),
    };
    ensure!(
        slopes.layout().check_broadcasts_to(data.shape()).is_ok(),
        Value,
        "slopes of shape {} do not match the channels of shape {}",
        Tuple(gamma.shape()),
        Tuple(data.shape())
    );
    Ok(slopes)
}

/// `(scalar * x)² / 2` within `1 / scalar²` of zero, and beyond that the lines that continue it.
#[op]
pub fn smooth_l1(
    data: &Array,
    #[default(1.0)] scalar: f64,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let curvature = scalar * scalar;
    Ufunc { out, ..Ufunc::default() }.apply([data.into()], Rule::FLOAT, |[x]| {
        let is_near = x.abs().lt(curvature.recip());
        let near = is_near.select(x, 0).square() * (0.5 * curvature);
        is_near.select(near, x.abs() - 0.5 / curvature)
    })
}
