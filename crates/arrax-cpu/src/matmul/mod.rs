//! Matrix products.
//!
//! [`small`] computes products of a few terms in plain loops. For the rest, a [`plan`] picks a
//! method and the block sizes, [`blocked`] deals out tasks, and a [`worker`] walks the blocks of
//! each. None of them knows an element type: a [`mod@format`] converts each dtype to one of four,
//! and an [`engine`] holds the SIMD loops for those.

mod batch;
mod blocked;
mod dot;
mod engine;
mod format;
mod matrix;
mod number;
mod pack;
mod plan;
mod small;
#[cfg(test)]
mod tests;
mod tile;
mod worker;

use arrax_base::Result;

use self::{batch::Batch, matrix::Product};
pub(crate) use self::{
    engine::{load, store},
    format::Format,
    matrix::Matrix,
};
use crate::{Operand, pool};

/// Runs [`Kernel::Matmul`](arrax_base::kernel::Kernel::Matmul).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn run(left: &Operand<'_>, right: &Operand<'_>, out: &Operand<'_>) -> Result<()> {
    if out.layout.shape().contains(&0) {
        return Ok(());
    }
    let mut batch = Batch::single(Product::first_of(left, right, out));
    if out.layout.rank() > 2 {
        batch.repeat_over(left, right, out);
    }
    // SAFETY: the batch names the elements of the operands, for which the caller vouches.
    unsafe {
        if small::try_multiply(&batch, out.dtype) {
            return Ok(());
        }
        let format = Format::of(out.dtype);
        blocked::multiply(batch, format, &*engine::current(format.lane), pool::thread_count())
    }
}
