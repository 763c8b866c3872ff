use super::Binary;
use crate::DType;

/// One pass that does the work of an operator's several kernels. Only the CPU is asked to, and
/// only if no transform follows the operands. They and the output are all row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnePass {
    /// Reads `[table, indices]`, and gathers along the first axis as
    /// [`Kernel::Gather`](super::Kernel::Gather) does. See [`Self::looks_up`].
    LookUp,
    /// Reads `[slots]` and counts, as `int64`, how often each place of the output occurs. With
    /// `[slots, weights]` it sums those, which are `float64`. The slots are `int64` or
    /// [narrow](Self::is_narrow), and one that is no place is an error.
    Tally,
    /// As [`Self::Tally`], for `float64` `[values, edges]` and any weights. A value's slot is the
    /// number of edges up to it, but one less on the last edge.
    Histogram,
    /// Reads `float64` `[x, xp, fp, left, right]`, of which the last two are single numbers, and
    /// gives what `interp` does.
    Interpolate,
    /// Reads `[values, starts]`, and folds the middle one of three axes from each `int64` start to
    /// the next, or else takes the one element. See [`Self::folds`].
    Segments(Binary),
    /// Reads any number of arrays of one dtype, and lays their elements end to end.
    Join,
    /// Reads bytes, and packs whether each is not zero into bits, lane by lane along the last axis.
    PackBits {
        /// Whether the least significant bit comes first.
        little: bool,
    },
}

impl OnePass {
    /// Whether indices of a dtype other than `int64` are read as they are.
    pub const fn is_narrow(indices: DType) -> bool {
        matches!(indices, DType::UInt8 | DType::UInt16 | DType::Int32)
    }

    /// Whether [`Self::LookUp`] takes such indices, for rows of so many bytes.
    pub const fn looks_up(indices: DType, row_bytes: usize) -> bool {
        Self::is_narrow(indices) && matches!(row_bytes, 1..=4 | 8)
    }

    /// Whether [`Self::Segments`] takes a function and a dtype.
    pub const fn folds(function: Binary, dtype: DType) -> bool {
        matches!(function, Binary::Add | Binary::Multiply | Binary::Maximum | Binary::Minimum)
            && matches!(dtype, DType::Float32 | DType::Float64 | DType::Int32 | DType::Int64)
    }
}
