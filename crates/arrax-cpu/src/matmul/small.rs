//! Products so small that planning or packing them would cost more than their arithmetic.

use std::array::from_fn;

use arrax_base::{Complex32, Complex64, DType};

use super::{
    batch::{Axis, Batch},
    matrix::{Product, share},
    number::Number,
};
use crate::pool;

/// Products of any shape take plain loops up to this many multiplications.
const MAX_VOLUME: usize = 128;
/// The multiplications that are worth a task.
const TASK_VOLUME: usize = 1 << 15;

/// Computes a row of valid products.
type Loop = unsafe fn(&Product, Axis);

/// Computes the batch if its products are small and its dtype needs no conversion.
///
/// # Safety
///
/// The products must be valid, with elements of that dtype.
#[inline]
pub(super) unsafe fn try_multiply(batch: &Batch, dtype: DType) -> bool {
    let first = &batch.first;
    let chosen = match dtype {
        DType::Float32 => choose::<f32>(first),
        DType::Float64 => choose::<f64>(first),
        DType::Int32 | DType::UInt32 => choose::<u32>(first),
        DType::Int64 | DType::UInt64 => choose::<u64>(first),
        DType::Complex64 => choose::<Complex32>(first),
        DType::Complex128 => choose::<Complex64>(first),
        _ => None,
    };
    let Some(multiply) = chosen else { return false };
    let (count, rows) = (batch.len(), first.out.rows);
    let tasks = volume(first).saturating_mul(count).div_ceil(TASK_VOLUME).max(1);
    if count == 1 && tasks == 1 {
        // SAFETY: the caller vouches for the product.
        unsafe { multiply(first, Axis::SINGLE) };
        return true;
    }
    let groups = tasks.min(count);
    let bands = tasks / groups;
    pool::for_each(groups * bands, &|task| {
        for (first, axis) in batch.runs(share(count, 1, groups, task / bands)) {
            // SAFETY: the caller vouches for the products, and no two tasks share a row of one.
            unsafe { multiply(&first.rows(share(rows, 1, bands, task % bands)), axis) };
        }
    });
    true
}

#[inline]
fn volume(product: &Product) -> usize {
    (product.out.rows * product.out.columns).saturating_mul(product.depth())
}

#[inline]
fn choose<T: Number>(product: &Product) -> Option<Loop> {
    const fn by_width<T: Number, const K: usize>() -> [Loop; 4] {
        [unrolled::<T, K, 1>, unrolled::<T, K, 2>, unrolled::<T, K, 3>, unrolled::<T, K, 4>]
    }
    match (product.depth(), product.out.columns) {
        (depth @ 2..=4, columns @ 1..=4) if product.out.has_dense_rows(size_of::<T>()) => {
            let loops = const { &[by_width::<T, 2>(), by_width::<T, 3>(), by_width::<T, 4>()] };
            Some(loops[depth - 2][columns - 1])
        }
        _ => (volume(product) <= MAX_VOLUME).then_some(plain::<T>),
    }
}

/// For a right side of `K` by `N`, which stays in registers, and an output with dense rows.
unsafe fn unrolled<T: Number, const K: usize, const N: usize>(first: &Product, axis: Axis) {
    for index in 0..axis.extent {
        let Product { left, right, out } = first.advanced(axis.steps, index);
        // SAFETY: the product is valid, and the indices are within its shape.
        unsafe {
            let right: [[T; N]; K] = from_fn(|term| from_fn(|column| *right.at(term, column)));
            for row in 0..out.rows {
                let factor = |term| *left.at::<T>(row, term);
                let mut sums = right[0].map(|element| factor(0).times(element));
                for (term, right) in right.iter().enumerate().skip(1) {
                    sums = from_fn(|column| sums[column].plus(factor(term).times(right[column])));
                }
                // Sums start from zero on every path, so that none gives a negative zero.
                *out.at(row, 0) = sums.map(|sum| sum.plus(T::default()));
            }
        }
    }
}

unsafe fn plain<T: Number>(first: &Product, axis: Axis) {
    for index in 0..axis.extent {
        let Product { left, right, out } = first.advanced(axis.steps, index);
        for row in 0..out.rows {
            for column in 0..out.columns {
                // SAFETY: the product is valid, and the indices are within its shape.
                unsafe {
                    let term = |term| T::times(*left.at(row, term), *right.at(term, column));
                    *out.at(row, column) = (0..left.columns).map(term).fold(T::default(), T::plus);
                }
            }
        }
    }
}
