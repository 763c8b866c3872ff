use std::{any::Any, sync::OnceLock};

use super::{Place, StoredKernel};

/// Kernels that always run one after another, so that a GPU can replay them with one launch.
///
/// The operands are the contiguous bytes of the [homes](super::Home). Outputs may be read too.
#[derive(Debug)]
pub struct Sequence {
    /// The bytes in each local.
    pub locals: Vec<usize>,
    /// In order.
    pub calls: Vec<Call>,
    /// What the device has learned from earlier runs.
    pub memo: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// One kernel of a [`Sequence`].
#[derive(Debug)]
pub struct Call {
    /// Any that does the same in each run and finds no errors.
    pub kernel: StoredKernel,
    /// What it reads.
    pub inputs: Vec<Place>,
    /// What it writes.
    pub outputs: Vec<Place>,
    /// The locals that no later call uses.
    pub spent: Vec<usize>,
}
