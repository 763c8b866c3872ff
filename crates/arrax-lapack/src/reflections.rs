//! Householder reflections `1 - τ v vᴴ`, with LAPACK's conventions. Each `v` starts with a 1.

use faer::{ColRef, Conj, MatMut, MatRef, linalg::matmul::dot::inner_prod};

use crate::{
    Result, Threads,
    blocks::{
        Buffer, column, column_mut, for_columns, multiply, subtract_multiple, subtract_product,
        try_for_shares,
    },
    field::{Field, exponent, power_of_two},
    vectors::widened,
};

/// The most reflections that are applied at once, through matrix products.
pub(crate) const BLOCK: usize = 48;
/// Up to this many are applied one by one.
pub(crate) const FEW: usize = 6;

/// Replaces a column by the real number that the adjoint of a reflection turns it into, followed
/// by the rest of the reflection's vector, and returns its `τ`.
pub(crate) fn reflect<T: Field>(x: &mut [T]) -> T {
    /// Squares in this range have lost nothing, and their roots have reciprocals.
    const SAFE: std::ops::Range<f64> = 1e-280..1e280;
    let [head, tail @ ..] = x else { return T::default() };
    let squares = |head: T, tail: &[T]| {
        ((head * head.conj()).re(), ColRef::from_slice(tail).squared_norm_l2())
    };
    let ((mut own, mut rest), mut scale) = (squares(*head, tail), 1.0);
    if !(SAFE.contains(&rest) && own < SAFE.end) {
        if head.im() == 0.0 && tail.iter().all(|&x| x == T::default()) {
            return T::default();
        }
        // Subnormal numbers have too few digits to make a reflection that is orthogonal.
        let largest = tail.iter().fold(head.size(), |most, x| most.max(x.size()));
        scale = power_of_two(-exponent(largest));
        tail.iter_mut().chain([&mut *head]).for_each(|x| *x = *x * scale);
        (own, rest) = squares(*head, tail);
    }
    let image = -(own + rest).sqrt().copysign(head.re());
    let divisor = std::mem::replace(head, T::real(image / scale)) - T::real(image);
    let factor = T::real(1.0).over(divisor);
    tail.iter_mut().for_each(|x| *x *= factor);
    -divisor / image
}

/// Multiplies `x` from the left by a reflection, whose vector is given without its 1.
pub(crate) fn apply_one<T: Field>(v: &[T], tau: T, mut x: MatMut<'_, T>) {
    if tau == T::default() {
        return;
    }
    widened(
        #[inline(always)]
        || {
            for j in 0..x.ncols() {
                let (head, tail) = column_mut(x.as_mut(), j).split_at_mut(1);
                let (row, rest) = (ColRef::from_slice(v).transpose(), ColRef::from_slice(tail));
                let weight = tau * (head[0] + inner_prod(row, Conj::Yes, rest, Conj::No));
                head[0] -= weight;
                subtract_multiple(tail, weight, v);
            }
        },
    );
}

/// A product of reflections, each of which starts a row lower than the one before.
pub(crate) struct Reflections<'a, T> {
    /// With the ones on the diagonal, and zeros above it.
    pub vectors: MatRef<'a, T>,
    pub tau: Vec<T>,
}

impl<T: Field> Reflections<'_, T> {
    /// Multiplies a column-major matrix by the product from the left. If it `is_identity`, the
    /// columns that a reflection cannot change are passed over.
    pub fn apply(&self, mut x: MatMut<'_, T>, is_identity: bool, threads: Threads) -> Result {
        let count = self.tau.len();
        if count <= FEW || x.ncols() <= 2 {
            for k in (0..count).rev() {
                let part = x.as_mut().get_mut(k.., if is_identity { k } else { 0 }..);
                apply_one(&column(self.vectors, k)[k + 1..], self.tau[k], part);
            }
            return Ok(());
        }
        let size = if count < 4 * BLOCK { BLOCK / 2 } else { BLOCK };
        let vectors = |start: usize| self.vectors.get(start.., start..count.min(start + size));
        let mut buffer = Buffer::default();
        let mut triangles = buffer.matrix(size, count)?;
        for_columns(triangles.as_mut(), size, threads, &|start, t| {
            let width = t.ncols();
            write_triangle(vectors(start), &self.tau[start..][..width], t.subrows_mut(0, width));
        });
        // Each share goes through all the blocks while it is in one cache.
        try_for_shares(x, 2 * BLOCK, threads, &|first, mut x| {
            let mut spare = Buffer::default();
            for start in (0..count).step_by(size).rev() {
                let (v, skipped) = (vectors(start), start.saturating_sub(first).min(x.ncols()));
                let t = triangles.as_ref().submatrix(0, start, v.ncols(), v.ncols());
                let part = x.as_mut().get_mut(start.., if is_identity { skipped } else { 0 }..);
                apply_block(v, t, part, &mut spare)?;
            }
            Ok(())
        })
    }
}

/// Finds the upper triangular `t` for which a product of reflections is `1 - v t vᴴ`.
pub(crate) fn write_triangle<T: Field>(v: MatRef<'_, T>, tau: &[T], mut t: MatMut<'_, T>) {
    multiply(t.as_mut(), v.adjoint(), v);
    for (k, &tau) in tau.iter().enumerate() {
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

/// Multiplies `x` from the left by `1 - v t vᴴ`.
pub(crate) fn apply_block<T: Field>(
    v: MatRef<'_, T>,
    t: MatRef<'_, impl faer::traits::Conjugate<Canonical = T>>,
    x: MatMut<'_, T>,
    spare: &mut Buffer<T>,
) -> Result {
    let (mut overlaps, mut weights) =
        spare.matrix(v.ncols(), 2 * x.ncols())?.split_at_col_mut(x.ncols());
    multiply(overlaps.as_mut(), v.adjoint(), x.as_ref());
    multiply(weights.as_mut(), t, overlaps.as_ref());
    subtract_product(x, v, weights.as_ref());
    Ok(())
}
