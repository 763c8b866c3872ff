/// A factorisation of each matrix in a stack, or a result that takes one.
///
/// The matrices are the last two axes of the inputs, and all operands have the same leading
/// axes. The inputs are all `float64` or all `complex128`, and so are the outputs unless they are
/// said to be real or complex. Outputs in parentheses may be left out, which saves their work.
/// A matrix without a result is a `LinAlg` error, that of the first such matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linalg {
    /// Reads `[a, b]` and gives the `x` with `a x = b`. A pivot of exactly zero is an error.
    Solve,
    /// As [`Self::Solve`], reading the lower triangle of `a` alone. Nothing is an error.
    SolveLower,
    /// Gives the determinant.
    Det,
    /// Gives the sign of the determinant, and the real logarithm of its magnitude.
    Slogdet,
    /// Reads the lower triangle of a Hermitian matrix, and gives its lower Cholesky factor.
    Cholesky,
    /// Gives `[r, (q)]`. The rows of `r`, which are the columns of `q`, say if they are complete.
    Qr,
    /// Gives `[packed, tau]`, which hold the same factors as LAPACK's `geqrf` stores them.
    Reflectors,
    /// Reads `[a, b]`, where `a = q r` is tall and has columns, and gives the one matrix
    /// `[r | qᴴ b]`, with `r` square. Its singular values and least squares are those of `a` and `b`.
    Shorten,
    /// Gives `[s, (u, vh)]`, with `s` real and falling. The shapes say if the vectors are full.
    /// A NaN is an error, and an infinity makes the matrix's results NaN.
    Svd,
    /// Reads the lower triangle of a Hermitian matrix, and gives `[values, (vectors)]`, with the
    /// values real and rising. An element that is not finite makes the matrix's results NaN.
    Eigh,
    /// Gives complex `[values, (vectors)]`. Each vector has unit length, and its largest element
    /// is real. An element that is not finite is an error.
    Eig,
}
