//! The operators, a file or a folder for each family, with the primitives that the family needs.

mod assemble;
mod axes;
mod bits;
mod calculus;
mod convert;
mod correlate;
mod create;
mod diagonals;
mod edit;
mod einsum;
pub(crate) mod elementwise;
pub mod fft;
mod grids;
pub(crate) mod histogram;
pub mod image;
pub(crate) mod index;
mod internal;
mod interpolate;
pub(crate) mod join;
pub mod linalg;
mod memory;
pub mod npx;
mod pad;
mod partition;
mod polynomial;
mod product;
pub mod random;
pub(crate) mod reduce;
mod repeat;
mod scan;
mod sets;
mod shape;
mod sort;
mod statistics;
pub mod stride_tricks;
mod transfer;
pub mod ufunc;
mod unique;
mod vector;
mod windows;

pub use assemble::*;
pub use axes::*;
pub use bits::*;
pub use calculus::*;
pub use convert::*;
pub use correlate::*;
pub use create::*;
pub use diagonals::*;
pub use edit::*;
pub use einsum::*;
pub use elementwise::functions::*;
pub use grids::*;
pub use histogram::*;
pub use index::functions::*;
pub use interpolate::*;
pub use join::*;
pub use memory::*;
pub use pad::*;
pub use partition::*;
pub use polynomial::*;
pub use product::*;
pub use reduce::functions::*;
pub use repeat::*;
pub use scan::*;
pub use sets::*;
pub use shape::*;
pub use sort::*;
pub use statistics::*;
pub use unique::*;
pub use vector::*;
pub use windows::*;

use arrax_base::Tuple;

use crate::{Array, Casting, DType, Result, ensure};

/// Finishes an operator that has an `out` parameter: the result, or `out` with a copy of it.
#[inline]
pub(crate) fn deliver(result: Array, out: Option<&Array>) -> Result<Array> {
    let Some(out) = out else { return Ok(result.into_scalar()) };
    ensure!(
        out.shape() == result.shape(),
        Value,
        "`out` has shape {}, but the result has shape {}",
        Tuple(out.shape()),
        Tuple(result.shape())
    );
    check_cast("the result", result.dtype(), out.dtype(), Casting::SameKind)?;
    out.assign(result)?;
    Ok(out.clone())
}

/// Refuses a conversion that `casting` does not allow.
#[inline]
pub(crate) fn check_cast(what: &str, from: DType, to: DType, casting: Casting) -> Result<()> {
    ensure!(
        from.can_cast(to, casting),
        Type,
        "cannot cast {what} from {from} to {to} with casting rule '{casting}'"
    );
    Ok(())
}
