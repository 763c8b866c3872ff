//! Real-valued distributions, `float64` by default. Most are a formula of simpler draws, and so
//! are differentiable in the parameters of that formula.

use std::f64::consts::{PI, TAU};

use arrax_base::kernel::{Binary, Distribution, Unary};

use super::{
    Generator, Size,
    request::{Domain, NON_NEGATIVE, POSITIVE, REAL, Request, result_dtype, samplers},
};
use crate::{Array, DType, Device, Ints, Operand, Result, error, op, table::keywords};

const FINITE: Domain = Domain("finite", f64::is_finite);
const SPAN: Domain = Domain("above 0", |x| x > 0.0);

samplers! {
    Float64:

    /// Uniform numbers from 0 up to, but without, 1.
    fn random(request) {
        let draws = request.noise(Distribution::Uniform)?;
        let steps = match request.dtype {
            DType::Float16 => 1 << crate::f16::MANTISSA_DIGITS,
            DType::BFloat16 => 1 << crate::bf16::MANTISSA_DIGITS,
            _ => 0,
        };
        // Rounding to the nearest 16-bit float could give 1.
        if steps == 0 {
            Ok(draws)
        } else {
            request.shaped(draws, [], |u, []| (u * steps).floor() / steps)
        }
    }

    /// Uniform numbers from `low` up to `high`, which only rounding can give.
    fn uniform(request, low: REAL = 0.0, high: REAL = 1.0) {
        let as_overflow = |fault: crate::Error| match fault.kind() {
            crate::ErrorKind::Value => error!(Overflow, "{}", fault.message()),
            _ => fault,
        };
        FINITE.check_difference("high - low", [&high, &low]).map_err(as_overflow)?;
        let draws = request.noise(Distribution::Uniform)?;
        request.shaped(draws, [&low, &high], |u, [low, high]| (high - low) * u + low)
    }

    /// Normal numbers with mean 0 and standard deviation 1.
    fn standard_normal(request) {
        request.normal()
    }

    /// Normal numbers with mean `loc` and standard deviation `scale`.
    fn normal(request, loc: REAL = 0.0, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.normal()?, [&loc, &scale], |z, [loc, scale]| z * scale + loc)
    }

    /// Numbers whose logarithm is normal, with this `mean` and standard deviation `sigma`.
    fn lognormal(request, mean: REAL = 0.0, sigma: NON_NEGATIVE = 1.0) {
        request.shaped(request.normal()?, [&mean, &sigma], |z, [mean, sigma]| {
            (z * sigma + mean).exp()
        })
    }

    /// Exponential numbers with mean `scale`.
    fn exponential(request, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.unit()?, [&scale], |u, [scale]| u.log() * -scale)
    }

    /// Numbers with density proportional to `exp(-|x - loc| / scale)`.
    fn laplace(request, loc: REAL = 0.0, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.unit()?, [&loc, &scale], |u, [loc, scale]| {
            (u.min(1.0 - u) * 2).log().binary(Binary::CopySign, u - 0.5) * scale + loc
        })
    }

    /// Numbers whose distribution function is the sigmoid of `(x - loc) / scale`.
    fn logistic(request, loc: REAL = 0.0, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.unit()?, [&loc, &scale], |u, [loc, scale]| {
            (u / (1.0 - u)).log() * scale + loc
        })
    }

    /// Numbers from the Gumbel distribution of maxima, with mode `loc`.
    fn gumbel(request, loc: REAL = 0.0, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.unit()?, [&loc, &scale], |u, [loc, scale]| {
            loc - (-u.log()).log() * scale
        })
    }

    /// The lengths of vectors of two normal numbers with standard deviation `scale`.
    fn rayleigh(request, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.unit()?, [&scale], |u, [scale]| (u.log() * -2).sqrt() * scale)
    }

    /// Numbers from the Weibull distribution with shape `a` and scale 1.
    fn weibull(request, a: NON_NEGATIVE) {
        request.shaped(request.unit()?, [&a], |u, [a]| {
            ((-u.log()).log() / a).exp().unless(a.eq(0), 0)
        })
    }

    /// Numbers from the Pareto distribution with shape `a`, moved to start at 0.
    fn pareto(request, a: POSITIVE) {
        request.shaped(request.unit()?, [&a], |u, [a]| (u.log() / -a).unary(Unary::Expm1))
    }

    /// Numbers between 0 and 1 with density `a * x ** (a - 1)`.
    fn power(request, a: POSITIVE) {
        request.shaped(request.unit()?, [&a], |u, [a]| (u.log() / a).exp())
    }

    /// Numbers from the Cauchy distribution with median 0 and quartiles at -1 and 1.
    fn standard_cauchy(request) {
        request.shaped(request.unit()?, [], |u, []| ((u - 0.5) * PI).unary(Unary::Tan))
    }

    /// Numbers whose density rises in a line from `left` to `mode`, and falls to `right`.
    fn triangular(request, left: REAL, mode: REAL, right: REAL) {
        NON_NEGATIVE.check_difference("mode - left", [&mode, &left])?;
        NON_NEGATIVE.check_difference("right - mode", [&right, &mode])?;
        SPAN.check_difference("right - left", [&right, &left])?;
        request.shaped(request.unit()?, [&left, &mode, &right], |u, [left, mode, right]| {
            let is_rising = (u * (right - left)).le(mode - left);
            let area = is_rising.select(u * (mode - left), (1.0 - u) * (right - mode));
            let distance = (area * (right - left)).sqrt();
            is_rising.select(left + distance, right - distance)
        })
    }

    /// Numbers from the inverse Gaussian distribution, whose variance is `mean ** 3 / scale`.
    fn wald(request, mean: POSITIVE, scale: POSITIVE) {
        let choice = request.unit()?.into();
        request.shaped(request.normal()?, [&choice, &mean, &scale], |z, [u, mean, scale]| {
            // Michael, Schucany and Haas: the two roots are `mean` over and times this ratio.
            let half = z.square() * mean / (scale * 2);
            let ratio = half + (half * (half + 2)).sqrt() + 1;
            (u * (ratio + 1)).le(ratio).select(mean / ratio, mean * ratio)
        })
    }

    /// Angles from -pi to pi that gather around `mu`, the more so the larger `kappa` is.
    fn vonmises(request, mu: REAL, kappa: NON_NEGATIVE) {
        let draws = request.sample_at(Distribution::VonMises, DType::Float64, &kappa)?;
        request.shaped(draws, [&mu], |offset, [mu]| {
            let angle = offset + mu;
            (angle - (angle / TAU).unary(Unary::Rint) * TAU).max(-PI).min(PI)
        })
    }

    /// Numbers from the gamma distribution with scale 1.
    fn standard_gamma(request, shape: NON_NEGATIVE) {
        request.gamma(&shape)
    }

    /// Numbers from the gamma distribution, whose mean is `shape * scale`.
    fn gamma(request, shape: NON_NEGATIVE, scale: NON_NEGATIVE = 1.0) {
        request.shaped(request.gamma(&shape)?, [&scale], |draw, [scale]| draw * scale)
    }

    /// Numbers between 0 and 1 with density proportional to `x ** (a - 1) * (1 - x) ** (b - 1)`.
    fn beta(request, a: POSITIVE, b: POSITIVE) {
        let (first, second) = (request.log_gamma(&a)?, request.log_gamma(&b)?.into());
        request.shaped(first, [&second], |x, [y]| (x - y).sigmoid())
    }

    /// Sums of the squares of `df` standard normal numbers.
    fn chisquare(request, df: POSITIVE) {
        request.shaped(request.gamma(&halved(&df)?)?, [], |half, []| half * 2)
    }

    /// Sums of the squares of `df` normal numbers, the squares of whose means add up to `nonc`.
    fn noncentral_chisquare(request, df: POSITIVE, nonc: NON_NEGATIVE) {
        request.shaped(half_noncentral(&request, &df, &nonc)?, [], |half, []| half * 2)
    }

    /// Ratios of two chi-square numbers, each divided by its degrees of freedom.
    fn f(request, dfnum: POSITIVE, dfden: POSITIVE) {
        let above = request.log_gamma(&halved(&dfnum)?)?;
        let below = request.log_gamma(&halved(&dfden)?)?;
        request.shaped(above, [&below.into(), &dfnum, &dfden], |x, [y, m, n]| {
            (x - y).exp() * (n / m)
        })
    }

    /// As [`f`], with a noncentral chi-square number above the line.
    fn noncentral_f(request, dfnum: POSITIVE, dfden: POSITIVE, nonc: NON_NEGATIVE) {
        let above = half_noncentral(&request, &dfnum, &nonc)?;
        let below = request.gamma(&halved(&dfden)?)?;
        request.shaped(above, [&below.into(), &dfnum, &dfden], |x, [y, m, n]| x / y * (n / m))
    }

    /// Numbers from Student's t distribution with `df` degrees of freedom.
    fn standard_t(request, df: POSITIVE) {
        let (half, z) = (halved(&df)?, request.normal()?.into());
        request.shaped(request.gamma(&half)?, [&z, &half], |draw, [z, half]| {
            z * (half / draw).unless(half.eq(f64::INFINITY), 1).sqrt()
        })
    }
}

fn halved(operand: &Operand<'_>) -> Result<Operand<'static>> {
    match operand {
        Operand::Scalar(value) => Ok((value.to_f64() / 2.0).into()),
        Operand::Array(array) => Ok((array.cast(DType::Float64)? / 2.0)?.into()),
    }
}

/// Half of a noncentral chi-square number, which is a Poisson mixture of central ones.
fn half_noncentral(request: &Request<'_>, df: &Operand<'_>, nonc: &Operand<'_>) -> Result<Array> {
    let mean = request.input(&halved(nonc)?, DType::Float64)?;
    let counts = request.sample(Distribution::Poisson, DType::Int64, &[&mean])?;
    let operands = [&halved(df)?, &mean.into()];
    let shape = request.shaped(counts.cast(DType::Float64)?, operands, |count, [half, mean]| {
        // A mean beyond `int64` is its own draw to nine digits. This passes on a NaN too.
        mean.lt(i64::MAX as f64).select(count, mean) + half
    })?;
    request.gamma(&shape.into())
}

keywords! {
    /// The ways that NumPy has to draw exponential numbers. Here both invert the distribution.
    pub enum ExponentialMethod {
        /// The ziggurat.
        Ziggurat = "zig",
        /// Inversion.
        Inversion = "inv",
    }
}

/// Exponential numbers with mean 1. Either `method` gives the same ones.
#[op]
pub fn standard_exponential(
    #[default] size: Size,
    #[option] dtype: Option<DType>,
    #[option(ExponentialMethod::Ziggurat)] method: ExponentialMethod,
    #[option] out: Option<&Array>,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let (ExponentialMethod::Ziggurat | ExponentialMethod::Inversion) = method;
    __exponential(1.0.into(), size, dtype, out, device, generator)
}

/// [`random`], with the extents as the arguments.
#[op]
pub fn rand(
    #[variadic]
    #[default]
    extents: Ints,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    __random(extents.into(), dtype, None, device, generator)
}

/// [`standard_normal`], with the extents as the arguments.
#[op]
pub fn randn(
    #[variadic]
    #[default]
    extents: Ints,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    __standard_normal(extents.into(), dtype, None, device, generator)
}
