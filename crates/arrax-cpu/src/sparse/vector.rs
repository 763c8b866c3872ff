//! Products with a vector, whose rows are too little work for the loops over matrices.

use std::mem::MaybeUninit;

use arrax_base::Result;
use fearless_simd::Simd;

use super::{Dense, RUN, Rows};
use crate::{math::Term, one_pass::tally};

/// A row of this many entries is worth several partial sums.
const LONG_ROW: usize = 32;
const CHAINS: usize = 4;

/// The sum of the elements of `vector` at `indices`, each times its value.
#[inline(always)]
pub(super) fn row_times<T: Term>(
    simd: impl Simd,
    values: &[T],
    indices: &[i64],
    vector: Dense<'_, T>,
) -> T {
    if values.len() < LONG_ROW {
        return in_order(simd, values, indices, vector);
    }
    let ((values, last_values), (indices, last_indices)) =
        (values.as_chunks::<CHAINS>(), indices.as_chunks::<CHAINS>());
    let mut total = in_order(simd, last_values, last_indices, vector);
    for (values, indices) in values.chunks(RUN).zip(indices.chunks(RUN)) {
        let mut sums = [T::default(); CHAINS];
        for (values, indices) in values.iter().zip(indices) {
            for chain in 0..CHAINS {
                let element = vector.leading(indices[chain] as usize);
                sums[chain] = sums[chain].plus_product(simd, values[chain], element);
            }
        }
        total = sums.into_iter().fold(total, T::plus);
    }
    total
}

#[inline(always)]
fn in_order<T: Term>(simd: impl Simd, values: &[T], indices: &[i64], vector: Dense<'_, T>) -> T {
    let mut sum = T::default();
    for (&value, &index) in values.iter().zip(indices) {
        sum = sum.plus_product(simd, value, vector.leading(index as usize));
    }
    sum
}

/// Runs [`Sparse::Transposed`](arrax_base::kernel::Sparse::Transposed).
pub(super) fn transposed_times<T: Copy + Into<f64> + Sync>(
    values: &[T],
    vector: &[T],
    indices: &[i64],
    rows: Rows<'_>,
    out: &mut [MaybeUninit<f64>],
) -> Result<()> {
    tally::in_parts(values.len(), out, &|part, totals| {
        let first = rows.0.partition_point(|&start| start as usize <= part.start) - 1;
        let mut start = part.start;
        for (&factor, &end) in vector[first..].iter().zip(&rows.0[first + 1..]) {
            let entries = start..part.end.min(end as usize);
            start = entries.end;
            for (&value, &column) in values[entries.clone()].iter().zip(&indices[entries]) {
                totals[column as usize] += value.into() * factor.into();
            }
            if start == part.end {
                break;
            }
        }
        Ok(())
    })
}
