//! Sorting, selection and searching.
//!
//! Elements become integer [keys](key) of the same order, so one vectorised [quicksort](quick)
//! serves every dtype. Keys in a narrow range are [counted](counting), and the first few of a long
//! lane come from a [shortlist].

mod counting;
mod key;
mod lane;
mod machine;
mod network;
mod positions;
mod quick;
mod search;
mod shortlist;
#[cfg(test)]
mod tests;

use std::{mem::MaybeUninit, sync::OnceLock};

use arrax_base::{DType, Result, kernel::Sort};

use self::{
    counting::Counts,
    key::{Bits, Bounds, Coding, RealBits},
    lane::Lane,
    machine::{Machine, VectorKey},
    quick::{Goal, Quick},
    shortlist::Shortlist,
};
use crate::{Operand, grid::Grid, memory::Scratch, pool};

/// The elements that one task passes over.
const CHUNK: usize = 1 << 15;

/// The elements that one task sorts, when it has whole lanes.
const SORTED_PER_TASK: usize = 1 << 13;

/// Keys with fewer bits than this are sorted faster by a few partitions than by counting.
const FEWEST_COUNTED_BITS: u32 = 4;

/// Evaluates one expression for real dtypes and another for complex ones, with a type alias bound
/// to the [`Bits`] of an element.
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $real:expr, $complex:expr) => {
        match ($dtype, $dtype.size()) {
            (DType::Complex64, _) => with_bits!(@as [i32; 2], $T => $complex),
            (DType::Complex128, _) => with_bits!(@as [i64; 2], $T => $complex),
            (_, 1) => with_bits!(@as i8, $T => $real),
            (_, 2) => with_bits!(@as i16, $T => $real),
            (_, 4) => with_bits!(@as i32, $T => $real),
            _ => with_bits!(@as i64, $T => $real),
        }
    };
    (@as $bits:ty, $T:ident => $body:expr) => {{
        type $T = $bits;
        $body
    }};
}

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

/// A sort or a selection. Its methods are safe to call if its operands are as [`run`](crate::run)
/// requires, and `T` has the bits of an input element.
struct Job<'a> {
    input: Operand<'a>,
    out: Operand<'a>,
    axis: usize,
    goal: Goal<'a>,
    coding: Coding,
    positions: bool,
}

impl Job<'_> {
    unsafe fn run(&self) -> Result<()> {
        if self.out.layout.size() == 0 {
            return Ok(());
        }
        let shortlisted = shortlist::pays(
            self.out.layout.shape()[self.axis],
            self.input.layout.shape()[self.axis],
        );
        // SAFETY: the bits are those of the input's dtype.
        unsafe {
            with_bits!(
                self.input.dtype,
                T => if self.positions || shortlisted { self.by_positions::<T>(shortlisted) } else { self.by_values::<T>() },
                self.by_positions::<T>(shortlisted)
            )
        }
    }

    /// Sorts the keys themselves, in the output if they fit it.
    unsafe fn by_values<T: RealBits<Key: VectorKey>>(&self) -> Result<()> {
        let (machine, coding) = (T::Key::machine(), self.coding);
        let quick = Quick { machine: &*machine, goal: self.goal, ignored: 0 };
        self.each_lane(Room::new, |room, from: Lane<T>, to| {
            let to = to.cast::<T>();
            // SAFETY: the lanes belong to the operands. The output is used as room or as a lane, not both.
            unsafe {
                let own = to.as_room(from.len);
                let in_place = own.is_some();
                let room = own.map_or_else(|| room.take(from.len), Ok)?;
                let (keys, bounds) = from.keys(room, move |element| element.encode(coding));
                match (bounds.bits() >= FEWEST_COUNTED_BITS)
                    .then(|| Counts::new(keys, bounds))
                    .flatten()
                {
                    Some(counts) => counts.fill(keys),
                    None => quick.arrange(keys, bounds),
                }
                if in_place {
                    lane::update(keys, move |key| T::decode(key, coding).into());
                } else {
                    let keys = &*keys;
                    to.fill(move |index| T::decode(*keys.get_unchecked(index), coding));
                }
            }
            Ok(())
        })
    }

    /// Finds the order of each lane, and writes that or the elements that it names.
    unsafe fn by_positions<T: Bits>(&self, shortlisted: bool) -> Result<()> {
        let (machine, coding) = (i64::machine(), self.coding);
        let machine: &dyn Machine<i64> = &*machine;
        let rooms = || (Room::new(), Room::new(), Shortlist::new());
        self.each_lane(rooms, |(keys, words, shortlist), from: Lane<T>, to| {
            // SAFETY: the lanes belong to the operands, and an order holds positions in the input
            // lane, as many as the output lane has or more.
            unsafe {
                let order = if shortlisted {
                    let bounds = shortlist.draw(machine, from, coding, to.len)?;
                    let order = positions::order(
                        machine,
                        &shortlist.keys,
                        bounds,
                        self.goal,
                        words.take(shortlist.keys.len())?,
                    );
                    order
                        .iter_mut()
                        .for_each(|entry| *entry = shortlist.positions[*entry as usize] as i64);
                    &*order
                } else {
                    let (keys, bounds) = rank_keys(from, coding, keys.take(from.len)?);
                    if self.positions
                        && let Some(own) = to.cast::<i64>().as_room(from.len)
                    {
                        positions::order(machine, keys, bounds, self.goal, own);
                        return Ok(());
                    }
                    positions::order(machine, keys, bounds, self.goal, words.take(from.len)?)
                };
                if self.positions {
                    (0..to.len).for_each(|index| to.cast().write(index, order[index]));
                } else {
                    (0..to.len)
                        .for_each(|index| to.cast().write(index, from.read(order[index] as usize)));
                }
            }
            Ok(())
        })
    }

    /// Visits each lane of the input with that of the output, and with working memory that lasts
    /// from lane to lane.
    fn each_lane<T, M>(
        &self,
        memory: impl Fn() -> M + Sync,
        visit: impl Fn(&mut M, Lane<T>, Lane<u8>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (operands, mut grid) = ([self.input, self.out], Grid::new(2));
        for (axis, &extent) in
            self.input.layout.shape().iter().enumerate().filter(|&(axis, _)| axis != self.axis)
        {
            grid.push(extent, |operand| {
                operands[operand].layout.strides()[axis]
                    .wrapping_mul(operands[operand].dtype.size() as isize)
            });
        }
        let lane = |operand: usize, offset| {
            let Operand { layout, .. } = operands[operand];
            Lane {
                first: operands[operand].first().wrapping_offset(offset),
                stride: layout.strides()[self.axis],
                len: layout.shape()[self.axis],
            }
        };
        let (lanes, len, failure) =
            (grid.size(), self.input.layout.shape()[self.axis], OnceLock::new());
        // A few long lanes take turns, and each has all the threads.
        let few = len >= 4 * CHUNK
            && lanes < 4 * pool::thread_count()
            && lanes % pool::thread_count() != 0;
        let group = if few {
            lanes
        } else {
            SORTED_PER_TASK.div_ceil(len).max(lanes / (16 * pool::thread_count()))
        };
        pool::for_each(lanes.div_ceil(group), &|task| {
            let mut memory = memory();
            grid.tiles(task * group..lanes.min((task + 1) * group), usize::MAX, &mut |tile| {
                for row in 0..tile.rows {
                    for column in 0..tile.columns {
                        let [from, to] = [0, 1]
                            .map(|operand| lane(operand, tile.plane(operand).at(row, column)));
                        if let Err(error) = visit(&mut memory, from.cast(), to) {
                            return drop(failure.set(error));
                        }
                    }
                }
            });
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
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
