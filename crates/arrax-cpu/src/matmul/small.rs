//! Products so small that planning or packing them would cost more than their arithmetic.

use std::{array::from_fn, mem::MaybeUninit};

use arrax_base::{Complex32, Complex64, DType};

use super::{
    batch::{Axis, Batch},
    engine::Engine,
    format::Format,
    matrix::{Product, share},
    number::Number,
    tile::Right,
};
use crate::pool;

/// Products of any shape take plain loops up to this many multiplications.
const MAX_VOLUME: usize = 128;
/// The multiplications that are worth a task.
const TASK_VOLUME: usize = 1 << 15;

/// No side of a product that takes vectors without a plan is longer than this.
const MAX_SIDE: usize = 32;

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
    // SAFETY: the caller vouches for the products, and each task has parts of its own.
    deal(batch, TASK_VOLUME, &|first, axis| unsafe { multiply(first, axis) });
    true
}

/// As [`try_multiply`] with the engine's loops, for products whose right side fits on the stack.
#[inline]
pub(super) unsafe fn try_vectors(batch: &Batch, format: &Format, engine: &dyn Engine) -> bool {
    let first @ Product { left, right, out } = &batch.first;
    let is_short = |side: usize| (3..=MAX_SIDE).contains(&side);
    if out.rows > MAX_SIDE || !is_short(first.depth()) || format.parts() > 1 || format.narrow {
        return false;
    }
    let by_dots = out.columns == 1
        && first.depth() >= engine.lanes()
        && format.has_rows_of_lanes(left)
        && format.has_rows_of_lanes(&right.transposed());
    let repays_packing = is_short(out.rows) || format.has_rows_of_lanes(right);
    let is_suited =
        by_dots || is_short(out.columns) && format.has_rows_of_lanes(out) && repays_packing;
    let multiply = |first: &Product, axis: Axis| {
        for product in (0..axis.extent).map(|index| first.advanced(axis.steps, index)) {
            // SAFETY: the caller vouches for the products, and each task has parts of its own.
            unsafe {
                if by_dots { engine.dots(&product, false) } else { tiles(&product, format, engine) }
            }
        }
    };
    if is_suited {
        deal(batch, if by_dots { TASK_VOLUME } else { 4 * TASK_VOLUME }, &multiply);
    }
    is_suited
}

/// Hands out rows of products, or bands of their rows, in tasks of some volume.
#[inline(always)]
fn deal(batch: &Batch, task_volume: usize, multiply: &(impl Fn(&Product, Axis) + Sync)) {
    let (first, count) = (&batch.first, batch.len());
    let tasks = volume(first).saturating_mul(count).div_ceil(task_volume).max(1);
    if count == 1 && tasks == 1 {
        return multiply(first, Axis::SINGLE);
    }
    let (groups, rows) = (tasks.min(count), first.out.rows);
    let bands = tasks / groups;
    pool::for_each(groups * bands, &|task| {
        for (first, axis) in batch.runs(share(count, 1, groups, task / bands)) {
            multiply(&first.rows(share(rows, 1, bands, task % bands)), axis);
        }
    });
}

/// Computes a valid product with dense rows of output, and no side past [`MAX_SIDE`].
unsafe fn tiles(Product { left, right, out }: &Product, format: &Format, engine: &dyn Engine) {
    #[repr(align(64))]
    struct Room([MaybeUninit<u64>; MAX_SIDE * MAX_SIDE]);
    let (mut room, size) = (Room([MaybeUninit::uninit(); _]), format.lane.size());
    assert!(MAX_SIDE.max(engine.panel_width()) * size * MAX_SIDE <= size_of::<Room>());
    let is_in_vectors =
        format.has_rows_of_lanes(right) && right.columns & (engine.lanes() - 1) == 0;
    // SAFETY: the room holds the right side, padded to whole panels.
    unsafe {
        let right = Right::of(engine, *right, size, room.0.as_mut_ptr().cast(), !is_in_vectors);
        engine.tiles(left, &right, out, false);
    }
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
        // Sums or rows as long as a vector go faster by the engine's loops.
        (8.., 1) | (4.., 8..) if volume(product) >= MAX_VOLUME / 2 => None,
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
