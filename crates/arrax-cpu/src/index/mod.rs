//! Reads and writes the elements that integer arrays or masks pick out.
//!
//! Every kernel here works on blocks of *picks*. It first turns indices or mask bits into byte
//! offsets, which are private and checked, and then moves the *subarray* that each offset names.
//! So nothing that happens to the indices meanwhile can lead outside an operand.

mod combine;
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

pub(crate) use mask::{compress, nonzero};
use picks::Picks;
use transfer::{Action, Transfer};

use crate::{Operand, pool};

/// The picks in a block. Their offsets stay in the first-level cache.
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
    // SAFETY: the caller vouches for the operands.
    let (picks, subarray) = unsafe { Picks::new(indexing, source, indices, out)? };
    let (count, elements, width) = (picks.count(), subarray.size(), out.dtype.size());
    if count * elements == 0 {
        return picks.check();
    }
    let transfer = Transfer::new(Action::Read, source, out, &subarray);
    let piece = elements.min(TASK_BYTES / width);
    let (pieces, group) = (elements.div_ceil(piece), TASK_BYTES / (piece * width).max(PICK_BYTES));
    pool::for_each(count.div_ceil(group) * pieces, &|task| {
        let (first, start) = (task / pieces * group, task % pieces * piece);
        picks.blocks(first..count.min(first + group), &mut |block| {
            // SAFETY: the block holds checked offsets, and each task has its own part of the output.
            unsafe { transfer.apply(block, start..elements.min(start + piece)) }
        });
    });
    picks.outcome()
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
    // SAFETY: the caller vouches for the operands.
    let (picks, subarray) = unsafe { Picks::new(indexing, out, indices, values)? };
    picks.check()?;
    let (count, elements) = (picks.count(), subarray.size());
    if count == 0 || elements == 0 {
        return Ok(());
    }
    let transfer =
        Transfer::new(combine.map_or(Action::Write, Action::Combine), out, values, &subarray);
    let bytes = elements * out.dtype.size();
    let tasks = (count.saturating_mul(bytes.max(PICK_BYTES)) / TASK_BYTES).max(1);

    // Each element of the output has one owner, who makes all its updates in order.
    let (lanes, owners) = (picks.lanes(), tasks.min(pool::thread_count()));
    if lanes >= owners || bytes < SHARED_SCATTER_BYTES {
        let group = lanes.div_ceil(tasks) * (count / lanes);
        pool::for_each(count.div_ceil(group), &|task| {
            picks.blocks(task * group..count.min((task + 1) * group), &mut |block| {
                // SAFETY: the block holds checked offsets, and lanes share no element.
                unsafe { transfer.apply(block, 0..elements) }
            });
        });
    } else {
        pool::for_each(owners, &|owner| {
            picks.blocks(0..count, &mut |block| {
                // SAFETY: the block holds checked offsets, and each offset has one owner.
                unsafe { transfer.apply_share(block, owner, owners) }
            });
        });
    }
    picks.outcome()
}
