use super::{Memo, Place, StoredKernel};

/// Kernels that always run one after another, so that a device can prepare them once and be asked
/// for them all at once.
///
/// The operands are the contiguous bytes of the [homes](super::Home). Outputs may be read too.
#[derive(Debug)]
pub struct Sequence {
    /// The bytes in each local, in the order of their first use.
    pub locals: Vec<usize>,
    /// In order.
    pub calls: Vec<Call>,
    /// What the device has learned from earlier runs.
    pub memo: Memo,
}

/// One kernel of a [`Sequence`].
#[derive(Debug)]
pub struct Call {
    /// Any that does the same in each run. On a GPU it must find no errors.
    pub kernel: StoredKernel,
    /// The operator that it came from, for errors.
    pub operator: Option<&'static str>,
    /// What it reads.
    pub inputs: Vec<Place>,
    /// What it writes.
    pub outputs: Vec<Place>,
    /// The locals that no later call uses, each once.
    pub spent: Vec<usize>,
}
