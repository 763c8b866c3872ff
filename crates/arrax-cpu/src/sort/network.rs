//! Sorts up to 16 vectors of keys without a branch.
//!
//! The vectors are the rows of a table that is sorted in column-major order, so that most
//! comparisons are between whole rows. Batcher's odd-even network sorts each column, bitonic
//! merges join the columns, and a transposition ends the job.

use fearless_simd::Simd;

use crate::shuffle::Shuffle;

/// The most vectors in a network.
pub(super) const MAX_ROWS: usize = 16;

/// Repeats a statement for each row that meets a constant condition. A loop would not be unrolled,
/// and would keep the rows in memory.
macro_rules! each_row {
    ($I:ident if $condition:expr => $body:expr) => {
        each_row!(@ $I, $condition, $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $I:ident, $condition:expr, $body:expr; $($row:literal)+) => {$({
        const $I: usize = $row;
        if const { $condition } {
            $body;
        }
    })+};
}

/// Sorts exactly `ROWS` vectors of keys, where `ROWS` is a power of two from 2 to [`MAX_ROWS`].
#[inline(always)]
pub(super) fn sort<S: Simd, V: Shuffle<S>, const ROWS: usize>(simd: S, keys: &mut [V::Element]) {
    let keys = &mut keys[..ROWS * V::LEN];
    let mut rows = [V::from_slice(simd, &keys[..V::LEN]); MAX_ROWS];
    each_row!(I if I < ROWS => rows[I] = V::from_slice(simd, &keys[I * V::LEN..][..V::LEN]));

    macro_rules! sort_columns {
        ($($run:literal: $($gap:literal)+;)+) => {$($(
            each_row!(I if batcher_compares(ROWS, I, $run, $gap) => {
                order(&mut rows, I, I + $gap)
            });
        )+)+};
    }
    sort_columns!(1: 1; 2: 2 1; 4: 4 2 1; 8: 8 4 2 1;);

    macro_rules! merge_columns {
        ($($run:literal: $($bit:literal)*;)+) => {$(
            if const { $run < V::LEN } {
                // Each exchange sets the lanes to compare next side by side, and one zip undoes them all.
                each_row!(I if I < ROWS / 2 => {
                    let (low, high) = rows[I].exchange::<$run>(rows[ROWS - 1 - I]);
                    let (low, high) = low.order(high.mirror::<$run>());
                    $(
                        let (low, high) = low.exchange::<$bit>(high);
                        let (low, high) = low.order(high);
                    )*
                    (rows[I], rows[ROWS - 1 - I]) = low.zip::<$run>(high);
                });
                merge_rows::<S, V, ROWS>(&mut rows);
            }
        )+};
    }
    merge_columns!(1: ; 2: 1; 4: 2 1; 8: 4 2 1;);

    if const { ROWS >= V::LEN } {
        macro_rules! transpose_squares {
            ($($bit:literal)+) => {$(
                each_row!(I if I < ROWS && $bit < V::LEN && I & $bit == 0 => {
                    (rows[I], rows[I | $bit]) = rows[I].exchange::<$bit>(rows[I | $bit])
                });
            )+};
        }
        transpose_squares!(1 2 4 8);
        each_row!(I if I < ROWS => {
            rows[I].store_slice(&mut keys[I % V::LEN * ROWS + I / V::LEN * V::LEN..][..V::LEN])
        });
    } else {
        each_row!(ROUND if 1 << ROUND < ROWS => interleave::<S, V, ROWS>(&mut rows));
        each_row!(I if I < ROWS => rows[I].store_slice(&mut keys[I * V::LEN..][..V::LEN]));
    }
}

/// Whether the step that merges sorted runs of `run` rows at a distance of `gap` starts at `row`.
const fn batcher_compares(rows: usize, row: usize, run: usize, gap: usize) -> bool {
    let same_merge = row / (2 * run) == (row + gap) / (2 * run);
    run < rows && row + gap < rows && same_merge && (row & gap == 0) == (gap == run)
}

#[inline(always)]
fn order<S: Simd, V: Shuffle<S>>(rows: &mut [V; MAX_ROWS], low: usize, high: usize) {
    (rows[low], rows[high]) = rows[low].order(rows[high]);
}

/// Sorts columns that are bitonic.
#[inline(always)]
fn merge_rows<S: Simd, V: Shuffle<S>, const ROWS: usize>(rows: &mut [V; MAX_ROWS]) {
    each_row!(I if I | 8 < ROWS && I & 8 == 0 => order(rows, I, I | 8));
    each_row!(I if I | 4 < ROWS && I & 4 == 0 => order(rows, I, I | 4));
    each_row!(I if I | 2 < ROWS && I & 2 == 0 => order(rows, I, I | 2));
    each_row!(I if I | 1 < ROWS && I & 1 == 0 => order(rows, I, I | 1));
}

/// One riffle of the first half of the table with the second.
#[inline(always)]
fn interleave<S: Simd, V: Shuffle<S>, const ROWS: usize>(rows: &mut [V; MAX_ROWS]) {
    let old = *rows;
    each_row!(I if I < ROWS && I % 2 == 1 => {
        (rows[I & !1], rows[I]) = old[I / 2].interleave(old[I / 2 + ROWS / 2])
    });
}
