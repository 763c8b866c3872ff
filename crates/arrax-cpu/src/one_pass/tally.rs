//! Sums terms into the slots of a table.
//!
//! Parts of the terms get tables of their own, which are then added up. Their number depends on
//! the sizes alone, so threads change no result.

use std::{mem::MaybeUninit, ops::Range};

use arrax_base::{Result, ensure};
use num_traits::Zero;

use super::Position;
use crate::{
    driver::work,
    isa::vectorized,
    memory::{Scratch, prefetch},
    sort::Knots,
};

/// A part has at least this many terms, and this many for each slot.
const LEAST_TERMS: usize = 4096;
const TERMS_PER_SLOT: usize = 4;
const MOST_PARTS: usize = 32;

/// Tables lie this many elements apart at least, so that no two threads write to one cache line.
const MARGIN: usize = 16;

/// An update waits for the last one of its slot, so a small table is kept in this many copies
/// that terms take turns at.
const COPIES: usize = 4;
const MOST_COPIED_SLOTS: usize = 512;

/// A table of more bytes than this leaves the nearer caches, so slots are asked for this far ahead.
const FAR_BYTES: usize = 1 << 20;
const LEAD: usize = 32;

/// The [work] of one term.
const TERM_WORK: usize = 64;

/// A count or a weight.
pub(crate) trait Total: Copy + Zero + Send + Sync {}

impl<T: Copy + Zero + Send + Sync> Total for T {}

/// Adds a range of the terms to a table.
type AddRange<'a, T> = dyn Fn(Range<usize>, &mut [T]) -> Result<()> + Sync + 'a;

/// Has `add` put each range of `0..terms` into a table of zeros, and sums those tables.
pub(crate) fn in_parts<T: Total>(
    terms: usize,
    out: &mut [MaybeUninit<T>],
    add: &AddRange<'_, T>,
) -> Result<()> {
    let (slots, pitch) = (out.len(), out.len() + MARGIN);
    let affordable = terms / LEAST_TERMS.max(slots * TERMS_PER_SLOT);
    if affordable < 2 {
        return add(0..terms, zeroed(out));
    }
    // A power of two falls evenly to the usual numbers of threads. Large tables leave the cache,
    // so their number grows more slowly.
    let wanted = if slots > LEAST_TERMS { affordable.isqrt().max(2) } else { affordable };
    let parts = MOST_PARTS.min(1 << wanted.ilog2());
    let mut room = Scratch::<T>::new(parts * pitch)?;
    let tables = room.as_uninit();
    work::share_slice(
        tables,
        pitch,
        (terms * TERM_WORK).div_ceil(parts * pitch),
        &|first, own| {
            (first / pitch..).zip(own.chunks_mut(pitch)).try_for_each(|(part, table)| {
                add(work::part(terms, parts, part), &mut zeroed(table)[..slots])
            })
        },
    )?;
    // SAFETY: every table has been zeroed, with its margin.
    let tables = unsafe { tables.assume_init_ref() };
    work::share_slice(out, 1, parts * size_of::<T>(), &|first, out| {
        let totals = zeroed(out);
        vectorized!(_ => for table in tables.chunks(pitch) {
            for (total, &term) in totals.iter_mut().zip(&table[first..]) {
                *total = *total + term;
            }
        });
        Ok(())
    })
}

pub(crate) fn zeroed<T: Total>(room: &mut [MaybeUninit<T>]) -> &mut [T] {
    room.fill(MaybeUninit::new(T::zero()));
    // SAFETY: every element has just been written.
    unsafe { room.assume_init_mut() }
}

pub(super) fn count<I: Position>(slots: &[I], out: &mut [MaybeUninit<i64>]) -> Result<()> {
    in_parts(slots.len(), out, &|part, table| {
        // An array of units takes no memory.
        add(&slots[part.clone()], &vec![(); part.len()], |()| 1, table)
    })
}

pub(super) fn weigh<I: Position>(
    slots: &[I],
    weights: &[f64],
    out: &mut [MaybeUninit<f64>],
) -> Result<()> {
    in_parts(slots.len(), out, &|part, table| {
        add(&slots[part.clone()], &weights[part], |weight| weight, table)
    })
}

fn add<I: Position, W: Copy, T: Total>(
    slots: &[I],
    weights: &[W],
    term: impl Fn(W) -> T + Copy,
    table: &mut [T],
) -> Result<()> {
    let (size, mut done) = (table.len(), 0);
    let mut is_valid = true;
    if size <= MOST_COPIED_SLOTS && slots.len() >= LEAST_TERMS {
        let mut copies = [[T::zero(); COPIES]; MOST_COPIED_SLOTS];
        is_valid = add_in_turns(slots, weights, term, &mut copies[..size]).is_some();
        for (total, copies) in table.iter_mut().zip(copies) {
            *total = copies.into_iter().fold(*total, T::add);
        }
        done = slots.len() - slots.len() % COPIES;
    } else if size_of_val(table) > FAR_BYTES {
        is_valid = add_far_apart(slots, weights, term, table).is_some();
        done = slots.len().saturating_sub(LEAD);
    }
    is_valid &= add_in_turns(&slots[done..], &weights[done..], term, table.as_chunks_mut::<1>().0)
        .is_some();
    ensure!(is_valid, Value, "the integers to count must be from 0 to below {size}");
    Ok(())
}

/// Takes `N` terms at a time, and leaves any that are over.
#[inline(never)]
fn add_in_turns<I: Position, W: Copy, T: Total, const N: usize>(
    slots: &[I],
    weights: &[W],
    term: impl Fn(W) -> T,
    table: &mut [[T; N]],
) -> Option<()> {
    for (turn, slots) in slots.as_chunks::<N>().0.iter().enumerate() {
        for copy in 0..N {
            let total = &mut table.get_mut(slots[copy].into() as usize)?[copy];
            *total = *total + term(weights[turn * N + copy]);
        }
    }
    Some(())
}

/// Leaves the last [`LEAD`] terms.
fn add_far_apart<I: Position, W: Copy, T: Total>(
    slots: &[I],
    weights: &[W],
    term: impl Fn(W) -> T,
    table: &mut [T],
) -> Option<()> {
    for (slots, &weight) in slots.windows(LEAD + 1).zip(weights) {
        prefetch(table.as_ptr().wrapping_add(slots[LEAD].into() as usize).cast());
        let total = table.get_mut(slots[0].into() as usize)?;
        *total = *total + term(weight);
    }
    Some(())
}

pub(super) fn histogram<T: Total>(
    values: &[f64],
    edges: &[f64],
    weight: impl Fn(usize) -> T + Sync,
    out: &mut [MaybeUninit<T>],
) -> Result<()> {
    let (knots, end) = (Knots::new(edges, values.len())?, edges[edges.len() - 1]);
    in_parts(values.len(), out, &|part, table| {
        knots.for_each_tile(&values[part.clone()], &mut |first, values, counts| {
            for (at, (&value, &count)) in (part.start + first..).zip(values.iter().zip(counts)) {
                let total = &mut table[if value == end { edges.len() - 1 } else { count as usize }];
                *total = *total + weight(at);
            }
        });
        Ok(())
    })
}
