use super::{Memo, StoredKernel};
use crate::{DType, Layout};

/// Maps and reductions in a row, each of which treats the rows of its first axis independently.
///
/// A device takes a few rows at a time through all stages, so that what one stage hands to the
/// next never leaves the cache. That fuses softmax, normalisation, and maps with several results.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The extent of the first axis of every place, which is not zero.
    pub rows: usize,
    /// The bytes in one row of each local.
    pub locals: Vec<usize>,
    /// In order. No stage reads what another row wrote, indexes the rows or reduces over them.
    pub stages: Vec<Stage>,
    /// What the device has learned from earlier runs.
    pub memo: Memo,
}

/// One kernel of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct Stage {
    /// A map or a reduction.
    pub kernel: StoredKernel,
    /// What it reads.
    pub inputs: Vec<Place>,
    /// What it writes.
    pub output: Place,
}

/// An operand of a [`Stage`].
#[derive(Clone, Debug)]
pub struct Place {
    /// The memory that it lies in.
    pub home: Home,
    /// The dtype of its elements.
    pub dtype: DType,
    /// Its elements, counted from the first one of its home.
    pub layout: Layout,
}

/// Memory of a [`Pipeline`]. Inputs and outputs are contiguous bytes; outputs may be read too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Home {
    Input(usize),
    Output(usize),
    /// Memory that the device provides, which needs to hold only the rows in hand.
    Local(usize),
}
