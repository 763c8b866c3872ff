//! The singular values alone of a bidiagonal matrix, each to nearly full relative accuracy.
//!
//! The pivots of `bᵀ b - x` count the squares up to `x`, and the stationary qd transform finds
//! them without forming that matrix. Bisection takes more steps than an iteration with shifts,
//! but its searches are independent, so they fill the lanes of vectors and share out.

use crate::{
    Result, Threads,
    blocks::try_for_each,
    condense::Diagonals,
    field::{exponent, power_of_two},
    vectors::widened,
};

/// Elements are scaled to this power of two, which leaves their squares the most room below.
const EXPONENT: i32 = 440;
/// The values that are sought together: enough to hide the latency of a division.
const LANES: usize = 24;
/// From this order on threads repay their waking.
const SHARED: usize = 2 * LANES;

/// The values, the largest first.
pub(crate) fn singular_values(matrix: Diagonals, threads: Threads) -> Result<Vec<f64>> {
    let Diagonals { mut main, mut beside } = matrix;
    beside.push(0.0);
    let mut rest = &mut main[..];
    for beside in beside.split_inclusive_mut(|&x| x == 0.0) {
        let main = rest.split_off_mut(..beside.len()).expect("the diagonals are of one length");
        solve_block(main, beside, threads)?;
    }
    main.sort_unstable_by(|a, b| b.total_cmp(a));
    Ok(main)
}

/// Replaces the diagonal of a block, at whose end alone `beside` is zero, by its values.
fn solve_block(main: &mut [f64], beside: &[f64], threads: Threads) -> Result {
    if let [single] = main {
        *single = single.abs();
        return Ok(());
    }
    let largest = main.iter().chain(beside).fold(0.0, |most: f64, x| most.max(x.abs()));
    let factor = power_of_two((EXPONENT - exponent(largest)).min(1022));
    let square = |x: f64| (x * factor) * (x * factor);
    let squares: Vec<_> = main.iter().zip(beside).map(|(&d, &e)| [square(d), square(e)]).collect();
    let (order, bound) = (main.len(), 4.5 * square(largest));
    let solve = |(index, values): (usize, &mut [f64])| {
        match values.len() {
            ..=8 => search::<8>(&squares, bound, index * LANES, values),
            _ => search::<LANES>(&squares, bound, index * LANES, values),
        }
        values.iter_mut().for_each(|value| *value = value.sqrt() / factor);
        Ok(())
    };
    let mut groups = main.chunks_mut(LANES).enumerate();
    if order < SHARED { groups.try_for_each(solve) } else { try_for_each(groups, threads, solve) }
}

/// Finds up to `N` squared values, all below `bound`, from the one with rank `first` up.
fn search<const N: usize>(squares: &[[f64; 2]], bound: f64, first: usize, found: &mut [f64]) {
    // The bits of magnitudes are ordered as their values are, so the search settles one a step.
    let mut least = [0_u64; N];
    widened(
        #[inline(always)]
        || {
            for bit in (0..63).rev() {
                let mut shifts = [0.0; N];
                let (mut excess, mut counts) = ([0.0; N], [0.0; N]);
                for lane in 0..N {
                    let trial = f64::from_bits(least[lane] + (1 << bit) - 1);
                    shifts[lane] = if trial < bound { trial } else { bound };
                    excess[lane] = -shifts[lane];
                }
                for &[diagonal, beside] in squares {
                    let nudge = -(diagonal * f64::EPSILON * f64::EPSILON + f64::MIN_POSITIVE);
                    for lane in 0..N {
                        let pivot = diagonal + excess[lane];
                        let pivot = if pivot == 0.0 { nudge } else { pivot };
                        counts[lane] += if pivot < 0.0 { 1.0 } else { 0.0 };
                        excess[lane] = excess[lane] / pivot * beside - shifts[lane];
                    }
                }
                for lane in 0..N {
                    let is_above = counts[lane] <= (first + lane) as f64;
                    least[lane] += u64::from(is_above) << bit;
                }
            }
        },
    );
    found.iter_mut().zip(least).for_each(|(value, bits)| *value = f64::from_bits(bits));
}
