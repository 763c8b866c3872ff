//! Functions of complex numbers, which take real ones too.

use std::f64::consts::PI;

use arrax_base::{Kinds, kernel::Binary};

use super::{Rule, Ufunc, float_parts::Format, map, ufuncs};
use crate::{Array, DType, Operand, Result, op};

ufuncs! {
    /// The number with its imaginary part negated.
    conjugate | "conj"(x): Rule::Counting(Kinds::NUMBER) => x.conj();
}

/// The angle from -π to π between a number and the positive real axis; with `deg`, in degrees.
#[op]
pub fn angle(z: Operand<'_>, #[option(false)] deg: bool) -> Result<Array> {
    let dtype = z.dtype().is_bool().then_some(DType::Float64);
    Ufunc { dtype, ..Ufunc::default() }.apply([z], Rule::INEXACT, |[z]| {
        let radians = z.imag().binary(Binary::Atan2, z.real());
        if deg { radians * (180.0 / PI) } else { radians }
    })
}

/// Whether the imaginary part differs from zero.
#[op]
pub fn iscomplex(x: &Array) -> Result<Array> {
    map([x], DType::Bool, |[x]| x.imag().ne(0)).map(Array::into_scalar)
}

/// Whether the imaginary part is zero.
#[op]
pub fn isreal(x: &Array) -> Result<Array> {
    map([x], DType::Bool, |[x]| x.imag().eq(0)).map(Array::into_scalar)
}

/// The real parts if every imaginary part is below `tol`, and otherwise the array itself.
///
/// A `tol` above 1 counts in machine epsilons.
#[op]
pub fn real_if_close(a: &Array, #[option(100.0)] tol: f64) -> Result<Array> {
    if !a.dtype().is_complex() {
        return Ok(a.clone());
    }
    let bound = if tol > 1.0 { tol * Format::of(a.dtype().real()).epsilon() } else { tol };
    let is_small = map([a], DType::Bool, |[z]| z.imag().abs().lt(bound))?;
    if is_small.all(..)?.item()? { crate::real(a) } else { Ok(a.clone()) }
}
