//! The eigenvalues alone of a symmetric tridiagonal matrix, by Pal, Walker and Kahan's QL
//! iteration, whose rotations take no square root.

use crate::{Failure, Result};

const EPSILON_SQUARED: f64 = f64::EPSILON * f64::EPSILON;
/// The sweeps that are allowed for each eigenvalue, which takes about two.
const SWEEPS: usize = 30;

/// Replaces the diagonal `d` of a matrix that is scaled to 1 by its eigenvalues, the least first.
/// `squares` are those of the elements beside the diagonal, and are destroyed.
pub(crate) fn eigenvalues(d: &mut [f64], squares: &mut [f64]) -> Result {
    let (mut first, mut budget) = (0, SWEEPS * d.len());
    // Values settle at the start, and do so soonest if the small ones are there.
    if d.last().map(|x| x.abs()) < d.first().map(|x| x.abs()) {
        d.reverse();
        squares.reverse();
    }
    while first < squares.len() {
        let splits = |&i: &usize| {
            squares[i] <= EPSILON_SQUARED * ((d[i] * d[i + 1]).abs() + EPSILON_SQUARED)
        };
        let last = (first..squares.len()).find(splits).unwrap_or(squares.len());
        squares.get_mut(last).into_iter().for_each(|square| *square = 0.0);
        if last == first {
            first += 1;
        } else {
            budget = budget.checked_sub(1).ok_or(Failure::NoConvergence)?;
            sweep(&mut d[first..=last], &mut squares[first..last]);
        }
    }
    d.sort_unstable_by(f64::total_cmp);
    Ok(())
}

/// One step with Wilkinson's shift, on a block that does not split.
fn sweep(d: &mut [f64], squares: &mut [f64]) {
    let half_gap = (d[1] - d[0]) / 2.0;
    let radius = (half_gap * half_gap + squares[0]).sqrt().copysign(half_gap);
    let shift = d[0] - squares[0] / (half_gap + radius);
    let mut gamma = d[squares.len()] - shift;
    // The squares of the pivot, and of the cosine and the sine of the last rotation.
    let (mut pivot, mut cos, mut sin) = (gamma * gamma, 1.0, 0.0);
    for i in (0..squares.len()).rev() {
        let (length, old_cos, old_gamma) = (pivot + squares[i], cos, gamma);
        squares.get_mut(i + 1).into_iter().for_each(|square| *square = sin * length);
        (cos, sin) = (pivot / length, squares[i] / length);
        gamma = cos * (d[i] - shift) - sin * old_gamma;
        d[i + 1] = old_gamma + (d[i] - gamma);
        pivot = if cos == 0.0 { old_cos * squares[i] } else { gamma * gamma / cos };
    }
    (d[0], squares[0]) = (shift + gamma, sin * pivot);
}
