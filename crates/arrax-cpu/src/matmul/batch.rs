//! The leading axes of a product, merged and folded into as few as they can be.

use std::ops::Range;

use smallvec::SmallVec;

use super::matrix::Product;
use crate::Operand;

/// A row of evenly spaced products.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub extent: usize,
    /// The bytes from one product to the next, in `left`, `right` and `out`.
    pub steps: [isize; 3],
}

impl Axis {
    pub const SINGLE: Self = Self { extent: 1, steps: [0; 3] };

    /// This axis and a slower one as one, if the slower goes on where this one ends.
    fn merged(self, slower: Self) -> Option<Self> {
        let end = self.steps.map(|step| step.wrapping_mul(self.extent as isize));
        let steps = if self.extent == 1 { slower.steps } else { self.steps };
        (self.extent == 1 || end == slower.steps)
            .then_some(Self { extent: self.extent * slower.extent, steps })
    }
}

/// Products of one shape.
#[derive(Debug)]
pub(super) struct Batch {
    pub first: Product,
    /// The fastest first.
    axes: SmallVec<[Axis; 2]>,
}

impl Batch {
    #[inline]
    pub fn single(first: Product) -> Self {
        Self { first, axes: SmallVec::new() }
    }

    /// Takes in the leading axes of the operands.
    pub fn repeat_over(&mut self, left: &Operand<'_>, right: &Operand<'_>, out: &Operand<'_>) {
        let (rank, size) = (out.layout.rank(), out.dtype.size() as isize);
        for (axis, &extent) in out.layout.shape()[..rank - 2].iter().enumerate().rev() {
            if extent > 1 {
                let step =
                    |operand: &Operand<'_>| operand.layout.broadcast_stride(rank, axis) * size;
                self.push(Axis { extent, steps: [left, right, out].map(step) });
            }
        }
    }

    /// Products that share one side become a single taller or wider one where the steps allow.
    fn push(&mut self, axis: Axis) {
        let Product { left, right, out } = &mut self.first;
        let rows = Axis { extent: out.rows, steps: [left.row_step, 0, out.row_step] };
        let columns = Axis { extent: out.columns, steps: [0, right.column_step, out.column_step] };
        if let Some(Axis { extent, steps: [left_step, 0, out_step] }) = rows.merged(axis) {
            (left.rows, left.row_step) = (extent, left_step);
            (out.rows, out.row_step) = (extent, out_step);
        } else if let Some(Axis { extent, steps: [0, right_step, out_step] }) = columns.merged(axis)
        {
            (right.columns, right.column_step) = (extent, right_step);
            (out.columns, out.column_step) = (extent, out_step);
        } else if let Some(faster) = self.axes.last_mut()
            && let Some(merged) = faster.merged(axis)
        {
            *faster = merged;
        } else {
            self.axes.push(axis);
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    /// Turns each product into its [transpose](Product::transposed).
    pub fn transpose(&mut self) {
        self.first = self.first.transposed();
        self.axes.iter_mut().for_each(|axis| axis.steps.swap(0, 1));
    }

    /// Some of the products, as rows that each give their first.
    pub fn runs(&self, mut range: Range<usize>) -> impl Iterator<Item = (Product, Axis)> {
        let fastest = self.axes.first().copied().unwrap_or(Axis::SINGLE);
        std::iter::from_fn(move || {
            if range.is_empty() {
                return None;
            }
            let (mut first, mut index) = (self.first, range.start);
            for axis in &self.axes {
                first = first.advanced(axis.steps, index % axis.extent);
                index /= axis.extent;
            }
            let extent = range.len().min(fastest.extent - range.start % fastest.extent);
            range.start += extent;
            Some((first, Axis { extent, ..fastest }))
        })
    }

    /// Some of the products, one by one.
    pub fn products(&self, range: Range<usize>) -> impl Iterator<Item = Product> {
        self.runs(range).flat_map(|(first, axis)| {
            (0..axis.extent).map(move |index| first.advanced(axis.steps, index))
        })
    }
}
