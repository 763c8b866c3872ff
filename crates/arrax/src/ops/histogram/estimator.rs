//! Rules that choose the width of a histogram's bins from the data.

use std::f64::consts::PI;

use super::Side;
use crate::{Array, DType, Result, ops::elementwise::map, s, table::keywords};

keywords! {
    /// A rule for the number of bins that `n` values get.
    pub enum BinEstimator {
        /// The finer of Sturges' and Freedman and Diaconis', with about `2√n` bins at most.
        Auto = "auto",
        /// Freedman and Diaconis': a width from the interquartile range, which outliers leave alone.
        FreedmanDiaconis = "fd",
        /// Sturges' with more bins for skewed data.
        Doane = "doane",
        /// A width from the standard deviation, which is best for normal data.
        Scott = "scott",
        /// The number that does best in leave-one-out cross-validation.
        Stone = "stone",
        /// `2∛n`.
        Rice = "rice",
        /// `1 + log₂ n`.
        Sturges = "sturges",
        /// `√n`.
        Sqrt = "sqrt",
    }
}

impl BinEstimator {
    /// The number of bins between `ends`, judged by the values that lie there.
    pub(super) fn count(self, values: &Array, ends: &[Array; 2]) -> Result<usize> {
        let ([low, high], dtype) = (ends, values.dtype().quotient());
        let is_inside = map([values, low, high], DType::Bool, |terms| {
            let [value, low, high] = terms.map(|term| term.cast(dtype));
            low.le(value) & value.le(high)
        })?;
        let inside = values.detach().get(s![is_inside])?.cast(dtype)?;
        let width = if inside.size() == 0 { 0.0 } else { self.width(&inside, ends)? };
        if width == 0.0 {
            return Ok(1);
        }
        // Integers would leave some bins empty if those were narrower than 1.
        let width = if values.dtype().is_inexact() { width } else { width.max(1.0) };
        Ok(((high - low)?.item::<f64>()? / width).ceil() as usize)
    }

    /// The width for some values, or 0 if they give no ground for one.
    fn width(self, values: &Array, ends: &[Array; 2]) -> Result<f64> {
        let (n, span) = (values.size() as f64, crate::ptp(values, ..)?.item::<f64>()?);
        let by = |rule: Self| rule.width(values, ends);
        Ok(match self {
            _ if span == 0.0 => 0.0,
            Self::Auto => {
                by(Self::FreedmanDiaconis)?.max(by(Self::Sqrt)? / 2.0).min(by(Self::Sturges)?)
            }
            Self::FreedmanDiaconis => {
                let quartiles = crate::quantile(
                    values,
                    Array::from_slice(&[0.25, 0.75], &[2])?.placed_on(values.device())?,
                    ..,
                )?;
                2.0 * crate::diff(&quartiles)?.item::<f64>()? * n.powf(-1.0 / 3.0)
            }
            Self::Doane if n <= 2.0 => 0.0,
            Self::Doane => {
                let standard_error = (6.0 * (n - 2.0) / ((n + 1.0) * (n + 3.0))).sqrt();
                span / (1.0 + n.log2() + (1.0 + skewness(values)?.abs() / standard_error).log2())
            }
            Self::Scott => (24.0 * PI.sqrt() / n).cbrt() * values.std(..)?.item::<f64>()?,
            Self::Stone => span / cross_validated_count(values, ends)? as f64,
            Self::Rice => span / (2.0 * n.powf(1.0 / 3.0)),
            Self::Sturges => span / (n.log2() + 1.0),
            Self::Sqrt => span / n.sqrt(),
        })
    }
}

fn skewness(values: &Array) -> Result<f64> {
    let cubes =
        map([values, &values.mean(..)?, &values.std(..)?], values.dtype(), |[x, mean, std]| {
            let score = (x - mean) / std;
            score * score.square()
        })?;
    cubes.mean(..)?.item()
}

/// The number of bins, up to `√n` or 100, with the least estimated squared error of the density.
fn cross_validated_count(values: &Array, [low, high]: &[Array; 2]) -> Result<usize> {
    // Once the values are sorted a candidate costs a search for each edge, not for each value.
    let (sorted, n) = (crate::sort(values, 0)?, values.size() as f64);
    let mut best = (f64::INFINITY, 1);
    for count in 1..=values.size().isqrt().max(100) {
        let edges = crate::linspace(low, high, count + 1)?.cast(values.dtype())?;
        let below = sorted.searchsorted_with(edges).side(Side::Left).run()?;
        below.select(0, count).fill(values.size())?;
        let shares = (crate::diff(&below)? / n)?;
        let risk = (2.0 - (n + 1.0) * crate::dot(&shares, &shares)?.item::<f64>()?) * count as f64;
        if risk < best.0 {
            best = (risk, count);
        }
    }
    Ok(best.1)
}
