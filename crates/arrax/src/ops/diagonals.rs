//! Diagonals and triangles of matrices, and their indices.

use arrax_base::{Layout, Tuple, layout::check_rank};

use super::{
    create::positions,
    elementwise::{Formula, Term},
};
use crate::{
    Array, Arrays, DType, Data, Destination, Device, Result, array::Meta, bail, ensure, op,
};

/// Of a matrix, a view of the diagonal that lies `k` above the main one. Of a vector, the square
/// matrix that has it there and zeros elsewhere.
#[op]
pub fn diag(v: &Array, #[default(0_isize)] k: isize) -> Result<Array> {
    match v.ndim() {
        1 => diagflat(v, k),
        2 => v.diagonal_with().offset(k).run(),
        _ => bail!(Value, "expected a vector or a matrix, not shape {}", Tuple(v.shape())),
    }
}

/// The square matrix with the flattened array on the diagonal that lies `k` above the main one.
#[op]
pub fn diagflat(v: &Array, #[default(0_isize)] k: isize) -> Result<Array> {
    let side = v.size().saturating_add(k.unsigned_abs());
    let matrix = Array::zeroed(Meta::new(&[side, side], v.dtype(), v.device())?)?;
    matrix.diagonal_view(k, 0, 1).assign(v.reshape(-1)?)?;
    Ok(matrix)
}

/// Writes `val`, over and over if it is short, to the elements whose indices are all equal.
///
/// With `wrap` the diagonal of a tall matrix starts again one row after it ends.
#[op]
pub fn fill_diagonal(a: Destination<'_>, val: Data<'_>, #[option(false)] wrap: bool) -> Result<()> {
    a.check_rank_from(2)?;
    if let (true, &[_, columns]) = (wrap, a.shape()) {
        let count = a.size().div_ceil(columns + 1);
        return crate::put(a, &(positions(count, a.device())? * (columns + 1))?, val);
    }
    if a.ndim() > 2 {
        side_of_cube(&a)?;
    }
    let (count, layout) = (a.shape()[0].min(a.shape()[1]), a.layout());
    let stride = layout.strides().iter().copied().fold(0, isize::wrapping_add);
    let diagonal = a.view(Layout::new([count][..].into(), [stride][..].into(), layout.offset()));
    match val.to_array_beside(&a)? {
        values if values.size() == 0 => Ok(()),
        values => diagonal.assign(crate::resize(&values, count)?),
    }
}

fn side_of_cube(a: &Array) -> Result<usize> {
    a.check_rank_from(2)?;
    let is_cube = a.shape().iter().all(|&extent| extent == a.shape()[0]);
    ensure!(is_cube, Value, "the extents must all be equal, not {}", Tuple(a.shape()));
    Ok(a.shape()[0])
}

/// The indices of the main diagonal of an array with `ndim` axes of extent `n`.
#[op]
pub fn diag_indices(n: usize, #[default(2_usize)] ndim: usize) -> Result<Arrays> {
    check_rank(ndim)?;
    Ok(Arrays(vec![positions(n, Device::default())?; ndim]))
}

/// The indices of the main diagonal of an array whose extents are all equal.
#[op]
pub fn diag_indices_from(arr: &Array) -> Result<Arrays> {
    Ok(Arrays(vec![positions(side_of_cube(arr)?, arr.device())?; arr.ndim()]))
}

/// How far an element lies above the main diagonal of the last two axes.
fn height<'f>(formula: &'f Formula<'_>) -> Term<'f> {
    formula.index(0) - formula.index(1)
}

/// An `N` by `M` matrix with ones on and below the diagonal that lies `k` above the main one.
#[op]
pub fn tri(
    N: usize,
    #[option] M: Option<usize>,
    #[option(0_isize)] k: isize,
    #[default] dtype: Option<DType>,
    #[option] device: Option<Device>,
) -> Result<Array> {
    let formula = Formula::default();
    let ones = height(&formula).le(k).stored_as(dtype.unwrap_or(DType::Float64));
    formula.evaluate_over(ones, &[N, M.unwrap_or(N)], device.unwrap_or_default())
}

macro_rules! triangles {
    ($($side:literal: $name:ident, $indices:ident, $indices_with:ident, $indices_from:ident => $is_within:ident;)+) => {$(
        #[doc = concat!(" A copy of each matrix with zeros but on and ", $side, " the diagonal that lies `k`")]
        /// above the main one. A vector stands for the square matrix that has it in every row.
        #[op]
        pub fn $name(m: &Array, #[default(0_isize)] k: isize) -> Result<Array> {
            ensure!(m.ndim() > 0, Type, "an array without axes has no triangle");
            let formula = Formula::default();
            let kept = height(&formula).$is_within(k).select(formula.input(m), 0);
            let rows = if m.ndim() == 1 { m.size() } else { 1 };
            formula.evaluate_over(kept.stored_as(m.dtype()), &[rows, 1], m.device())
        }

        #[doc = concat!(" The indices of what [`", stringify!($name), "`] keeps of an `n` by `m` matrix.")]
        #[op]
        pub fn $indices(
            n: usize,
            #[default(0_isize)] k: isize,
            #[option] m: Option<usize>,
        ) -> Result<Arrays> {
            let (formula, shape) = (Formula::default(), [n, m.unwrap_or(n)]);
            formula.evaluate_over(height(&formula).$is_within(k), &shape, Device::default())?.nonzero()
        }

        #[doc = concat!(" The indices of what [`", stringify!($name), "`] keeps of a matrix.")]
        #[op]
        pub fn $indices_from(arr: &Array, #[default(0_isize)] k: isize) -> Result<Arrays> {
            let &[rows, columns] = arr.shape() else {
                bail!(Value, "expected a matrix, not shape {}", Tuple(arr.shape()))
            };
            let indices = $indices_with(rows, k).m(columns).run()?;
            indices.iter().map(|index| index.to_device(arr.device())).collect::<Result<_>>().map(Arrays)
        }
    )+};
}

triangles! {
    "below": tril, tril_indices, tril_indices_with, tril_indices_from => le;
    "above": triu, triu_indices, triu_indices_with, triu_indices_from => ge;
}
