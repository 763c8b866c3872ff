//! Strided stacks of images, and buffers to hold them.

use std::{array::from_fn, ops::Range};

use arrax_base::{DType, Result};

use super::block::Block;
use crate::{
    Operand,
    matmul::Matrix,
    memory::{CACHE_LINE, Scratch},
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

    /// The `index`th position in space alone, in row-major order.
    pub fn tap(self, index: usize) -> Self {
        let [.., rows, columns] = self.shape;
        let at = [index / columns / rows, index / columns % rows, index % columns];
        (0..3).fold(self, |all, axis| all.stepped(2 + axis, at[axis], 1, 1))
    }

    /// With the `axes`, the fastest last, as the last of them, if their steps allow.
    pub fn merged(mut self, axes: &[usize]) -> Option<Self> {
        let (&last, slower) = axes.split_last()?;
        for &axis in slower.iter().rev() {
            if self.shape[last] == 1 {
                self.steps[last] = self.steps[axis];
            } else if self.shape[axis] > 1
                && self.steps[axis] != self.steps[last] * self.shape[last] as isize
            {
                return None;
            }
            self.shape[last] *= std::mem::replace(&mut self.shape[axis], 1);
        }
        Some(self)
    }

    /// A row for each channel and a column for each place, if the steps allow.
    pub fn as_matrix(self) -> Option<Matrix> {
        let Self { start, shape, steps, .. } = self.merged(&BLOCK_AXES)?;
        Some(Matrix {
            start,
            rows: shape[1],
            columns: shape[4],
            row_step: steps[1],
            column_step: steps[4],
        })
    }

    /// With the first two axes exchanged.
    pub fn swapped(mut self) -> Self {
        self.shape.swap(0, 1);
        self.steps.swap(0, 1);
        self
    }
}

/// The strides of a row-major array.
pub(super) fn row_major(shape: [usize; 5]) -> [usize; 5] {
    from_fn(|axis| shape[axis + 1..].iter().product())
}

/// The strides of an array that is row-major once its channels are moved to the end.
pub(super) fn channels_last(shape: [usize; 5]) -> [usize; 5] {
    let [image, depth, row, column, channel] = row_major([0, 2, 3, 4, 1].map(|axis| shape[axis]));
    [image, channel, depth, row, column]
}

/// Whole cache lines, and an odd number of them, so that such steps visit every set of a cache.
pub(super) fn skewed(len: usize, dtype: DType) -> usize {
    let line = CACHE_LINE / dtype.size();
    (len.div_ceil(line) | 1) * line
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
