//! Householder QR with LAPACK's conventions.
//!
//! `faer`'s own passes over columns that it finds nearly dependent, which loses small singular
//! values and moves the diagonal of `r`.

use faer::{Conj, MatMut, MatRef, linalg::matmul::dot::inner_prod, prelude::IntoConst};

use crate::{
    Result, Threads,
    blocks::{
        Buffer, column, column_mut, copy, filled, keep_lower, multiply, subtract_multiple,
        subtract_product, try_for_shares,
    },
    field::Field,
};

/// The most reflections that are applied at once, through matrix products.
const BLOCK: usize = 48;
/// Up to this many are applied one by one.
const FEW: usize = 6;

/// `r` on and above the diagonal, and below it the reflections `1 - τ v vᴴ` whose product is `q`.
/// Each `v` starts with a 1, which is not stored.
pub(crate) struct Factors<'a, T> {
    packed: MatRef<'a, T>,
    tau: Vec<T>,
    threads: Threads,
}

impl<'a, T: Field> Factors<'a, T> {
    pub fn of(mut a: MatMut<'a, T>, threads: Threads) -> Result<Self> {
        let mut tau = filled(a.nrows().min(a.ncols()), T::default())?;
        factor(a.as_mut(), &mut tau, threads)?;
        Ok(Self { packed: a.into_const(), tau, threads })
    }

    pub fn write_r(&self, mut r: MatMut<'_, T>) {
        let top = self.packed.subrows(0, r.nrows());
        copy(r.as_mut(), top, self.threads);
        keep_lower(r.transpose_mut());
    }

    pub fn write_q(&self, q: MatMut<'_, T>) -> Result {
        let mut buffer = Buffer::default();
        let mut work = buffer.matrix(q.nrows(), q.ncols())?;
        work.as_mut().diagonal_mut().fill(T::real(1.0));
        for (start, block) in self.blocks_from_last() {
            // The columns before this block are still those of the identity, zero in these rows.
            block.apply(work.as_mut().get_mut(start.., start..), false, self.threads)?;
        }
        copy(q, work.as_ref(), self.threads);
        Ok(())
    }

    pub fn write_packed(&self, packed: MatMut<'_, T>, tau: MatMut<'_, T>) {
        copy(packed, self.packed, self.threads);
        copy(tau, MatRef::from_column_major_slice(&self.tau, self.tau.len(), 1), self.threads);
    }

    /// Multiplies a column-major matrix by `q` from the left.
    pub fn apply_q(&self, mut x: MatMut<'_, T>) -> Result {
        self.blocks_from_last().try_for_each(|(start, block)| {
            block.apply(x.as_mut().get_mut(start.., ..), false, self.threads)
        })
    }

    fn blocks_from_last(&self) -> impl Iterator<Item = (usize, Reflections<'_, T>)> {
        self.tau.chunks(BLOCK).enumerate().rev().map(|(index, tau)| {
            let start = index * BLOCK;
            let vectors = self.packed.get(start.., start..start + tau.len());
            (start, Reflections { vectors, tau })
        })
    }
}

fn factor<T: Field>(mut a: MatMut<'_, T>, tau: &mut [T], threads: Threads) -> Result {
    let width = if tau.len() <= FEW { 1 } else { BLOCK.min(tau.len().div_ceil(2)) };
    for tau in tau.chunks_mut(width) {
        let (mut panel, mut rest) = a.split_at_col_mut(tau.len());
        match tau {
            [tau] => *tau = reflect(panel.as_mut()),
            _ => factor(panel.as_mut(), tau, threads)?,
        }
        Reflections { vectors: panel.as_ref(), tau }.apply(rest.as_mut(), true, threads)?;
        a = rest.get_mut(tau.len().., ..);
    }
    Ok(())
}

/// Replaces a column by the real number that a reflection turns it into, followed by the rest of
/// the reflection's vector, and returns its `τ`.
fn reflect<T: Field>(mut x: MatMut<'_, T>) -> T {
    let (head, tail) = (x[(0, 0)], x.as_ref().get(1.., ..).norm_l2());
    if tail == 0.0 && head.im() == 0.0 {
        return T::default();
    }
    let image = -head.abs().hypot(tail).copysign(head.re());
    x[(0, 0)] = T::real(image);
    let divisor = head - T::real(image);
    column_mut(x, 0)[1..].iter_mut().for_each(|x| *x = x.over(divisor));
    -divisor / image
}

/// Consecutive reflections, with their vectors below the diagonal.
struct Reflections<'a, T> {
    vectors: MatRef<'a, T>,
    tau: &'a [T],
}

impl<T: Field> Reflections<'_, T> {
    /// Multiplies `x` from the left by their product, or by its adjoint.
    fn apply(&self, mut x: MatMut<'_, T>, adjoint: bool, threads: Threads) -> Result {
        let count = self.tau.len();
        if count <= FEW || x.ncols() <= 2 {
            for step in 0..count {
                let k = if adjoint { step } else { count - 1 - step };
                let tau = if adjoint { self.tau[k].conj() } else { self.tau[k] };
                self.apply_one(k, tau, x.as_mut().get_mut(k.., ..));
            }
            return Ok(());
        }
        let [mut explicit, mut square] = [Buffer::default(), Buffer::default()];
        let mut v = explicit.copy_of(self.vectors, threads)?;
        keep_lower(v.as_mut());
        v.as_mut().diagonal_mut().fill(T::real(1.0));
        let (v, mut t) = (v.as_ref(), square.matrix(count, count)?);
        self.write_triangle(v, t.as_mut());
        try_for_shares(x, 2 * BLOCK, threads, &|_, x| {
            let mut buffer = Buffer::default();
            let work = buffer.matrix(count, 2 * x.ncols())?;
            let (mut overlaps, mut weights) = work.split_at_col_mut(x.ncols());
            multiply(overlaps.as_mut(), v.adjoint(), x.as_ref());
            match adjoint {
                true => multiply(weights.as_mut(), t.as_ref().adjoint(), overlaps.as_ref()),
                false => multiply(weights.as_mut(), t.as_ref(), overlaps.as_ref()),
            }
            subtract_product(x, v, weights.as_ref());
            Ok(())
        })
    }

    fn apply_one(&self, k: usize, tau: T, mut x: MatMut<'_, T>) {
        if tau == T::default() {
            return;
        }
        let v = self.vectors.get(k + 1.., k..k + 1);
        for j in 0..x.ncols() {
            let tail = x.as_ref().get(1.., j);
            let overlap = inner_prod(v.col(0).transpose(), Conj::Yes, tail, Conj::No);
            let (head, tail) = column_mut(x.as_mut(), j).split_at_mut(1);
            let weight = tau * (head[0] + overlap);
            head[0] -= weight;
            subtract_multiple(tail, weight, column(v, 0));
        }
    }

    /// Finds the upper triangular `t` for which the product is `1 - v t vᴴ`.
    fn write_triangle(&self, v: MatRef<'_, T>, mut t: MatMut<'_, T>) {
        multiply(t.as_mut(), v.adjoint(), v);
        for (k, &tau) in self.tau.iter().enumerate() {
            let (done, rest) = t.as_mut().split_at_col_mut(k);
            let own = column_mut(rest, 0);
            for j in 0..k {
                let weight = tau * std::mem::take(&mut own[j]);
                subtract_multiple(&mut own[..=j], weight, column(done.as_ref(), j));
            }
            own[k..].fill(T::default());
            own[k] = tau;
        }
    }
}
