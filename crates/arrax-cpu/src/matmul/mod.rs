//! Matrix products.
//!
//! [`small`] computes products of a few terms in plain loops. For the rest, a [`plan`] picks a
//! method and the block sizes, [`blocked`] deals out tasks, and a [`worker`] walks the blocks of
//! each. None of them knows an element type: a [`mod@format`] converts each dtype to one of four,
//! and an [`engine`] holds the SIMD loops for those. Other kernels reach its tiles by a [`Tiler`].

mod batch;
mod blocked;
mod dot;
mod engine;
mod format;
mod matrix;
mod number;
mod pack;
mod plan;
mod rows;
mod small;
mod symmetric;
#[cfg(test)]
mod tests;
mod tile;
mod tiler;
mod worker;

use arrax_base::Result;

use self::{batch::Batch, matrix::Product};
pub(crate) use self::{
    engine::{load, store},
    format::Format,
    matrix::{Matrix, blocks},
    pack::Panels,
    tiler::Tiler,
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
        let engine = engine::current(format.lane);
        if batch.len() == 1 && dot::needs_no_plan(&batch.first, format, engine.lanes()) {
            engine.dots(&batch.first, false);
            return Ok(());
        }
        if small::try_vectors(&batch, format, &*engine) {
            return Ok(());
        }
        let multiply = |batch| blocked::multiply(batch, format, &*engine, pool::thread_count());
        if symmetric::suits(&batch.first) && batch.len() == 1 {
            return symmetric::multiply(batch.first, out.dtype.size(), &|part| {
                multiply(Batch::single(part))
            });
        }
        multiply(batch)
    }
}
