//! Layers of networks whose steps are too short to share among threads one by one. A task takes
//! its part through all of them while it is in cache.

mod attention;
mod recurrence;
mod standardize;

use std::slice;

use arrax_base::{DType, Result, kernel::Layer};

use crate::{Operand, math::Float, matmul::Matrix};

/// Runs [`Kernel::Layer`](arrax_base::kernel::Kernel::Layer), under the contract of [`crate::run`].
pub(crate) unsafe fn run(
    layer: Layer,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    unsafe fn of<T: Float>(
        layer: Layer,
        inputs: &[Operand<'_>],
        outputs: &[Operand<'_>],
    ) -> Result<()> {
        // SAFETY: the contract is the same, and `T` is the operands' type.
        unsafe {
            match layer {
                Layer::Attention { causal } => attention::run::<T>(causal, inputs, outputs),
                Layer::Recurrence(cell) => recurrence::run::<T>(cell, inputs, outputs),
                Layer::Standardize { eps } => standardize::run::<T>(eps, inputs, outputs),
            }
        }
    }
    // SAFETY: the contract is the same.
    unsafe {
        match outputs[0].dtype {
            DType::Float32 => of::<f32>(layer, inputs, outputs),
            _ => of::<f64>(layer, inputs, outputs),
        }
    }
}

/// A dense row of initialised elements, which nothing else may touch during `'a`.
#[inline(always)]
unsafe fn row_mut<'a, T>(matrix: &Matrix, row: usize) -> &'a mut [T] {
    // SAFETY: the caller vouches for the row.
    unsafe { slice::from_raw_parts_mut(matrix.at(row, 0), matrix.columns) }
}

/// A dense row of initialised elements, which nothing may write to during `'a`.
#[inline(always)]
unsafe fn row<'a, T>(matrix: &Matrix, row: usize) -> &'a [T] {
    // SAFETY: the caller vouches for the row.
    unsafe { slice::from_raw_parts(matrix.at(row, 0), matrix.columns) }
}
