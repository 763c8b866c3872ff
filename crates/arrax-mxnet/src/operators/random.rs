//! Random arrays.

use arrax::{
    Array, DType, Result, npx, random,
    table::{IntoValue, Value},
};

use super::{Call, Operator, call::only, elementwise::floating, forward, several, single};
use crate::dialect::cast;

const DRAWN: &str = "ctx=None, dtype=float32";

pub fn rows() -> Vec<Operator> {
    let classic = |names: &str, parameters: &str| {
        format!("{names}(; {parameters}, shape=None as size, {DRAWN})")
    };
    let mut rows = vec![
        forward(
            &classic("_random_uniform|random_uniform|uniform", "low=0, high=1"),
            "np.random.uniform",
        ),
        forward(
            &classic("_random_normal|random_normal|normal", "loc=0, scale=1"),
            "np.random.normal",
        ),
        forward(
            &classic("_random_gamma|random_gamma", "alpha=1 as shape, beta=1 as scale"),
            "np.random.gamma",
        ),
        single(&classic("_random_exponential|random_exponential", "lam=1"), |c| {
            let scale = ("scale", c.get::<f64>("lam")?.recip().into_value());
            only(c.forward_with("np.random.exponential", &["lam"], &[scale])?)
        }),
        single(&classic("_random_poisson|random_poisson", "lam=1"), |c| {
            counts(c, "np.random.poisson")
        }),
        single(
            &classic("_random_negative_binomial|random_negative_binomial", "k=1 as n, p=1"),
            |c| counts(c, "np.random.negative_binomial"),
        ),
        forward(
            "_random_randint|random_randint|_npi_random_randint(; low, high, shape=None as size, \
             ctx=None, dtype=int32)",
            "np.random.integers",
        ),
        single("_random_uniform_like(data; low=0, high=1)", |c| like(c, "np.random.uniform")),
        single("_random_normal_like(data; loc=0, scale=1)", |c| like(c, "np.random.normal")),
        single("_shuffle|shuffle|_npi_shuffle(data)", |c| match c[0].ndim() {
            0 => c[0].copy(),
            _ => random::permutation(&c[0]),
        }),
        forward("_npi_multinomial(*a; n, pvals=None, size=None)", "np.random.multinomial"),
        several(
            "_sample_multinomial|sample_multinomial(data; shape=(), get_prob=False, dtype=int32)",
            categorical,
        )
        .giving(|c| Ok(1 + usize::from(c.get::<bool>("get_prob")?))),
        single("_sample_exponential|sample_exponential(lam; shape=(), dtype=float32)", |c| {
            sample(&c.with_inputs(&[arrax::reciprocal(floating(&c[0])?)?]), "np.random.exponential")
        }),
    ];
    for (name, inputs) in [
        ("uniform", "low, high"),
        ("normal", "mu, sigma"),
        ("gamma", "alpha, beta"),
        ("poisson", "lam"),
        ("negative_binomial", "k, p"),
    ] {
        let signature = format!("_sample_{name}|sample_{name}({inputs}; shape=(), dtype=float32)");
        let target = format!("np.random.{name}");
        rows.push(single(&signature, move |c| sample(c, &target)));
    }
    // A parameter that is `None` comes as an array.
    for (name, parameters) in [
        ("uniform", "low=None, high=None"),
        ("normal", "loc=None, scale=None"),
        ("gamma", "shape=None, scale=None"),
        ("gumbel", "loc=None, scale=None"),
        ("logistic", "loc=None, scale=None"),
        ("exponential", "scale=None"),
        ("rayleigh", "scale=None"),
        ("pareto", "a=None"),
        ("weibull", "a=None"),
    ] {
        let signature = format!("_npi_{name}(*input; {parameters}, size=None, {DRAWN})");
        rows.push(forward(&signature, &format!("np.random.{name}")));
    }
    rows
}

/// Classic samplers give counts as floats.
fn counts(call: &Call<'_>, target: &str) -> Result<Array> {
    cast(&call.forward(target, &["dtype"])?, call.get("dtype")?)
}

fn like(call: &Call<'_>, target: &str) -> Result<Array> {
    let model = &call[0];
    let extras = [
        ("size", model.shape().to_vec().into_value()),
        ("dtype", Value::DType(model.dtype())),
        ("device", Value::Device(model.device())),
    ];
    only(call.with_inputs(&[]).forward_with(target, &[], &extras)?)
}

/// Draws an array of `shape` for each element of the inputs, which are a distribution's parameters.
fn sample(call: &Call<'_>, target: &str) -> Result<Array> {
    let each = call.list::<usize>("shape")?;
    let widened = |x: &Array| x.reshape([x.shape(), &vec![1; each.len()]].concat());
    let parameters = call.inputs.iter().map(widened).collect::<Result<Vec<_>>>()?;
    let size = ("size", [call[0].shape(), &each].concat().into_value());
    let draws =
        only(call.with_inputs(&parameters).forward_with(target, &["shape", "dtype"], &[size])?)?;
    cast(&draws, call.get("dtype")?)
}

/// Draws classes from the probabilities along the last axis, and gives their logarithms if asked.
fn categorical(call: &Call<'_>) -> Result<Vec<Array>> {
    let (chances, each) = (floating(&call[0])?, call.list::<usize>("shape")?);
    let batch = &chances.shape()[..chances.axis(-1)?];
    let shape = [batch, &each].concat();
    let lanes =
        chances.reshape([batch, &vec![1; each.len()], &chances.shape()[batch.len()..]].concat())?;
    let totals = lanes.detach().cumsum_with(-1).dtype(DType::Float64).run()?;
    let whole = totals.get(arrax::s![arrax::Index::Ellipsis, -1..])?;
    let draws = random::random_with([&shape[..], &[1]].concat()).device(chances.device()).run()?;
    let classes = arrax::less_equal(&totals, (draws * whole)?)?.sum(-1)?;
    let mut results = vec![cast(&classes, call.get("dtype")?)?];
    if call.get("get_prob")? {
        let lanes =
            arrax::broadcast_to(&lanes, [&shape[..], &chances.shape()[batch.len()..]].concat())?;
        results.push(arrax::log(npx::pick(&lanes, &classes, -1)?)?);
    }
    Ok(results)
}
