//! Sums booleans and short integers to 64 bits, in lanes that are no wider than they must be.

use std::ops::Add;

use arrax_base::DType;

use super::{Direction, fold::FoldLoop};
use crate::{
    driver::{CACHE_LINE, Plane, Tile},
    isa::vectorized,
};

/// The terms that a narrow lane can always hold the sum of, and the most rows of a tile whose lanes
/// lie across.
const DEPTH: usize = u8::MAX as usize;

/// The loop for terms of a dtype, under the contract of [`super::Fold::tile`].
pub(super) fn sum(terms: DType) -> Option<FoldLoop> {
    macro_rules! by {
        ($T:ty => $Sum:ty, $widen:expr) => {
            // SAFETY: the contract is the same.
            |terms, tile, direction, out| unsafe {
                sum_tile::<$T, $Sum, { 2 * CACHE_LINE / size_of::<$Sum>() }>(
                    $widen,
                    terms,
                    tile,
                    direction,
                    out.cast(),
                )
            }
        };
    }
    Some(match terms {
        DType::Bool => by!(u8 => u8, |truth| truth.min(1)),
        DType::Int8 => by!(i8 => i16, i16::from),
        DType::UInt8 => by!(u8 => u16, u16::from),
        DType::Int16 => by!(i16 => i32, i32::from),
        DType::UInt16 => by!(u16 => u32, u32::from),
        DType::Int32 => by!(i32 => i64, i64::from),
        DType::UInt32 => by!(u32 => i64, i64::from),
        _ => return None,
    })
}

/// Keeps `N` narrow sums in registers.
#[inline(always)]
unsafe fn sum_tile<T: Copy, Sum: Copy + Default + Add<Output = Sum> + Into<i64>, const N: usize>(
    widen: impl Fn(T) -> Sum + Copy,
    terms: Plane,
    tile: Tile,
    direction: Direction,
    out: *mut i64,
) {
    // SAFETY: the caller vouches for the rows.
    let row =
        move |row| unsafe { std::slice::from_raw_parts(terms.row(row).cast::<T>(), tile.cols) };
    // SAFETY: the caller vouches for a result for each lane.
    let result = move |lane, total: i64| unsafe { out.add(lane).write(total) };
    vectorized!(move _ => match direction {
        Direction::Along => for lane in 0..tile.rows {
            let ((pieces, rest), mut total) = (row(lane).as_chunks::<N>(), 0_i64);
            for pieces in pieces.chunks(DEPTH) {
                let mut sums = [Sum::default(); N];
                for piece in pieces {
                    add_into(&mut sums, piece, widen);
                }
                total = sums.iter().fold(total, |total, &sum| total.wrapping_add(sum.into()));
            }
            let rest = rest.iter().fold(Sum::default(), |sum, &term| sum + widen(term));
            result(lane, total.wrapping_add(rest.into()));
        },
        Direction::Across => for first in (0..tile.cols).step_by(N) {
            if tile.cols < N {
                let mut sums = [Sum::default(); N];
                for number in 0..tile.rows {
                    add_into(&mut sums, row(number), widen);
                }
                (0..tile.cols).for_each(|lane| result(lane, sums[lane].into()));
            } else {
                // The last piece overlaps the one before.
                let (first, mut sums) = (first.min(tile.cols - N), [Sum::default(); N]);
                for number in 0..tile.rows {
                    add_into(&mut sums, &row(number)[first..first + N], widen);
                }
                for (lane, sum) in sums.into_iter().enumerate() {
                    result(first + lane, sum.into());
                }
            }
        },
    });
}

#[inline(always)]
fn add_into<T: Copy, Sum: Copy + Add<Output = Sum>>(
    sums: &mut [Sum],
    terms: &[T],
    widen: impl Fn(T) -> Sum,
) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = *sum + widen(term);
    }
}
