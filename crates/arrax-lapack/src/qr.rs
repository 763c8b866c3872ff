//! Householder QR with LAPACK's conventions.
//!
//! `faer`'s own passes over columns that it finds nearly dependent, which loses small singular
//! values and moves the diagonal of `r`.

use faer::{MatMut, MatRef, prelude::IntoConst};

use crate::{
    Result, Threads,
    blocks::{Buffer, column, column_mut, copy, filled, keep_lower, try_for_each, try_for_shares},
    field::Field,
    reflections::{BLOCK, FEW, Reflections, apply_block, apply_one, reflect, write_triangle},
};

/// The fewest elements in a band of a tall matrix, about what a second-level cache holds.
const BAND_ELEMENTS: usize = 32 << 10;

/// `r` on and above the diagonal, and below it the vectors of the reflections that make `q`.
pub(crate) struct Factors<'a, T> {
    packed: MatMut<'a, T>,
    tau: Vec<T>,
    threads: Threads,
}

impl<'a, T: Field> Factors<'a, T> {
    pub fn of(mut a: MatMut<'a, T>, threads: Threads) -> Result<Self> {
        let mut tau = filled(a.nrows().min(a.ncols()), T::default())?;
        factor(a.as_mut(), &mut tau, threads)?;
        Ok(Self { packed: a, tau, threads })
    }

    pub fn write_r(&self, mut r: MatMut<'_, T>) {
        let top = self.packed.as_ref().subrows(0, r.nrows());
        copy(r.as_mut(), top, self.threads);
        keep_lower(r.subcols_mut(0, self.tau.len()).transpose_mut());
    }

    pub fn write_q(self, q: MatMut<'_, T>) -> Result {
        let (mut buffer, threads) = (Buffer::default(), self.threads);
        let mut work = buffer.matrix(q.nrows(), q.ncols())?;
        work.as_mut().diagonal_mut().fill(T::real(1.0));
        self.into_q().apply(work.as_mut(), true, threads)?;
        copy(q, work.as_ref(), threads);
        Ok(())
    }

    pub fn write_packed(&self, packed: MatMut<'_, T>, tau: MatMut<'_, T>) {
        copy(packed, self.packed.as_ref(), self.threads);
        copy(tau, MatRef::from_column_major_slice(&self.tau, self.tau.len(), 1), self.threads);
    }

    fn into_q(self) -> Reflections<'a, T> {
        let mut vectors = self.packed.subcols_mut(0, self.tau.len());
        make_explicit(vectors.as_mut());
        Reflections { vectors: vectors.into_const(), tau: self.tau }
    }
}

/// A tall matrix whose bands of rows are factored apart, each by one thread and in its cache.
/// Their triangles, one below the other, make a shorter matrix with the same singular values.
pub(crate) struct Bands<'a, T> {
    bands: Vec<Factors<'a, T>>,
    threads: Threads,
}

impl<'a, T: Field> Bands<'a, T> {
    /// The number of bands that suits a matrix with some columns: one, or an even number.
    pub fn count(rows: usize, columns: usize) -> usize {
        let height = (5 * columns).max(BAND_ELEMENTS / columns);
        (rows / height / 2 * 2).max(1)
    }

    /// Factors the first `columns` of `a`. The others ride along, and are multiplied by `qᴴ`.
    pub fn of(a: MatMut<'a, T>, columns: usize, count: usize, threads: Threads) -> Result<Self> {
        let unfactored =
            |packed| Ok(Factors { packed, tau: filled(columns, T::default())?, threads });
        let mut bands = cut(a, count).map(unfactored).collect::<Result<Vec<_>>>()?;
        try_for_each(bands.iter_mut(), threads, |band| {
            factor(band.packed.as_mut(), &mut band.tau, threads)
        })?;
        Ok(Self { bands, threads })
    }

    pub fn write_triangles(&self, stacked: MatMut<'_, T>) {
        self.bands.iter().zip(cut(stacked, self.bands.len())).for_each(|(band, r)| band.write_r(r));
    }

    /// Turns columns in the basis of the triangles into those of the matrix. `x` must be zero, or
    /// hold the rest of an identity.
    pub fn expand(self, stacked: MatMut<'_, T>, x: MatMut<'_, T>) -> Result {
        let (count, threads) = (self.bands.len(), self.threads);
        let parts = self.bands.into_iter().zip(cut(stacked, count).zip(cut(x, count)));
        try_for_each(parts, threads, |(band, (top, mut x))| {
            x.as_mut().submatrix_mut(0, 0, top.nrows(), top.ncols()).copy_from(top);
            band.into_q().apply(x, false, threads)
        })
    }
}

/// Writes the `[r | qᴴ b]` of a tall `[a | b]`, with a row for each column of `a`, in any basis.
pub(crate) fn shorten<T: Field>(
    tall: MatMut<'_, T>,
    short: MatMut<'_, T>,
    threads: Threads,
) -> Result {
    let (order, count) = (short.nrows(), Bands::<T>::count(tall.nrows(), short.nrows()));
    let bands = Bands::of(tall, order, count, threads)?;
    if count == 1 {
        bands.write_triangles(short);
        return Ok(());
    }
    let mut buffer = Buffer::default();
    let mut stacked = buffer.matrix(count * order, short.ncols())?;
    bands.write_triangles(stacked.as_mut());
    shorten(stacked, short, threads)
}

/// Nearly equal bands of rows.
fn cut<T>(a: MatMut<'_, T>, count: usize) -> impl ExactSizeIterator<Item = MatMut<'_, T>> {
    let mut rest = Some(a);
    (0..count).map(move |done| {
        let all = rest.take().expect("each band leaves a rest");
        let height = all.nrows() / (count - done);
        let (band, below) = all.split_at_row_mut(height);
        rest = Some(below);
        band
    })
}

fn factor<T: Field>(mut a: MatMut<'_, T>, tau: &mut [T], threads: Threads) -> Result {
    let width = if tau.len() <= FEW { 1 } else { BLOCK.min(tau.len().div_ceil(2)) };
    for tau in tau.chunks_mut(width) {
        let (mut panel, mut rest) = a.split_at_col_mut(tau.len());
        match tau {
            [tau] => *tau = reflect(column_mut(panel.as_mut(), 0)),
            _ => factor(panel.as_mut(), tau, threads)?,
        }
        apply_adjoint(panel, tau, rest.as_mut(), threads)?;
        a = rest.get_mut(tau.len().., ..);
    }
    Ok(())
}

/// Multiplies `x` from the left by the `qᴴ` of a factored panel.
fn apply_adjoint<T: Field>(
    mut panel: MatMut<'_, T>,
    tau: &[T],
    mut x: MatMut<'_, T>,
    threads: Threads,
) -> Result {
    let count = tau.len();
    if count <= FEW || x.ncols() <= 2 {
        for (k, tau) in tau.iter().enumerate() {
            apply_one(&column(panel.as_ref(), k)[k + 1..], tau.conj(), x.as_mut().get_mut(k.., ..));
        }
        return Ok(());
    }
    let mut buffer = Buffer::default();
    let (mut top, mut t) = buffer.matrix(count, 2 * count)?.split_at_col_mut(count);
    top.copy_from(panel.as_ref().subrows(0, count));
    make_explicit(panel.as_mut());
    write_triangle(panel.as_ref(), tau, t.as_mut());
    try_for_shares(x, 2 * BLOCK, threads, &|_, x| {
        apply_block(panel.as_ref(), t.as_ref().adjoint(), x, &mut Buffer::default())
    })?;
    panel.subrows_mut(0, count).copy_from(top);
    Ok(())
}

/// Puts the ones and zeros of the vectors in place of `r`.
fn make_explicit<T: Field>(mut packed: MatMut<'_, T>) {
    keep_lower(packed.as_mut());
    packed.diagonal_mut().fill(T::real(1.0));
}
