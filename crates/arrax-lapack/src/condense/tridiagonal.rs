//! `a = q t qᴴ` for a Hermitian matrix, of which the blocks on and below the diagonal are kept.

use faer::{MatMut, prelude::IntoConst};
use pulp::{Arch, Simd, WithSimd};

use super::{Block, Deal, Diagonals, group_of, lists};
use crate::{
    Result, Threads,
    blocks::{Buffer, column_mut, filled, subtract_multiple},
    field::Field,
    reflections::{Reflections, reflect},
    vectors::GROUP,
};

/// Reads the lower triangle of `a`, which is scaled to 1 and not empty, and leaves there the
/// reflections that make `q`. They act on all rows but the first.
pub(crate) fn tridiagonal<T: Field>(
    mut a: MatMut<'_, T>,
    threads: Threads,
) -> Result<(Diagonals, Reflections<'_, T>)> {
    let (n, zero) = (a.nrows(), T::default());
    let (padded, mut buffer) = (n.next_multiple_of(GROUP), Buffer::default());
    let (mut work, spare) = buffer.matrix(padded, padded + 4)?.split_at_col_mut(padded);
    for j in 0..n {
        let target = column_mut(work.as_mut(), j);
        (group_of(j)..j).for_each(|i| target[i] = a[(j, i)].conj());
        target[j..n].copy_from_slice(&column_mut(a.as_mut(), j)[j..]);
    }
    let mut deal = Deal::new(work, n * n / 2, [padded], threads)?;
    // The pending change is `-v wᴴ - w vᴴ`, and the next is made of `u` and `y`.
    let [mut v, mut w, mut u, mut y] = lists(spare);
    let (mut main, mut beside, mut tau) =
        (filled(n, 0.0)?, filled(n - 1, 0.0)?, filled(n - 1, zero)?);

    for k in 0..n {
        let own = column_mut(a.as_mut(), k);
        own[..k].fill(zero);
        own[k..].copy_from_slice(&deal.column(k)[k..n]);
        subtract_multiple(&mut own[k..], w[k].conj(), &v[k..]);
        subtract_multiple(&mut own[k..], v[k].conj(), &w[k..]);
        main[k] = std::mem::take(&mut own[k]).re();
        if k + 1 == n {
            break;
        }
        tau[k] = reflect(&mut own[k + 1..]);
        beside[k] = std::mem::replace(&mut own[k + 1], T::real(1.0)).re();
        u[..n].copy_from_slice(own);

        let (first, rest) = (group_of(k + 1), n - k);
        deal.pass(first, rest * rest / 2, [&mut *y], |block, [y]| {
            Arch::new().dispatch(Visit { block, vwu: [&*v, &*w, &*u], y });
        });
        y[first..=k].fill(zero);
        let overlap =
            y[first..].iter().zip(&u[first..]).fold(zero, |sum, (y, &u)| sum + y.conj() * u);
        let excess = tau[k] * tau[k].conj() * overlap * 0.5;
        y[first..].iter_mut().zip(&u[first..]).for_each(|(y, &u)| *y = tau[k] * *y - excess * u);
        (v, w, u, y) = (u, y, v, w);
    }
    let vectors = a.into_const().get(1.., ..n - 1);
    Ok((Diagonals { main, beside }, Reflections { vectors, tau }))
}

/// Changes a block, and adds its share of the product with `u` to `y`.
struct Visit<'a, 'b, T> {
    block: &'a mut Block<'b, T>,
    vwu: [&'a [T]; 3],
    y: &'a mut [T],
}

impl<T: Field> WithSimd for Visit<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { block: Block { first, columns }, vwu: [v, w, u], y } = self;
        let (first, below) = (*first, *first + GROUP);
        for (j, [left, right]) in (first..).step_by(2).zip(columns.as_chunks_mut().0) {
            let mut pair = [Column::new(simd, [v, w, u], j), Column::new(simd, [v, w, u], j + 1)];
            // The block on the diagonal is whole, so only those below it stand for a mirror image.
            for (rows, is_mirrored) in [(first..below, false), (below..y.len(), true)] {
                let y = T::vectors_mut::<S>(&mut y[rows.clone()]);
                let left = &mut T::vectors_mut::<S>(&mut left[rows.clone()])[..y.len()];
                let right = &mut T::vectors_mut::<S>(&mut right[rows.clone()])[..y.len()];
                let v = &T::vectors::<S>(&v[rows.clone()])[..y.len()];
                let w = &T::vectors::<S>(&w[rows.clone()])[..y.len()];
                let u = &T::vectors::<S>(&u[rows])[..y.len()];
                for i in 0..y.len() {
                    let vwu = [v[i], w[i], u[i]];
                    let sum = pair[0].step(simd, &mut left[i], vwu, y[i]);
                    let sum = pair[1].step(simd, &mut right[i], vwu, sum);
                    if is_mirrored {
                        y[i] = sum;
                    }
                }
            }
            y[j] += T::total(simd, pair[0].dot);
            y[j + 1] += T::total(simd, pair[1].dot);
        }
    }
}

/// What a column keeps in registers.
struct Column<T: Field, S: Simd> {
    for_v: T::Vector<S>,
    for_w: T::Vector<S>,
    weight: T::Vector<S>,
    dot: T::Vector<S>,
}

impl<T: Field, S: Simd> Column<T, S> {
    #[inline(always)]
    fn new(simd: S, [v, w, u]: [&[T]; 3], j: usize) -> Self {
        Self {
            for_v: (-w[j].conj()).splat(simd),
            for_w: (-v[j].conj()).splat(simd),
            weight: u[j].splat(simd),
            dot: T::default().splat(simd),
        }
    }

    /// Changes some elements, and returns `sum` with their share.
    #[inline(always)]
    fn step(
        &mut self,
        simd: S,
        elements: &mut T::Vector<S>,
        [v, w, u]: [T::Vector<S>; 3],
        sum: T::Vector<S>,
    ) -> T::Vector<S> {
        let changed = T::fused(simd, [w, self.for_w, T::fused(simd, [v, self.for_v, *elements])]);
        (*elements, self.dot) = (changed, T::fused_conj(simd, [changed, u, self.dot]));
        T::fused(simd, [changed, self.weight, sum])
    }
}
