//! The maxima of squares of 2 by 2 that tile row-major images, and their gradient, in one pass.
//!
//! A vector runs along a row. If the row is too short for it, it reads and writes on into the
//! next rows, which are written again in their turn. The last rows of a run are left to scalars.

use arrax_base::{
    DType, Result,
    kernel::{Pool, Window},
};
use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdMask};

use super::Task;
use crate::{
    image::{block::parts, in_runs, runs_for, threads_for},
    isa::vectorized,
    math::Float,
    matmul::{load, store},
};

/// The elements after which the vectors check for a NaN, which only scalars handle.
const STRETCH: usize = 16 << 10;

pub(super) fn suits(task: &Task) -> bool {
    let (single, pair) =
        (Window { size: 1, stride: 1, pad: 0 }, Window { size: 2, stride: 2, pad: 0 });
    let [[_, depth, rows, columns], [_, deep, down, across]] = task.extents();
    matches!(task.function, Pool::Max | Pool::ToPeaks)
        && matches!(task.result.dtype, DType::Float32 | DType::Float64)
        && task.axes == [single, pair, pair]
        && [depth, rows, columns] == [deep, 2 * down, 2 * across]
        && [task.first, task.last, task.result].iter().all(|volume| volume.is_dense_from(0))
}

/// # Safety
///
/// The operands must be valid, and the task one that this [`suits`].
pub(super) unsafe fn run(task: &Task) -> Result<()> {
    let [images, depth, down, across] = task.extents()[1];
    let rows = images * task.result.shape[1] * depth * down;
    in_runs(rows, runs_for(threads_for((rows * across) as f64)), &|run| {
        for stretch in parts(run.len(), STRETCH.div_ceil(across)) {
            let (first, count) = (run.start + stretch.start, stretch.len());
            // SAFETY: each stretch has its own rows of the operands.
            unsafe {
                match task.result.dtype {
                    DType::Float32 => {
                        vectorized!(move simd => singles(simd, Rows::of(task, first, count)))
                    }
                    _ => vectorized!(move simd => doubles(simd, Rows::of(task, first, count))),
                }
            }
        }
        Ok(())
    })
}

#[inline(always)]
unsafe fn singles<S: Simd>(simd: S, rows: Rows<f32>) {
    // SAFETY: the contract is the same.
    unsafe { rows.run::<S, S::f32s>(simd) }
}

#[inline(always)]
unsafe fn doubles<S: Simd>(simd: S, rows: Rows<f64>) {
    // SAFETY: the contract is the same.
    unsafe { rows.run::<S, S::f64s>(simd) }
}

/// Some rows of windows, each over two rows of the images.
#[derive(Clone, Copy)]
struct Rows<T> {
    images: *const T,
    /// The maxima that are sought, or else their gradient.
    pooled: *mut T,
    /// The gradient of the images, if that is sought.
    spread: Option<*mut T>,
    count: usize,
    /// The windows in a row.
    across: usize,
}

impl<T: Float> Rows<T> {
    fn of(task: &Task, first: usize, count: usize) -> Self {
        let across = task.extents()[1][3];
        let at = |start: *mut u8, each| start.cast::<T>().wrapping_add(first * across * each);
        let pooled = at(if task.gives_images() { task.last.start } else { task.result.start }, 1);
        let spread = task.gives_images().then(|| at(task.result.start, 4));
        Self { images: at(task.first.start, 4), pooled, spread, count, across }
    }

    #[inline(always)]
    unsafe fn run<S: Simd, V: SimdFloat<S, Element = T>>(self, simd: S) {
        let rows = self.count.saturating_sub(V::LEN.div_ceil(self.across));
        // SAFETY: after these rows come enough for a vector to overrun into.
        unsafe {
            let met_nan = match self.spread {
                None => self.maxima::<S, V>(simd, rows),
                Some(spread) => self.gradient::<S, V>(simd, rows, spread),
            };
            self.by_scalars(if met_nan { 0 } else { rows });
        }
    }

    /// Returns whether it met a NaN, which spoils the results.
    #[inline(always)]
    unsafe fn maxima<S: Simd, V: SimdFloat<S, Element = T>>(self, simd: S, rows: usize) -> bool {
        let (mut strays, across) = (V::Mask::splat(simd, false), self.across);
        for row in 0..rows {
            for vector in 0..across.div_ceil(V::LEN) {
                let column = (vector * V::LEN).min(across.saturating_sub(V::LEN));
                // SAFETY: the caller vouches for the rows, and for what follows them.
                unsafe {
                    let top = self.images.add(row * 4 * across + 2 * column);
                    let bottom = top.add(2 * across);
                    let (a, b): (V, V) = (load(simd, top), load(simd, top.add(V::LEN)));
                    let (c, d): (V, V) = (load(simd, bottom), load(simd, bottom.add(V::LEN)));
                    strays |= (a.is_nan() | c.is_nan()) | (b.is_nan() | d.is_nan());
                    let (left, right) = a.max(c).deinterleave(b.max(d));
                    store(left.max(right), self.pooled.add(row * across + column));
                }
            }
        }
        strays.any_true()
    }

    /// Returns whether it met a NaN, which spoils the results.
    #[inline(always)]
    unsafe fn gradient<S: Simd, V: SimdFloat<S, Element = T>>(
        self,
        simd: S,
        rows: usize,
        spread: *mut T,
    ) -> bool {
        let (mut strays, columns) = (V::Mask::splat(simd, false), 2 * self.across);
        let zero = V::splat(simd, T::of(0.0));
        let is_left = V::Mask::from_bitmask(simd, 0x5555);
        let partners = V::Bytes::from_fn(simd, |byte| ((byte % 16) ^ size_of::<T>()) as u8);
        for row in 0..rows {
            for vector in 0..columns.div_ceil(V::LEN) {
                let column = (vector * V::LEN).min(columns.saturating_sub(V::LEN));
                let at = row * 2 * columns + column;
                // SAFETY: the caller vouches for the rows, and for what follows them.
                unsafe {
                    let (top, bottom): (V, V) = (
                        load(simd, self.images.add(at)),
                        load(simd, self.images.add(at + columns)),
                    );
                    strays |= top.is_nan() | bottom.is_nan();
                    let top_peak = top.max(top.swizzle_dyn_within_blocks(partners));
                    let is_top =
                        top_peak.simd_ge(bottom.max(bottom.swizzle_dyn_within_blocks(partners)));
                    let own = is_top.select(top, bottom);
                    let partner = own.swizzle_dyn_within_blocks(partners);
                    let is_peak = own.simd_gt(partner) | (is_left & own.simd_eq(partner));
                    let given: V = load(simd, self.pooled.add(row * self.across + column / 2));
                    let share = is_peak.select(given.zip_low(given), zero);
                    store(is_top.select(share, zero), spread.add(at));
                    store(is_top.select(zero, share), spread.add(at + columns));
                }
            }
        }
        strays.any_true()
    }

    /// Does the rows from `first` on.
    #[inline(never)]
    unsafe fn by_scalars(self, first: usize) {
        let columns = 2 * self.across;
        for row in first..self.count {
            for column in 0..self.across {
                let square =
                    [0, 1, columns, columns + 1].map(|at| row * 2 * columns + 2 * column + at);
                // SAFETY: the caller vouches for the rows.
                unsafe {
                    let peak = square.into_iter().fold(square[0], |peak, at| {
                        let (best, key) = (*self.images.add(peak), *self.images.add(at));
                        if key > best || (key.is_nan() && !best.is_nan()) { at } else { peak }
                    });
                    let pooled = self.pooled.add(row * self.across + column);
                    match self.spread {
                        None => *pooled = *self.images.add(peak),
                        Some(spread) => {
                            square.into_iter().for_each(|at| *spread.add(at) = T::of(0.0));
                            *spread.add(peak) = *pooled;
                        }
                    }
                }
            }
        }
    }
}
