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
    blocks::{column_mut, even_width, for_columns, stack, subtract_multiple, subtract_product},
    field::Field,
};

/// The order of the blocks on the diagonal, which one thread factors.
const BLOCK: usize = 128;
/// Up to this order plain loops are faster.
const TINY: usize = 12;

/// Replaces the lower triangle of a Hermitian matrix by its factor, and spoils the rest.
pub(crate) fn factor<T: Field>(a: MatMut<'_, T>, threads: Threads) -> Result {
    if a.nrows() <= TINY { factor_by_loops(a) } else { factor_by_blocks(a, threads) }
}

pub(crate) fn solve_lower<T: Field>(lower: MatRef<'_, T>, x: MatMut<'_, T>, threads: Threads) {
    let width = even_width(x.ncols(), BLOCK);
    for_columns(x, width, threads, &|_, x| solve_lower_triangular_in_place(lower, x, Par::Seq));
}

fn factor_by_loops<T: Field>(mut a: MatMut<'_, T>) -> Result {
    for k in 0..a.nrows() {
        let (left, mut right) = a.as_mut().split_at_col_mut(k + 1);
        let (above, below) = column_mut(left, k).split_at_mut(k + 1);
        let square = above[k].re();
        if square <= 0.0 || square.is_nan() {
            return Err(Failure::NotPositiveDefinite(k + 1));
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

fn factor_by_blocks<T: Field>(mut a: MatMut<'_, T>, threads: Threads) -> Result {
    let mut memory = stack(cholesky_in_place_scratch::<T>(BLOCK, Par::Seq, Default::default()))?;
    for start in (0..a.nrows()).step_by(BLOCK) {
        let rest = a.as_mut().get_mut(start.., start..);
        let width = BLOCK.min(rest.nrows());
        let (mut corner, _, mut panel, trailing) = rest.split_at_mut(width, width);
        let stack = MemStack::new(&mut memory);
        cholesky_in_place(corner.as_mut(), Default::default(), Par::Seq, stack, Default::default())
            .map_err(|LltError::NonPositivePivot { index }| {
                Failure::NotPositiveDefinite(start + index + 1)
            })?;
        let (corner, rows) = (corner.as_ref(), even_width(panel.nrows(), 2 * BLOCK));
        for_columns(panel.as_mut().transpose_mut(), rows, threads, &|_, rows| {
            solve_lower_triangular_in_place(corner.conjugate(), rows, Par::Seq);
        });
        let panel = panel.as_ref();
        for_columns(trailing, BLOCK / 2, threads, &|first, block| {
            let level = panel.subrows(first, block.ncols());
            subtract_product(block.get_mut(first.., ..), panel.get(first.., ..), level.adjoint());
        });
    }
    Ok(())
}
