//! Distributions of integers, `int64` by default.

use arrax_base::kernel::{Distribution, Unary};

use super::{
    Generator, Size,
    request::{COUNT, Domain, PROBABILITY, Request, check_extremes, result_dtype, samplers},
};
use crate::{
    Array, DType, Device, Operand, Result, Scalar, ensure, error, op,
    ops::{deliver, elementwise::map},
};

/// The largest `float64` that `int64` holds.
const LARGEST_COUNT: f64 = (i64::MAX as f64).next_down();

/// With more integers to choose from than this, too many 32-bit words would be rejected.
const MOST_SMALL_INTEGERS: i128 = 1 << 26;

/// Ten standard deviations above the largest mean still fit `int64`.
const MEAN: Domain = Domain("from 0 to 9.2e18", |x| (0.0..=9.223372006484771e18).contains(&x));
const ITEMS: Domain = Domain("from 0 to 1e15", |x| (0.0..=1e15).contains(&x));
const SUCCESSES: Domain = Domain("above 0", |x| x > 0.0);
const POSSIBLE: Domain = Domain("above 0 and at most 1", |x| x > 0.0 && x <= 1.0);
const UNCERTAIN: Domain = Domain("at least 0 and below 1", |x| (0.0..1.0).contains(&x));
const ABOVE_ONE: Domain = Domain("above 1", |x| x > 1.0);

samplers! {
    Int64:

    /// Counts of independent events, of which `lam` are expected.
    fn poisson(request, lam: MEAN = 1.0) {
        request.sample_at(Distribution::Poisson, DType::Int64, &lam)
    }

    /// Counts of successes in `n` trials, each of which has probability `p`.
    fn binomial(request, n: COUNT, p: PROBABILITY) {
        let (n, p) = (count(&request, "n", &n)?, request.input(&p, DType::Float64)?);
        request.sample(Distribution::Binomial, DType::Int64, &[&n, &p])
    }

    /// Counts of failures before `n` successes, each of which has probability `p`.
    fn negative_binomial(request, n: SUCCESSES, p: POSSIBLE) {
        let mean = request.shaped(request.gamma(&n)?, [&p], |draw, [p]| {
            draw * ((1.0 - p) / p)
        })?.into();
        MEAN.check("n * (1 - p) / p", &mean)?;
        request.sample_at(Distribution::Poisson, DType::Int64, &mean)
    }

    /// Counts of trials up to and with the first success, which has probability `p` in each.
    fn geometric(request, p: POSSIBLE) {
        request.shaped(precise_unit(&request)?, [&p], |u, [p]| {
            ((u.log() / (-p).unary(Unary::Log1p)).floor() + 1).min(LARGEST_COUNT)
        })
    }

    /// Counts from 1 on, with probability proportional to `p ** k / k`.
    fn logseries(request, p: UNCERTAIN) {
        // Kemp: a geometric count, whose probability of success is `(1 - p) ** u`.
        let (first, second) = (precise_unit(&request)?, precise_unit(&request)?.into());
        request.shaped(first, [&second, &p], |u, [v, p]| {
            let success = ((-p).unary(Unary::Log1p) * u).exp();
            (v.log() / (-success).unary(Unary::Log1p)).floor() + 1
        })
    }

    /// Counts of good items among `nsample` that are taken from `ngood` good and `nbad` bad ones.
    fn hypergeometric(request, ngood: ITEMS, nbad: ITEMS, nsample: COUNT) {
        let (good, bad) = (count(&request, "ngood", &ngood)?, count(&request, "nbad", &nbad)?);
        let taken = count(&request, "nsample", &nsample)?;
        let left = map([&good, &bad, &taken], DType::Int64, |[good, bad, taken]| {
            good + bad - taken
        })?;
        COUNT.check("ngood + nbad - nsample", &left.into())?;
        request.sample(Distribution::Hypergeometric, DType::Int64, &[&good, &bad, &taken])
    }

    /// Counts from 1 on, with probability proportional to `k ** -a`, as far as `int64` goes.
    fn zipf(request, a: ABOVE_ONE) {
        request.sample_at(Distribution::Zipf, DType::Int64, &a)
    }
}

fn precise_unit(request: &Request<'_>) -> Result<Array> {
    request.sample(Distribution::OpenUniform, DType::Float64, &[])
}

/// A parameter that counts something, as `int64`. As in NumPy, a number may be a float like `1e6`.
pub(super) fn count(
    request: &Request<'_>,
    name: &'static str,
    parameter: &Operand<'_>,
) -> Result<Array> {
    if let Operand::Array(array) = parameter {
        let dtype = array.dtype();
        ensure!(!dtype.is_inexact(), Type, "`{name}` must hold integers, not {dtype}");
    }
    check_bound(name, parameter, 0, DType::Int64)?;
    request.input(parameter, DType::Int64)
}

/// Checks that `dtype` holds each value of a bound once it is truncated and `less` is taken off.
fn check_bound(name: &'static str, bound: &Operand<'_>, less: i128, dtype: DType) -> Result<()> {
    let (least, greatest) = dtype.integer_range().unwrap_or((0, 1));
    let check = move |value: Scalar| {
        let is_real = !value.dtype().is_complex() && value.to_f64().is_finite();
        let fits = is_real && (least..=greatest).contains(&value.to_i128().saturating_sub(less));
        ensure!(fits, Value, "`{name}` of {value} is out of bounds for {dtype}");
        Ok(())
    };
    match bound {
        Operand::Scalar(value) => check(*value),
        Operand::Array(array) => check_extremes(array, check),
    }
}

/// Integers from `low` up to `high`, each as likely as any other. One bound alone is the `high`.
///
/// `high` itself is drawn only with `endpoint`. The dtype is `int64` by default.
///
/// ```
/// # use arrax::prelude::*;
/// let dice = random::integers(1, 7, 100)?;
/// assert!(dice.to_vec::<i64>()?.iter().all(|face| (1..=6).contains(face)));
/// # Ok::<(), arrax::Error>(())
/// ```
#[op(alias = "randint")]
pub fn integers(
    low: Operand<'_>,
    #[default] high: crate::Bound<'_>,
    #[default] size: Size,
    #[option] dtype: Option<DType>,
    #[option(false)] endpoint: bool,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let (low, high) = match high.0 {
        Some(high) => (low, high),
        None => (0.into(), low),
    };
    let dtype = dtype.unwrap_or(DType::Int64);
    ensure!(!dtype.is_inexact(), Type, "integers cannot be drawn as {dtype}");
    let request = Request::new(&[&low, &high], size, dtype, None, device, generator)?;
    if request.shape.contains(&0) {
        return crate::zeros_with(request.shape, dtype).device(request.device).run();
    }

    let wide = if dtype == DType::UInt64 { dtype } else { DType::Int64 };
    let less = i128::from(!endpoint);
    let empty = |low, high| error!(Value, "there is no integer from {low} up to {high}");
    if let (Some(low), Some(high)) = (low.scalar(), high.scalar())
        && low.to_i128() > high.to_i128().saturating_sub(less)
    {
        return Err(empty(low, high));
    }
    check_bound("low", &low, 0, dtype)?;
    check_bound("high", &high, less, dtype)?;
    if let (Some(Scalar::Int(low)), Some(Scalar::Int(high))) = (low.scalar(), high.scalar())
        && let count @ ..=MOST_SMALL_INTEGERS = high - less - low + 1
    {
        let small = Distribution::SmallInteger { least: low as i64, count: count as u32 };
        return deliver(request.sample(small, dtype, &[])?, None);
    }
    let bound = |bound: &Operand<'_>, less: i128| match bound {
        Operand::Scalar(value) => request.input(&Scalar::Int(value.to_i128() - less).into(), wide),
        Operand::Array(_) => request.input(bound, wide)? - Scalar::Int(less),
    };
    let (first, last) = (bound(&low, 0)?, bound(&high, less)?);
    if low.array().is_some() || high.array().is_some() {
        crate::greater(&first, &last)?.check_values(|is_empty| {
            let count: i64 = is_empty.sum(..)?.item()?;
            ensure!(
                count == 0,
                Value,
                "there is no integer from `low` up to `high` in {count} places"
            );
            Ok(())
        })?;
    }
    let draws = request.sample(Distribution::Integer, wide, &[&first, &last])?;
    deliver(if dtype == wide { draws } else { draws.cast(dtype)? }, None)
}
