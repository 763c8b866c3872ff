//! Sorting, selection and searching.
//!
//! Elements become integer [keys](key) of the same order, so one vectorised [quicksort](quick)
//! serves every dtype. Keys in a narrow range are [counted](counting), and the first few of a long
//! lane come from a [shortlist].

mod counting;
mod guide;
mod job;
mod key;
mod lane;
mod machine;
mod network;
mod positions;
mod quick;
mod search;
mod short;
mod shortlist;
#[cfg(test)]
mod tests;

use std::mem::MaybeUninit;

use arrax_base::{Result, kernel::Sort};

pub(crate) use self::search::Knots;
use self::{
    job::Job,
    key::{Bits, Bounds, Coding, with_bits},
    lane::Lane,
    quick::Goal,
};
use crate::{Operand, memory::Scratch};

/// The elements that one task passes over.
const CHUNK: usize = 1 << 15;

/// Runs [`Kernel::Sort`](arrax_base::kernel::Kernel::Sort).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn sort(sort: Sort, input: Operand<'_>, out: Operand<'_>) -> Result<()> {
    let Sort { axis, descending, positions } = sort;
    let (goal, coding) =
        (Goal::prefix(out.layout.shape()[axis]), Coding::new(input.dtype, descending));
    // SAFETY: the caller vouches for the operands.
    unsafe { Job { input, out, axis, goal, coding, positions }.run() }
}

/// Runs [`Kernel::Partition`](arrax_base::kernel::Kernel::Partition).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn partition(
    axis: usize,
    ranks: &[usize],
    positions: bool,
    input: Operand<'_>,
    out: Operand<'_>,
) -> Result<()> {
    let (goal, coding) = (Goal::ranks(ranks), Coding::new(input.dtype, false));
    // SAFETY: the caller vouches for the operands.
    unsafe { Job { input, out, axis, goal, coding, positions }.run() }
}

/// Runs [`Kernel::SearchSorted`](arrax_base::kernel::Kernel::SearchSorted).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn search_sorted(
    right: bool,
    sorted: Operand<'_>,
    values: Operand<'_>,
    out: Operand<'_>,
) -> Result<()> {
    let search = with_bits!(sorted.dtype, T => search::search::<T>, search::search::<T>);
    // SAFETY: the caller vouches for the operands, and the bits are those of their dtype.
    unsafe { search(right, sorted, values, out) }
}

/// The keys of a lane under which equal elements tie.
///
/// # Safety
///
/// The lane must be readable.
unsafe fn rank_keys<T: Bits>(
    lane: Lane<T>,
    coding: Coding,
    room: &mut [MaybeUninit<T::Key>],
) -> (&mut [T::Key], Bounds<T::Key>) {
    // SAFETY: as the caller promises.
    unsafe { lane.keys(room, move |element| element.rank(coding)) }
}

/// Working memory that is allocated when it is first needed, and grows.
struct Room<T>(Option<Scratch<T>>);

impl<T: Copy> Room<T> {
    fn new() -> Self {
        Self(None)
    }

    fn take(&mut self, len: usize) -> Result<&mut [MaybeUninit<T>]> {
        let kept = self
            .0
            .take()
            .and_then(|mut scratch| (scratch.as_uninit().len() >= len).then_some(scratch));
        Ok(&mut self.0.insert(kept.map_or_else(|| Scratch::new(len), Ok)?).as_uninit()[..len])
    }
}
