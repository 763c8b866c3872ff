//! Products with a vector, whose rows are too little work for the loops over matrices.

use std::{hint::select_unpredictable, mem::MaybeUninit, ops::Range};

use arrax_base::Result;
use fearless_simd::Simd;

use super::{Dense, Matrix, first_where};
use crate::{math::Term, one_pass::tally};

/// The products that are formed at a time, whatever rows they are of. That loop has no branch, so
/// its cache misses overlap.
const BLOCK: usize = 1024;

/// The products that are summed at a time, so that few rows' lengths lead to a wrong guess.
const STRIDE: usize = 16;
const CHAINS: usize = 4;

/// Gives `put` each of some rows of the product of a matrix and a vector.
#[inline(always)]
pub(super) fn times<T: Term>(
    simd: impl Simd,
    matrix: Matrix<'_, T>,
    vector: Dense<'_, T>,
    mut some: Range<usize>,
    put: impl Fn(usize, T),
) {
    let (rows, mut products) = (matrix.rows, [T::default(); BLOCK + STRIDE]);
    while !some.is_empty() {
        let first = rows.entries(some.start);
        if first.len() > BLOCK {
            let mut total = T::default();
            for start in first.clone().step_by(BLOCK) {
                let entries = start..first.end.min(start + BLOCK);
                multiply(simd, matrix, entries.clone(), vector, &mut products);
                total = total.plus(sum(&products, entries.len()));
            }
            put(some.start, total);
            some.start += 1;
            continue;
        }
        let near = some.start..some.end.min(some.start + BLOCK);
        let end = first_where(near, |row| rows.entries(row).end > first.start + BLOCK);
        multiply(simd, matrix, first.start..rows.entries(end - 1).end, vector, &mut products);
        for row in some.start..end {
            let entries = rows.entries(row);
            put(row, sum(&products[entries.start - first.start..], entries.len()));
        }
        some.start = end;
    }
}

#[inline(always)]
fn multiply<T: Term>(
    simd: impl Simd,
    matrix: Matrix<'_, T>,
    entries: Range<usize>,
    vector: Dense<'_, T>,
    products: &mut [T],
) {
    const UNROLLED: usize = 8;
    let (values, columns) = (&matrix.values[entries.clone()], &matrix.columns[entries]);
    let whole = values.len() / UNROLLED * UNROLLED;
    let groups = values.as_chunks::<UNROLLED>().0.iter().zip(columns.as_chunks::<UNROLLED>().0);
    for (products, (values, columns)) in
        products.as_chunks_mut::<UNROLLED>().0.iter_mut().zip(groups)
    {
        for at in 0..UNROLLED {
            products[at] = term(simd, values[at], columns[at], vector);
        }
    }
    for at in whole..values.len() {
        products[at] = term(simd, values[at], columns[at], vector);
    }
}

#[inline(always)]
fn term<T: Term>(simd: impl Simd, value: T, column: i64, vector: Dense<'_, T>) -> T {
    T::default().plus_product(simd, value, vector.leading(column as usize))
}

/// The sum of the first `count` products, after which there are [`STRIDE`] more to pass over.
#[inline(always)]
fn sum<T: Term>(products: &[T], count: usize) -> T {
    let (mut sums, mut done) = ([T::default(); CHAINS], 0);
    loop {
        let (mut terms, left) = ([T::default(); STRIDE], (count - done) as i32);
        for (at, (term, &product)) in terms.iter_mut().zip(&products[done..][..STRIDE]).enumerate()
        {
            *term = select_unpredictable((at as i32) < left, product, *term);
        }
        for terms in terms.as_chunks::<CHAINS>().0 {
            for chain in 0..CHAINS {
                sums[chain] = sums[chain].plus(terms[chain]);
            }
        }
        done += STRIDE;
        if done >= count {
            return sums[0].plus(sums[2]).plus(sums[1].plus(sums[3]));
        }
    }
}

/// Runs [`Sparse::Transposed`](arrax_base::kernel::Sparse::Transposed).
pub(super) fn transposed_times<T: Copy + Into<f64> + Sync>(
    Matrix { values, columns, rows }: Matrix<'_, T>,
    vector: &[T],
    out: &mut [MaybeUninit<f64>],
) -> Result<()> {
    tally::in_parts(values.len(), out, &|part, totals| {
        let first = rows.0.partition_point(|&start| start as usize <= part.start) - 1;
        let mut start = part.start;
        for (&factor, &end) in vector[first..].iter().zip(&rows.0[first + 1..]) {
            let entries = start..part.end.min(end as usize);
            start = entries.end;
            for (&value, &column) in values[entries.clone()].iter().zip(&columns[entries]) {
                totals[column as usize] += value.into() * factor.into();
            }
            if start == part.end {
                break;
            }
        }
        Ok(())
    })
}
