//! The commonest indices, by a shorter way than a [`Selection`](super::selection).

use std::{iter::Zip, slice::Iter};

use arrax_base::{Layout, Shape, Strides};

use super::key::Index;
use crate::{Array, Operand, Slice, array::wrap_index};

const MAX_AXES: usize = 4;

/// Applies integers, slices and new axes to an array of a few axes, one at a time.
///
/// A method gives `None` where the index is wrong or needs more than this type does. The caller
/// then goes to [`Array::get`] or [`Array::set`], which have every case and every error.
pub struct BasicIndex<'a> {
    array: &'a Array,
    /// The extents and strides of the axes that have yet to be indexed.
    rest: Zip<Iter<'a, usize>, Iter<'a, isize>>,
    rank: usize,
    shape: [usize; MAX_AXES],
    strides: [isize; MAX_AXES],
    shift: isize,
}

impl<'a> BasicIndex<'a> {
    /// An index with no items yet.
    #[inline(always)]
    pub fn new(array: &'a Array) -> Self {
        let rest = array.shape().iter().zip(array.layout().strides());
        Self { array, rest, rank: 0, shape: [0; MAX_AXES], strides: [0; MAX_AXES], shift: 0 }
    }

    pub(super) fn of(array: &'a Array, index: &[Index]) -> Option<Self> {
        let mut basic = Self::new(array);
        for item in index {
            match item {
                Index::At(position) => basic.at(*position)?,
                Index::Slice(slice) => basic.slice(*slice)?,
                Index::NewAxis => basic.new_axis()?,
                Index::Ellipsis | Index::Array(_) => return None,
            }
        }
        Some(basic)
    }

    /// Fixes the next axis at a position.
    #[inline(always)]
    pub fn at(&mut self, position: isize) -> Option<()> {
        let (extent, stride) = self.next_axis()?;
        self.shift += wrap_index(position, extent)? as isize * stride;
        Some(())
    }

    /// Keeps a slice of the next axis.
    #[inline(always)]
    pub fn slice(&mut self, slice: Slice) -> Option<()> {
        let (extent, stride) = self.next_axis()?;
        let (start, count) = slice.resolve(extent).ok()?;
        self.shift += start as isize * stride;
        self.keep(count, if count > 1 { stride * slice.step } else { stride })
    }

    /// Adds an axis of extent 1.
    #[inline(always)]
    pub fn new_axis(&mut self) -> Option<()> {
        self.keep(1, 0)
    }

    /// What the index selects. It borrows, since moving freshly written fields stalls the processor.
    #[inline(always)]
    pub fn get(&mut self) -> Option<Array> {
        if let Some(position) = self.element() {
            return self.array.is_ordinary().then(|| self.array.element_at(position));
        }
        while let Some((extent, stride)) = self.next_axis() {
            self.keep(extent, stride)?;
        }
        // An empty view keeps its offset, which might otherwise leave the storage.
        let shift = if self.shape[..self.rank].contains(&0) { 0 } else { self.shift };
        Some(self.array.view(Layout::new(
            Shape::from_buf_and_len(self.shape, self.rank),
            Strides::from_buf_and_len(self.strides, self.rank),
            self.array.layout().offset().wrapping_add_signed(shift),
        )))
    }

    /// Writes one number to one element.
    #[inline]
    pub fn set(&self, value: &Operand<'_>) -> Option<()> {
        let (position, dtype) = (self.element()?, self.array.dtype());
        let bytes = match value {
            Operand::Scalar(number) => {
                number.check_fits(dtype).ok().map(|()| number.to_bytes(dtype))
            }
            Operand::Array(x) => (x.ndim() == 0 && x.dtype() == dtype && x.is_ordinary())
                .then(|| x.load(x.layout().offset())),
        };
        self.array.try_store(position, bytes?)
    }

    /// The position in storage, if there was one integer for each axis and nothing else.
    #[inline(always)]
    fn element(&self) -> Option<usize> {
        (self.rank == 0 && self.rest.len() == 0)
            .then(|| self.array.layout().offset().wrapping_add_signed(self.shift))
    }

    #[inline(always)]
    fn next_axis(&mut self) -> Option<(usize, isize)> {
        self.rest.next().map(|(&extent, &stride)| (extent, stride))
    }

    #[inline(always)]
    fn keep(&mut self, extent: usize, stride: isize) -> Option<()> {
        *self.shape.get_mut(self.rank)? = extent;
        self.strides[self.rank] = stride;
        self.rank += 1;
        Some(())
    }
}
