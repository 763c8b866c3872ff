use super::Binary;

/// Work on a matrix in compressed sparse row form.
///
/// `indptr` and `indices` are contiguous `int64` vectors. Row `i` has the entries from `indptr[i]`
/// to `indptr[i + 1]`, which never falls and runs from 0 to the number of entries, and `indices`
/// holds the column of each.
///
/// All other operands have one dtype: `int64`, or an inexact one of at least 32 bits. A dense
/// matrix has unit stride along its rows, and a vector stands for a matrix of one column. `values`
/// and the output are contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sparse {
    /// Reads `[values, dense, indices, indptr]`, and multiplies the sparse matrix by the dense one.
    Product,
    /// Reads `[values, vector, indices, indptr]`, which are contiguous and `float32` or `float64`,
    /// and gives the `float64` product of the transposed matrix and the vector.
    Transposed,
    /// Reads `[left, right, indices, indptr]`, and gives for each entry the element of
    /// `left @ right.T` that lies there.
    Sample,
    /// Reads `[indptr]`, and gives the `int64` row of each entry.
    Rows,
    /// Reads `[indices, indptr]` of two matrices with as many rows, and fills `int64` `[slots,
    /// indices, indptr]`: for each entry of the first and then of the second its position in their
    /// union, and the pattern of that. Its `indices` are as many as the slots, and end in zeros.
    Union,
    /// Adds, subtracts or multiplies two matrices of one shape. A product keeps no zeros.
    ///
    /// It reads their `[values, indices, indptr]`, of `float32` or `float64`, and then an `indptr`
    /// that has room for each row of the result. It fills the result's three parts, and leaves what
    /// is over of the first two unwritten.
    Elementwise(Binary),
    /// The matrix product, with the operands of [`Self::Elementwise`].
    Matmul {
        /// The width of the second matrix. Each thread holds one dense row.
        columns: usize,
    },
}
