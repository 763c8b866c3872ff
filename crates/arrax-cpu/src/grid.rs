//! Walks several strided operands together in row-major order, for kernels whose order matters.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// A shape and the strides of some operands over it, with neighbouring axes merged where they can be.
pub(crate) struct Grid {
    operands: usize,
    extents: SmallVec<[usize; 4]>,
    /// For each axis, the stride of each operand.
    strides: SmallVec<[isize; 16]>,
}

/// A rectangle of a grid's last two axes.
pub(crate) struct Tile<'a> {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    starts: &'a [isize],
    strides: &'a [isize],
}

/// Where one operand lies in a [`Tile`].
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub(crate) start: isize,
    pub(crate) row_stride: isize,
    pub(crate) column_stride: isize,
}

impl Grid {
    /// A grid of one point. It keeps two axes at least, so that it always has tiles.
    #[inline]
    pub(crate) fn new(operands: usize) -> Self {
        Self { operands, extents: smallvec![1, 1], strides: smallvec![0; 2 * operands] }
    }

    /// Adds a last axis, given the stride of each operand.
    #[inline]
    pub(crate) fn push(&mut self, extent: usize, stride: impl Fn(usize) -> isize) {
        if extent == 1 {
            return;
        }
        let (operands, last) = (self.operands, self.extents.len() - 1);
        let mut strides = self.strides[last * operands..].iter().enumerate();
        let continues =
            |(operand, &outer)| stride(operand).checked_mul(extent as isize) == Some(outer);
        if self.extents[last] == 1 || strides.all(continues) {
            self.extents[last] *= extent;
            let strides = self.strides[last * operands..].iter_mut().enumerate();
            strides.for_each(|(operand, outer)| *outer = stride(operand));
        } else {
            self.extents.push(extent);
            self.strides.extend((0..operands).map(stride));
        }
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.extents.iter().product()
    }

    /// The axes from the fastest to the slowest, each as its extent and one operand's stride.
    pub(crate) fn axes(&self, operand: usize) -> impl Iterator<Item = (usize, isize)> {
        let axes = self.extents.iter().enumerate().rev().filter(|&(_, &extent)| extent != 1);
        axes.map(move |(axis, &extent)| (extent, self.strides[axis * self.operands + operand]))
    }

    /// Whether an operand advances by `stride` from each point to the next.
    #[inline]
    pub(crate) fn steps_evenly(&self, operand: usize, mut stride: isize) -> bool {
        self.axes(operand).all(|(extent, own)| {
            own == std::mem::replace(&mut stride, own.wrapping_mul(extent as isize))
        })
    }

    /// Covers a range of points, in order, with tiles of `limit` points at most.
    pub(crate) fn tiles(
        &self,
        points: Range<usize>,
        limit: usize,
        visit: &mut dyn FnMut(&Tile<'_>),
    ) {
        let (operands, rank) = (self.operands, self.extents.len());
        let (height, width) = (self.extents[rank - 2], self.extents[rank - 1]);
        let mut starts: SmallVec<[isize; 8]> = smallvec![0; operands];
        let mut next = points.start;
        while next < points.end {
            starts.fill(0);
            let (mut rest, mut corner) = (next, [0; 2]);
            for (axis, &extent) in self.extents.iter().enumerate().rev() {
                let index;
                (rest, index) =
                    if rest < extent { (0, rest) } else { (rest / extent, rest % extent) };
                for (start, stride) in starts.iter_mut().zip(&self.strides[axis * operands..]) {
                    *start += index as isize * stride;
                }
                if let Some(slot) = corner.get_mut(rank - 1 - axis) {
                    *slot = index;
                }
            }
            let ([column, row], room) = (corner, limit.min(points.end - next));
            let columns = room.min(width - column);
            let rows =
                if columns == width && room > width { (room / width).min(height - row) } else { 1 };
            visit(&Tile {
                rows,
                columns,
                starts: &starts,
                strides: &self.strides[(rank - 2) * operands..],
            });
            next += rows * columns;
        }
    }
}

impl Tile<'_> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.rows * self.columns
    }

    #[inline(always)]
    pub(crate) fn plane(&self, operand: usize) -> Plane {
        Plane {
            start: self.starts[operand],
            row_stride: self.strides[operand],
            column_stride: self.strides[self.starts.len() + operand],
        }
    }
}

impl Plane {
    /// Evenly spaced points in one row.
    #[inline(always)]
    pub(crate) fn line(start: isize, stride: isize) -> Self {
        Self { start, row_stride: 0, column_stride: stride }
    }

    #[inline(always)]
    pub(crate) fn at(self, row: usize, column: usize) -> isize {
        self.start + row as isize * self.row_stride + column as isize * self.column_stride
    }
}
