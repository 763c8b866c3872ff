//! Elimination for an order so small that a loop with unknown bounds costs more than its body.
//! The arithmetic is that of [`lu`](crate::lu).

use std::array::from_fn;

use faer::{MatMut, MatRef};

use crate::{
    Failure, Result,
    field::Field,
    lu::{Determinant, position_of_largest},
};

/// Both triangular factors, by rows, and where each row came from.
pub(crate) struct Tiny<T, const N: usize> {
    rows: [[T; N]; N],
    origins: [usize; N],
    swaps: usize,
}

impl<T: Field, const N: usize> Tiny<T, N> {
    #[inline(always)]
    pub fn of(a: MatRef<'_, T>) -> Self {
        let mut rows: [[T; N]; N] = from_fn(|i| from_fn(|j| a[(i, j)]));
        let (mut origins, mut swaps) = (from_fn(|i| i), 0);
        for k in 0..N {
            let best = k + position_of_largest(&rows.map(|row| row[k])[k..]);
            rows.swap(k, best);
            origins.swap(k, best);
            swaps += usize::from(best != k);
            let pivots = rows[k];
            for row in &mut rows[k + 1..] {
                if pivots[k] != T::default() {
                    row[k] = row[k].over(pivots[k]);
                }
                for j in k + 1..N {
                    row[j] -= pivots[j] * row[k];
                }
            }
        }
        Self { rows, origins, swaps }
    }

    pub fn determinant(&self) -> Determinant<T> {
        Determinant::of((0..N).map(|i| self.rows[i][i]), self.swaps)
    }

    pub fn solve(&self, b: MatRef<'_, T>, mut x: MatMut<'_, T>) -> Result {
        if (0..N).any(|i| self.rows[i][i] == T::default()) {
            return Err(Failure::Singular);
        }
        for j in 0..b.ncols() {
            let mut side: [T; N] = from_fn(|i| b[(self.origins[i], j)]);
            for k in 0..N {
                for i in k + 1..N {
                    side[i] -= side[k] * self.rows[i][k];
                }
            }
            for k in (0..N).rev() {
                side[k] = side[k].over(self.rows[k][k]);
                x[(k, j)] = side[k];
                for i in 0..k {
                    side[i] -= side[k] * self.rows[i][k];
                }
            }
        }
        Ok(())
    }
}
