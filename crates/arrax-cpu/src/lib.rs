//! Runs arrax's [kernels](arrax_base::kernel) on the CPU.
//!
//! This crate sees addresses, dtypes and layouts. It knows nothing of arrays or gradients.

mod isa;

mod loops;

mod math;

mod matmul;

mod memory;

mod operand;

mod pool;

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

        Kernel::Gather(_) | Kernel::Scatter { .. } | Kernel::Compress | Kernel::Nonzero => {
            bail!(Runtime, "no kernel")
        }

        // SAFETY: the caller vouches for the operands.
        Kernel::Matmul => unsafe { matmul::run(&inputs[0], &inputs[1], &outputs[0]) },

        Kernel::Sort(_) | Kernel::SearchSorted { .. } => bail!(Runtime, "no kernel"),
    }
}
