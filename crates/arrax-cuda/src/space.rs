//! Index spaces, in the form that `space.cuh` walks them.

use smallvec::SmallVec;

use crate::{
    Operand,
    session::{THREADS, Words},
};

/// A number for each operand.
pub(crate) type PerOperand = SmallVec<[i64; 6]>;

/// An operand in a space: memory, or an index that is counted as an address would be.
#[derive(Clone)]
pub(crate) struct Column {
    pub first: u64,
    /// The bytes in an element, or 0 for an index.
    pub size: usize,
    /// For each axis of the space.
    pub strides: SmallVec<[i64; 4]>,
}

impl Column {
    /// An operand that broadcasts to `rank` axes.
    pub fn of(operand: &Operand, rank: usize) -> Self {
        let strides = (0..rank).map(|axis| operand.broadcast_stride(rank, axis)).collect();
        Self { first: operand.first(), size: operand.dtype.size(), strides }
    }

    /// The index along one of `rank` axes.
    pub fn index(axis: usize, rank: usize) -> Self {
        Self { first: 0, size: 0, strides: (0..rank).map(|own| (own == axis).into()).collect() }
    }

    /// The row-major position among the axes that are `counted`.
    pub fn position(shape: &[usize], counted: impl Fn(usize) -> bool) -> Self {
        let (mut strides, mut stride) = (SmallVec::from_elem(0, shape.len()), 1);
        for axis in (0..shape.len()).rev().filter(|&axis| counted(axis)) {
            (strides[axis], stride) = (stride, stride * shape[axis] as i64);
        }
        Self { first: 0, size: 0, strides }
    }

    /// The same elements, with one index along `axis`.
    pub fn fixed_along(mut self, axis: usize) -> Self {
        self.strides[axis] = 0;
        self
    }
}

#[derive(Clone)]
struct Axis {
    extent: usize,
    strides: PerOperand,
}

/// Some axes of several operands, the fastest first, merged where that is possible. None is empty.
#[derive(Clone)]
pub(crate) struct Walk {
    axes: SmallVec<[Axis; 3]>,
    operands: usize,
}

impl Walk {
    /// The `axes` of `shape`, which are given from the slowest to the fastest.
    pub fn new(
        shape: &[usize],
        axes: impl IntoIterator<Item = usize, IntoIter: DoubleEndedIterator>,
        columns: &[Column],
    ) -> Self {
        let mut merged = SmallVec::<[Axis; 3]>::new();
        for axis in axes.into_iter().rev().filter(|&axis| shape[axis] != 1) {
            let strides: PerOperand = columns.iter().map(|column| column.strides[axis]).collect();
            let is_continued = |inner: &&mut Axis| {
                let ends = inner.strides.iter().map(|stride| stride * inner.extent as i64);
                ends.eq(strides.iter().copied())
            };
            match merged.last_mut().filter(is_continued) {
                Some(inner) => inner.extent *= shape[axis],
                None => merged.push(Axis { extent: shape[axis], strides }),
            }
        }
        Self { axes: merged, operands: columns.len() }
    }

    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    /// The extent and the strides of each axis.
    pub fn axes(&self) -> impl ExactSizeIterator<Item = (usize, &[i64])> {
        self.axes.iter().map(|axis| (axis.extent, &axis.strides[..]))
    }

    /// The `R` of the templates. Nearly all walks share one, so that few kernels are compiled.
    pub fn capacity(&self) -> usize {
        if self.axes.len() <= 3 { 3 } else { self.axes.len().next_power_of_two().max(8) }
    }

    /// A `Walk` with room for `capacity` axes.
    pub fn write(&self, words: &mut Words, capacity: usize) {
        words.push(self.axes.len());
        for axis in &self.axes {
            words.divisor(axis.extent).extend(axis.strides.iter().copied());
        }
        let unused = (capacity - self.axes.len()) * (3 + self.operands);
        words.extend(std::iter::repeat_n(0_i64, unused));
    }

    /// An `Elements`, and the blocks that it takes.
    pub fn write_elements(&self, words: &mut Words, capacity: usize, columns: &[Column]) -> usize {
        words.push(self.count()).extend(columns.iter().map(|column| column.first));
        self.write(words, capacity);
        self.count().div_ceil(THREADS)
    }
}

/// The axes from the slowest to the fastest, as the strides of a column order them.
pub(crate) fn memory_order(column: &Column) -> SmallVec<[usize; 4]> {
    let mut axes: SmallVec<[usize; 4]> = (0..column.strides.len()).collect();
    // Repeating an element is cheap along any axis, so such an axis need not be fast.
    let pace = |&axis: &usize| column.strides[axis].unsigned_abs().wrapping_sub(1);
    axes.sort_by_key(|axis| std::cmp::Reverse(pace(axis)));
    axes
}

/// A walk whose fastest axis is cut into groups of elements, one for each thread.
pub(crate) struct Groups {
    /// The most elements in a group.
    pub width: usize,
    row: Axis,
    pub rows: Walk,
    is_packed: bool,
}

impl Groups {
    /// `moves` gives all else that may be added to an operand's address, as the bits that are set.
    pub fn new(mut rows: Walk, columns: &[Column], moves: impl Fn(usize) -> i64) -> Self {
        let widest = columns.iter().map(|column| column.size).max().filter(|&size| size > 0);
        let width = (16 / widest.unwrap_or(8)).min(8);
        let row = match rows.axes.is_empty() {
            true => Axis { extent: 1, strides: PerOperand::from_elem(0, columns.len()) },
            false => rows.axes.remove(0),
        };
        let can_pack = |(at, column): (usize, &Column)| {
            let start = column.first as i64 | moves(at);
            let bits = rows.axes.iter().fold(start, |bits, axis| bits | axis.strides[at]);
            let (stride, size) = (row.strides[at], column.size as i64);
            size == 0 || stride == 0 || (stride == size && bits % (size * width as i64) == 0)
        };
        Self { width, is_packed: columns.iter().enumerate().all(can_pack), row, rows }
    }

    fn per_row(&self) -> usize {
        self.row.extent.div_ceil(self.width)
    }

    pub fn count(&self) -> usize {
        self.per_row() * self.rows.count()
    }

    /// A `Groups` with room for `capacity` axes of rows.
    pub fn write(&self, words: &mut Words, capacity: usize) {
        let (lead, gap) = if self.is_packed { (self.width, 1) } else { (1, self.per_row()) };
        words.push(self.row.extent).push(self.is_packed).divisor(self.per_row());
        for steps in [lead, gap] {
            words.extend(self.row.strides.iter().map(|stride| stride * steps as i64));
        }
        self.rows.write(words, capacity);
    }
}
