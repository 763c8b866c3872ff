//! The vocabulary: everything that a device can be asked to do.
//!
//! A kernel reads strided inputs and fills strided outputs whose shapes and dtypes the caller has
//! already checked. Any extent may be zero unless a kernel says otherwise. No output names an
//! element twice, and none overlaps an input, but for the case that [`Kernel::Map`] allows.
//! Results depend on the operands and the instruction set, never on the number of threads.

mod detection;
mod expr;
mod function;
mod layer;
mod linalg;
mod memo;
mod one_pass;
mod pipeline;
mod random;
mod resample;
mod sequence;
mod sparse;
mod stored;
mod window;

pub use detection::Detection;
pub use expr::{Expr, Node, NodeId, Op};
pub use function::{Binary, Unary};
pub use layer::{Layer, Recurrence};
pub use linalg::Linalg;
pub use memo::Memo;
pub use one_pass::OnePass;
pub use pipeline::{Home, Pipeline, Place, Stage};
pub use random::{Distribution, Draw};
pub use resample::{Filter, Resample, Taps};
pub use sequence::{Call, Sequence};
pub use sparse::Sparse;
pub use stored::{StoredKernel, StoredReduce};
pub use window::{Convolution, Divisor, Factor, Pool, Pooling, Sliding, Window};

/// One unit of work for a device.
#[derive(Clone, Copy, Debug)]
pub enum Kernel<'a> {
    /// Evaluates an expression at every index of the one output, to which the inputs broadcast.
    /// An input may be the very elements of the output, index for index.
    Map(&'a Expr),
    /// Evaluates an expression over a shape and combines it along some axes.
    Reduce(Reduce<'a>),
    /// Runs several maps and reductions, a block of rows at a time.
    Pipeline(&'a Pipeline),
    /// Runs several kernels in order. Only a GPU is asked to.
    Sequence(&'a std::sync::Arc<Sequence>),
    /// Copies the input to an output of its shape and dtype, and without gaps, on another device.
    /// It is the one kernel that has two, and it belongs to neither.
    Transfer,
    /// Running fold along `axis`, in order, of the input cast to the output's dtype.
    Scan {
        /// A function that returns its operands' dtype.
        function: Binary,
        /// The axis to run along.
        axis: usize,
    },
    /// Reads `[source, indices..]` and fills the output with the elements indexed.
    Gather(Indexing<'a>),
    /// Reads `[values, indices..]` and updates the elements of the output that they index, in
    /// row-major order of the indices. The values broadcast to the shape that a gather would
    /// have. After an error the output is unchanged.
    Scatter {
        /// The elements to update.
        indexing: Indexing<'a>,
        /// Gives the new element from the old one and the value; without it the value replaces.
        combine: Option<Binary>,
    },
    /// Reads `[source, mask]`, where the mask has the shape of the source's leading axes, and
    /// lists the selected subarrays along the output's first axis. A mask that does not select as
    /// many as the output holds is an error.
    Compress,
    /// Reads a mask of `n` axes and fills an `int64` output of shape `(n, count)` with the indices
    /// of its true elements, in row-major order. A wrong count is an error.
    Nonzero,
    /// Multiplies `(.., m, k)` by `(.., k, n)` into `(.., m, n)`, all of one dtype. The leading
    /// axes of the inputs broadcast to the output's.
    Matmul,
    /// Works on a sparse matrix.
    Sparse(Sparse),
    /// Does in one pass what is otherwise composed.
    OnePass(OnePass),
    /// Factors each matrix of a stack.
    Linalg(Linalg),
    /// `exp(x)` over its sum along `axis`, for one floating-point dtype.
    Softmax {
        /// The axis to normalise along.
        axis: usize,
        /// Whether to give the logarithm of the result.
        log: bool,
    },
    /// The discrete Fourier transform of each lane along an axis.
    Fourier(Fourier),
    /// Reads `[signal, taps]`, which are not empty, and gives along the last axis the sum of
    /// `signal[i + k - lead] * taps[k]` over each `k` for which both exist. All have the same
    /// leading axes and one dtype: `float32`, `float64` or `int64`. The output is row-major.
    Correlate {
        /// How far the taps start before the signal, for the first result.
        lead: isize,
    },
    /// A convolution of images with filters, or one of its gradients.
    Convolution(Convolution),
    /// Combines the elements in each window of some images, or finds a gradient of that.
    Pooling(Pooling),
    /// Runs a whole layer of a network.
    Layer(Layer),
    /// A search or a greedy choice among regions of images.
    Detection(Detection),
    /// Resizes images of `uint8`, `float32` or `float64`, which have at least one row and one
    /// column, into a row-major output. Integers are rounded to the nearest that fits.
    Resample(Resample),
    /// Fills the output with random numbers.
    Random(Distribution, Draw),
    /// Orders each lane along `axis`, with NaN as the greatest value.
    Sort(Sort),
    /// Rearranges each lane along `axis` so that each of the `ranks` holds what [`Kernel::Sort`]
    /// would put there, with nothing greater before it and nothing less after it. The expected
    /// time is linear for a fixed number of ranks.
    Partition {
        /// The axis to rearrange along.
        axis: usize,
        /// Places along the axis, in strictly increasing order.
        ranks: &'a [usize],
        /// Whether to give `int64` positions, not values.
        positions: bool,
    },
    /// Reads `[sorted, values]`, of one dtype, and gives for each value the `int64` position in
    /// the one-axis `sorted` where inserting it keeps the order of [`Kernel::Sort`].
    SearchSorted {
        /// Whether to give the position after equal elements, not before them.
        right: bool,
    },
}

/// A reduction. The output has the rank of `shape`, with extent 1 along the reduced axes.
#[derive(Clone, Copy, Debug)]
pub struct Reduce<'a> {
    /// The shape that the inputs broadcast to. It is not empty.
    pub shape: &'a [usize],
    /// The terms to combine, never in a 16-bit float.
    pub terms: &'a Expr,
    /// How to combine them.
    pub reduction: Reduction,
    /// Gives the output from its one input, the combined terms. Without it they are stored as is.
    pub finish: Option<&'a Expr>,
}

/// A way to combine many terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Folds with a [reorderable](Binary::is_reorderable) function. The rounding error of a sum
    /// grows with the logarithm of the count, along any axis.
    Fold(Binary),
    /// The row-major position among the reduced axes, as `int64`, of the first NaN or else the
    /// first greatest term.
    ArgMax,
    /// As [`Self::ArgMax`], for the least term.
    ArgMin,
    /// The sum of the squared distances of inexact terms from their mean, in their real dtype.
    Spread,
}

impl Reduction {
    /// The dtype of the result for terms of `dtype`.
    pub const fn result(self, dtype: crate::DType) -> crate::DType {
        match self {
            Self::Fold(_) => dtype,
            Self::ArgMax | Self::ArgMin => crate::DType::Int64,
            Self::Spread => dtype.real(),
        }
    }
}

/// The elements that integer arrays pick out.
///
/// The index arrays are `int64` and broadcast together. A negative index counts from the end; one
/// out of range is an `Index` error that names it, its axis and the extent. The picked elements
/// form an array with the axes that are not indexed, and the shape of the indices among them.
#[derive(Clone, Copy, Debug)]
pub struct Indexing<'a> {
    /// For each index array, the axis that it indexes, in increasing order. There is at least one.
    pub axes: &'a [usize],
    /// How many of the other axes come before the shape of the indices.
    pub place: usize,
}

/// A Fourier transform, in the single or double precision that the input and the output share.
///
/// Each lane of the input is cut short or padded with zeros to what the transform takes. A real
/// input goes forward, to `length` frequencies or to the first `length / 2 + 1`, as the output has
/// room. A real output is the inverse of the latter. Otherwise both have `length` complex numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fourier {
    /// The axis to transform along. The other extents of the input and the output are equal.
    pub axis: usize,
    /// The number of points in the signal, at least 1.
    pub length: usize,
    /// Whether the exponent is positive, not negative.
    pub inverse: bool,
    /// The factor that the sums are multiplied by.
    pub scale: f64,
}

/// An ordering of lanes. The output may be shorter than the input along `axis`, and then gets the
/// start of each ordered lane at the cost of a selection, not of a whole sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    /// The axis to order along.
    pub axis: usize,
    /// Whether the greatest value comes first.
    pub descending: bool,
    /// Whether to give `int64` positions, not values. Equal values keep their order.
    pub positions: bool,
}
