//! Other layouts over the same elements. Axes and indices here have been checked by the caller.

use super::{Layout, Shape, Strides, Tuple};
use crate::{Result, ensure};

impl Layout {
    /// Keeps `count` indices of `axis`, from `start` in steps of `step`.
    #[inline]
    #[must_use]
    pub fn narrow(mut self, axis: usize, start: usize, count: usize, step: isize) -> Self {
        self.narrow_in_place(axis, start, count, step);
        self
    }

    /// As [`Self::narrow`], for a layout that is dear to move.
    #[inline]
    pub fn narrow_in_place(&mut self, axis: usize, start: usize, count: usize, step: isize) {
        if count > 0 && !self.shape.contains(&0) {
            self.offset = self.offset.wrapping_add_signed(start as isize * self.strides[axis]);
        }
        self.shape[axis] = count;
        // A step that is never taken may be too large to multiply by.
        if count > 1 {
            self.strides[axis] *= step;
        }
    }

    /// Fixes `axis` at `index` and drops it.
    #[inline]
    #[must_use]
    pub fn select(self, axis: usize, index: usize) -> Self {
        let mut selected = self.narrow(axis, index, 1, 1);
        selected.shape.remove(axis);
        selected.strides.remove(axis);
        selected
    }

    /// Reverses `axis`.
    #[must_use]
    pub fn flip(self, axis: usize) -> Self {
        let extent = self.shape[axis];
        self.narrow(axis, extent.saturating_sub(1), extent, -1)
    }

    /// Inserts an axis before `axis`.
    #[inline]
    #[must_use]
    pub fn insert_axis(mut self, axis: usize, extent: usize, stride: isize) -> Self {
        self.shape.insert(axis, extent);
        self.strides.insert(axis, stride);
        self
    }

    /// Keeps the listed axes in the listed order. Those left out stay at index 0.
    #[must_use]
    pub fn permute(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        let axes = axes.into_iter().map(|axis| (self.shape[axis], self.strides[axis]));
        let (shape, strides) = axes.unzip();
        Self { shape, strides, offset: self.offset }
    }

    /// Moves one axis to another place.
    #[must_use]
    pub fn move_axis(mut self, from: usize, to: usize) -> Self {
        let (extent, stride) = (self.shape.remove(from), self.strides.remove(from));
        self.insert_axis(to, extent, stride)
    }

    /// The same strides from another first element.
    #[must_use]
    pub fn with_offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// Repeats along new leading axes and axes of extent 1.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        self.check_broadcasts_to(shape)?;
        let strides = (0..shape.len()).map(|axis| self.broadcast_stride(shape.len(), axis));
        Ok(Self::new(Shape::from_slice(shape), strides.collect(), self.offset))
    }

    /// Refuses a shape that [`Self::broadcast_to`] cannot reach.
    #[inline]
    pub fn check_broadcasts_to(&self, shape: &[usize]) -> Result<()> {
        let mut pairs = self.shape.iter().rev().zip(shape.iter().rev());
        ensure!(
            self.rank() <= shape.len() && pairs.all(|(&own, &extent)| own == extent || own == 1),
            Value,
            "shape {} cannot be broadcast to {}",
            Tuple(&self.shape),
            Tuple(shape)
        );
        Ok(())
    }

    /// Undoes broadcasting: every axis that repeats one element gets extent 1.
    #[must_use]
    pub fn without_repeats(mut self) -> Self {
        for (extent, &stride) in self.shape.iter_mut().zip(&self.strides) {
            if stride == 0 {
                *extent = (*extent).min(1);
            }
        }
        self
    }

    /// The same elements in the same row-major order under a shape of the same size, if strides
    /// can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let mut reshaped = Self::contiguous(Shape::from_slice(shape)).with_offset(self.offset);
        if self.is_contiguous() {
            return Some(reshaped);
        }
        // From the fastest axis up, each new axis is cut from a run of evenly spaced elements,
        // and the run takes in further old axes while they continue it.
        let mut old = self.axes().rev().filter(|&(extent, _)| extent != 1);
        let (mut run, mut stride) = (1, 1);
        let mut strides = Strides::new();
        for &extent in shape.iter().rev() {
            while run % extent != 0 {
                let (next_extent, next_stride) = old.next()?;
                if run == 1 {
                    stride = next_stride;
                } else if next_stride != stride * run as isize {
                    return None;
                }
                run *= next_extent;
            }
            strides.push(stride);
            run /= extent;
            stride = stride.wrapping_mul(extent as isize);
        }
        strides.reverse();
        reshaped.strides = strides;
        Some(reshaped)
    }

    /// Counts in units `factor` times smaller, as when complex numbers are seen as their parts.
    #[must_use]
    pub fn subdivide(mut self, factor: usize) -> Self {
        self.strides.iter_mut().for_each(|stride| *stride = stride.wrapping_mul(factor as isize));
        self.offset *= factor;
        self
    }
}
