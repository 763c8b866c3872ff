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
    /// Reads `[left, right, indices, indptr]`, and gives for each entry the element of
    /// `left @ right.T` that lies there.
    Sample,
    /// Reads `[indptr]`, and gives the `int64` row of each entry.
    Rows,
    /// Reads two contiguous `int64` vectors that each strictly increase, and gives for each item of
    /// the first and then of the second its position in their sorted union.
    Union,
}
