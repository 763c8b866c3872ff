//! The axes that a kernel's operands share.

use arrax_base::kernel::{Expr, Op};
use smallvec::SmallVec;

use super::{Pitch, Source, Tiling};
use crate::Operand;

/// One address for each operand of a [`Space`].
pub(crate) type Addresses = SmallVec<[*mut u8; 8]>;

#[derive(Clone, Copy)]
struct Axis {
    extent: usize,
    /// The position in the shape that the space was made from.
    origin: usize,
}

/// A shape with the byte strides of several operands.
///
/// An operand may be a counter, whose "address" is a number that grows along some axes. Indices
/// thus stay right however the axes are reordered and merged.
pub(crate) struct Space {
    rank: usize,
    /// The axes longer than 1, the fastest first.
    axes: SmallVec<[Axis; 6]>,
    /// For each operand, its stride along each axis of the original shape.
    strides: SmallVec<[isize; 24]>,
    starts: Addresses,
}

// SAFETY: a space only describes memory. Every access through it is unsafe by itself.
unsafe impl Sync for Space {}
// SAFETY: as above.
unsafe impl Send for Space {}

impl Space {
    /// The space of a shape that is not empty, with no operands yet.
    #[inline]
    pub(crate) fn new(shape: &[usize]) -> Self {
        let (rank, axes) = (shape.len(), SmallVec::new());
        let mut space = Self { rank, axes, strides: SmallVec::new(), starts: SmallVec::new() };
        for (origin, &extent) in shape.iter().enumerate().rev().filter(|&(_, &n)| n > 1) {
            space.axes.push(Axis { extent, origin });
        }
        space
    }

    /// Adds an operand that broadcasts to the shape, and gives its number.
    pub(crate) fn add(&mut self, operand: &Operand<'_>) -> usize {
        let (rank, size) = (self.rank, operand.dtype.size() as isize);
        self.add_strided(operand.first(), |axis| operand.layout.broadcast_stride(rank, axis) * size)
    }

    /// Adds a counter that starts at zero, and gives its number.
    pub(crate) fn add_counter(&mut self, stride: impl Fn(usize) -> isize) -> usize {
        self.add_strided(std::ptr::null_mut(), stride)
    }

    /// Adds what an expression reads: its inputs, then a counter for each of its index nodes.
    pub(crate) fn add_sources(&mut self, expr: &Expr, inputs: &[Operand<'_>]) {
        for input in inputs {
            self.add(input);
        }
        let rank = self.rank;
        for node in expr.nodes() {
            if let Op::Index(before_last) = node.op {
                self.add_counter(|axis| (axis + 1 + usize::from(before_last) == rank).into());
            }
        }
    }

    /// Adds an operand by its first address and its byte strides, and gives its number.
    #[inline]
    pub(crate) fn add_strided(&mut self, start: *mut u8, stride: impl Fn(usize) -> isize) -> usize {
        for axis in 0..self.rank {
            self.strides.push(stride(axis));
        }
        self.starts.push(start);
        self.starts.len() - 1
    }

    /// Turns round the axes along which `operand` runs backward.
    pub(crate) fn flip_to_ascend(&mut self, operand: usize) {
        for &Axis { extent, origin } in &self.axes {
            if self.strides[operand * self.rank + origin] < 0 {
                let strides = self.strides[origin..].iter_mut().step_by(self.rank);
                for (start, stride) in self.starts.iter_mut().zip(strides) {
                    *start = start.wrapping_offset(*stride * (extent - 1) as isize);
                    *stride = -*stride;
                }
            }
        }
    }

    /// Orders the axes as they lie in the memory of some operands, and merges neighbours that
    /// every operand steps through evenly.
    pub(crate) fn simplify(&mut self, leaders: std::ops::Range<usize>) {
        let (strides, rank, operands) = (&self.strides[..], self.rank, self.starts.len());
        let stride = |operand: usize, axis: &Axis| strides[operand * rank + axis.origin];
        self.axes.sort_by_key(|axis| {
            let distances = leaders.clone().map(|operand| stride(operand, axis).unsigned_abs());
            distances.fold(0, usize::saturating_add)
        });
        self.axes.dedup_by(|outer, inner| {
            let reach = |operand| stride(operand, inner).wrapping_mul(inner.extent as isize);
            let merges = (0..operands).all(|operand| stride(operand, outer) == reach(operand));
            if merges {
                inner.extent *= outer.extent;
            }
            merges
        });
    }

    /// The axes, the fastest first.
    #[inline]
    pub(crate) fn axes(&self) -> std::ops::Range<usize> {
        0..self.axes.len()
    }

    /// The extent of an axis. One that is absent has extent 1.
    #[inline]
    pub(crate) fn extent(&self, axis: impl Into<Option<usize>>) -> usize {
        axis.into().map_or(1, |axis| self.axes[axis].extent)
    }

    /// The stride of an operand along an axis. One that is absent has stride 0.
    #[inline]
    pub(crate) fn stride(&self, operand: usize, axis: impl Into<Option<usize>>) -> isize {
        axis.into().map_or(0, |axis| self.strides[operand * self.rank + self.axes[axis].origin])
    }

    /// The address of each operand's first element.
    #[inline]
    pub(crate) fn starts(&self) -> &[*mut u8] {
        &self.starts
    }

    #[inline]
    pub(crate) fn pitch(&self, operand: usize, tiling: &Tiling) -> Pitch {
        Pitch { row: self.stride(operand, tiling.rows), col: self.stride(operand, tiling.cols) }
    }

    /// Whether an operand is broadcast along some axis.
    #[inline]
    pub(crate) fn repeats(&self, operand: usize) -> bool {
        self.axes().any(|axis| self.stride(operand, axis) == 0)
    }

    /// The first `count` operands, as a program sees them.
    #[inline]
    pub(crate) fn sources(&self, count: usize, tiling: &Tiling) -> SmallVec<[Source; 8]> {
        let source = |operand| Source {
            repeats: self.repeats(operand),
            ..self.pitch(operand, tiling).into()
        };
        (0..count).map(source).collect()
    }

    /// The fastest of some axes that is `long` enough for loops to run along, or else the longest.
    pub(crate) fn first_long(
        &self,
        axes: impl Iterator<Item = usize> + Clone,
        long: impl Fn(usize) -> usize,
    ) -> Option<usize> {
        let longest = || axes.clone().min_by_key(|&axis| std::cmp::Reverse(self.extent(axis)));
        axes.clone().find(|&axis| self.extent(axis) >= long(axis)).or_else(longest)
    }
}
