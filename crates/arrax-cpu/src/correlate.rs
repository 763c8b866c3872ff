//! Sliding dot products. A block of outputs stays in registers while the taps go by.

use std::ops::Range;

use arrax_base::{DType, Result};
use fearless_simd::Simd;

use crate::{
    Operand,
    driver::{Pitch, Tile, copy, work},
    isa::vectorized,
    math::Term,
    memory::Scratch,
};

/// Sums are formed this many terms at a time, which bounds their rounding error.
const RUN: usize = 512;

/// The partial sums of a short dot product.
const CHAINS: usize = 8;

/// # Safety
///
/// As for [`crate::run`].
pub(crate) unsafe fn run(lead: isize, inputs: &[Operand<'_>], output: &Operand<'_>) -> Result<()> {
    if output.layout.size() == 0 {
        return Ok(());
    }
    // SAFETY: the contract is the same, and the operands have this dtype.
    unsafe {
        match output.dtype {
            DType::Float32 => correlate::<f32, 64>(lead, inputs, output),
            DType::Float64 => correlate::<f64, 32>(lead, inputs, output),
            _ => correlate::<i64, 32>(lead, inputs, output),
        }
    }
}

/// # Safety
///
/// As for [`run`], with elements of `T`. The output is not empty.
unsafe fn correlate<T: Term, const BLOCK: usize>(
    lead: isize,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let last = output.layout.rank() - 1;
    let length = output.layout.shape()[last];
    for lane in 0..output.layout.size() / length {
        let (mut first_copy, mut second_copy) = (None, None);
        // SAFETY: the inputs are valid, and have as many lanes as the output.
        let (signal, taps) = unsafe {
            (dense(&inputs[0], lane, &mut first_copy)?, dense(&inputs[1], lane, &mut second_copy)?)
        };
        let sums = Sums::<T> { signal, taps, lead };
        let work = length.saturating_mul(size_of::<T>() * (taps.len() / 4 + 1));
        work::share(length.div_ceil(BLOCK), work, &|blocks| {
            let start = output.at_nth((0..last).rev(), lane).cast::<T>();
            vectorized!(move simd => for first in blocks.map(|block| block * BLOCK) {
                // SAFETY: the output is row-major, and no other task has this block of the lane.
                unsafe {
                    if first + BLOCK <= length {
                        start.add(first).cast::<[T; BLOCK]>().write(sums.block(simd, first));
                        continue;
                    }
                    for at in first..length {
                        start.add(at).write(sums.dot::<BLOCK>(simd, at, sums.reach(at)));
                    }
                }
            });
            Ok(())
        })?;
    }
    Ok(())
}

/// One lane along the last axis, copied into `spare` unless it is dense.
///
/// # Safety
///
/// The operand must be valid for `'a`, with elements of `T`, and have that lane, which is not empty.
unsafe fn dense<'a, T: Term>(
    operand: &Operand<'a>,
    lane: usize,
    spare: &'a mut Option<Scratch<T>>,
) -> Result<&'a [T]> {
    let (last, size) = (operand.layout.rank() - 1, size_of::<T>());
    let (length, stride) = (operand.layout.shape()[last], operand.layout.strides()[last]);
    let mut start = operand.at_nth((0..last).rev(), lane);
    if stride != 1 && length > 1 {
        let from = Pitch::row(stride * size as isize).at(start);
        start = spare.insert(Scratch::new(length)?).as_ptr().cast();
        // SAFETY: the lane and the new memory both have `length` elements.
        unsafe { copy(size, from, Pitch::row(size as isize).at(start), Tile::row(length)) };
    }
    // SAFETY: these are the elements of the lane, or the copy that `spare` keeps alive.
    Ok(unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

#[derive(Clone, Copy)]
struct Sums<'a, T> {
    signal: &'a [T],
    taps: &'a [T],
    lead: isize,
}

impl<'a, T: Term> Sums<'a, T> {
    /// The taps that meet the signal for an output.
    #[inline(always)]
    fn reach(self, at: usize) -> Range<usize> {
        let tap = |element: usize| {
            (element as isize + self.lead - at as isize).clamp(0, self.taps.len() as isize) as usize
        };
        tap(0)..tap(self.signal.len())
    }

    /// The signal from where a tap meets it for an output.
    #[inline(always)]
    fn under(self, at: usize, tap: usize) -> &'a [T] {
        &self.signal[(at + tap).wrapping_sub_signed(self.lead)..]
    }

    /// `N` outputs: together for the taps that all of them have, and apart for the rest.
    #[inline(always)]
    fn block<const N: usize>(self, simd: impl Simd, first: usize) -> [T; N] {
        let (earliest, latest) = (self.reach(first), self.reach(first + N - 1));
        let shared = earliest.start..latest.end.max(earliest.start);
        let mut totals = [T::default(); N];
        for start in shared.clone().step_by(RUN) {
            let (taps, mut sums) =
                (&self.taps[start..shared.end.min(start + RUN)], [T::default(); N]);
            for (&tap, window) in taps.iter().zip(self.under(first, start).array_windows::<N>()) {
                for (sum, &element) in sums.iter_mut().zip(window) {
                    *sum = sum.plus_product(simd, element, tap);
                }
            }
            add_to(&mut totals, &sums);
        }
        if earliest != latest {
            let mut rest = [T::default(); N];
            for (sum, at) in rest.iter_mut().zip(first..) {
                let own = self.reach(at);
                let before = self.dot::<N>(simd, at, own.start..shared.start.min(own.end));
                *sum = before.plus(self.dot::<N>(simd, at, shared.end..own.end));
            }
            add_to(&mut totals, &rest);
        }
        totals
    }

    /// One output's sum over some of its taps.
    #[inline(always)]
    fn dot<const N: usize>(self, simd: impl Simd, at: usize, taps: Range<usize>) -> T {
        if taps.is_empty() {
            return T::default();
        }
        let mut rest = [&self.under(at, taps.start)[..taps.len()], &self.taps[taps]];
        let long = chained::<T, N>(simd, &mut rest);
        let short = chained::<T, CHAINS>(simd, &mut rest);
        let mut total = long.plus(short);
        for (&element, &tap) in rest[0].iter().zip(rest[1]) {
            total = total.plus_product(simd, element, tap);
        }
        total
    }
}

/// Takes whole groups of `N` off two slices, and gives their dot product.
#[inline(always)]
fn chained<T: Term, const N: usize>(simd: impl Simd, pair: &mut [&[T]; 2]) -> T {
    let ((left, left_rest), (right, right_rest)) =
        (pair[0].as_chunks::<N>(), pair[1].as_chunks::<N>());
    *pair = [left_rest, right_rest];
    let mut total = T::default();
    for (left, right) in left.chunks(RUN).zip(right.chunks(RUN)) {
        let mut sums = [T::default(); N];
        for (left, right) in left.iter().zip(right) {
            for ((sum, &a), &b) in sums.iter_mut().zip(left).zip(right) {
                *sum = sum.plus_product(simd, a, b);
            }
        }
        let mut folded = [T::default(); CHAINS];
        for part in sums.as_chunks().0 {
            add_to(&mut folded, part);
        }
        for sum in folded {
            total = total.plus(sum);
        }
    }
    total
}

#[inline(always)]
fn add_to<T: Term, const N: usize>(totals: &mut [T; N], sums: &[T; N]) {
    for (total, &sum) in totals.iter_mut().zip(sums) {
        *total = total.plus(sum);
    }
}
