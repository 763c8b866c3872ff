//! Attention, with queries in the lanes.
//!
//! A task takes a block of queries past all keys, a few at a time, and rescales its sums as
//! greater scores turn up. Everything of its own is transposed. So keys and values are the left
//! sides of products, which are read where they lie, and no step has to combine lanes.

use std::ops::Range;

use arrax_base::{DType, Result};
use fearless_simd::Simd;

use super::{row, row_mut};
use crate::{
    Operand,
    driver::work,
    isa::vectorized,
    math::{
        Float,
        exponential::{exp_normal, has_normal_exp},
    },
    matmul::{Matrix, Tiler, blocks},
    memory::{CACHE_LINE, Scratch},
};

/// The queries in a block, which fill whole panels on any instruction set.
const QUERIES: usize = 64;
/// A causal block scores keys up to its last query, so with few keys a narrower one wastes less.
const FEW_KEYS: usize = 512;
/// The keys whose scores exist at one time.
const KEYS: usize = 96;

/// Runs [`Layer::Attention`](arrax_base::kernel::Layer::Attention) on operands of type `T`, under
/// the contract of [`crate::run`].
pub(super) unsafe fn run<T: Float>(
    causal: bool,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let [stack @ .., queries, width] = outputs[0].layout.shape() else {
        unreachable!("attention has two axes or more")
    };
    let (tiler, keys) = (Tiler::new(outputs[0].dtype), Matrix::first_of(&inputs[1]));
    let size = if causal && keys.rows <= FEW_KEYS { tiler.width.max(QUERIES / 2) } else { QUERIES };
    let (count, heads) = (queries.div_ceil(size), stack.iter().product::<usize>());
    let work =
        (heads * queries).saturating_mul(keys.rows).saturating_mul(2 * (keys.columns + width));
    work::share(heads * count, work, &|tasks| {
        let row_bytes = QUERIES * tiler.size + CACHE_LINE;
        let memory = Scratch::<u8>::new((keys.columns + width + KEYS) * row_bytes)?;
        for task in tasks {
            let own = task % count * size..(task % count * size + size).min(*queries);
            let head = |operand| Matrix::nth_of(operand, stack, task / count);
            let padded = Matrix::dense(
                memory.as_ptr(),
                0,
                own.len().next_multiple_of(tiler.lanes),
                tiler.size,
            );
            let room = Matrix { row_step: row_bytes as isize, ..padded };
            let mask = inputs.get(3).map(|mask| (head(mask).rows(own.clone()), mask.dtype));
            let block = Block {
                tiler: &tiler,
                queries: room.rows(0..keys.columns),
                sums: room.rows(keys.columns..keys.columns + width),
                scores: room.rows(keys.columns + width..keys.columns + width + KEYS),
                mask,
                causal_from: causal.then_some(own.start),
            };
            let seen = 0..if causal { own.end.min(keys.rows) } else { keys.rows };
            let [queries, result, norms] =
                [&inputs[0], &outputs[0], &outputs[1]].map(|all| head(all).rows(own.clone()));
            let [keys, values] = [&inputs[1], &inputs[2]].map(|all| head(all).rows(seen.clone()));
            // SAFETY: these rows of the outputs are this task's alone, as the memory is.
            unsafe { block.attend::<T>([queries, keys, values], result, norms) };
        }
        Ok(())
    })
}

/// The working memory of some queries, with a column for each, padded to whole vectors.
struct Block<'a> {
    tiler: &'a Tiler,
    queries: Matrix,
    /// The values, weighted by the exponentials so far.
    sums: Matrix,
    scores: Matrix,
    /// A row for each query.
    mask: Option<(Matrix, DType)>,
    /// The number of the first query, if each sees keys up to its own.
    causal_from: Option<usize>,
}

/// For each query, the greatest score so far, and the sum of the exponentials below that.
struct Statistics<T> {
    peaks: [T; QUERIES],
    totals: [T; QUERIES],
}

impl Block<'_> {
    /// The inputs must be readable, and nothing else may touch the outputs or the block's memory.
    unsafe fn attend<T: Float>(
        &self,
        [queries, keys, values]: [Matrix; 3],
        result: Matrix,
        norms: Matrix,
    ) {
        let (tiler, count) = (self.tiler, queries.rows);
        let mut statistics =
            Statistics { peaks: [T::neg_infinity(); QUERIES], totals: [T::zero(); QUERIES] };
        // SAFETY: the block has room for these queries, and each part is written before it is read.
        unsafe {
            tiler.pack(&queries.transposed(), tiler.in_place(&self.queries));
            for some in blocks(keys.rows, KEYS) {
                let (scores, has_sums) = (self.scores.rows(0..some.len()), some.start > 0);
                tiler.multiply(
                    &keys.rows(some.clone()),
                    tiler.in_place(&self.queries),
                    &scores,
                    false,
                );
                self.hide::<T>(&scores.columns(0..count), some.clone());
                let sums = if has_sums { self.sums } else { self.sums.rows(0..0) };
                vectorized!(simd => statistics.weigh(simd, scores, sums));
                let values = values.rows(some).transposed();
                tiler.multiply(&values, tiler.in_place(&scores), &self.sums, has_sums);
            }
            let Statistics { peaks, mut totals } = statistics;
            for (query, total) in totals[..count].iter_mut().enumerate() {
                *total = if total.is_zero() { T::one() } else { *total };
                norms.at::<T>(query, 0).write(total.ln() + shift(peaks[query]));
            }
            let sums = self.sums.columns(0..count);
            vectorized!(move _ => for line in 0..sums.rows {
                for (sum, total) in row_mut::<T>(&sums, line).iter_mut().zip(&totals) {
                    *sum = *sum / *total;
                }
            });
            result.copy_from(&sums.transposed(), tiler.size);
        }
    }

    /// Applies the mask and the order of time to the scores of some keys, which must be valid.
    unsafe fn hide<T: Float>(&self, scores: &Matrix, keys: Range<usize>) {
        for (line, key) in keys.enumerate() {
            // SAFETY: the caller vouches for the scores, and the mask has a column for each key.
            unsafe {
                let scores = row_mut::<T>(scores, line);
                let each = scores.iter_mut().enumerate();
                match &self.mask {
                    None => {}
                    Some((mask, DType::Bool)) if mask.row_step == 0 => {
                        let is_hidden = *mask.at::<u8>(0, key) == 0;
                        if is_hidden {
                            scores.fill(T::neg_infinity());
                        }
                    }
                    Some((mask, DType::Bool)) => each.for_each(|(query, score)| {
                        *score = [T::neg_infinity(), *score]
                            [usize::from(*mask.at::<u8>(query, key) != 0)];
                    }),
                    Some((mask, _)) => {
                        each.for_each(|(query, score)| *score = *score + *mask.at(query, key))
                    }
                }
                if let Some(first) = self.causal_from {
                    scores
                        .iter_mut()
                        .take(key.saturating_sub(first))
                        .for_each(|x| *x = T::neg_infinity());
                }
            }
        }
    }
}

impl<T: Float> Statistics<T> {
    /// Turns further scores into their exponentials, and brings the sums to the same scale. Both
    /// matrices must be valid.
    #[inline(always)]
    unsafe fn weigh(&mut self, simd: impl Simd, scores: Matrix, sums: Matrix) {
        let (count, old) = (scores.columns.min(QUERIES), self.peaks);
        let (peaks, totals) = (&mut self.peaks[..count], &mut self.totals[..count]);
        let (mut shifts, mut factors, mut fresh) = (old, old, [T::zero(); QUERIES]);
        // SAFETY: the caller vouches for the matrices, and one row is taken at a time.
        unsafe {
            for line in 0..scores.rows {
                for (peak, &score) in peaks.iter_mut().zip(row::<T>(&scores, line)) {
                    // A comparison here would become a masked store, which some processors take long over.
                    *peak = peak.max(score);
                }
            }
            for query in 0..count {
                shifts[query] = shift(peaks[query]);
                factors[query] = weight(simd, old[query] - shifts[query]);
            }
            for line in 0..scores.rows {
                let scores = &mut row_mut::<T>(&scores, line)[..count];
                for query in 0..count {
                    scores[query] = weight(simd, scores[query] - shifts[query]);
                    fresh[query] = fresh[query] + scores[query];
                }
            }
            for query in 0..count {
                totals[query] = totals[query] * factors[query] + fresh[query];
            }
            for line in 0..sums.rows {
                for (sum, &factor) in row_mut::<T>(&sums, line).iter_mut().zip(&factors) {
                    *sum = *sum * factor;
                }
            }
        }
    }
}

/// What is taken from the scores of a query, which may have seen no key.
#[inline(always)]
fn shift<T: Float>(peak: T) -> T {
    if peak == T::neg_infinity() { T::zero() } else { peak }
}

/// The exponential of a number that is not positive. Beside a weight of 1, one that is subnormal
/// counts for nothing, and it would slow the products.
#[inline(always)]
fn weight<T: Float>(simd: impl Simd, x: T) -> T {
    let otherwise = if x < T::zero() { T::zero() } else { x };
    if has_normal_exp(x) { exp_normal(simd, x) } else { otherwise }
}
