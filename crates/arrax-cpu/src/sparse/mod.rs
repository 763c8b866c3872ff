//! Kernels on compressed sparse rows. One task does all of a row, so threads change no result.

mod pair;
mod union;
mod vector;

use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

use arrax_base::{Complex32, Complex64, DType, Result, kernel::Sparse};
use fearless_simd::Simd;

use self::vector::transposed_times;
use crate::{
    Operand,
    driver::work,
    isa::vectorized,
    math::Term,
    memory::{CACHE_LINE, prefetch},
};

/// Sums are formed this many terms at a time, which bounds their rounding error.
const RUN: usize = 512;

/// The partial sums of a dot product.
const CHAINS: usize = 16;

/// The work of finding an entry's row of a dense matrix, apart from reading it.
const LOOK_UP: usize = 64;

/// A dense matrix of more bytes than this is likely to be out of the nearer caches, so its rows
/// are asked for this many entries ahead.
const FAR_BYTES: usize = 512 << 10;
const LEAD: usize = 16;

/// # Safety
///
/// As for [`crate::run`].
pub(crate) unsafe fn run(
    kernel: Sparse,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let output = &outputs[0];
    // SAFETY: the contract is the same, and the operands have these dtypes.
    unsafe {
        let pattern = |at: usize| (inputs[at].as_slice(), Rows(inputs[at + 1].as_slice()));
        match (kernel, inputs[0].dtype) {
            (Sparse::Union, _) => {
                union::merge([pattern(0), pattern(2)], [0, 1, 2].map(|at| outputs[at].as_uninit()));
                Ok(())
            }
            (Sparse::Elementwise(_) | Sparse::Matmul { .. }, dtype) => {
                let run = if dtype == DType::Float32 { of_pair::<f32> } else { of_pair::<f64> };
                run(kernel, inputs, outputs)
            }
            _ if output.layout.size() == 0 => Ok(()),
            (Sparse::Rows, _) => entry_rows(Rows(inputs[0].as_slice()), output.as_uninit()),
            (Sparse::Transposed, dtype) => {
                let (matrix, dense) = ([0, 2, 3].map(|at| &inputs[at]), &inputs[1]);
                if dtype == DType::Float32 {
                    transposed_times::<f32>(
                        Matrix::of(matrix),
                        dense.as_slice(),
                        output.as_uninit(),
                    )
                } else {
                    transposed_times::<f64>(
                        Matrix::of(matrix),
                        dense.as_slice(),
                        output.as_uninit(),
                    )
                }
            }
            (_, DType::Float32) => multiply::<f32, 64>(kernel, inputs, output),
            (_, DType::Float64) => multiply::<f64, 32>(kernel, inputs, output),
            (_, DType::Complex64) => multiply::<Complex32, 4>(kernel, inputs, output),
            (_, DType::Complex128) => multiply::<Complex64, 4>(kernel, inputs, output),
            _ => multiply::<i64, 4>(kernel, inputs, output),
        }
    }
}

/// # Safety
///
/// As for [`run`], with values of `T`.
unsafe fn of_pair<T: num_traits::Float + Default + Send + Sync>(
    kernel: Sparse,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    // SAFETY: the operands are contiguous vectors of these types, and each output is borrowed once.
    unsafe {
        let matrices = [0, 3].map(|at| Matrix::<T>::of([0, 1, 2].map(|part| &inputs[at + part])));
        let (values, columns) = (outputs[0].as_uninit(), outputs[1].as_uninit());
        let entries = pair::Entries { values, columns, count: 0 };
        pair::run(kernel, matrices, Rows(inputs[6].as_slice()), entries, outputs[2].as_uninit())
    }
}

fn entry_rows(rows: Rows<'_>, out: &mut [MaybeUninit<i64>]) -> Result<()> {
    /// Writing this many at a time, past the end of a row, spares the branch on its length.
    const STRIDE: usize = 16;
    assert_eq!(rows.entry_count(), out.len());
    work::share_slice(out, 1, 4 * size_of::<i64>(), &|first, out| {
        let (mut row, mut done) = (rows.0.partition_point(|&start| start as usize <= first) - 1, 0);
        vectorized!(move _ => while done < out.len() {
            let (end, number) = (out.len().min(rows.0[row + 1] as usize - first), row as i64);
            match out[done..].first_chunk_mut::<STRIDE>() {
                Some(room) if end - done <= STRIDE => room.fill(MaybeUninit::new(number)),
                _ => out[done..end].fill(MaybeUninit::new(number)),
            }
            (row, done) = (row + 1, end);
        });
        Ok(())
    })
}

/// The first of a range for which a test holds, or its end. The test holds from there on.
fn first_where(Range { mut start, mut end }: Range<usize>, test: impl Fn(usize) -> bool) -> usize {
    while start < end {
        let middle = start.midpoint(end);
        if test(middle) { end = middle } else { start = middle + 1 }
    }
    start
}

/// `WIDEST` is the most columns whose sums stay in registers: a power of two, up to 64.
///
/// # Safety
///
/// As for [`run`], with elements of `T`.
unsafe fn multiply<T: Term, const WIDEST: usize>(
    kernel: Sparse,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    // SAFETY: both kernels have a dense matrix and two contiguous vectors of `int64` here.
    let (right, indices, rows) = unsafe {
        (Dense::<T>::of(&inputs[1]), inputs[2].as_slice::<i64>(), Rows(inputs[3].as_slice()))
    };
    let entry_work = LOOK_UP + right.width * size_of::<T>();
    if kernel == Sparse::Sample {
        // SAFETY: the first input is a dense matrix too.
        let left = unsafe { Dense::<T>::of(&inputs[0]) };
        return rows.share(entry_work, &|some| {
            let results = output.first().cast::<T>();
            vectorized!(move simd => for row in some {
                for entry in rows.entries(row) {
                    let sum = dot(simd, left.row(row), right.row(indices[entry] as usize));
                    // SAFETY: the output is as long as `indices`, and no other task has this row.
                    unsafe { results.add(entry).write(sum) };
                }
            });
        });
    }
    // SAFETY: the first input is a contiguous vector.
    let values = unsafe { inputs[0].as_slice::<T>() };
    if right.width == 1 {
        return rows.share(entry_work, &|some| {
            let results = output.first().cast::<T>();
            // SAFETY: the output has an element for each row, and no other task has these.
            let put = move |row, sum| unsafe { results.add(row).write(sum) };
            let matrix = Matrix { values, columns: indices, rows };
            vectorized!(move simd => vector::times(simd, matrix, right, some, put));
        });
    }
    let is_far = right.height.saturating_mul(right.width * size_of::<T>()) > FAR_BYTES;
    let lead = if is_far { LEAD } else { indices.len() };
    rows.share(entry_work, &|some| {
        let results = output.first().cast::<T>();
        vectorized!(move simd => for row in some {
            let entries = rows.entries(row);
            let coming = indices.get(entries.start + lead..).unwrap_or_default();
            let (values, indices) = (&values[entries.clone()], &indices[entries]);
            let terms = Terms { values, indices, coming, right };
            // SAFETY: the output has this row, as wide as `right`, and no other task has it.
            unsafe { terms.sum_into::<WIDEST>(simd, results.add(row * right.width)) };
        });
    })
}

/// Where each row's entries start, and after that where the last one's end.
#[derive(Clone, Copy)]
struct Rows<'a>(&'a [i64]);

impl Rows<'_> {
    #[inline(always)]
    fn entries(self, row: usize) -> Range<usize> {
        self.0[row] as usize..self.0[row + 1] as usize
    }

    fn entry_count(self) -> usize {
        self.0[self.0.len() - 1] as usize
    }

    /// Shares the rows among threads by their entries. Each row counts as one entry more.
    fn share(self, entry_work: usize, task: &(dyn Fn(Range<usize>) + Sync)) -> Result<()> {
        let count = self.0.len() - 1;
        let first_row_from = |step| first_where(0..count, |row| self.0[row] as usize + row >= step);
        let steps = self.entry_count() + count;
        work::share(steps, steps.saturating_mul(entry_work), &|part| {
            task(first_row_from(part.start)..first_row_from(part.end));
            Ok(())
        })
    }
}

/// A matrix in compressed sparse rows.
#[derive(Clone, Copy)]
struct Matrix<'a, T> {
    values: &'a [T],
    columns: &'a [i64],
    rows: Rows<'a>,
}

impl<'a, T> Matrix<'a, T> {
    /// # Safety
    ///
    /// The operands must be contiguous vectors that are valid for `'a`: of `T`, and two of `int64`.
    unsafe fn of([values, indices, indptr]: [&Operand<'a>; 3]) -> Self {
        // SAFETY: as the caller promises.
        unsafe {
            Self {
                values: values.as_slice(),
                columns: indices.as_slice(),
                rows: Rows(indptr.as_slice()),
            }
        }
    }

    #[inline(always)]
    fn row(self, row: usize) -> (&'a [i64], &'a [T]) {
        (&self.columns[self.rows.entries(row)], &self.values[self.rows.entries(row)])
    }
}

/// A matrix whose rows are contiguous.
#[derive(Clone, Copy)]
struct Dense<'a, T> {
    first: *const T,
    height: usize,
    width: usize,
    pitch: isize,
    elements: PhantomData<&'a T>,
}

// SAFETY: it only reads its elements, as a shared slice does.
unsafe impl<T: Sync> Sync for Dense<'_, T> {}

impl<'a, T> Dense<'a, T> {
    /// # Safety
    ///
    /// The operand must be such a matrix of `T`, or a vector, and be valid for `'a`.
    unsafe fn of(operand: &Operand<'a>) -> Self {
        let (shape, pitch) = (operand.layout.shape(), operand.layout.strides()[0]);
        let (height, width) = (shape[0], shape.get(1).copied().unwrap_or(1));
        let (first, pitch) = match width {
            0 => (std::ptr::dangling(), 0),
            _ => (operand.first().cast_const().cast(), pitch),
        };
        Self { first, height, width, pitch, elements: PhantomData }
    }

    /// Asks for `N` elements of a row, which need not start on a cache line.
    #[inline(always)]
    fn prefetch<const N: usize>(self, row: i64, start: usize) {
        let block = self.first.wrapping_offset(row as isize * self.pitch).wrapping_add(start);
        let bytes = size_of::<[T; N]>();
        for line in 0..=bytes / CACHE_LINE {
            prefetch(block.cast::<u8>().wrapping_add((line * CACHE_LINE).min(bytes - 1)));
        }
    }

    /// The first element of a row.
    #[inline(always)]
    fn leading(self, row: usize) -> T
    where
        T: Copy,
    {
        self.row(row)[0]
    }

    #[inline(always)]
    fn row(self, row: usize) -> &'a [T] {
        assert!(row < self.height, "a sparse matrix has a column out of range");
        // SAFETY: the matrix has this row.
        unsafe {
            std::slice::from_raw_parts(self.first.offset(row as isize * self.pitch), self.width)
        }
    }
}

/// One row of a product: the rows of `right` at `indices`, each times its value.
#[derive(Clone, Copy)]
struct Terms<'a, T> {
    values: &'a [T],
    indices: &'a [i64],
    /// For each of those, a later index whose row is worth asking for.
    coming: &'a [i64],
    right: Dense<'a, T>,
}

impl<T: Term> Terms<'_, T> {
    /// The last block of columns reaches back into the one before it, so that few are needed.
    ///
    /// # Safety
    ///
    /// `results` must be writable for the width of `right`.
    #[inline(always)]
    unsafe fn sum_into<const WIDEST: usize>(self, simd: impl Simd, results: *mut T) {
        let (width, mut done) = (self.right.width, 0);
        while done < width {
            let covering = (width - done).next_power_of_two().min(WIDEST);
            let block = if covering > width { covering / 2 } else { covering };
            let start = done.min(width - block);
            // SAFETY: the block lies within the width.
            unsafe {
                match block {
                    64 if WIDEST >= 64 => self.block_into::<64>(simd, start, results),
                    32 if WIDEST >= 32 => self.block_into::<32>(simd, start, results),
                    16 if WIDEST >= 16 => self.block_into::<16>(simd, start, results),
                    8 if WIDEST >= 8 => self.block_into::<8>(simd, start, results),
                    4 => self.block_into::<4>(simd, start, results),
                    2 => self.block_into::<2>(simd, start, results),
                    _ => self.block_into::<1>(simd, start, results),
                }
            }
            done = start + block;
        }
    }

    /// # Safety
    ///
    /// As for [`Self::sum_into`], and the `N` columns from `start` must lie within the width.
    #[inline(always)]
    unsafe fn block_into<const N: usize>(self, simd: impl Simd, start: usize, results: *mut T) {
        let mut first = 0;
        loop {
            let (run, mut sums) = (first..self.values.len().min(first + RUN), [T::default(); N]);
            let terms = self.values[run.clone()].iter().zip(&self.indices[run.clone()]);
            for (at, (&value, &index)) in (first..).zip(terms) {
                if size_of::<[T; N]>() >= CACHE_LINE
                    && let Some(&coming) = self.coming.get(at)
                {
                    self.right.prefetch::<N>(coming, start);
                }
                // SAFETY: the row has these columns.
                let block =
                    unsafe { self.right.row(index as usize).get_unchecked(start..start + N) };
                for (sum, &element) in sums.iter_mut().zip(block) {
                    *sum = sum.plus_product(simd, value, element);
                }
            }
            // SAFETY: the results have these columns, and the first run has written to them.
            unsafe {
                let totals = results.add(start).cast::<[T; N]>();
                if first > 0 {
                    for (sum, &total) in sums.iter_mut().zip(&*totals) {
                        *sum = total.plus(*sum);
                    }
                }
                totals.write(sums);
            }
            if run.end == self.values.len() {
                return;
            }
            first = run.end;
        }
    }
}

#[inline(always)]
fn dot<T: Term>(simd: impl Simd, left: &[T], right: &[T]) -> T {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<CHAINS>(), right.as_chunks::<CHAINS>());
    let mut total = T::default();
    for (left, right) in left.chunks(RUN).zip(right.chunks(RUN)) {
        let mut sums = [T::default(); CHAINS];
        for (left, right) in left.iter().zip(right) {
            for lane in 0..CHAINS {
                sums[lane] = sums[lane].plus_product(simd, left[lane], right[lane]);
            }
        }
        total = sums.into_iter().fold(total, T::plus);
    }
    for (&a, &b) in left_rest.iter().zip(right_rest) {
        total = total.plus_product(simd, a, b);
    }
    total
}
