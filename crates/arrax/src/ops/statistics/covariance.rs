//! How variables vary together.

use arrax_base::{Tuple, kernel::Binary};

use crate::{Array, DType, Result, ensure, error, op, ops::elementwise::map};

/// The covariance matrix of the variables in `m`, followed by those in `y`.
///
/// Each row is a variable and each column an observation, or without `rowvar` the other way round.
/// The sums are divided by the number of observations less `ddof`, which is 1, or 0 with `bias`.
/// `fweights` say how often each observation was made, and `aweights` how much it counts. The
/// result is in double precision unless `dtype` is given.
#[op]
pub fn cov(
    m: &Array,
    #[option] y: Option<&Array>,
    #[option(true)] rowvar: bool,
    #[option(false)] bias: bool,
    #[option] ddof: Option<f64>,
    #[option] fweights: Option<&Array>,
    #[option] aweights: Option<&Array>,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    let ddof = ddof.unwrap_or(if bias { 0.0 } else { 1.0 });
    ensure!(ddof.fract() == 0.0, Value, "`ddof` must be a whole number, not {ddof}");
    let common = y.map_or(m.dtype(), |y| y.dtype().promote(m.dtype()));
    let dtype = dtype.unwrap_or(common.promote(DType::Float64));
    ensure!(dtype.is_inexact(), Type, "covariances cannot be held in {dtype}");
    let mut data = variables(m, rowvar || m.ndim() == 1)?.cast(dtype)?;
    if data.shape()[0] == 0 {
        return crate::zeros_with([0, 0], DType::Float64).device(m.device()).run();
    }
    if let Some(y) = y {
        let more = variables(y, rowvar || y.ndim() < 2 || y.shape()[0] == 1)?;
        data = crate::concatenate([data, more.cast(dtype)?], 0)?;
    }

    let count = data.shape()[1];
    let frequencies = fweights.map(|weights| checked(weights, "fweights", count)).transpose()?;
    let importance = aweights.map(|weights| checked(weights, "aweights", count)).transpose()?;
    if let Some(frequencies) = &frequencies {
        let is_fraction = map([frequencies], DType::Bool, |[count]| count.ne(count.floor()))?;
        is_fraction.forbid([], |[]| error!(Type, "`fweights` must be whole numbers"))?;
    }
    let weights = match (frequencies, &importance) {
        (Some(frequencies), Some(importance)) => Some((frequencies * importance)?),
        (frequencies, importance) => frequencies.or_else(|| importance.clone()),
    };

    let means =
        crate::average_with(&data, 1).maybe_weights(weights.as_ref()).keepdims(true).run()?;
    let centred = (&data - &*means)?.cast(dtype)?;
    let Some(weights) = weights else {
        let products = crate::matmul(&centred, &centred.conjugated()?.t())?;
        return Ok((products * (count as f64 - ddof).max(0.0).recip())?.squeeze(..)?.into_scalar());
    };
    let total = weights.sum(..)?;
    let lost = importance.map_or(Ok(total.clone()), |each| crate::dot(&weights, each))?;
    let scale = map([&total, &lost], DType::Float64, |[total, lost]| {
        1.0 / (total - lost / total * ddof).max(0)
    })?;
    let products = crate::matmul(&centred, &(&centred * weights)?.conjugated()?.t())?;
    Ok((products * scale)?.squeeze(..)?.into_scalar())
}

/// Pearson's correlation coefficients of the variables that [`cov`] would take, within -1 and 1.
#[op]
pub fn corrcoef(
    x: &Array,
    #[option] y: Option<&Array>,
    #[option(true)] rowvar: bool,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    let covariances = cov_with(x).maybe_y(y).rowvar(rowvar).maybe_dtype(dtype).run()?;
    if covariances.ndim() == 0 {
        // One, or NaN where the variance is not a positive number.
        return crate::divide(&covariances, &covariances);
    }
    let spreads = crate::sqrt(crate::real(&covariances.diagonal()?)?)?;
    map(
        [&covariances, &spreads.insert_axis(1), &spreads],
        covariances.dtype(),
        |[c, row, column]| {
            let [real, imag] = [c.real(), c.imag()].map(|part| {
                // Only rounding leads beyond the bounds, so the derivative at them is kept.
                let ratio = part / row / column;
                ratio.unless(ratio.abs().gt(1), ratio.sign())
            });
            if c.dtype().is_complex() { real.binary(Binary::Complex, imag) } else { real }
        },
    )
}

/// A matrix with a row for each variable.
fn variables(x: &Array, has_rows: bool) -> Result<Array> {
    ensure!(x.ndim() <= 2, Value, "expected two axes at most, not shape {}", Tuple(x.shape()));
    let matrix = x.clone().with_rank(2);
    Ok(if has_rows { matrix } else { matrix.t() })
}

fn checked(weights: &Array, name: &'static str, count: usize) -> Result<Array> {
    ensure!(
        weights.shape() == [count],
        Runtime,
        "`{name}` of shape {} do not match {count} observations",
        Tuple(weights.shape())
    );
    ensure!(!weights.dtype().is_complex(), Type, "`{name}` must be real, not {}", weights.dtype());
    crate::less(weights, 0)?.forbid([], move |[]| error!(Value, "`{name}` cannot be negative"))?;
    weights.cast(DType::Float64)
}
