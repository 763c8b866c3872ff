//! Strided stacks of images, and copies between them.

use std::{array::from_fn, ops::Range};

use arrax_base::{DType, Result};
use smallvec::SmallVec;

use super::block::Block;
use crate::{
    Operand,
    driver::{Pitch, Tile, copy},
    matmul::{Format, Matrix},
    memory::Scratch,
};

/// The axis of a [`Volume`] that each range of a [`Block`] lies along.
pub(super) const BLOCK_AXES: [usize; 4] = [0, 2, 3, 4];

/// Memory with the axes image, channel, depth, row and column. It owns nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Volume {
    pub start: *mut u8,
    pub dtype: DType,
    pub shape: [usize; 5],
    /// In bytes.
    pub steps: [isize; 5],
}

// SAFETY: a volume only describes memory. Every access through it is unsafe by itself.
unsafe impl Sync for Volume {}

impl Volume {
    /// An operand, with extent 1 for the first axes of space if it has fewer than three.
    pub fn of(operand: &Operand<'_>) -> Self {
        let (mut shape, mut steps) = ([1; 5], [0; 5]);
        let missing = 5 - operand.layout.rank();
        for (axis, (extent, stride)) in operand.layout.axes().enumerate() {
            let axis = if axis < 2 { axis } else { axis + missing };
            shape[axis] = extent;
            steps[axis] = if extent > 1 { stride * operand.dtype.size() as isize } else { 0 };
        }
        Self { start: operand.first(), dtype: operand.dtype, shape, steps }
    }

    /// The extents along [`BLOCK_AXES`].
    pub fn extents(&self) -> [usize; 4] {
        BLOCK_AXES.map(|axis| self.shape[axis])
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether neighbouring channels are neighbours in memory.
    pub fn has_channels_last(&self) -> bool {
        self.shape[1] > 1 && self.steps[1] == self.dtype.size() as isize
    }

    /// Whether the axes from `first` on are row-major, without gaps.
    pub fn is_dense_from(&self, first: usize) -> bool {
        let dense = row_major(self.shape).map(|stride| (stride * self.dtype.size()) as isize);
        (first..5).all(|axis| self.shape[axis] == 1 || self.steps[axis] == dense[axis])
    }

    /// `count` positions along an axis, `step` apart from `first` on.
    pub fn stepped(mut self, axis: usize, first: usize, count: usize, step: isize) -> Self {
        self.start = self.start.wrapping_offset(self.steps[axis].wrapping_mul(first as isize));
        self.shape[axis] = count;
        self.steps[axis] = self.steps[axis].wrapping_mul(step);
        self
    }

    pub fn narrow(self, axis: usize, range: Range<usize>) -> Self {
        self.stepped(axis, range.start, range.len(), 1)
    }

    pub fn channels(self, range: Range<usize>) -> Self {
        self.narrow(1, range)
    }

    pub fn block(self, block: &Block) -> Self {
        BLOCK_AXES
            .iter()
            .zip(block)
            .fold(self, |part, (&axis, range)| part.narrow(axis, range.clone()))
    }

    /// With the first two axes exchanged.
    pub fn swapped(mut self) -> Self {
        self.shape.swap(0, 1);
        self.steps.swap(0, 1);
        self
    }

    /// Copies from a volume of the same shape, in the same dtype or with one side the `float32`
    /// that the other is computed in.
    ///
    /// # Safety
    ///
    /// The two must be apart, `from` readable and `self` writable.
    pub unsafe fn copy_from(&self, from: &Self) {
        debug_assert_eq!(self.shape, from.shape);
        if self.is_empty() {
            return;
        }
        let Route { mut source, mut target, mut axes } = Route::new(from, self);
        let columns = axes.pop().unwrap_or(Axis::SINGLE);
        // Where the two are dense along different axes, the plane of those is transposed.
        let closest = (0..axes.len()).filter(|&at| (1..columns.from).contains(&axes[at].from));
        let rows = closest.min_by_key(|&at| axes[at].from).or(axes.len().checked_sub(1));
        let rows = rows.map_or(Axis::SINGLE, |at| axes.remove(at));

        let matrix = |start, row_step, column_step| Matrix {
            start,
            rows: rows.len,
            columns: columns.len,
            row_step,
            column_step,
        };
        let convert = match (from.dtype, self.dtype) {
            (own, other) if own == other => None,
            (narrow, DType::Float32) => Some(Format::of(narrow).load),
            (_, narrow) => Some(Format::of(narrow).store),
        };
        let mut index = [0; 3];
        loop {
            // SAFETY: the planes hold corresponding elements of the two volumes.
            unsafe {
                match convert {
                    Some(convert) => convert(
                        matrix(source, rows.from, columns.from),
                        matrix(target, rows.to, columns.to),
                    ),
                    None => copy(
                        self.dtype.size(),
                        Pitch { row: rows.from, col: columns.from }.at(source),
                        Pitch { row: rows.to, col: columns.to }.at(target),
                        Tile { rows: rows.len, cols: columns.len },
                    ),
                }
            }
            let Some(next) = (0..axes.len()).rfind(|&at| index[at] + 1 < axes[at].len) else {
                return;
            };
            for (at, axis) in axes.iter().enumerate().skip(next) {
                let change = if at == next { 1 } else { -index[at].cast_signed() };
                index[at] = index[at].wrapping_add_signed(change);
                source = source.wrapping_offset(change * axis.from);
                target = target.wrapping_offset(change * axis.to);
            }
        }
    }
}

/// The strides of a row-major array.
pub(super) fn row_major(shape: [usize; 5]) -> [usize; 5] {
    from_fn(|axis| shape[axis + 1..].iter().product())
}

/// One loop of a copy, with its steps in bytes.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    from: isize,
    to: isize,
}

impl Axis {
    const SINGLE: Self = Self { len: 1, from: 0, to: 0 };
}

/// The fewest loops that make a copy, in the order of the target's memory, reading forwards.
struct Route {
    source: *mut u8,
    target: *mut u8,
    axes: SmallVec<[Axis; 5]>,
}

impl Route {
    fn new(from: &Volume, to: &Volume) -> Self {
        let mut route = Self { source: from.start, target: to.start, axes: SmallVec::new() };
        for at in (0..5).filter(|&at| to.shape[at] > 1) {
            let mut axis = Axis { len: to.shape[at], from: from.steps[at], to: to.steps[at] };
            if axis.from < 0 {
                let last = axis.len as isize - 1;
                route.source = route.source.wrapping_offset(last * axis.from);
                route.target = route.target.wrapping_offset(last * axis.to);
                (axis.from, axis.to) = (-axis.from, -axis.to);
            }
            route.axes.push(axis);
        }
        route.axes.sort_unstable_by_key(|axis| -axis.to.abs());
        route.axes.dedup_by(|inner, outer| {
            let len = inner.len as isize;
            let merges = outer.from == inner.from * len && outer.to == inner.to * len;
            if merges {
                *outer = Axis { len: outer.len * inner.len, ..*inner };
            }
            merges
        });
        route
    }
}

/// Scratch elements of a dtype that is chosen at run time.
pub(super) struct Buffer {
    memory: Scratch<u8>,
    dtype: DType,
}

impl Buffer {
    /// `len` elements that must be written before they are read.
    pub fn new(len: usize, dtype: DType) -> Result<Self> {
        Ok(Self { memory: Scratch::new(len.saturating_mul(dtype.size()))?, dtype })
    }

    pub fn zeroed(len: usize, dtype: DType) -> Result<Self> {
        let mut buffer = Self::new(len, dtype)?;
        buffer.clear(len);
        Ok(buffer)
    }

    /// Sets the first `len` elements to zero.
    pub fn clear(&mut self, len: usize) {
        self.memory.as_uninit()[..len * self.dtype.size()].fill(std::mem::MaybeUninit::new(0));
    }

    /// The address of an element.
    pub fn at(&self, position: usize) -> *mut u8 {
        self.memory.as_ptr().wrapping_add(position * self.dtype.size())
    }

    /// The elements from `position` on, with strides that count elements.
    pub fn view(&self, position: usize, shape: [usize; 5], strides: [usize; 5]) -> Volume {
        let steps = strides.map(|stride| (stride * self.dtype.size()) as isize);
        Volume { start: self.at(position), dtype: self.dtype, shape, steps }
    }
}
