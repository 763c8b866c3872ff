//! The derivatives of eigenvalues and eigenvectors.
//!
//! A complex vector is fixed only up to its phase, which these rules leave alone. They are right
//! for every function that does not depend on the phases.

use arrax_base::kernel::Linalg;

use super::total;
use crate::{
    Array, Result, matmul,
    ops::linalg::{
        matrices::{
            adjoint, as_column, as_row, by_diagonals, diagonal_matrix, diagonal_of, lower_half,
            plus_adjoint, triple,
        },
        primitive::Routine,
    },
    real, vecdot_with,
};

/// `x[i, j] / (values[j] - values[i])` off the diagonal, and zero on it.
///
/// Between equal values there is no derivative and the result is not finite, unless `x` is zero
/// there: vectors that nothing uses do not spoil the derivative of the others.
pub(super) fn over_gaps(x: &Array, values: &Array) -> Result<Array> {
    by_diagonals([x, &as_row(values), &as_column(values)], |[x, own, other], above| {
        let gap = (own - other).cast(x.dtype());
        let is_idle = above.eq(0) | (gap.eq(0) & x.eq(0));
        (x / gap.unless(is_idle, 1)).unless(is_idle, 0)
    })
}

pub(super) fn eigh_tangents(factors: &[Array], da: &Array, of_vectors: bool) -> Result<Vec<Array>> {
    let (w, v) = (&factors[0], &factors[1]);
    let inner = triple(&adjoint(v)?, &plus_adjoint(&lower_half(da)?)?, v)?;
    let mut tangents = vec![real(&diagonal_of(&inner))?];
    if of_vectors {
        tangents.push(matmul(v, &over_gaps(&inner, w)?)?);
    }
    Ok(tangents)
}

pub(super) fn eigh_gradient(
    factors: &[Array],
    gw: Option<&Array>,
    gv: Option<&Array>,
) -> Result<Array> {
    let (w, v, vh) = (&factors[0], &factors[1], adjoint(&factors[1])?);
    let turned = gv.map(|gv| matmul(v, &over_gaps(&matmul(&vh, gv)?, w)?));
    let left = total([gw.map(|gw| v * as_row(gw)), turned])?;
    lower_half(&plus_adjoint(&matmul(&left, &vh)?)?)
}

/// Takes from each column of `x` the part that would change the length of that of `v`.
fn at_unit_length(x: &Array, v: &Array) -> Result<Array> {
    x - (v * real(&vecdot_with(v, x).axis(-2).keepdims(true).run()?)?)?
}

pub(super) fn eig_tangents(factors: &[Array], da: &Array, of_vectors: bool) -> Result<Vec<Array>> {
    let (w, v) = (&factors[0], &factors[1]);
    let inner = Routine::solve(Linalg::Solve, v, &matmul(da, v)?)?;
    let mut tangents = vec![diagonal_of(&inner)];
    if of_vectors {
        tangents.push(at_unit_length(&matmul(v, &over_gaps(&inner, w)?)?, v)?);
    }
    Ok(tangents)
}

pub(super) fn eig_gradient(
    factors: &[Array],
    gw: Option<&Array>,
    gv: Option<&Array>,
) -> Result<Array> {
    let (w, v, vh) = (&factors[0], &factors[1], adjoint(&factors[1])?);
    let turned = gv.map(|gv| over_gaps(&matmul(&vh, &at_unit_length(gv, v)?)?, &w.conjugated()?));
    let inner = total([gw.map(diagonal_matrix), turned])?;
    Routine::solve(Linalg::Solve, &vh, &matmul(&inner, &vh)?)
}
