//! Moves subarrays between scattered places in one operand and a regular list in another.

use std::ops::Range;

use arrax_base::kernel::Binary;

use super::{BLOCK, combine::Combiner};
use crate::{
    Operand,
    grid::{Grid, Plane},
    memory::{CACHE_LINE, prefetch},
};

/// In a grid, the operand that is picked from or updated.
pub(super) const INDEXED: usize = 0;
/// In a grid, the operand that lists what is picked.
pub(super) const LISTED: usize = 1;

/// Runs shorter than this are moved one element at a time, across all the picks of a block.
const SHORT_RUN: usize = 6;

/// How many cache lines to ask for ahead of their use.
const LINES_AHEAD: usize = 32;

/// Some picks, with their byte offsets in both operands.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub(super) indexed: &'a [isize],
    pub(super) listed: Listed<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Listed<'a> {
    /// The picks fill rows of so many columns.
    Rows(Plane, usize),
    Each(&'a [isize]),
}

impl Block<'_> {
    /// Visits each pick's offsets in the indexed and the listed operand.
    #[inline(always)]
    pub(super) fn for_each(self, mut visit: impl FnMut(isize, isize)) {
        match self.listed {
            Listed::Rows(plane, columns) => {
                for (row, offsets) in self.indexed.chunks(columns).enumerate() {
                    for (column, &offset) in offsets.iter().enumerate() {
                        visit(offset, plane.at(row, column));
                    }
                }
            }
            Listed::Each(listed) => {
                for (&indexed, &listed) in self.indexed.iter().zip(listed) {
                    visit(indexed, listed);
                }
            }
        }
    }

    /// Visits the run of each pick, and asks for the start of later ones. The processor follows a
    /// long run by itself.
    #[inline(always)]
    pub(super) fn for_each_prefetched(self, run: Run, width: usize, mut visit: impl FnMut(Run)) {
        let contiguous = if run.strides[INDEXED] == width as isize { run.len } else { 1 };
        let lines = (contiguous * width).div_ceil(CACHE_LINE).min(LINES_AHEAD / 2);
        let mut later = self.indexed.iter();
        let mut prefetch_next = || {
            if let Some(&offset) = later.next() {
                let start = run.indexed.wrapping_offset(offset);
                (0..lines).for_each(|line| prefetch(start.wrapping_add(line * CACHE_LINE)));
            }
        };
        (0..LINES_AHEAD / lines).for_each(|_| prefetch_next());
        self.for_each(
            #[inline(always)]
            |indexed, listed| {
                prefetch_next();
                visit(run.at(indexed, listed));
            },
        );
    }
}

/// What happens to the indexed operand.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Read,
    Write,
    Combine(Binary),
}

/// Evenly spaced elements of a subarray, with their addresses for offset 0 and their byte strides.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) indexed: *mut u8,
    pub(super) listed: *mut u8,
    pub(super) len: usize,
    pub(super) strides: [isize; 2],
}

impl Run {
    /// The run of the pick that has these offsets.
    #[inline(always)]
    pub(super) fn at(self, indexed: isize, listed: isize) -> Self {
        Self {
            indexed: self.indexed.wrapping_offset(indexed),
            listed: self.listed.wrapping_offset(listed),
            ..self
        }
    }

    /// The source and the destination of a copy, which is from the indexed operand if `READ`.
    #[inline(always)]
    fn ends<const READ: bool>(self) -> (*const u8, *mut u8) {
        if READ { (self.indexed, self.listed) } else { (self.listed, self.indexed) }
    }
}

/// One [`Action`] between two operands.
pub(super) struct Transfer<'a> {
    indexed: Operand<'a>,
    listed: Operand<'a>,
    subarray: &'a Grid,
    reads: bool,
    combiner: Option<Combiner>,
}

impl<'a> Transfer<'a> {
    pub(super) fn new(
        action: Action,
        indexed: Operand<'a>,
        listed: Operand<'a>,
        subarray: &'a Grid,
    ) -> Self {
        let combiner = match action {
            Action::Combine(function) => Some(Combiner::new(function, indexed.dtype)),
            Action::Read | Action::Write => None,
        };
        Self { indexed, listed, subarray, reads: matches!(action, Action::Read), combiner }
    }

    /// Acts on a range of the elements of each subarray. Each element sees the picks in order.
    ///
    /// # Safety
    ///
    /// The block must name subarrays of the operands, and no other thread may touch what is written.
    pub(super) unsafe fn apply(&self, block: Block<'_>, elements: Range<usize>) {
        self.subarray.tiles(elements, usize::MAX, &mut |tile| {
            let (indexed, listed) = (tile.plane(INDEXED), tile.plane(LISTED));
            let run = |row, column, len| Run {
                indexed: self.indexed.first().wrapping_offset(indexed.at(row, column)),
                listed: self.listed.first().wrapping_offset(listed.at(row, column)),
                len,
                strides: [indexed.column_stride, listed.column_stride],
            };
            let packed = self.combiner.is_none() && self.is_packed(run(0, 0, 0));
            let len = if packed || tile.columns >= SHORT_RUN { tile.columns } else { 1 };
            for row in 0..tile.rows {
                for column in (0..tile.columns).step_by(len) {
                    // SAFETY: the run lies within each subarray of the block.
                    unsafe { self.apply_run(block, run(row, column, len)) };
                }
            }
        });
    }

    /// Acts on the whole subarrays that belong to one of several owners.
    ///
    /// # Safety
    ///
    /// As for [`Self::apply`], but the other owners may be at work.
    pub(super) unsafe fn apply_share(&self, block: Block<'_>, owner: usize, owners: usize) {
        let (mut own_indexed, mut own_listed, mut count) = ([0; BLOCK], [0; BLOCK], 0);
        block.for_each(|indexed, listed| {
            // Neighbours on a page go together, so that few cache lines have two writers.
            let hash = ((indexed >> 12) as u32).wrapping_mul(0x9e37_79b9);
            (own_indexed[count], own_listed[count]) = (indexed, listed);
            count += usize::from((hash as usize * owners) >> 32 == owner);
        });
        let own = Block { indexed: &own_indexed[..count], listed: Listed::Each(&own_listed) };
        // SAFETY: the picks are from the caller's block, and no other owner has their offsets.
        unsafe { self.apply(own, 0..self.subarray.size()) };
    }

    fn is_packed(&self, run: Run) -> bool {
        run.strides == [self.indexed.dtype.size() as isize; 2]
    }

    /// # Safety
    ///
    /// The run must lie within each subarray of the block.
    unsafe fn apply_run(&self, block: Block<'_>, run: Run) {
        let (width, packed) = (self.indexed.dtype.size(), self.is_packed(run));
        // SAFETY: the caller vouches for every address that these are given.
        unsafe {
            match &self.combiner {
                Some(combiner) => combiner.apply(block, run),
                None if self.reads => copy::<true>(block, run, width, packed),
                None => copy::<false>(block, run, width, packed),
            }
        }
    }
}

/// Copies a run of each pick, from the indexed operand if `READ` and else to it.
///
/// # Safety
///
/// The run must lie within each subarray of the block.
unsafe fn copy<const READ: bool>(block: Block<'_>, run: Run, width: usize, packed: bool) {
    let bytes = run.len * width;
    // SAFETY: each arm copies exactly the bytes of the run.
    unsafe {
        match bytes {
            _ if !packed && run.len > 1 => {
                let strides =
                    if READ { run.strides } else { [run.strides[LISTED], run.strides[INDEXED]] };
                with_width!(width, N => block.for_each(|indexed, listed| {
                    let (from, to) = run.at(indexed, listed).ends::<READ>();
                    copy_strided::<N>(from, to, run.len, strides);
                }));
            }
            1 | 2 | 4 | 8 | 16 => with_width!(bytes, N => copy_short::<N, READ>(block, run, N)),
            ..4 => copy_short::<2, READ>(block, run, bytes),
            ..8 => copy_short::<4, READ>(block, run, bytes),
            ..16 => copy_short::<8, READ>(block, run, bytes),
            ..=32 => copy_short::<16, READ>(block, run, bytes),
            ..=64 => copy_short::<32, READ>(block, run, bytes),
            _ => block.for_each_prefetched(run, width, |run| {
                let (from, to) = run.ends::<READ>();
                to.copy_from_nonoverlapping(from, bytes);
            }),
        }
    }
}

/// Copies runs of `N` to `2 * N` bytes as their two ends, which is much faster than a call.
#[inline(always)]
unsafe fn copy_short<const N: usize, const READ: bool>(block: Block<'_>, run: Run, bytes: usize) {
    block.for_each(|indexed, listed| {
        let (from, to) = run.at(indexed, listed).ends::<READ>();
        // SAFETY: both ends lie within the run.
        unsafe {
            to.copy_from_nonoverlapping(from, N);
            if bytes > N {
                to.add(bytes - N).copy_from_nonoverlapping(from.add(bytes - N), N);
            }
        }
    });
}

/// Copies `len` elements of `N` bytes, given the byte strides of the source and the destination.
#[inline(always)]
pub(super) unsafe fn copy_strided<const N: usize>(
    from: *const u8,
    to: *mut u8,
    len: usize,
    [from_stride, to_stride]: [isize; 2],
) {
    for index in 0..len as isize {
        // SAFETY: the caller vouches for both runs.
        unsafe {
            to.offset(index * to_stride)
                .copy_from_nonoverlapping(from.offset(index * from_stride), N)
        };
    }
}

/// Evaluates an expression with a constant bound to the size of an element.
macro_rules! with_width {
    ($width:expr, $N:ident => $body:expr) => {
        with_width!(@match $width, $N, $body; 1, 2, 4, 8, 16)
    };
    (@match $width:expr, $N:ident, $body:expr; $($size:literal),+) => {
        match $width {
            $($size => {
                const $N: usize = $size;
                $body
            })+
            width => unreachable!("no dtype has {width} bytes"),
        }
    };
}
pub(super) use with_width;
