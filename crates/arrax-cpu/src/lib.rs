//! Runs arrax's [kernels](arrax_base::kernel) on the CPU.
//!
//! This crate sees addresses, dtypes and layouts. It knows nothing of arrays or gradients.

mod grid;

mod index;

mod isa;

mod loops;

mod math;

mod matmul;

mod memory;

mod operand;

mod pool;

mod shuffle;

mod sort;

#[cfg(test)]
mod sample;

use arrax_base::{Result, bail, kernel::Kernel};

pub use isa::instruction_set;
pub use memory::Allocation;
pub use operand::Operand;
pub use pool::thread_count;

/// Runs a kernel to its end.
///
/// # Safety
///
/// The operands must be as the kernel's documentation describes them. Every element of each must
/// be aligned and valid for the whole call, those of the inputs initialised. No other thread may
/// write to an input, or touch an output.
pub unsafe fn run(
    kernel: Kernel<'_>,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let _ = (inputs, outputs);
    match kernel {
        Kernel::Map(_) => bail!(Runtime, "no kernel"),

        Kernel::Reduce(_) => bail!(Runtime, "no kernel"),

        Kernel::Scan { .. } => bail!(Runtime, "no kernel"),

        Kernel::Softmax { .. } => bail!(Runtime, "no kernel"),

        // SAFETY: the caller vouches for the operands.
        Kernel::Gather(indexing) => unsafe { index::gather(indexing, inputs, outputs[0]) },
        // SAFETY: as above.
        Kernel::Scatter { indexing, combine } => unsafe {
            index::scatter(indexing, combine, inputs, outputs[0])
        },
        // SAFETY: as above.
        Kernel::Compress => unsafe { index::compress(inputs[0], inputs[1], outputs[0]) },
        // SAFETY: as above.
        Kernel::Nonzero => unsafe { index::nonzero(inputs[0], outputs[0]) },

        // SAFETY: the caller vouches for the operands.
        Kernel::Matmul => unsafe { matmul::run(&inputs[0], &inputs[1], &outputs[0]) },

        // SAFETY: the caller vouches for the operands.
        Kernel::Sort(order) => unsafe { sort::sort(order, inputs[0], outputs[0]) },
        // SAFETY: as above.
        Kernel::Partition { axis, ranks, positions } => unsafe {
            sort::partition(axis, ranks, positions, inputs[0], outputs[0])
        },
        // SAFETY: as above.
        Kernel::SearchSorted { right } => unsafe {
            sort::search_sorted(right, inputs[0], inputs[1], outputs[0])
        },
    }
}
