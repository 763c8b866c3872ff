//! Polynomials, as vectors of coefficients with the highest power first.

use arrax_base::Tuple;

use super::{
    create::positions,
    elementwise::{Formula, map},
};
use crate::{
    Array, DType, Operand, Result, Results, bail, concatenate, ensure, linalg, op,
    table::{FromValue, IntoValue, Value, choose},
    zeros_with,
};

/// The steps of Horner's rule that one kernel takes.
const HORNER_STEPS: usize = 8;

/// The Vandermonde matrix: `N` powers of each element of `x`, falling to the zeroth unless
/// `increasing`. By default it is square.
#[op]
pub fn vander(
    x: &Array,
    #[default] N: Option<usize>,
    #[option(false)] increasing: bool,
) -> Result<Array> {
    ensure!(x.ndim() == 1, Value, "`x` must have one axis, not the shape {}", Tuple(x.shape()));
    let (column, formula) = (x.insert_axis(1), Formula::default());
    let base = formula.stored(&column).cast(x.dtype().promote(DType::Int64));
    let (factors, count) = (base.unless(formula.index(0).eq(0), 1), N.unwrap_or(x.size()));
    let powers = formula.evaluate_over(factors, &[x.size(), count], x.device())?.cumprod(1)?;
    if increasing { Ok(powers) } else { crate::flip(&powers, 1)?.copy() }
}

/// The values of the polynomial `p` at `x`, by Horner's rule.
#[op]
pub fn polyval(p: &Array, x: &Array) -> Result<Array> {
    check_is_sequence(p)?;
    let coefficients = p.layers(0)?;
    let dtype = x.dtype().promote(p.dtype());
    let mut value = Array::from_scalar(0.into(), x.dtype(), x.device())?;
    for steps in coefficients.chunks(HORNER_STEPS) {
        let formula = Formula::default();
        let term = |array| formula.stored(array).cast(dtype);
        let x = term(x);
        let result = steps.iter().fold(term(&value), |value, next| value * x + term(next));
        let next = formula.evaluate(result.stored_as(dtype))?;
        drop(formula);
        value = next;
    }
    if coefficients.is_empty() { crate::zeros_like(x) } else { Ok(value.into_scalar()) }
}

/// The sum of two polynomials.
#[op]
pub fn polyadd(a1: &Array, a2: &Array) -> Result<Array> {
    let [a1, a2] = aligned([a1, a2]);
    a1? + a2?
}

/// The difference of two polynomials.
#[op]
pub fn polysub(a1: &Array, a2: &Array) -> Result<Array> {
    let [a1, a2] = aligned([a1, a2]);
    a1? - a2?
}

/// The product of two polynomials, whose leading zeros are dropped.
#[op]
pub fn polymul(a1: &Array, a2: &Array) -> Result<Array> {
    let [a1, a2] = [a1, a2].map(|p| match coefficients(p)? {
        p if p.size() == 0 => padded(&p, 1, 0),
        p => without_leading(&p, &crate::equal(&p, 0)?),
    });
    crate::convolve(&a1?, &a2?, crate::Shifts::Full)
}

/// The quotient and the remainder of `u / v`. The remainder's leading terms up to 1e-8 are dropped.
#[op]
pub fn polydiv(u: &Array, v: &Array) -> Result<(Array, Array)> {
    let (u, v) = (coefficients(u)?, coefficients(v)?);
    ensure!(u.size().min(v.size()) > 0, Index, "a polynomial needs one coefficient at least");
    let (rest, v) = (u.astype(u.dtype().quotient())?, v.cast(v.dtype().quotient())?);
    let (dtype, steps) = (rest.dtype().promote(v.dtype()), (u.size() + 1).saturating_sub(v.size()));
    let quotient = zeros_with(steps.max(1), dtype).device(u.device()).run()?;
    let (rest, scale) = (rest.cast(dtype)?, (1.0 / v.select(0, 0))?);
    for at in 0..steps {
        let (term, window) = ((&scale * rest.select(0, at))?, rest.narrow(0, at, v.size()));
        window.assign((&window - (&term * &v)?)?)?;
        quotient.select(0, at).assign(term)?;
    }
    let is_negligible = map([&rest], DType::Bool, |[x]| x.abs().le(1e-8))?;
    Ok((quotient, without_leading(&rest, &is_negligible)?))
}

/// The `m`-th derivative of a polynomial.
#[op]
pub fn polyder(p: &Array, #[default(1_usize)] m: usize) -> Result<Array> {
    let mut p = coefficients(p)?;
    for _ in 0..m.min(p.size().max(1)) {
        let degree = p.size().saturating_sub(1);
        p = (p.narrow(0, 0, degree) * countdown(degree, &p)?)?;
    }
    Ok(p)
}

/// Each one copies the polynomial. NumPy stops near here too, at Python's limit on recursion.
const MAX_INTEGRATIONS: usize = 1024;

/// The `m`-th antiderivative of a polynomial. `k` holds the constant of each integration, the
/// first first, or one for all. By default they are zero.
#[op]
pub fn polyint(
    p: &Array,
    #[default(1_usize)] m: usize,
    #[default] k: Option<&Array>,
) -> Result<Array> {
    let k = k.map_or_else(
        || Array::from_scalar(0.into(), DType::Float64, p.device()),
        |k| k.to_device(p.device()),
    )?;
    let (mut p, k) = (coefficients(p)?, coefficients(&k)?);
    let given = k.size();
    ensure!(m <= MAX_INTEGRATIONS, Value, "`m` is {MAX_INTEGRATIONS} at most, not {m}");
    ensure!(given == 1 || given >= m, Value, "{m} integrations cannot take {given} constants");
    for step in 0..m {
        p = concatenate([(&p / countdown(p.size(), &p)?)?, k.narrow(0, step % given, 1)], 0)?;
    }
    Ok(p)
}

/// The monic polynomial with these roots, or the characteristic one of a square matrix. It is real
/// if the roots come in conjugate pairs, except under `jit`, where a dtype cannot depend on values.
#[op]
pub fn poly(seq_of_zeros: &Array) -> Result<Array> {
    check_is_sequence(seq_of_zeros)?;
    let roots = match *seq_of_zeros.shape() {
        [_] => seq_of_zeros.clone(),
        [rows, columns] if rows == columns && rows > 0 => linalg::eigvals(seq_of_zeros)?,
        ref shape => bail!(Value, "the shape {} is no vector or square matrix", Tuple(shape)),
    };
    if roots.size() == 0 {
        return Array::from_scalar(1.into(), DType::Float64, roots.device())
            .map(Array::into_scalar);
    }
    let is_wide = roots.dtype().is_inexact() && roots.dtype().size() > 2;
    let roots = roots.cast(if is_wide { roots.dtype() } else { DType::Float64 })?;
    let mut p = crate::ones_like(&roots.narrow(0, 0, 1))?;
    for at in 0..roots.size() {
        let factors = [&padded(&p, 0, 1)?, &padded(&p, 1, 0)?, &roots.select(0, at)];
        p = map(factors, p.dtype(), |[raised, same, root]| raised - root * same)?;
    }
    if roots.dtype().is_complex() {
        let mirrored = crate::sort(&roots.conjugated()?, -1)?;
        if let Some(is_paired) = crate::equal(crate::sort(&roots, -1)?, mirrored)?.all_members()
            && is_paired.all(..)?.item()?
        {
            return crate::real(&p)?.copy();
        }
    }
    Ok(p)
}

/// The roots of a polynomial, as the eigenvalues of its companion matrix. They are complex if the
/// coefficients are, or if any root is.
#[op]
pub fn roots(p: &Array) -> Result<Array> {
    let p = check_is_sequence(p).and(coefficients(p))?;
    let places = p.nonzero()?[0].to_vec::<i64>()?;
    let (Some(&first), Some(&last)) = (places.first(), places.last()) else {
        return zeros_with(0, DType::Float64).device(p.device()).run();
    };
    let (first, degree) = (first as usize, (last - first) as usize);
    let at_zero = p.size() - 1 - last as usize;
    if degree == 0 {
        return zeros_with(at_zero, DType::Float64).device(p.device()).run();
    }
    let p = p.cast(p.dtype().quotient())?;
    let companion = crate::eye_with(degree, p.dtype()).k(-1).device(p.device()).run()?;
    companion.select(0, 0).assign(((-p.narrow(0, first + 1, degree))? / p.select(0, first))?)?;
    let roots = linalg::eigvals(&companion)?;
    let is_real = !p.dtype().is_complex() && !crate::imag(&roots)?.any(..)?.item::<bool>()?;
    padded(&if is_real { crate::real(&roots)?.copy()? } else { roots }, 0, at_zero)
}

/// Whether [`polyfit`] gives the covariance of the coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covariance {
    /// No: `False`.
    No,
    /// Yes, with the variance of the data estimated from the residuals: `True`.
    Scaled,
    /// Yes, with the weights taken as one over the standard deviations: `"unscaled"`.
    Unscaled,
}

impl FromValue<'_> for Covariance {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value {
            Value::Text(_) => choose(value, &[("unscaled", Self::Unscaled)]),
            flag => Ok(if bool::from_value(flag)? { Self::Scaled } else { Self::No }),
        }
    }

    fn hint() -> String {
        "bool | str".into()
    }
}

impl IntoValue for Covariance {
    fn into_value(self) -> Value {
        match self {
            Self::Unscaled => "unscaled".into_value(),
            flag => (flag == Self::Scaled).into_value(),
        }
    }

    fn hint() -> String {
        "bool | str".into()
    }
}

/// The polynomial of degree `deg` that fits the points `(x, y)` by least squares, or one for each
/// column of `y`. Each residual is multiplied by its weight in `w`.
///
/// Singular values up to `rcond` times the largest are dropped. `full` adds the squared residuals,
/// the rank, the singular values and `rcond`; otherwise `cov` adds the coefficients' covariance.
#[op]
pub fn polyfit(
    x: &Array,
    y: &Array,
    deg: usize,
    #[option] rcond: Option<f64>,
    #[option(false)] full: bool,
    #[option] w: Option<&Array>,
    #[option(Covariance::No)] cov: Covariance,
) -> Result<Results> {
    let (count, terms) = (x.size(), deg.saturating_add(1));
    ensure!(
        x.ndim() == 1 && count > 0 && y.ndim() <= 2 && y.shape().first() == Some(&count),
        Type,
        "`x` must be a vector with a value for each row of `y`, but the shapes are {} and {}",
        Tuple(x.shape()),
        Tuple(y.shape())
    );
    let (x, mut y) = (x.cast(x.dtype().quotient())?, y.cast(y.dtype().quotient())?);
    let mut design = vander(&x, terms)?;
    if let Some(w) = w {
        let shape = Tuple(w.shape());
        ensure!(w.shape() == [count], Type, "`w` has shape {shape}, but there are {count} points");
        design = (design * w.insert_axis(1))?;
        y = (&y * w.clone().along(0, y.ndim()))?.cast(y.dtype())?;
    }
    // Columns of one length make the problem about as well conditioned as scaling can.
    let lengths = linalg::vector_norm_with(&design).axis(0).run()?;
    let design = (design / &lengths)?;
    let cutoff = rcond.unwrap_or(count as f64 * linalg::epsilon(x.dtype()));
    let (scaled, residuals, rank, singular_values) = linalg::lstsq(&design, &y, cutoff)?;
    let fit = (scaled / lengths.clone().along(0, y.ndim()))?;
    if full {
        let dtype = if rcond.is_some() { DType::Float64 } else { x.dtype().real() };
        let cutoff = Operand::from(cutoff).to_array(dtype, x.device())?.into_scalar();
        return Ok(Results::new(fit, [residuals, rank, singular_values, cutoff].map(Some)));
    }
    if cov == Covariance::No {
        return Ok(fit.into());
    }
    let gram = crate::matmul(&design.t().conjugated()?, &design)?;
    let mut spread = (linalg::inv(&gram)? / crate::outer(&lengths, &lengths)?)?;
    if y.ndim() == 2 {
        spread = spread.insert_axis(2);
    }
    if cov == Covariance::Scaled {
        ensure!(count > terms, Value, "{count} points are too few to scale {terms} variances");
        spread = (spread * (residuals / (count - terms))?)?;
    }
    Ok(Results::new(fit, [Some(spread)]))
}

fn check_is_sequence(x: &Array) -> Result<()> {
    ensure!(x.ndim() > 0, Type, "expected a sequence, not one number");
    Ok(())
}

fn coefficients(p: &Array) -> Result<Array> {
    ensure!(p.ndim() <= 1, Value, "coefficients form a vector, not the shape {}", Tuple(p.shape()));
    Ok(p.clone().with_rank(1))
}

/// With zeros before and after.
fn padded(p: &Array, before: usize, after: usize) -> Result<Array> {
    let zeros = |count| zeros_with(count, p.dtype()).device(p.device()).run();
    if before + after == 0 {
        Ok(p.clone())
    } else {
        concatenate([&zeros(before)?, p, &zeros(after)?], 0)
    }
}

/// Two polynomials at one length.
fn aligned(pair: [&Array; 2]) -> [Result<Array>; 2] {
    let pair = pair.map(|p| p.clone().with_rank(1));
    let length = pair[0].shape()[0].max(pair[1].shape()[0]);
    pair.map(|p| padded(&p, length - p.shape()[0], 0))
}

/// Drops the leading coefficients that are flagged, but never the last.
fn without_leading(p: &Array, flags: &Array) -> Result<Array> {
    let count = flags.to_vec::<bool>()?.iter().take(p.size() - 1).take_while(|flag| **flag).count();
    Ok(p.narrow(0, count, p.size() - count))
}

/// The integers from `count` down to 1, on the device of `beside`.
fn countdown(count: usize, beside: &Array) -> Result<Array> {
    crate::subtract(count, positions(count, beside.device())?)
}
