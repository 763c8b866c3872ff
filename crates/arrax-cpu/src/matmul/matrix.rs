//! Strided matrices of any element type, and the three that make a product.

use std::ops::Range;

use crate::{
    Operand,
    driver::{self, Pitch, Tile},
};

/// Describes memory and owns none. Steps are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Matrix {
    pub start: *mut u8,
    pub rows: usize,
    pub columns: usize,
    pub row_step: isize,
    pub column_step: isize,
}

// SAFETY: a matrix only describes memory. Every access through it is unsafe by itself.
unsafe impl Sync for Matrix {}

impl Matrix {
    /// The last two axes of an operand, with the others at index 0.
    #[inline]
    pub fn first_of(operand: &Operand<'_>) -> Self {
        let (&[.., rows, columns], &[.., row_stride, column_stride]) =
            (operand.layout.shape(), operand.layout.strides())
        else {
            unreachable!("the operands of a product have two axes or more")
        };
        let size = operand.dtype.size() as isize;
        Self {
            start: operand.first(),
            rows,
            columns,
            row_step: row_stride.wrapping_mul(size),
            column_step: column_stride.wrapping_mul(size),
        }
    }

    /// The same, for the `index`th place of a `stack` that the other axes broadcast to.
    pub fn nth_of(operand: &Operand<'_>, stack: &[usize], mut index: usize) -> Self {
        let (first, mut offset) = (Self::first_of(operand), 0);
        for (axis, extent) in stack.iter().enumerate().rev() {
            offset +=
                (index % extent) as isize * operand.layout.broadcast_stride(stack.len() + 2, axis);
            index /= extent;
        }
        Self { start: first.start.wrapping_offset(offset * operand.dtype.size() as isize), ..first }
    }

    /// Copies elements of `size` bytes from a matrix of the same shape.
    ///
    /// # Safety
    ///
    /// The two must be apart, `from` readable and `self` writable.
    pub unsafe fn copy_from(&self, from: &Self, size: usize) {
        let plane = |of: &Self| Pitch { row: of.row_step, col: of.column_step }.at(of.start);
        let tile = Tile { rows: self.rows, cols: self.columns };
        if tile.len() > 0 {
            // SAFETY: the contract is the same.
            unsafe { driver::copy(size, plane(from), plane(self), tile) }
        }
    }

    /// A row-major matrix without gaps, of elements of `size` bytes.
    #[inline]
    pub fn dense(start: *mut u8, rows: usize, columns: usize, size: usize) -> Self {
        let (row_step, column_step) = ((columns * size) as isize, size as isize);
        Self { start, rows, columns, row_step, column_step }
    }

    #[inline(always)]
    pub fn at<T>(&self, row: usize, column: usize) -> *mut T {
        let down = self.row_step.wrapping_mul(row as isize);
        let across = self.column_step.wrapping_mul(column as isize);
        self.start.wrapping_offset(down).wrapping_offset(across).cast()
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { start, rows, columns, row_step, column_step } = self;
        Self { start, rows: columns, columns: rows, row_step: column_step, column_step: row_step }
    }

    #[inline(always)]
    pub fn rows(self, range: Range<usize>) -> Self {
        Self { start: self.at(range.start, 0), rows: range.end - range.start, ..self }
    }

    #[inline(always)]
    pub fn columns(self, range: Range<usize>) -> Self {
        self.transposed().rows(range).transposed()
    }

    /// Whether each row is a run of adjacent elements of `size` bytes.
    #[inline(always)]
    pub fn has_dense_rows(&self, size: usize) -> bool {
        self.column_step == size as isize || self.columns <= 1
    }

    /// Whether memory is best walked down the columns.
    #[inline(always)]
    pub fn is_column_major(&self) -> bool {
        let closer = self.row_step.unsigned_abs() < self.column_step.unsigned_abs();
        self.rows > 1 && (closer || self.columns == 1)
    }

    /// Sees each element of dense rows as `parts` numbers of `size` bytes.
    #[inline]
    pub fn split_elements(self, parts: usize, size: usize) -> Self {
        Self { columns: self.columns * parts, column_step: size as isize, ..self }
    }
}

/// The task `out = left · right`.
///
/// A product is *valid* when every element of its matrices is aligned and alive, those of `left`
/// and `right` are initialised, and nothing else touches those of `out`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    pub left: Matrix,
    pub right: Matrix,
    pub out: Matrix,
}

impl Product {
    #[inline]
    pub fn first_of(left: &Operand<'_>, right: &Operand<'_>, out: &Operand<'_>) -> Self {
        Self {
            left: Matrix::first_of(left),
            right: Matrix::first_of(right),
            out: Matrix::first_of(out),
        }
    }

    /// The number of terms in each element of the result.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.left.columns
    }

    /// The same task, as `outᵀ = rightᵀ · leftᵀ`.
    #[inline]
    pub fn transposed(self) -> Self {
        Self {
            left: self.right.transposed(),
            right: self.left.transposed(),
            out: self.out.transposed(),
        }
    }

    #[inline(always)]
    pub fn rows(self, range: Range<usize>) -> Self {
        Self { left: self.left.rows(range.clone()), out: self.out.rows(range), ..self }
    }

    #[inline(always)]
    pub fn columns(self, range: Range<usize>) -> Self {
        Self { right: self.right.columns(range.clone()), out: self.out.columns(range), ..self }
    }

    /// Keeps some of the terms of every sum.
    #[inline]
    pub fn terms(self, range: Range<usize>) -> Self {
        Self { left: self.left.columns(range.clone()), right: self.right.rows(range), ..self }
    }

    /// Moves `left`, `right` and `out` by `count` times their steps.
    #[inline(always)]
    pub fn advanced(mut self, steps: [isize; 3], count: usize) -> Self {
        self.left.start = self.left.start.wrapping_offset(steps[0] * count as isize);
        self.right.start = self.right.start.wrapping_offset(steps[1] * count as isize);
        self.out.start = self.out.start.wrapping_offset(steps[2] * count as isize);
        self
    }
}

/// Cuts `0..len` into ranges of `size`, the last perhaps shorter.
#[inline(always)]
pub(crate) fn blocks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let block = start..len.min(start + size);
        start = block.end;
        (!block.is_empty()).then_some(block)
    })
}

/// One of `count` nearly equal shares of `0..len`, cut at multiples of `unit`.
/// The first is the largest.
#[inline]
pub(super) fn share(len: usize, unit: usize, count: usize, index: usize) -> Range<usize> {
    if count == 1 {
        return 0..len;
    }
    let units = len.div_ceil(unit);
    let cut = |index: usize| len.min((units / count * index + index.min(units % count)) * unit);
    cut(index)..cut(index + 1)
}
