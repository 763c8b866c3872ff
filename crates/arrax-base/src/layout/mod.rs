//! Where an array's elements lie in its storage, and the arithmetic of views.

mod overlap;
mod shape;
mod slice;
mod view;

use smallvec::SmallVec;

pub use overlap::Footprint;
pub use shape::{MAX_RANK, Tuple, broadcast_into, byte_count, check_rank};
pub use slice::Slice;

/// The extent of each axis.
pub type Shape = SmallVec<[usize; 4]>;

/// The distance, in elements, between neighbours along each axis.
pub type Strides = SmallVec<[isize; 4]>;

/// A list of distinct axes.
pub type AxisList = SmallVec<[usize; 4]>;

/// Maps each index of an array to `offset + Σ index[axis] * strides[axis]`, in elements.
///
/// Layouts are made for shapes that passed [`byte_count`], so this arithmetic cannot overflow.
/// The stride of an axis of extent 1, and every stride of an empty array, means nothing.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    shape: Shape,
    strides: Strides,
    offset: usize,
}

impl Clone for Layout {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { shape: list_of(&self.shape), strides: list_of(&self.strides), offset: self.offset }
    }
}

impl Layout {
    /// A layout from its parts, which must agree in rank.
    #[inline]
    pub fn new(shape: Shape, strides: Strides, offset: usize) -> Self {
        assert_eq!(shape.len(), strides.len());
        Self { shape, strides, offset }
    }

    /// The row-major layout of a shape.
    #[inline]
    pub fn contiguous(shape: Shape) -> Self {
        let rank = shape.len();
        Self::dense(shape, 0..rank)
    }

    /// The layout without gaps whose axes lie in `order`, the slowest first.
    #[inline]
    pub fn dense(shape: Shape, order: impl DoubleEndedIterator<Item = usize>) -> Self {
        let mut strides = Strides::from_elem(0, shape.len());
        let mut stride = 1;
        for axis in order.rev() {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { shape, strides, offset: 0 }
    }

    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The stride of each axis, in elements.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The position of the element whose indices are all zero.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Each axis as its extent and its stride.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// Whether the elements lie in row-major order without gaps.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        is_packed(self.axes().rev()) || self.size() == 0
    }

    /// Whether the elements lie in column-major order without gaps.
    pub fn is_fortran_contiguous(&self) -> bool {
        is_packed(self.axes()) || self.size() == 0
    }

    /// The axes from the slowest to the fastest. Those that memory does not order keep their place.
    pub fn axis_order(&self) -> AxisList {
        Self::common_axis_order(self.rank(), &[self])
    }

    /// The order of axes, slowest first, that suits arrays broadcast to `rank` axes: what NumPy
    /// calls order "K". Row-major order wins wherever the arrays disagree or do not care.
    pub fn common_axis_order(rank: usize, layouts: &[&Self]) -> AxisList {
        let is_slower = |axis, other| {
            let magnitudes = |layout: &&Self| {
                let stride = |axis| layout.broadcast_stride(rank, axis).unsigned_abs();
                Some((stride(axis), stride(other))).filter(|&(a, b)| a != 0 && b != 0)
            };
            layouts.iter().filter_map(magnitudes).map(|(a, b)| a > b).reduce(|a, b| a && b)
        };
        let mut order: AxisList = (0..rank).collect();
        for position in (0..rank).rev() {
            let mut target = position;
            for later in position + 1..rank {
                match is_slower(order[later], order[position]) {
                    Some(true) => target = later,
                    Some(false) => break,
                    None => {}
                }
            }
            order[position..=target].rotate_left(1);
        }
        order
    }

    /// The stride along `axis` once broadcast to `rank` axes: zero where the array repeats.
    #[inline]
    pub fn broadcast_stride(&self, rank: usize, axis: usize) -> isize {
        match (axis + self.rank()).checked_sub(rank) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        }
    }

    /// The positions from the lowest element to just past the highest.
    #[inline]
    pub fn span(&self) -> std::ops::Range<usize> {
        if self.shape.contains(&0) {
            return self.offset..self.offset;
        }
        let (mut start, mut end) = (self.offset, self.offset + 1);
        for (extent, stride) in self.axes() {
            let steps = extent - 1;
            if stride < 0 {
                start -= steps * stride.unsigned_abs();
            } else {
                end += steps * stride.unsigned_abs();
            }
        }
        start..end
    }

    /// Whether two indices might name one element. Exact for all but hand-made strides.
    pub fn may_repeat_elements(&self) -> bool {
        if self.is_contiguous() {
            return false;
        }
        let moving = self.axes().filter(|&(extent, _)| extent > 1);
        let mut axes: SmallVec<[_; 4]> = moving.map(|(n, s)| (s.unsigned_abs(), n)).collect();
        axes.sort_unstable();
        let mut reach = 0;
        axes.into_iter().any(|(stride, extent)| {
            let collides = stride <= reach;
            reach += stride * (extent - 1);
            collides
        })
    }

    /// The position of every element, in row-major order.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = usize> {
        let mut index = Shape::from_elem(0, self.rank());
        let mut next = self.offset as isize;
        (0..self.size()).map(move |_| {
            let position = next as usize;
            for (at, (extent, stride)) in index.iter_mut().zip(self.axes()).rev() {
                if *at + 1 < extent {
                    *at += 1;
                    next += stride;
                    break;
                }
                next -= stride * std::mem::take(at) as isize;
            }
            position
        })
    }
}

/// A copy of extents or strides. A short one stays in registers, where `from_slice` makes a call.
#[inline(always)]
pub fn list_of<T: Copy + Default>(items: &[T]) -> SmallVec<[T; 4]> {
    match items.len() {
        len @ ..=4 => SmallVec::from_buf_and_len(
            std::array::from_fn(|at| items.get(at).copied().unwrap_or_default()),
            len,
        ),
        _ => SmallVec::from_slice(items),
    }
}

/// Whether axes, given from the fastest to the slowest, leave no gaps.
#[inline]
fn is_packed(mut axes: impl Iterator<Item = (usize, isize)>) -> bool {
    let mut expected = 1;
    axes.all(|(extent, stride)| {
        let packed = extent == 1 || stride == expected;
        expected *= extent as isize;
        packed
    })
}
