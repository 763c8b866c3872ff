//! `a = q b pᴴ` for a matrix that is at least as tall as it is wide.
//!
//! The reflection of a row is not known until the row is, but it differs from the row in scale
//! and in its first element alone. So a pass multiplies by the row, column by column as it goes.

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

/// Products with a shorter row than this may have underflowed.
const SHORTEST_ROW: f64 = 1e-100;
/// The columns that go through the registers together.
const WIDTH: usize = 4;

/// Condenses `a`, which is scaled to 1 and not empty, and leaves there the reflections that make
/// `q`. Those of `p` act on all rows but the first, and go to the zeros of the square `right`.
pub(crate) fn bidiagonal<'a, T: Field>(
    mut a: MatMut<'a, T>,
    mut right: MatMut<'a, T>,
    threads: Threads,
) -> Result<(Diagonals, [Reflections<'a, T>; 2])> {
    let ((m, n), zero) = (a.shape(), T::default());
    let ([rows, columns], mut buffer) =
        ([m, n].map(|n| n.next_multiple_of(GROUP)), Buffer::default());
    let (mut work, spare) = buffer.matrix(rows, columns + 6)?.split_at_col_mut(columns);
    (0..n)
        .for_each(|j| column_mut(work.as_mut(), j)[..m].copy_from_slice(column_mut(a.as_mut(), j)));
    let mut deal = Deal::new(work, m * n, [rows, columns, columns], threads)?;
    // The pending change is `-u yᵀ - z vᴴ`, and the next begins with `fresh` in place of `u`.
    let [mut u, mut fresh, z, y, v, product] = lists(spare);
    let (y, v) = (&mut y[..columns], &mut v[..columns]);
    let (mut next_y, mut row) = (filled(columns, zero)?, filled(columns, zero)?);
    let (mut main, mut beside) = (filled(n, 0.0)?, filled(n - 1, 0.0)?);
    let (mut left_tau, mut right_tau) = (filled(n, zero)?, filled(n - 1, zero)?);

    for k in 0..n {
        let own = column_mut(a.as_mut(), k);
        own[..k].fill(zero);
        own[k..].copy_from_slice(&deal.column(k)[k..m]);
        subtract_multiple(&mut own[k..], y[k], &u[k..]);
        subtract_multiple(&mut own[k..], v[k].conj(), &z[k..]);
        left_tau[k] = reflect(&mut own[k..]);
        main[k] = std::mem::replace(&mut own[k], T::real(1.0)).re();
        if k + 1 == n {
            break;
        }
        fresh[..m].copy_from_slice(own);

        let step = Step { k, tau: left_tau[k], u, y, z, v, fresh };
        let totals = [&mut *product, &mut next_y[..], &mut row[..]];
        deal.pass(group_of(k), (m - k) * (n - k), totals, |block, sums| {
            Arch::new().dispatch(Visit { step: &step, block, sums });
        });
        (u, fresh) = (fresh, u);
        y.copy_from_slice(&next_y);
        v.copy_from_slice(&row);
        let tau = reflect(&mut v[k + 1..n]);
        (right_tau[k], beside[k]) = (tau, std::mem::replace(&mut v[k + 1], T::real(1.0)).re());
        column_mut(right.as_mut(), k)[k + 1..].copy_from_slice(&v[k + 1..n]);

        z.fill(zero);
        let (below, rest) = (&mut z[k + 1..], k + 1..n);
        if tau != zero && beside[k].abs() >= SHORTEST_ROW {
            below.copy_from_slice(&deal.column(k + 1)[k + 1..]);
            subtract_multiple(below, T::real(beside[k].recip()), &product[k + 1..]);
        } else if tau != zero {
            rest.clone()
                .for_each(|j| subtract_multiple(below, -tau * v[j], &deal.column(j)[k + 1..]));
        }
        let overlap = rest.fold(zero, |sum, j| sum + y[j] * v[j]);
        subtract_multiple(below, tau * overlap, &u[k + 1..]);
    }
    let left = Reflections { vectors: a.into_const(), tau: left_tau };
    let right = Reflections { vectors: right.into_const().get(1.., ..n - 1), tau: right_tau };
    Ok((Diagonals { main, beside }, [left, right]))
}

/// The pending change, and the reflection of column `k`.
struct Step<'a, T> {
    k: usize,
    tau: T,
    u: &'a [T],
    y: &'a [T],
    z: &'a [T],
    v: &'a [T],
    fresh: &'a [T],
}

/// Changes a block. It finds its part of the next `y` and of the conjugate of row `k`, and adds
/// its share of the product with that row.
struct Visit<'a, 'b, T> {
    step: &'a Step<'a, T>,
    block: &'a mut Block<'b, T>,
    sums: &'a mut [Vec<T>; 3],
}

impl<T: Field> WithSimd for Visit<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { step, block: Block { first, columns }, sums: [product, next_y, row] } = self;
        let (top, zero) = (group_of(step.k), T::default().splat(simd));
        let product = T::vectors_mut::<S>(&mut product[top..]);
        let len = product.len();
        let (u, z) =
            (&T::vectors::<S>(&step.u[top..])[..len], &T::vectors::<S>(&step.z[top..])[..len]);
        let fresh = &T::vectors::<S>(&step.fresh[top..])[..len];
        for (j, columns) in (*first..).step_by(WIDTH).zip(columns.as_chunks_mut::<WIDTH>().0) {
            let (mut for_u, mut for_z, mut dots) = ([zero; WIDTH], [zero; WIDTH], [zero; WIDTH]);
            for at in 0..WIDTH {
                for_u[at] = (-step.y[j + at]).splat(simd);
                for_z[at] = (-step.v[j + at].conj()).splat(simd);
            }
            let mut lines = lines_of::<T, S>(columns, top, len);
            for i in 0..len {
                let (u, z, fresh) = (u[i], z[i], fresh[i]);
                for at in 0..WIDTH {
                    let line = &mut lines[at];
                    let changed =
                        T::fused(simd, [z, for_z[at], T::fused(simd, [u, for_u[at], line[i]])]);
                    (line[i], dots[at]) =
                        (changed, T::fused_conj(simd, [fresh, changed, dots[at]]));
                }
            }
            let mut weights = [zero; WIDTH];
            for at in 0..WIDTH {
                if j + at > step.k {
                    next_y[j + at] = step.tau.conj() * T::total(simd, dots[at]);
                    row[j + at] = (columns[at][step.k] - next_y[j + at]).conj();
                    weights[at] = row[j + at].splat(simd);
                }
            }
            let lines = lines_of::<T, S>(columns, top, len);
            for i in 0..len {
                let mut sum = product[i];
                for at in 0..WIDTH {
                    sum = T::fused(simd, [lines[at][i], weights[at], sum]);
                }
                product[i] = sum;
            }
        }
    }
}

/// `len` vectors of each column, from row `top` on.
#[inline(always)]
fn lines_of<'a, T: Field, S: Simd>(
    [a, b, c, d]: &'a mut [&mut [T]; WIDTH],
    top: usize,
    len: usize,
) -> [&'a mut [T::Vector<S>]; WIDTH] {
    [
        &mut T::vectors_mut::<S>(&mut a[top..])[..len],
        &mut T::vectors_mut::<S>(&mut b[top..])[..len],
        &mut T::vectors_mut::<S>(&mut c[top..])[..len],
        &mut T::vectors_mut::<S>(&mut d[top..])[..len],
    ]
}
