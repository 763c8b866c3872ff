//! The roots of `1 + Σ zᵢ² / (pᵢ - λ)`, which are the eigenvalues of `diag(p) + z zᵀ`.
//!
//! Each root is found as an offset from the nearer of the poles beside it, so that its distance
//! from every pole is accurate to the last digits. The eigenvectors depend on that.

use faer::{MatMut, MatRef};

use crate::{
    Threads,
    blocks::{column, column_mut, for_columns},
    vectors::widened,
};

/// Rational steps take about four, and halving the bracket alone would end within this many.
const MAX_STEPS: usize = 1100;

/// An equation whose poles rise strictly, and whose weights `z` are not zero.
pub(crate) struct Secular<'a> {
    pub values: &'a [f64],
    /// Whether the poles and the roots are the squares of values, and not the values themselves.
    pub squared: bool,
    pub weights: &'a [f64],
}

impl Secular<'_> {
    /// Fills column `j` with `pᵢ - λⱼ` for each pole, followed by the value of that root.
    pub fn solve(&self, table: MatMut<'_, f64>, threads: Threads) {
        for_columns(table, 32, threads, &|first, mut block| {
            for j in 0..block.ncols() {
                let (distances, value) = column_mut(block.as_mut(), j).split_at_mut(self.len());
                value[0] = widened(
                    #[inline(always)]
                    || self.root(first + j, distances),
                );
            }
        });
    }

    /// The weights for which the roots in `table` are exact. Eigenvectors that are made from these
    /// are orthogonal however close the roots lie (Gu and Eisenstat).
    pub fn write_exact_weights(&self, table: MatRef<'_, f64>, exact: &mut [f64], gaps: &mut [f64]) {
        exact.fill(1.0);
        for j in 0..self.len() {
            self.write_poles_from(j, gaps);
            gaps[j] = 1.0;
            let ratios = column(table, j).iter().zip(&*gaps).map(|(distance, gap)| distance / gap);
            widened(
                #[inline(always)]
                || exact.iter_mut().zip(ratios).for_each(|(product, ratio)| *product *= ratio),
            );
        }
        exact.iter_mut().zip(self.weights).for_each(|(x, &z)| *x = x.abs().sqrt().copysign(z));
    }

    fn len(&self) -> usize {
        self.values.len()
    }

    /// The poles, measured from one of them.
    #[inline(always)]
    fn write_poles_from(&self, origin: usize, poles: &mut [f64]) {
        let (origin, pairs) = (self.values[origin], poles.iter_mut().zip(self.values));
        match self.squared {
            true => pairs.for_each(|(pole, value)| *pole = (value - origin) * (value + origin)),
            false => pairs.for_each(|(pole, value)| *pole = value - origin),
        }
    }

    /// The value of the root after pole `j`. Its distances from the poles go to `poles`.
    #[inline(always)]
    fn root(&self, j: usize, poles: &mut [f64]) -> f64 {
        let (mut origin, is_last) = (j, j + 1 == self.len());
        self.write_poles_from(origin, poles);
        let mut offset = match is_last {
            true => self.weights.iter().map(|z| z * z).sum(),
            false => poles[j + 1] / 2.0,
        };
        let (mut low, mut high) = (0.0, offset);
        for step in 0..MAX_STEPS {
            let (below, below_slope) = sum_and_slope(&poles[..=j], &self.weights[..=j], offset);
            let (above, above_slope) =
                sum_and_slope(&poles[j + 1..], &self.weights[j + 1..], offset);
            let f = 1.0 + below + above;
            let noise = 1.0 + 2.0 * (above - below) + offset.abs() * (below_slope + above_slope);
            if f.abs() <= f64::EPSILON * noise {
                break;
            }
            if step == 0 && f < 0.0 && !is_last {
                (origin, offset, high) = (j + 1, -offset, 0.0);
                self.write_poles_from(origin, poles);
            }
            *(if f < 0.0 { &mut low } else { &mut high }) = offset;

            // Each of the two sums is modelled by a constant and its nearest pole (Li's middle way).
            let (left, right) = (poles[j], if is_last { offset } else { poles[j + 1] });
            let (pull_left, pull_right) =
                ((left - offset) * below_slope, (right - offset) * above_slope);
            let (s, t) = ((left - offset) * pull_left, (right - offset) * pull_right);
            let c = f - pull_left - pull_right;
            let (a, b) = (c * (left + right) + s + t, s * right + t * left);
            let radical = (a * a - 4.0 * b * c).abs().sqrt();
            let guess = match a > 0.0 {
                _ if is_last => s / c,
                true => 2.0 * b / (a + radical),
                false => (a - radical) / (2.0 * c),
            };
            let is_inside = |x: &f64| low < *x && *x < high;
            let Some(next) = [guess, low.midpoint(high)].into_iter().find(is_inside) else { break };
            offset = next;
        }
        poles.iter_mut().for_each(|pole| *pole -= offset);
        let origin = self.values[origin];
        if self.squared { (origin * origin + offset).sqrt() } else { origin + offset }
    }
}

/// `Σ z² / (p - x)` and its derivative.
#[inline(always)]
fn sum_and_slope(poles: &[f64], weights: &[f64], x: f64) -> (f64, f64) {
    // Sums of their own let the lanes of a vector work side by side.
    const LANES: usize = 4;
    let (mut sums, mut slopes) = ([0.0; LANES], [0.0; LANES]);
    let mut add = |lane: usize, pole: f64, weight: f64| {
        let ratio = weight / (pole - x);
        sums[lane] += weight * ratio;
        slopes[lane] += ratio * ratio;
    };
    let (poles, weights) = (poles.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
    for (poles, weights) in poles.0.iter().zip(weights.0) {
        (0..LANES).for_each(|lane| add(lane, poles[lane], weights[lane]));
    }
    poles.1.iter().zip(weights.1).for_each(|(&pole, &weight)| add(0, pole, weight));
    (sums.iter().sum(), slopes.iter().sum())
}
