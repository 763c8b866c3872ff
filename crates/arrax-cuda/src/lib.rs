//! Runs arrax's [kernels](arrax_base::kernel) on NVIDIA GPUs.
//!
//! This crate sees addresses, dtypes and layouts. NVIDIA's libraries are loaded when they are first
//! needed, so one build serves machines with and without a GPU. Most kernels are printed as CUDA
//! source over the templates in `src/cuda`, and compiled by NVRTC.

mod api;
mod compile;
mod formula;
mod gpu;
mod kernels;
mod memory;
mod operand;
mod sequence;
mod session;
mod space;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use api::{driver::is_forked, set_package_folders};
pub use gpu::{Gpu, count, wait_for_all};
pub use kernels::{is_native, is_replayable};
pub use memory::Allocation;
pub use operand::Operand;

static ALLOWS_TF32: AtomicBool = AtomicBool::new(false);

/// Lets `float32` matrix products and convolutions round their factors to TF32, or forbids it.
/// Gives the earlier setting.
pub fn allow_tf32(is_allowed: bool) -> bool {
    ALLOWS_TF32.swap(is_allowed, Relaxed)
}

fn allows_tf32() -> bool {
    ALLOWS_TF32.load(Relaxed)
}
