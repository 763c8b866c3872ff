//! Each kernel of the vocabulary as launches. The files here fill the structs of those in `cuda/`.

mod convolution;
mod fused;
mod index;
mod matmul;
mod pipeline;
mod random;
mod scan;
mod sort;
mod window;

use arrax_base::{
    Layout, Result, Scalar, bail, ensure,
    kernel::{Distribution, Expr, Kernel, Sort},
};

use crate::{
    Allocation, Operand, sequence,
    session::{Session, Temporary},
};

/// What a GPU keeps for its kernels, each made when it is first needed.
#[derive(Default)]
pub(crate) struct Libraries {
    blas: Option<matmul::Blas>,
    dnn: Option<convolution::Dnn>,
    /// Pinned memory in which a kernel tells the host what it has found.
    flags: Option<Allocation>,
}

/// Whether a GPU runs the kernel. For any other, the operands have to be taken to the host.
pub fn is_native(kernel: Kernel<'_>) -> bool {
    use Distribution::{Integer, Normal, OpenUniform, SmallInteger, Uniform};
    is_replayable(kernel)
        || matches!(
            kernel,
            Kernel::Gather(_)
                | Kernel::Scatter { .. }
                | Kernel::Compress
                | Kernel::Nonzero
                | Kernel::Sequence(_)
                | Kernel::Random(Uniform | OpenUniform | Normal | Integer | SmallInteger { .. }, _)
        )
}

/// Whether the kernel may be part of a [`Kernel::Sequence`]: it is the same in every run, and the
/// host need not look at what it finds.
pub fn is_replayable(kernel: Kernel<'_>) -> bool {
    matches!(
        kernel,
        Kernel::Map(_)
            | Kernel::Reduce(_)
            | Kernel::Pipeline(_)
            | Kernel::Softmax { .. }
            | Kernel::Scan { .. }
            | Kernel::Matmul
            | Kernel::Convolution(_)
            | Kernel::Pooling(_)
            | Kernel::Correlate { .. }
            | Kernel::Sort(_)
            | Kernel::Partition { .. }
            | Kernel::SearchSorted { .. }
    )
}

pub(crate) fn run(
    session: &mut Session,
    kernel: Kernel<'_>,
    inputs: &[Operand],
    outputs: &[Operand],
) -> Result<()> {
    for Operand { address, dtype, .. } in inputs.iter().chain(outputs) {
        ensure!(
            address.is_multiple_of(dtype.size() as u64),
            Value,
            "a GPU cannot read {dtype} at address {address:#x}, which is not aligned; copy first"
        );
    }
    let output = &outputs[0];
    match kernel {
        // These have errors to find even if there is no result.
        Kernel::Gather(indexing) => index::gather(session, indexing, inputs, output),
        Kernel::Scatter { indexing, combine } => {
            index::scatter(session, indexing, combine, inputs, output)
        }
        Kernel::Compress => index::compress(session, &inputs[0], &inputs[1], output),
        Kernel::Nonzero => index::nonzero(session, &inputs[0], output),
        _ if outputs.iter().all(|output| output.layout.size() == 0) => Ok(()),

        Kernel::Map(expr) => fused::map(session, expr, inputs, output),
        Kernel::Reduce(reduce) => fused::reduce(session, reduce, inputs, output),
        Kernel::Pipeline(stages) => {
            let firsts = |operands: &[Operand]| operands.iter().map(Operand::first).collect();
            let [inputs, outputs]: [Vec<_>; 2] = [inputs, outputs].map(firsts);
            pipeline::run(session, stages, &inputs, &outputs)
        }
        Kernel::Sequence(calls) => sequence::run(session, calls, inputs, outputs),
        Kernel::Softmax { axis, log } => pipeline::softmax(session, axis, log, &inputs[0], output),
        Kernel::Scan { function, axis } => scan::run(session, function, axis, &inputs[0], output),
        Kernel::Matmul => matmul::run(session, &inputs[0], &inputs[1], output),
        Kernel::Convolution(own) => convolution::run(session, own, inputs, output),
        Kernel::Pooling(pooling) => window::pool(session, pooling, inputs, output),
        Kernel::Correlate { lead } => window::correlate(session, lead, inputs, output),
        Kernel::Random(distribution, draw) => {
            random::run(session, distribution, draw, inputs, output)
        }
        Kernel::Sort(order) => sort::sort(session, order, &inputs[0], output),
        Kernel::Partition { axis, positions, .. } => {
            sort::sort(session, Sort { axis, descending: false, positions }, &inputs[0], output)
        }
        Kernel::SearchSorted { right } => sort::search(session, right, inputs, output),
        other => bail!(Runtime, "a GPU has no kernel for {other:?}"),
    }
}

/// Copies elements, which broadcast to a target that has some.
fn copy(session: &mut Session, source: &Operand, target: &Operand) -> Result<()> {
    let conversion = Expr::conversion(source.dtype, target.dtype);
    fused::map(session, &conversion, std::slice::from_ref(source), target)
}

fn fill_with_zeros(session: &mut Session, target: &Operand) -> Result<()> {
    let mut zero = Expr::default();
    zero.constant(Scalar::Int(0), target.dtype);
    fused::map(session, &zero, &[], target)
}

/// Whether an operand has the strides of a layout without gaps, wherever they matter.
fn lies_as(operand: &Operand, layout: &Layout) -> bool {
    let is_same = |axis| operand.layout.strides()[axis] == layout.strides()[axis];
    operand.shape() == layout.shape()
        && (0..layout.rank()).all(|axis| layout.shape()[axis] == 1 || is_same(axis))
}

/// An operand, which is not empty, in a layout without gaps: itself, or else a copy.
fn packed(session: &mut Session, operand: &Operand, layout: Layout) -> Result<Temporary> {
    if lies_as(operand, &layout) {
        return Ok(operand.view(|own| layout.with_offset(own.offset())).into());
    }
    let temporary = session.temporary(layout, operand.dtype)?;
    copy(session, operand, &temporary)?;
    Ok(temporary)
}

fn row_major(shape: &[usize]) -> Layout {
    Layout::contiguous(shape.into())
}
