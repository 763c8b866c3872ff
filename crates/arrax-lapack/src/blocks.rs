//! Working memory, copies, and the sharing of blocks of columns among threads.

use std::{
    array::from_fn,
    sync::{Mutex, OnceLock},
};

use faer::{
    Accum, MatMut, MatRef, Par,
    dyn_stack::{MemBuffer, StackReq},
    linalg::matmul::matmul,
    traits::Conjugate,
};

use crate::{Failure, Result, Threads, field::Field};

const CACHE_LINE: usize = 64;
/// A matrix with fewer elements is copied by the calling thread.
const SHARED_COPY: usize = 1 << 15;

/// Room for one column-major matrix at a time.
#[derive(Default)]
pub(crate) struct Buffer<T>(Vec<T>);

impl<T: Copy + Default> Buffer<T> {
    /// A matrix of zeros from a new buffer, and of leftovers from a used one.
    pub fn matrix(&mut self, rows: usize, columns: usize) -> Result<MatMut<'_, T>> {
        let line = CACHE_LINE / size_of::<T>();
        // An odd number of lines from one column to the next spreads a row over the cache's sets.
        let step = if rows < 4 * line { rows } else { (rows.div_ceil(line) | 1) * line };
        let len = step.saturating_mul(columns).saturating_add(line);
        if len > self.0.len() {
            self.0 = filled(len, T::default())?;
        }
        let skip = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        let whole = &mut self.0[skip..skip + step * columns];
        Ok(MatMut::from_column_major_slice_mut(whole, step, columns).subrows_mut(0, rows))
    }
}

impl<T: Field> Buffer<T> {
    pub fn copy_of(&mut self, a: MatRef<'_, T>, threads: Threads) -> Result<MatMut<'_, T>> {
        let mut matrix = self.matrix(a.nrows(), a.ncols())?;
        copy(matrix.as_mut(), a, threads);
        Ok(matrix)
    }

    /// A copy of two matrices, side by side.
    pub fn copy_of_both(
        &mut self,
        a: MatRef<'_, T>,
        b: MatRef<'_, T>,
        threads: Threads,
    ) -> Result<MatMut<'_, T>> {
        let mut matrix = self.matrix(a.nrows(), a.ncols() + b.ncols())?;
        let (left, right) = matrix.as_mut().split_at_col_mut(a.ncols());
        copy(left, a, threads);
        copy(right, b, threads);
        Ok(matrix)
    }
}

pub(crate) fn filled<T: Copy>(len: usize, value: T) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(len).map_err(|_| Failure::Memory(len.saturating_mul(size_of::<T>())))?;
    list.resize(len, value);
    Ok(list)
}

/// The memory that one of `faer`'s routines asks for.
pub(crate) fn stack(request: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(request).map_err(|_| Failure::Memory(request.size_bytes()))
}

/// A column of a matrix from a [`Buffer`].
#[inline(always)]
pub(crate) fn column<T>(a: MatRef<'_, T>, j: usize) -> &[T] {
    a.col(j).try_as_col_major().expect("working memory is column-major").as_slice()
}

/// As [`column`].
#[inline(always)]
pub(crate) fn column_mut<T>(a: MatMut<'_, T>, j: usize) -> &mut [T] {
    a.col_mut(j).try_as_col_major_mut().expect("working memory is column-major").as_slice_mut()
}

/// Runs a task on each block of `width` columns, given with the index of its first. The blocks
/// are started in order.
pub(crate) fn for_columns<T: Field>(
    a: MatMut<'_, T>,
    width: usize,
    threads: Threads,
    task: &(dyn Fn(usize, MatMut<'_, T>) + Sync),
) {
    let count = a.ncols().div_ceil(width);
    if count == 1 {
        return task(0, a);
    }
    let queue = Mutex::new(Some((0, a)));
    let next = || {
        let mut queue = queue.lock().ok()?;
        let (first, rest) = queue.take()?;
        let cut = width.min(rest.ncols());
        let (block, rest) = rest.split_at_col_mut(cut);
        *queue = Some((first + cut, rest));
        Some((first, block))
    };
    threads(count, &|_| next().into_iter().for_each(|(first, block)| task(first, block)));
}

/// As [`for_columns`], in an even number of blocks of about `width`, for a task that can fail.
pub(crate) fn try_for_shares<T: Field>(
    a: MatMut<'_, T>,
    width: usize,
    threads: Threads,
    task: &(dyn Fn(usize, MatMut<'_, T>) -> Result + Sync),
) -> Result {
    let (failure, width) = (OnceLock::new(), even_width(a.ncols(), width));
    for_columns(a, width, threads, &|first, block| {
        _ = task(first, block).map_err(|why| failure.set(why));
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Runs a task that can fail on each item.
pub(crate) fn try_for_each<I: ExactSizeIterator + Send>(
    items: I,
    threads: Threads,
    task: impl Fn(I::Item) -> Result + Sync,
) -> Result {
    let (count, queue, failure) = (items.len(), Mutex::new(items), OnceLock::new());
    threads(count, &|_| {
        let item = queue.lock().ok().and_then(|mut items| items.next());
        _ = item.map_or(Ok(()), &task).map_err(|why| failure.set(why));
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The width, up to `most`, that cuts `columns` into an even number of like blocks. Less than
/// half of `most` is not worth cutting.
pub(crate) fn even_width(columns: usize, most: usize) -> usize {
    if columns <= most / 2 {
        return most;
    }
    columns.div_ceil(columns.div_ceil(most).next_multiple_of(2)).next_multiple_of(4)
}

/// Copies between any two layouts.
#[inline]
pub(crate) fn copy<T: Field>(mut to: MatMut<'_, T>, from: MatRef<'_, T>, threads: Threads) {
    assert_eq!(to.shape(), from.shape());
    if from.nrows() * from.ncols() > 256 {
        return copy_in_tiles(to, from, threads);
    }
    for j in 0..from.ncols() {
        (0..from.nrows()).for_each(|i| to[(i, j)] = from[(i, j)]);
    }
}

fn copy_in_tiles<T: Field>(to: MatMut<'_, T>, from: MatRef<'_, T>, threads: Threads) {
    /// The rows of a transposed source that are read side by side, for a cache line of a column.
    const BAND: usize = 8;
    let (to, from) = match is_row_major(to.as_ref()) {
        true => (to.transpose_mut(), from.transpose()),
        false => (to, from),
    };
    let transposes = to.row_stride() == 1 && from.row_stride() != 1 && from.col_stride() == 1;
    let banded = if transposes { from.nrows() - from.nrows() % BAND } else { 0 };
    let width = SHARED_COPY.div_ceil(from.nrows()).next_multiple_of(32);
    for_columns(to, width, threads, &|first, mut to| {
        let from = from.subcols(first, to.ncols());
        for top in (0..banded).step_by(BAND) {
            let rows: [_; BAND] = from_fn(|row| column(from.transpose(), top + row));
            for j in 0..from.ncols() {
                let line = &mut column_mut(to.as_mut(), j)[top..top + BAND];
                line.iter_mut().zip(rows).for_each(|(to, row)| *to = row[j]);
            }
        }
        to.get_mut(banded.., ..).copy_from(from.get(banded.., ..));
    });
}

fn is_row_major<T>(a: MatRef<'_, T>) -> bool {
    a.row_stride().unsigned_abs() > a.col_stride().unsigned_abs()
}

/// Whether a matrix from a [`Buffer`] is the identity.
pub(crate) fn is_identity<T: Field>(a: MatRef<'_, T>) -> bool {
    let is_unit = |j: usize| {
        let (column, zero) = (column(a, j), T::default());
        column[j] == T::real(1.0) && column.iter().filter(|&&x| x != zero).count() == 1
    };
    a.nrows() == a.ncols() && (0..a.ncols()).all(is_unit)
}

/// Zeroes what lies above the diagonal.
pub(crate) fn keep_lower<T: Field>(mut a: MatMut<'_, T>) {
    let (rows, columns) = a.shape();
    if is_row_major(a.as_ref()) {
        (0..rows.min(columns)).for_each(|i| a.as_mut().get_mut(i, i + 1..).fill(T::default()));
    } else {
        (1..columns).for_each(|j| a.as_mut().get_mut(..j.min(rows), j).fill(T::default()));
    }
}

/// `out = left · right`.
pub(crate) fn multiply<T: Field>(
    out: MatMut<'_, T>,
    left: MatRef<'_, impl Conjugate<Canonical = T>>,
    right: MatRef<'_, T>,
) {
    matmul(out, Accum::Replace, left, right, T::real(1.0), Par::Seq);
}

/// `out -= left · right`.
pub(crate) fn subtract_product<T: Field>(
    out: MatMut<'_, T>,
    left: MatRef<'_, impl Conjugate<Canonical = T>>,
    right: MatRef<'_, T>,
) {
    matmul(out, Accum::Add, left, right, T::real(-1.0), Par::Seq);
}

/// `y -= factor · x`.
#[inline(always)]
pub(crate) fn subtract_multiple<T: Field>(y: &mut [T], factor: T, x: &[T]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y -= factor * x);
}
