//! Kernels that own their parameters, to be run later or many times.

use std::sync::Arc;

use super::{Binary, Expr, Indexing, Kernel, Pipeline, Reduce, Reduction, Sequence};
use crate::{Shape, layout::AxisList};

/// A [`Kernel`] that borrows nothing.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum StoredKernel {
    Map(Expr),
    Reduce(StoredReduce),
    Gather {
        axes: AxisList,
        place: usize,
    },
    Scatter {
        axes: AxisList,
        place: usize,
        combine: Option<Binary>,
    },
    Partition {
        axis: usize,
        ranks: Vec<usize>,
        positions: bool,
    },
    Pipeline(Pipeline),
    Sequence(Arc<Sequence>),
    /// A kernel that had nothing to borrow.
    Plain(Kernel<'static>),
}

/// A [`Reduce`] that borrows nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct StoredReduce {
    pub shape: Shape,
    pub terms: Expr,
    pub reduction: Reduction,
    pub finish: Option<Expr>,
}

impl From<Kernel<'_>> for StoredKernel {
    fn from(kernel: Kernel<'_>) -> Self {
        Self::Plain(match kernel {
            Kernel::Map(expr) => return Self::Map(expr.clone()),
            Kernel::Reduce(Reduce { shape, terms, reduction, finish }) => {
                let (shape, terms, finish) = (shape.into(), terms.clone(), finish.cloned());
                return Self::Reduce(StoredReduce { shape, terms, reduction, finish });
            }
            Kernel::Gather(Indexing { axes, place }) => {
                return Self::Gather { axes: axes.into(), place };
            }
            Kernel::Scatter { indexing: Indexing { axes, place }, combine } => {
                return Self::Scatter { axes: axes.into(), place, combine };
            }
            Kernel::Partition { axis, ranks, positions } => {
                return Self::Partition { axis, ranks: ranks.into(), positions };
            }
            Kernel::Pipeline(pipeline) => return Self::Pipeline(pipeline.clone()),
            Kernel::Sequence(sequence) => return Self::Sequence(sequence.clone()),
            Kernel::Transfer => Kernel::Transfer,
            Kernel::Scan { function, axis } => Kernel::Scan { function, axis },
            Kernel::Compress => Kernel::Compress,
            Kernel::Nonzero => Kernel::Nonzero,
            Kernel::Matmul => Kernel::Matmul,
            Kernel::Sparse(sparse) => Kernel::Sparse(sparse),
            Kernel::OnePass(pass) => Kernel::OnePass(pass),
            Kernel::Linalg(factorisation) => Kernel::Linalg(factorisation),
            Kernel::Softmax { axis, log } => Kernel::Softmax { axis, log },
            Kernel::Fourier(fourier) => Kernel::Fourier(fourier),
            Kernel::Correlate { lead } => Kernel::Correlate { lead },
            Kernel::Convolution(convolution) => Kernel::Convolution(convolution),
            Kernel::Pooling(pooling) => Kernel::Pooling(pooling),
            Kernel::Layer(layer) => Kernel::Layer(layer),
            Kernel::Detection(step) => Kernel::Detection(step),
            Kernel::Random(distribution, draw) => Kernel::Random(distribution, draw),
            Kernel::Resample(how) => Kernel::Resample(how),
            Kernel::Sort(sort) => Kernel::Sort(sort),
            Kernel::SearchSorted { right } => Kernel::SearchSorted { right },
        })
    }
}

impl StoredKernel {
    /// The kernel, ready to run.
    pub fn as_kernel(&self) -> Kernel<'_> {
        match self {
            Self::Map(expr) => Kernel::Map(expr),
            Self::Reduce(StoredReduce { shape, terms, reduction, finish }) => {
                Kernel::Reduce(Reduce {
                    shape,
                    terms,
                    reduction: *reduction,
                    finish: finish.as_ref(),
                })
            }
            Self::Gather { axes, place } => Kernel::Gather(Indexing { axes, place: *place }),
            Self::Scatter { axes, place, combine } => {
                Kernel::Scatter { indexing: Indexing { axes, place: *place }, combine: *combine }
            }
            Self::Partition { axis, ranks, positions } => {
                Kernel::Partition { axis: *axis, ranks, positions: *positions }
            }
            Self::Pipeline(pipeline) => Kernel::Pipeline(pipeline),
            Self::Sequence(sequence) => Kernel::Sequence(sequence),
            Self::Plain(kernel) => *kernel,
        }
    }
}
