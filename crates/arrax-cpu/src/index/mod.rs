//! Reads and writes the elements that integer arrays or masks pick out.
//!
//! Each index, or true element of a mask, is a *pick* of a *subarray* of the *indexed* operand.
//! The other operand, the *listed* one, has those subarrays in order. An index is read once, and
//! checked before it is used, so nothing that happens to it meanwhile can lead out of bounds.

mod bounds;
mod combine;
mod line;
mod mask;
mod packed;
mod picks;
#[cfg(test)]
mod tests;
mod transfer;

use arrax_base::{
    Result,
    kernel::{Binary, Indexing},
};

use self::{
    bounds::{changed_indices, check},
    combine::Combiner,
    line::Line,
    picks::Picks,
    transfer::Action,
};
use crate::{Operand, pool};
pub(crate) use mask::{compress, nonzero};

/// The most picks whose offsets are listed at a time. They stay in the L1 cache.
const BLOCK: usize = 512;

/// The bytes that one task moves, counting each pick as [`PICK_BYTES`] at least.
const TASK_BYTES: usize = 128 << 10;
const PICK_BYTES: usize = 16;

/// Threads that scatter each read all the indices, which pays only for subarrays of this size.
const SHARED_SCATTER_BYTES: usize = 64;

/// Runs [`Kernel::Gather`](arrax_base::kernel::Kernel::Gather).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn gather(
    indexing: Indexing<'_>,
    inputs: &[Operand<'_>],
    out: Operand<'_>,
) -> Result<()> {
    let (source, indices) = (inputs[0], &inputs[1..]);
    // SAFETY: the caller vouches for the operands, and each task has its own part of the output.
    unsafe {
        if let Some(line) = Line::of_vectors(source, indices[0], out)
            && line.len <= TASK_BYTES / PICK_BYTES
            && Line::copier(true, out.dtype.size()).is_some_and(|copy| copy(&line))
        {
            return Ok(());
        }
        let Some(picks) = Picks::new(Action::Read, indexing, source, indices, out)? else {
            return check(indexing, source, indices);
        };
        let (tiles, runs) = (picks.tiles(), picks.transfer.runs());
        let tasks = picks.bytes().div_ceil(TASK_BYTES);
        let (tile_step, run_step) = (tiles.div_ceil(tasks), runs.div_ceil(tasks.div_ceil(tiles)));
        let pieces = runs.div_ceil(run_step);
        pool::for_each(tiles.div_ceil(tile_step) * pieces, &|task| {
            let (tile, run) = (task / pieces * tile_step, task % pieces * run_step);
            picks.apply(tile..tiles.min(tile + tile_step), run..runs.min(run + run_step));
        });
        picks.outcome()
    }
}

/// Runs [`Kernel::Scatter`](arrax_base::kernel::Kernel::Scatter).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn scatter(
    indexing: Indexing<'_>,
    combine: Option<Binary>,
    inputs: &[Operand<'_>],
    out: Operand<'_>,
) -> Result<()> {
    let (values, indices) = (inputs[0], &inputs[1..]);
    // SAFETY: the caller vouches for the operands. Each element of the output belongs to one task,
    // which makes all its updates in order.
    unsafe {
        check(indexing, out, indices)?;
        if let Some(line) = Line::of_vectors(out, indices[0], values)
            && let Some(update) = combine.map_or_else(
                || Line::copier(false, out.dtype.size()),
                |function| Combiner::new(function, out.dtype).line_loop(),
            )
        {
            return if update(&line) { Ok(()) } else { Err(changed_indices()) };
        }
        let Some(picks) = Picks::new(
            combine.map_or(Action::Write, Action::Combine),
            indexing,
            out,
            indices,
            values,
        )?
        else {
            return Ok(());
        };
        let (tiles, slabs, tasks) =
            (picks.tiles(), picks.slabs(), picks.bytes().div_ceil(TASK_BYTES));
        let owners = tasks.min(pool::thread_count());
        if slabs >= owners || picks.transfer.bytes() < SHARED_SCATTER_BYTES {
            let step = slabs.div_ceil(tasks) * (tiles / slabs);
            pool::for_each(tiles.div_ceil(step), &|task| {
                picks.apply(task * step..tiles.min((task + 1) * step), 0..picks.transfer.runs());
            });
        } else {
            pool::for_each(owners, &|owner| picks.apply_share(owner, owners));
        }
        picks.outcome()
    }
}
