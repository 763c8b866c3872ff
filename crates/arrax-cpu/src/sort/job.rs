//! Chooses how to order the lanes of an operand, and shares them among threads.

use arrax_base::Result;

use super::{
    CHUNK, Room,
    counting::Counts,
    key::{Bits, Coding, RealBits, with_bits},
    lane::{self, Lane},
    machine::{Machine, VectorKey},
    positions,
    quick::{Goal, Quick},
    rank_keys, short,
    shortlist::{self, Shortlist},
};
use crate::{
    Operand,
    driver::{Lanes, Pitch, Plane, Tile, Tiling, copy, work},
    pool,
};

/// The elements in a group of lanes.
const GROUP: usize = 1 << 12;

/// The [work] of sorting, for one element.
const ELEMENT_WORK: usize = 128;

/// Lanes that lie side by side are transposed this many at a time, up to [`CHUNK`] elements each.
const TRANSPOSED: usize = 16;

/// Keys with fewer bits than this are sorted faster by a few partitions than by counting.
const FEWEST_COUNTED_BITS: u32 = 4;

/// Some lanes of an operand, as the rows of a plane.
#[derive(Clone, Copy)]
struct Group {
    plane: Plane,
    tile: Tile,
    width: usize,
}

impl Group {
    /// One lane. Its stride counts the group's own elements, whatever `T` is.
    #[inline(always)]
    fn lane<T>(self, row: usize) -> Lane<T> {
        let stride = self.plane.pitch.col >> self.width.trailing_zeros();
        Lane { first: self.plane.row(row).cast(), stride, len: self.tile.cols }
    }

    /// A contiguous stand-in for the group, if its lanes lie side by side.
    fn transposed(self, room: &mut Room<u128>) -> Result<Option<Self>> {
        if self.plane.pitch.row != self.width as isize || self.tile.rows == 1 {
            return Ok(None);
        }
        let start =
            room.take((self.tile.len() * self.width).div_ceil(size_of::<u128>()))?.as_mut_ptr();
        Ok(Some(Self { plane: Pitch::dense(self.tile.cols, self.width).at(start.cast()), ..self }))
    }

    /// # Safety
    ///
    /// Both groups must be valid and disjoint, with one tile and one width.
    unsafe fn copy_to(self, other: Self) {
        // SAFETY: as the caller promises.
        unsafe { copy(self.width, self.plane, other.plane, self.tile) }
    }
}

/// Visits one task's groups of the input, each with that of the output.
type Groups<'a> = &'a dyn Fn(&mut dyn FnMut(Group, Group) -> Result<()>) -> Result<()>;

/// A sort or a selection. Its methods are safe to call if its operands are as [`run`](crate::run)
/// requires, and `T` has the bits of an input element.
pub(super) struct Job<'a> {
    pub(super) input: Operand<'a>,
    pub(super) out: Operand<'a>,
    pub(super) axis: usize,
    pub(super) goal: Goal<'a>,
    pub(super) coding: Coding,
    pub(super) positions: bool,
}

impl Job<'_> {
    pub(super) unsafe fn run(&self) -> Result<()> {
        if self.out.layout.size() == 0 {
            return Ok(());
        }
        let [len, kept] = [self.input, self.out].map(|operand| operand.layout.shape()[self.axis]);
        let short = len <= short::LONGEST && self.out.layout.size() >= kept * short::FEWEST;
        let shortlisted = shortlist::pays(kept, len);
        // SAFETY: the bits are those of the input's dtype.
        unsafe {
            with_bits!(
                self.input.dtype,
                T => match () {
                    _ if short => self.side_by_side::<T>(),
                    _ if self.positions || shortlisted => self.by_positions::<T>(shortlisted),
                    _ => self.by_values::<T>(),
                },
                if short { self.side_by_side::<T>() } else { self.by_positions::<T>(shortlisted) }
            )
        }
    }

    unsafe fn side_by_side<T: Bits>(&self) -> Result<()> {
        let (coding, positions) = (self.coding, self.positions);
        self.each_task(&|groups| {
            groups(&mut |from, to| {
                // SAFETY: the groups belong to the operands, and only places in the output are written.
                unsafe {
                    short::order(
                        from.tile.rows,
                        move |row| from.lane::<T>(row),
                        coding,
                        move |row, position, place| {
                            if place < to.tile.cols && positions {
                                to.lane(row).write(place, position as i64);
                            } else if place < to.tile.cols {
                                to.lane(row).write(place, from.lane::<T>(row).read(position));
                            }
                        },
                    );
                }
                Ok(())
            })
        })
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
                    to.fill(keys, move |key, _| T::decode(key, coding));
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
        self.each_task(&|groups| {
            let (mut memory, mut rooms) = (memory(), [Room::new(), Room::new()]);
            groups(&mut |from, to| {
                let (own_from, own_to) =
                    (from.transposed(&mut rooms[0])?, to.transposed(&mut rooms[1])?);
                // SAFETY: a stand-in has memory of its own.
                own_from.inspect(|&own| unsafe { from.copy_to(own) });
                for row in 0..from.tile.rows {
                    visit(
                        &mut memory,
                        own_from.unwrap_or(from).lane(row),
                        own_to.unwrap_or(to).lane(row),
                    )?;
                }
                // SAFETY: as above.
                own_to.inspect(|own| unsafe { own.copy_to(to) });
                Ok(())
            })
        })
    }

    fn each_task(&self, task: &(dyn Fn(Groups<'_>) -> Result<()> + Sync)) -> Result<()> {
        let (lanes, len) =
            (Lanes::new(&self.input, &self.out, self.axis), self.input.layout.shape()[self.axis]);
        let rows = lanes
            .space
            .first_long(lanes.others(), |_| if len <= short::LONGEST { short::FEWEST } else { 0 });
        let adjacent = lanes.space.stride(Lanes::INPUT, rows) == self.input.dtype.size() as isize;
        let height = (GROUP / len).max(if adjacent && len <= CHUNK { TRANSPOSED } else { 1 });
        let tiling = Tiling::new(&lanes.space, rows, None, 1, height);
        let walk = lanes.groups(tiling);
        let group = |index, operand: Operand<'_>, start, height| {
            let (layout, width) = (operand.layout, operand.dtype.size());
            let col = layout.broadcast_stride(layout.rank(), self.axis) * width as isize;
            let plane = Pitch { row: lanes.space.stride(index, rows), col }.at(start);
            Group { plane, tile: Tile { rows: height, cols: layout.shape()[self.axis] }, width }
        };

        // A few long lanes take turns, and each has all the threads.
        let (groups, threads) = (walk.len(), pool::thread_count());
        let take_turns = len >= 4 * CHUNK && groups < 4 * threads && groups % threads != 0;
        let work =
            if take_turns { 0 } else { self.input.layout.size().saturating_mul(ELEMENT_WORK) };
        work::share(groups, work, &|groups| {
            task(&|visit| {
                let mut outcome = Ok(());
                walk.visit(groups.clone(), |starts, tile| {
                    let from = group(Lanes::INPUT, self.input, starts[Lanes::INPUT], tile.rows);
                    let to = group(Lanes::OUTPUT, self.out, starts[Lanes::OUTPUT], tile.rows);
                    if outcome.is_ok() {
                        outcome = visit(from, to);
                    }
                });
                outcome
            })
        })
    }
}
