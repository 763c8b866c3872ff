//! Cholesky factors, and systems with a triangular matrix.

use faer::{
    MatMut, MatRef, Par,
    dyn_stack::MemStack,
    linalg::{
        cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch},
        triangular_solve::solve_lower_triangular_in_place,
    },
};

use crate::{
    Failure, Result, Threads,
    blocks::{
        Buffer, column_mut, copy, even_width, for_columns, stack, subtract_multiple,
        subtract_product,
    },
    field::Field,
};

/// The order of the blocks on the diagonal, which one thread factors.
const BLOCK: usize = 128;
/// Up to this order plain loops are faster.
const TINY: usize = 12;

/// Fills the lower triangle of `l` with the factor of the Hermitian matrix with the lower triangle
/// of `a`, and spoils the rest.
pub(crate) fn factor<T: Field>(
    a: MatRef<'_, T>,
    mut l: MatMut<'_, T>,
    buffer: &mut Buffer<T>,
    threads: Threads,
) -> Result {
    if a.nrows() <= BLOCK {
        return factor_block(buffer.copy_of(a, threads)?, l, 0, threads);
    }
    // A result has dense rows, so working in it spares two transposing copies.
    copy(l.as_mut(), a, threads);
    for start in (0..a.nrows()).step_by(BLOCK) {
        let rest = l.as_mut().get_mut(start.., start..);
        let width = BLOCK.min(rest.nrows());
        let (mut corner, _, mut panel, trailing) = rest.split_at_mut(width, width);
        factor_block(buffer.copy_of(corner.as_ref(), threads)?, corner.as_mut(), start, threads)?;
        let rows = even_width(panel.nrows(), BLOCK);
        for_columns(panel.as_mut().transpose_mut(), rows, threads, &|_, rows| {
            solve_lower_triangular_in_place(corner.as_ref().conjugate(), rows, Par::Seq);
        });
        let (panel, by_columns) = (panel.as_ref(), buffer.copy_of(panel.as_ref(), threads)?);
        for_columns(trailing.transpose_mut(), BLOCK / 2, threads, &|first, rows| {
            let end = first + rows.ncols();
            let (above, level) = (by_columns.as_ref().get(..end, ..), panel.get(first..end, ..));
            subtract_product(rows.get_mut(..end, ..), above.conjugate(), level.transpose());
        });
    }
    Ok(())
}

/// Factors a working copy of the block at `start` on the diagonal into `l`.
fn factor_block<T: Field>(
    mut block: MatMut<'_, T>,
    l: MatMut<'_, T>,
    start: usize,
    threads: Threads,
) -> Result {
    let order = block.nrows();
    let outcome = if order <= TINY {
        factor_by_loops(block.as_mut())
    } else {
        let mut memory =
            stack(cholesky_in_place_scratch::<T>(order, Par::Seq, Default::default()))?;
        let stack = MemStack::new(&mut memory);
        cholesky_in_place(block.as_mut(), Default::default(), Par::Seq, stack, Default::default())
            .map(drop)
            .map_err(|LltError::NonPositivePivot { index }| index)
    };
    outcome.map_err(|index| Failure::NotPositiveDefinite(start + index + 1))?;
    copy(l, block.as_ref(), threads);
    Ok(())
}

pub(crate) fn solve_lower<T: Field>(lower: MatRef<'_, T>, x: MatMut<'_, T>, threads: Threads) {
    let width = even_width(x.ncols(), BLOCK);
    for_columns(x, width, threads, &|_, x| solve_lower_triangular_in_place(lower, x, Par::Seq));
}

/// Fails with the index of a pivot that is not positive.
fn factor_by_loops<T: Field>(mut a: MatMut<'_, T>) -> std::result::Result<(), usize> {
    for k in 0..a.nrows() {
        let (left, mut right) = a.as_mut().split_at_col_mut(k + 1);
        let (above, below) = column_mut(left, k).split_at_mut(k + 1);
        let square = above[k].re();
        if square <= 0.0 || square.is_nan() {
            return Err(k);
        }
        let root = square.sqrt();
        above[k] = T::real(root);
        below.iter_mut().for_each(|x| *x = *x / root);
        for j in 0..below.len() {
            let rest = &mut column_mut(right.as_mut(), j)[k + 1 + j..];
            subtract_multiple(rest, below[j].conj(), &below[j..]);
        }
    }
    Ok(())
}
