//! Moves subarrays between scattered places in one operand and a regular list in another.

use std::ops::Range;

use arrax_base::{DType, kernel::Binary};

use super::{
    BLOCK, TASK_BYTES,
    combine::Combiner,
    line::{Line, LineLoop},
};
use crate::{
    driver::{Pitch, Plane, Space, Tile, Tiling, Walk, copy},
    memory::{CACHE_LINE, prefetch},
};

/// In a space, the operand that is picked from or updated.
pub(super) const INDEXED: usize = 0;
/// In a space, the operand that lists what is picked.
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
    /// The picks fill rows of so many columns, in a plane that starts from address 0.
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
                        visit(offset, plane.element::<u8>(row, column).addr() as isize);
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

    /// The run as one row of each operand.
    #[inline(always)]
    pub(super) fn planes(self) -> [Plane; 2] {
        [
            Pitch::row(self.strides[INDEXED]).at(self.indexed),
            Pitch::row(self.strides[LISTED]).at(self.listed),
        ]
    }

    /// The source and the destination of a copy, which is from the indexed operand if `READ`.
    #[inline(always)]
    fn ends<const READ: bool>(self) -> (*const u8, *mut u8) {
        if READ { (self.indexed, self.listed) } else { (self.listed, self.indexed) }
    }
}

/// One [`Action`] on subarrays of one shape.
pub(super) struct Transfer {
    /// The subarray at offset 0 of both operands.
    subarray: Space,
    /// Cuts the subarray into runs.
    tiling: Tiling,
    width: usize,
    /// Whether the runs are contiguous in both operands.
    packed: bool,
    reads: bool,
    combiner: Option<Combiner>,
}

impl Transfer {
    /// The subarray has the [`INDEXED`] and the [`LISTED`] operand, and is not empty.
    pub(super) fn new(action: Action, dtype: DType, mut subarray: Space) -> Self {
        let combiner = match action {
            Action::Combine(function) => Some(Combiner::new(function, dtype)),
            Action::Read | Action::Write => None,
        };
        subarray.simplify(INDEXED..LISTED + 1);
        let (cols, width) = (subarray.axes().next(), dtype.size());
        let packed = cols.is_none()
            || [INDEXED, LISTED].map(|operand| subarray.stride(operand, cols))
                == [width as isize; 2];
        let whole = packed && combiner.is_none() || subarray.extent(cols) >= SHORT_RUN;
        let len = if whole { TASK_BYTES / width } else { 1 };
        let tiling = Tiling::new(&subarray, None, cols, len, len);
        Self { subarray, tiling, width, packed, reads: matches!(action, Action::Read), combiner }
    }

    fn walk(&self) -> Walk<'_> {
        Walk::new(&self.subarray, self.tiling, self.subarray.axes())
    }

    /// The runs in a subarray.
    pub(super) fn runs(&self) -> usize {
        self.walk().len()
    }

    /// The bytes in a subarray.
    pub(super) fn bytes(&self) -> usize {
        self.subarray.axes().map(|axis| self.subarray.extent(axis)).product::<usize>() * self.width
    }

    /// The address of offset 0 in each operand.
    pub(super) fn origins(&self) -> &[*mut u8] {
        self.subarray.starts()
    }

    /// Whether a subarray is contiguous in both operands.
    fn is_packed(&self) -> bool {
        self.packed && self.subarray.axes().len() <= 1
    }

    /// A loop for the action, if a subarray can pass for a single element.
    pub(super) fn line_loop(&self) -> Option<LineLoop> {
        match &self.combiner {
            Some(combiner) => combiner.line_loop().filter(|_| self.bytes() == self.width),
            None => Line::copier(self.reads, self.bytes()).filter(|_| self.is_packed()),
        }
    }

    /// Acts on some runs of each subarray. Each element sees the picks in order.
    ///
    /// # Safety
    ///
    /// The block must name subarrays of the operands, and no other thread may touch what is written.
    pub(super) unsafe fn apply(&self, block: Block<'_>, runs: Range<usize>) {
        let strides =
            [INDEXED, LISTED].map(|operand| self.subarray.stride(operand, self.tiling.cols));
        self.walk().visit(runs, |starts, tile| {
            let run =
                Run { indexed: starts[INDEXED], listed: starts[LISTED], len: tile.cols, strides };
            // SAFETY: the run lies within each subarray of the block.
            unsafe {
                match &self.combiner {
                    Some(combiner) => combiner.apply(block, run),
                    None if self.reads => copy_runs::<true>(block, run, self.width, self.packed),
                    None => copy_runs::<false>(block, run, self.width, self.packed),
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
        unsafe { self.apply(own, 0..self.runs()) };
    }
}

/// Copies a run of each pick, from the indexed operand if `READ` and else to it.
///
/// # Safety
///
/// The run must lie within each subarray of the block.
unsafe fn copy_runs<const READ: bool>(block: Block<'_>, run: Run, width: usize, packed: bool) {
    let bytes = run.len * width;
    // SAFETY: each arm copies exactly the bytes of the run.
    unsafe {
        match bytes {
            _ if !packed && run.len > 1 => block.for_each(|indexed, listed| {
                let [indexed, listed] = run.at(indexed, listed).planes();
                let (from, to) = if READ { (indexed, listed) } else { (listed, indexed) };
                copy(width, from, to, Tile::row(run.len));
            }),
            1 | 2 | 4 | 8 | 16 => with_width!(bytes, N => copy_short::<N, READ>(block, run, N)),
            3 => copy_short::<2, READ>(block, run, bytes),
            5..8 => copy_short::<4, READ>(block, run, bytes),
            9..16 => copy_short::<8, READ>(block, run, bytes),
            17..=32 => copy_short::<16, READ>(block, run, bytes),
            33..=64 => copy_short::<32, READ>(block, run, bytes),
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
