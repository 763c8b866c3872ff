//! The derivatives of solutions, determinants and Cholesky factors.

use arrax_base::kernel::Linalg;
use smallvec::smallvec;

use super::total;
use crate::{
    Array, Complex64, DType, Result,
    autodiff::{Backward, Gradient, Gradients, Tangents},
    concatenate, flip, imag, matmul,
    ops::{
        elementwise::map,
        linalg::{
            matrices::{
                adjoint, as_matrix, as_row, diagonal_matrix, first_columns, lower, lower_half,
                order, plus_adjoint, transposed,
            },
            primitive::{Routine, Vectors},
            solve::inverse_where_regular,
        },
    },
    real, where_,
};

/// `l⁻¹ b`, from the lower triangle of `l`.
pub(super) fn under(l: &Array, b: &Array) -> Result<Array> {
    Routine::solve(Linalg::SolveLower, l, b)
}

/// `l⁻ᴴ b`. Reversing both axes makes the upper triangular `lᴴ` a lower one.
pub(super) fn under_adjoint(l: &Array, b: &Array) -> Result<Array> {
    flip(&under(&flip(&adjoint(l)?, [-2, -1])?, &flip(b, -2)?)?, -2)
}

pub(super) fn solve_tangent(kind: Linalg, call: &Tangents<'_>) -> Result<Array> {
    let through_a = call.tangents[0].as_ref().map(|da| {
        let da = if kind == Linalg::Solve { da.clone() } else { lower(da)? };
        -matmul(&da, &call.outputs[0])?
    });
    Routine::solve(kind, call.inputs[0], &total([call.tangents[1].clone().map(Ok), through_a])?)
}

pub(super) fn solve_gradients(kind: Linalg, back: &Backward<'_>) -> Result<Gradients> {
    let a = back.input(0)?;
    let gb = match kind {
        Linalg::Solve => Routine::solve(kind, &adjoint(&a)?, back.grad())?,
        _ => under_adjoint(&a, back.grad())?,
    };
    let ga = || matmul(&(-&gb)?, &adjoint(&back.output(0)?)?);
    let ga = match (back.wants(0), kind) {
        (false, _) => Gradient::Zero,
        (true, Linalg::Solve) => ga()?.into(),
        (true, _) => lower(&ga()?)?.into(),
    };
    Ok(smallvec![ga, if back.wants(1) { gb.into() } else { Gradient::Zero }])
}

pub(super) fn det_tangent(a: &Array, da: &Array) -> Result<Array> {
    (transposed(&adjugate(a)?) * da)?.sum([-2, -1])
}

pub(super) fn det_gradient(a: &Array, grad: &Array) -> Result<Array> {
    as_matrix(grad) * adjoint(&adjugate(a)?)?
}

/// `det(a) a⁻¹`, or its limit where `a` is singular.
fn adjugate(a: &Array) -> Result<Array> {
    let [det] = Routine::run(Linalg::Det, Vectors::None, a)?;
    // A determinant that has underflowed or overflowed says no more than one of zero.
    let is_lost = as_matrix(&map([&det], DType::Bool, |[det]| {
        det.abs().lt(f64::MIN_POSITIVE) | det.abs().eq(f64::INFINITY)
    })?);
    let is_lost = (is_lost & crate::isfinite(a)?.all_with([-2, -1]).keepdims(true).run()?)?;
    let regular = (as_matrix(&det) * inverse_where_regular(a, &is_lost)?)?;
    if let Some(members) = is_lost.all_members()
        && !members.any(..)?.item::<bool>()?
    {
        return Ok(regular);
    }
    // The other matrices stand aside for one whose singular values are distinct, and so smooth.
    let ramp = (crate::ops::create::positions(order(a)?, a.device())? + 1.0)?;
    let singular = where_(&is_lost, a, diagonal_matrix(&ramp)?)?;
    where_(&is_lost, adjugate_by_svd(&singular)?, regular)
}

fn adjugate_by_svd(a: &Array) -> Result<Array> {
    let [s, u, vh] = Routine::run(Linalg::Svd, Vectors::Reduced, a)?;
    let [phase] = Routine::run(Linalg::Det, Vectors::None, &matmul(&u, &vh)?)?;
    let one = crate::ones_like(&s.sum_with(-1).keepdims(true).run()?)?;
    let product_before =
        |s: &Array| first_columns(&concatenate([&one, s], -1)?, order(a)?).cumprod(-1);
    let of_others = (product_before(&s)? * flip(&product_before(&flip(&s, -1)?)?, -1)?)?;
    as_matrix(&phase) * matmul(&(adjoint(&vh)? * as_row(&of_others))?, &adjoint(&u)?)?
}

/// `a⁻¹`, or NaN where the sign of the determinant is zero.
fn inverse_or_nan(a: &Array, sign: &Array) -> Result<Array> {
    let is_singular = as_matrix(&crate::equal(sign, 0)?);
    where_(&is_singular, f64::NAN, inverse_where_regular(a, &is_singular)?)
}

pub(super) fn slogdet_tangents(a: &Array, sign: &Array, da: &Array) -> Result<Vec<Array>> {
    let trace = (transposed(&inverse_or_nan(a, sign)?) * da)?.sum([-2, -1])?;
    let dsign = match a.dtype().is_complex() {
        true => (imaginary_part(&trace)? * sign)?,
        false => crate::zeros_like(sign)?,
    };
    Ok(vec![dsign, real(&trace)?.copy()?])
}

pub(super) fn slogdet_gradient(
    a: &Array,
    sign: &Array,
    gsign: Option<&Array>,
    glog: Option<&Array>,
) -> Result<Array> {
    let turning = gsign.filter(|_| a.dtype().is_complex());
    if turning.is_none() && glog.is_none() {
        return crate::zeros_like(a);
    }
    let turn = turning.map(|gsign| imaginary_part(&(gsign * sign.conjugated()?)?));
    as_matrix(&total([glog.cloned().map(Ok), turn])?) * adjoint(&inverse_or_nan(a, sign)?)?
}

/// `i Im(z)`.
pub(super) fn imaginary_part(z: &Array) -> Result<Array> {
    imag(z)? * Complex64::I
}

pub(super) fn cholesky_tangent(l: &Array, da: &Array) -> Result<Array> {
    let half_way = under(l, &plus_adjoint(&lower_half(da)?)?)?;
    matmul(l, &lower_half(&under(l, &adjoint(&half_way)?)?)?)
}

pub(super) fn cholesky_gradient(l: &Array, gl: &Array) -> Result<Array> {
    let inner = plus_adjoint(&lower_half(&matmul(&adjoint(l)?, &lower(gl)?)?)?)?;
    lower_half(&under_adjoint(l, &adjoint(&under_adjoint(l, &inner)?)?)?)
}
