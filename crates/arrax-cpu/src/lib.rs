//! Runs arrax's [kernels](arrax_base::kernel) on the CPU.
//!
//! This crate sees addresses, dtypes and layouts. It knows nothing of arrays or gradients.

mod combining;
mod correlate;
mod driver;
mod faer_room;
mod fourier;
mod image;
mod index;
mod isa;
mod layers;
mod linalg;
mod loops;
mod map;
mod math;
mod matmul;
mod memory;
mod native;
mod one_pass;
mod operand;
mod pipeline;
mod pool;
mod random;
mod reduce;
mod resample;
#[cfg(test)]
mod sample;
mod scan;
mod sequence;
mod shuffle;
mod single;
mod softmax;
mod sort;
mod sparse;

use arrax_base::{Result, kernel::Kernel};

pub use isa::instruction_set;
pub use memory::{Allocation, check_room, empty_host_cache, memory_size};
pub use operand::Operand;
pub use pool::{prepare_for_forks, thread_count, use_one_thread};
pub use single::{SingleLoop, Stretch};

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
    match kernel {
        Kernel::Transfer => unreachable!("the CPU is not asked to"),

        // SAFETY: the contract is the same.
        Kernel::Sequence(calls) => unsafe { sequence::run(calls, inputs, outputs) },

        // SAFETY: the contract is the same.
        Kernel::Map(expr) => unsafe { map::map(expr, inputs, &outputs[0]) },

        // SAFETY: the contract is the same.
        Kernel::Reduce(spec) => unsafe { reduce::reduce(spec, inputs, &outputs[0]) },

        // SAFETY: the contract is the same.
        Kernel::Pipeline(stages) => unsafe { pipeline::pipeline(stages, inputs, outputs) },

        // SAFETY: the contract is the same.
        Kernel::Scan { function, axis } => unsafe {
            scan::scan(function, axis, &inputs[0], &outputs[0])
        },

        // SAFETY: the contract is the same.
        Kernel::Softmax { axis, log } => unsafe {
            softmax::softmax(axis, log, &inputs[0], &outputs[0])
        },

        // SAFETY: the contract is the same.
        Kernel::Fourier(fourier) => unsafe { fourier::run(fourier, &inputs[0], &outputs[0]) },
        // SAFETY: the contract is the same.
        Kernel::Correlate { lead } => unsafe { correlate::run(lead, inputs, &outputs[0]) },

        // SAFETY: the contract is the same.
        Kernel::Convolution(spec) => unsafe { image::convolution::run(spec, inputs, &outputs[0]) },
        // SAFETY: the contract is the same.
        Kernel::Pooling(spec) => unsafe { image::pooling::run(spec, inputs, &outputs[0]) },
        // SAFETY: the contract is the same.
        Kernel::Layer(layer) => unsafe { layers::run(layer, inputs, outputs) },
        // SAFETY: the contract is the same.
        Kernel::Detection(step) => unsafe { image::detection::run(step, inputs, &outputs[0]) },

        // SAFETY: the contract is the same.
        Kernel::Random(distribution, draw) => unsafe {
            random::run(distribution, draw, inputs, &outputs[0])
        },

        // SAFETY: the contract is the same.
        Kernel::Resample(how) => unsafe { resample::run(how, &inputs[0], &outputs[0]) },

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
        // SAFETY: as above.
        Kernel::Sparse(kernel) => unsafe { sparse::run(kernel, inputs, outputs) },
        // SAFETY: as above.
        Kernel::OnePass(pass) => unsafe { one_pass::run(pass, inputs, &outputs[0]) },
        // SAFETY: as above.
        Kernel::Linalg(routine) => unsafe { linalg::run(routine, inputs, outputs) },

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
