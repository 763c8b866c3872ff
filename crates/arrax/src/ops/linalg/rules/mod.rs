//! The derivatives of the factorisations.
//!
//! Each routine has a `tangent` rule and a `gradient` rule, which is its adjoint. In them `da` is
//! the tangent of `a`, and `ga` its gradient. A routine that reads one triangle of a matrix has
//! the derivative of just that: the other triangle gets a gradient of zero.

mod orthogonal;
mod spectral;
mod systems;

use arrax_base::kernel::Linalg;
use smallvec::smallvec;

use super::{
    matrices::{extents, first_columns, first_rows},
    primitive::{Routine, Vectors},
};
use crate::{
    Array, Result,
    autodiff::{Backward, Pullback, Tangents},
    dispatch::{self, Outputs},
    error,
};

pub(super) fn pullback(routine: Routine) -> Pullback {
    let rule = move |back: &Backward<'_>, _| {
        let (shape, grad) = (back.meta(0).shape(), |output| back.grad_of(output));
        if completed_basis(routine, shape).and_then(grad).is_some() {
            return Err(no_rule_for_completed_basis(routine));
        }
        let factors = || reduced_factors(routine, shape, || back.input(0), |at| back.output(at));
        match routine.kind {
            Linalg::Det => systems::det_gradient(&back.input(0)?, back.grad()),
            Linalg::Slogdet => {
                systems::slogdet_gradient(&back.input(0)?, &back.output(0)?, grad(0), grad(1))
            }
            Linalg::Cholesky => systems::cholesky_gradient(&back.output(0)?, back.grad()),
            Linalg::Qr => orthogonal::Qr::new(&factors()?).gradient(grad(0), grad(1)),
            Linalg::Svd => orthogonal::Svd::new(&factors()?)?.gradient(grad(0), grad(1), grad(2)),
            Linalg::Eigh => spectral::eigh_gradient(&factors()?, grad(0), grad(1)),
            Linalg::Eig => spectral::eig_gradient(&factors()?, grad(0), grad(1)),
            _ => Err(no_rule_for_reflectors()),
        }
    };
    match routine.kind {
        Linalg::Solve | Linalg::SolveLower => {
            Pullback::joint(move |back| systems::solve_gradients(routine.kind, back))
                .reading([0])
                .reading_outputs(true)
        }
        Linalg::Cholesky => Pullback::each(rule).reading_outputs(true),
        _ => Pullback::each(rule).reading([0]).reading_outputs(true),
    }
}

pub(super) fn pushforward(routine: Routine, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
    let (a, first) = (call.inputs[0], &call.outputs[0]);
    let Some(da) = call.tangents[0].as_ref().filter(|_| call.inputs.len() == 1) else {
        return Ok(smallvec![Some(systems::solve_tangent(routine.kind, call)?)]);
    };
    let output = |at: usize| Ok(call.outputs[at].clone());
    let factors = || reduced_factors(routine, a.shape(), || Ok(a.clone()), output);
    let of_vectors = routine.vectors != Vectors::None;
    let tangents = match routine.kind {
        Linalg::Det => vec![systems::det_tangent(a, da)?],
        Linalg::Slogdet => systems::slogdet_tangents(a, first, da)?,
        Linalg::Cholesky => vec![systems::cholesky_tangent(first, da)?],
        Linalg::Qr => orthogonal::Qr::new(&factors()?).tangents(da)?,
        Linalg::Svd => orthogonal::Svd::new(&factors()?)?.tangents(da, of_vectors)?,
        Linalg::Eigh => spectral::eigh_tangents(&factors()?, da, of_vectors)?,
        Linalg::Eig => spectral::eig_tangents(&factors()?, da, of_vectors)?,
        _ => return Err(no_rule_for_reflectors()),
    };
    let basis = completed_basis(routine, a.shape());
    let pairs = tangents.into_iter().zip(call.outputs).enumerate();
    // Nothing says yet if the spare vectors will be used, so they get NaN and not an error.
    let filler = |at| if basis == Some(at) { f64::NAN } else { 0.0 };
    pairs.map(|(at, (tangent, output))| fitted(tangent, output, filler(at)).map(Some)).collect()
}

/// A tangent in memory of its own, padded from the reduced shape to that of its output.
fn fitted(tangent: Array, output: &Array, filler: f64) -> Result<Array> {
    if tangent.shape() == output.shape() {
        return if tangent.base().is_some() { tangent.copy() } else { Ok(tangent) };
    }
    let (whole, (rows, columns)) = (crate::full_like(output, filler)?, extents(&tangent)?);
    first_columns(&first_rows(&whole, rows), columns).assign(tangent)?;
    Ok(whole)
}

/// The output with vectors that only complete a basis, and so are no function of the matrix.
fn completed_basis(routine: Routine, shape: &[usize]) -> Option<usize> {
    match (routine.kind, routine.vectors, shape) {
        (Linalg::Qr | Linalg::Svd, Vectors::Full, [.., rows, columns]) if rows > columns => Some(1),
        (Linalg::Svd, Vectors::Full, [.., rows, columns]) if rows < columns => Some(2),
        _ => None,
    }
}

/// The outputs of a routine with just the vectors that the rules need, found afresh if it gave
/// fewer or more.
fn reduced_factors(
    routine: Routine,
    shape: &[usize],
    input: impl Fn() -> Result<Array>,
    output: impl Fn(usize) -> Result<Array>,
) -> Result<Outputs<Array>> {
    if routine.vectors == Vectors::None || completed_basis(routine, shape).is_some() {
        return dispatch::apply(&Routine { vectors: Vectors::Reduced, ..routine }, &[&input()?]);
    }
    (0..if routine.kind == Linalg::Svd { 3 } else { 2 }).map(output).collect()
}

fn no_rule_for_completed_basis(routine: Routine) -> crate::Error {
    let remedy = match routine.kind {
        Linalg::Qr => "qr with mode=\"reduced\"",
        _ => "svd with full_matrices=False",
    };
    error!(Runtime, "the full basis of a matrix that is not square has no derivative; use {remedy}")
}

fn no_rule_for_reflectors() -> crate::Error {
    error!(Runtime, "qr has no derivative in mode \"raw\"; use mode \"reduced\"")
}

/// A sum of terms that may each be zero, of which one at least is not.
fn total<const N: usize>(terms: [Option<Result<Array>>; N]) -> Result<Array> {
    let sum = terms.into_iter().flatten().reduce(|sum, term| sum? + term?);
    sum.expect("a rule runs only once a derivative has reached it")
}
