//! What the operators and their rules share: checks, precision, and small steps on stacks.

use arrax_base::Tuple;

use crate::{
    Array, DType, Result, ensure, matmul,
    ops::elementwise::{Format, Formula, Term},
};

/// The rows and the columns of a stack's matrices.
pub(super) fn extents(a: &Array) -> Result<(usize, usize)> {
    let [.., rows, columns] = *a.shape() else {
        crate::bail!(LinAlg, "a matrix needs two axes, but the shape is {}", Tuple(a.shape()));
    };
    Ok((rows, columns))
}

/// The order of a stack's matrices, which must be square.
pub(super) fn order(a: &Array) -> Result<usize> {
    let (rows, columns) = extents(a)?;
    ensure!(
        rows == columns,
        LinAlg,
        "the matrix must be square, but the shape is {}",
        Tuple(a.shape())
    );
    Ok(rows)
}

/// The distance from 1 to the next number of an inexact dtype.
pub(crate) fn epsilon(dtype: DType) -> f64 {
    Format::of(dtype.real()).epsilon()
}

/// The dtype of a call's results, from which follows the one that it works in.
#[derive(Clone, Copy)]
pub(super) struct Precision(pub DType);

impl Precision {
    pub fn of(arrays: &[&Array]) -> Result<Self> {
        let promote = |common: DType, x: &&Array| {
            let own = x.dtype().quotient();
            ensure!(own == own.computed(), Type, "{own} is not supported; convert it to float32");
            Ok(common.promote(own))
        };
        arrays.iter().try_fold(DType::Float32, promote).map(Self)
    }

    pub fn widen(self, x: &Array) -> Result<Array> {
        x.cast(self.0.promote(DType::Float64))
    }

    /// Rounds a result, which stays real or complex as it is.
    pub fn round(self, x: &Array) -> Result<Array> {
        let dtype = match x.dtype().is_complex() {
            true => self.0.promote(DType::Complex64),
            false => self.0.real(),
        };
        x.cast(dtype).map(Array::into_scalar)
    }
}

pub(super) fn transposed(a: &Array) -> Array {
    a.move_axis(a.ndim() - 1, a.ndim() - 2)
}

pub(super) fn adjoint(a: &Array) -> Result<Array> {
    Ok(transposed(&a.conjugated()?))
}

/// `a b c`.
pub(super) fn triple(a: &Array, b: &Array, c: &Array) -> Result<Array> {
    matmul(&matmul(a, b)?, c)
}

/// Vectors as matrices of one row, which scale columns.
pub(super) fn as_row(x: &Array) -> Array {
    x.insert_axis(x.ndim() - 1)
}

/// Vectors as matrices of one column, which scale rows.
pub(super) fn as_column(x: &Array) -> Array {
    x.insert_axis(x.ndim())
}

/// Numbers as matrices of one element.
pub(super) fn as_matrix(x: &Array) -> Array {
    as_column(&as_column(x))
}

pub(super) fn diagonal_of(a: &Array) -> Array {
    a.diagonal_view(0, a.ndim() - 2, a.ndim() - 1)
}

pub(super) fn first_columns(a: &Array, count: usize) -> Array {
    a.narrow(a.ndim() - 1, 0, count)
}

pub(super) fn first_rows(a: &Array, count: usize) -> Array {
    a.narrow(a.ndim() - 2, 0, count)
}

/// An identity matrix with the dtype and the device of `like`.
pub(super) fn identity(order: usize, like: &Array) -> Result<Array> {
    crate::identity_with(order, like.dtype()).device(like.device()).run()
}

/// Evaluates a formula of some arrays that is also told how far above the diagonal it is.
pub(super) fn by_diagonals<const N: usize>(
    arrays: [&Array; N],
    body: impl for<'e> FnOnce([Term<'e>; N], Term<'e>) -> Term<'e>,
) -> Result<Array> {
    let formula = Formula::default();
    let terms = arrays.map(|array| formula.input(array));
    formula.evaluate(body(terms, formula.index(0) - formula.index(1)))
}

/// Diagonal matrices from vectors.
pub(super) fn diagonal_matrix(x: &Array) -> Result<Array> {
    let row = as_row(x);
    let shape = [x.shape(), &x.shape()[x.ndim() - 1..]].concat();
    by_diagonals([&row.expand(&shape)?], |[x], above| x.unless(above.ne(0), 0))
}

pub(super) fn lower(a: &Array) -> Result<Array> {
    by_diagonals([a], |[a], above| a.unless(above.gt(0), 0))
}

pub(super) fn upper(a: &Array) -> Result<Array> {
    by_diagonals([a], |[a], above| a.unless(above.lt(0), 0))
}

/// The lower triangle with half the diagonal, which a Hermitian matrix is the symmetric sum of.
pub(super) fn lower_half(a: &Array) -> Result<Array> {
    by_diagonals([a], |[a], above| a.unless(above.eq(0), a * 0.5).unless(above.gt(0), 0))
}

/// `a + aᴴ`.
pub(super) fn plus_adjoint(a: &Array) -> Result<Array> {
    a + adjoint(a)?
}

/// `a - aᴴ`.
pub(super) fn minus_adjoint(a: &Array) -> Result<Array> {
    a - adjoint(a)?
}
