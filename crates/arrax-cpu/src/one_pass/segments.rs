//! Folds consecutive segments of an axis.

use std::mem::MaybeUninit;

use arrax_base::Result;

use crate::{combining::Combine, driver::work, isa::vectorized};

/// The partial results of a run, which fill vectors.
const CHAINS: usize = 16;

/// A longer segment is folded in halves, which bounds the rounding error of a sum.
const LONGEST_RUN: usize = 32 * CHAINS;
const MOST_ROWS: usize = 64;

/// The [work] of starting a segment.
const SEGMENT_WORK: usize = 600;

/// `values` are blocks of `extent` rows of `width` elements, and each start is below `extent`.
pub(super) fn fold<C: Combine>(
    values: &[C::Element],
    [extent, width]: [usize; 2],
    starts: &[i64],
    out: &mut [MaybeUninit<C::Element>],
) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let result_work = SEGMENT_WORK / width + 2 * size_of_val(values).div_ceil(out.len());
    work::share_slice(out, width, result_work, &|first, out| {
        let (mut block, mut segment) = (first / width / starts.len(), first / width % starts.len());
        for totals in out.chunks_mut(width) {
            let start = starts[segment] as usize;
            let end =
                starts.get(segment + 1).map_or(extent, |&next| (start + 1).max(next as usize));
            let rows = &values[(block * extent + start) * width..][..(end - start) * width];
            match totals {
                [total] if rows.len() < 2 * CHAINS => _ = total.write(in_order::<C>(rows)),
                [total] => _ = total.write(pairwise::<C>(rows)),
                _ => fold_rows::<C>(&rows[width..], totals.write_copy_of_slice(&rows[..width])),
            }
            segment += 1;
            if segment == starts.len() {
                (block, segment) = (block + 1, 0);
            }
        }
        Ok(())
    })
}

#[inline(always)]
fn in_order<C: Combine>(run: &[C::Element]) -> C::Element {
    run[1..].iter().copied().fold(run[0], C::apply)
}

/// The run has at least [`CHAINS`] elements.
fn pairwise<C: Combine>(run: &[C::Element]) -> C::Element {
    if run.len() > LONGEST_RUN {
        let (front, back) = run.split_at((run.len() / 2).next_multiple_of(CHAINS));
        return C::apply(pairwise::<C>(front), pairwise::<C>(back));
    }
    let (whole, rest) = run.as_chunks::<CHAINS>();
    let mut totals = whole[0];
    vectorized!(_ => {
        let mut chains = totals;
        for terms in &whole[1..] {
            for chain in 0..CHAINS {
                chains[chain] = C::apply(chains[chain], terms[chain]);
            }
        }
        totals = chains;
    });
    for (total, &term) in totals.iter_mut().zip(rest) {
        *total = C::apply(*total, term);
    }
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|chain| totals[chain] = C::apply(totals[chain], totals[chain + half]));
    }
    totals[0]
}

/// Combines whole rows into `totals`.
fn fold_rows<C: Combine>(rows: &[C::Element], totals: &mut [C::Element]) {
    let width = totals.len();
    if rows.len() > MOST_ROWS * width {
        let (front, back) = rows.split_at(rows.len() / width / 2 * width);
        let mut later = back[..width].to_vec();
        fold_rows::<C>(front, totals);
        fold_rows::<C>(&back[width..], &mut later);
        return fold_rows::<C>(&later, totals);
    }
    vectorized!(move _ => for row in rows.chunks(width) {
        for (total, &term) in totals.iter_mut().zip(row) {
            *total = C::apply(*total, term);
        }
    });
}
