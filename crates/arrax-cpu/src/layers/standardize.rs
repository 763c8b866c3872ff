//! Gives each of some dense rows its mean, its variance and its result while it is in cache.

use std::mem::MaybeUninit;

use arrax_base::Result;

use super::{row, row_mut};
use crate::{Operand, driver::work, isa::vectorized, math::Float, matmul::Matrix};

/// The sums that run side by side.
const LANES: usize = 32;
/// The terms that those take before they join a total in double precision.
const STRETCH: usize = 32 * LANES;

/// Runs [`Layer::Standardize`](arrax_base::kernel::Layer::Standardize) on operands of type `T`,
/// under the contract of [`crate::run`].
pub(super) unsafe fn run<T: Float>(
    eps: f64,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let [x, gain, bias] = [0, 1, 2].map(|at| Matrix::first_of(&inputs[at]));
    let [result, means, variances] = [0, 1, 2].map(|at| Matrix::first_of(&outputs[at]));
    work::share(x.rows, (x.rows * x.columns).saturating_mul(6 * size_of::<T>()), &|lines| {
        // SAFETY: all rows are dense, and these of the outputs are this task's alone.
        vectorized!(move _ => for line in lines { unsafe {
            let (x, group) = (row::<T>(&x, line), line % gain.rows);
            let mean = average(x, #[inline(always)] |x| x);
            let variance = average(x, #[inline(always)] |x| (x - mean) * (x - mean));
            means.at::<T>(line, 0).write(mean);
            variances.at::<T>(line, 0).write(variance);
            let scale = (variance + T::of(eps)).sqrt().recip();
            write(row_mut(&result, line), x, [mean, scale], row(&gain, group), row(&bias, group));
        }});
        Ok(())
    })
}

#[inline(always)]
fn average<T: Float>(row: &[T], term: impl Fn(T) -> T) -> T {
    let mut total = 0.0;
    for stretch in row.chunks(STRETCH) {
        let (mut sums, (whole, rest)) = ([T::zero(); LANES], stretch.as_chunks::<LANES>());
        for terms in whole {
            for lane in 0..LANES {
                sums[lane] = sums[lane] + term(terms[lane]);
            }
        }
        let mut halves = [T::zero(); LANES / 4];
        for (lane, half) in halves.iter_mut().enumerate() {
            let quarter = |index: usize| sums[index * LANES / 4 + lane];
            *half = (quarter(0) + quarter(1)) + (quarter(2) + quarter(3));
        }
        let (quarters, rest) = rest.as_chunks::<{ LANES / 4 }>();
        for terms in quarters {
            for (half, &x) in halves.iter_mut().zip(terms) {
                *half = *half + term(x);
            }
        }
        let pairs: [T; 4] = std::array::from_fn(
            #[inline(always)]
            |lane| halves[lane] + halves[lane + 4],
        );
        total += ((pairs[0] + pairs[2]) + (pairs[1] + pairs[3])).widen();
        total += rest
            .iter()
            .fold(
                T::zero(),
                #[inline(always)]
                |sum, &x| sum + term(x),
            )
            .widen();
    }
    T::of(total / row.len() as f64)
}

/// Each gain and bias is for an equal run of the row.
#[inline(always)]
fn write<T: Float>(
    result: &mut [MaybeUninit<T>],
    x: &[T],
    [mean, scale]: [T; 2],
    gain: &[T],
    bias: &[T],
) {
    let (run, parameters) = (x.len() / gain.len(), gain.iter().zip(bias));
    if run == 1 {
        for ((result, &x), (&gain, &bias)) in result.iter_mut().zip(x).zip(parameters) {
            result.write((x - mean) * scale * gain + bias);
        }
        return;
    }
    for ((result, x), (&gain, &bias)) in result.chunks_mut(run).zip(x.chunks(run)).zip(parameters) {
        let factor = scale * gain;
        for (result, &x) in result.iter_mut().zip(x) {
            result.write((x - mean) * factor + bias);
        }
    }
}
