//! Copies between strided volumes. Their rows are short, so the loops take many planes at a time.

use arrax_base::DType;
use fearless_simd::{Simd, SimdBase, u32x4};
use smallvec::SmallVec;

use super::volume::Volume;
use crate::{
    isa::vectorized,
    matmul::{Format, Matrix, load, store},
    memory::{CACHE_LINE, prefetch},
};

/// How many bytes ahead of a copy its memory is fetched.
const LEAD: usize = 1024;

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

/// Corresponding places in the two volumes.
#[derive(Clone, Copy)]
struct Ends {
    from: *mut u8,
    to: *mut u8,
}

impl Ends {
    #[inline(always)]
    fn along(self, axis: Axis, index: usize) -> Self {
        Self {
            from: self.from.wrapping_offset(axis.from * index as isize),
            to: self.to.wrapping_offset(axis.to * index as isize),
        }
    }
}

impl Volume {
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
        let (start, mut axes) = route(from, self);
        let columns = axes.pop().unwrap_or(Axis::SINGLE);
        // Where the two are dense along different axes, the plane of those is transposed.
        let closer = (0..axes.len()).filter(|&at| (1..columns.from).contains(&axes[at].from));
        let rows = closer.min_by_key(|&at| axes[at].from).or(axes.len().checked_sub(1));
        let rows = rows.map_or(Axis::SINGLE, |at| axes.remove(at));
        let [planes, middle, outer] = [(); 3].map(|()| axes.pop().unwrap_or(Axis::SINGLE));
        let stack = Stack { planes, rows, columns };
        for start in (0..outer.len).map(|index| start.along(outer, index)) {
            for index in 0..middle.len {
                // SAFETY: the stack holds corresponding elements of the two volumes.
                unsafe { stack.copy(start.along(middle, index), from.dtype, self.dtype) };
            }
        }
    }
}

/// The fewest loops that make a copy, in the order of the target's memory, reading forwards.
fn route(from: &Volume, to: &Volume) -> (Ends, SmallVec<[Axis; 5]>) {
    let (mut start, mut axes) =
        (Ends { from: from.start, to: to.start }, SmallVec::<[Axis; 5]>::new());
    for at in (0..5).filter(|&at| to.shape[at] > 1) {
        let mut axis = Axis { len: to.shape[at], from: from.steps[at], to: to.steps[at] };
        if axis.from < 0 {
            start = start.along(axis, axis.len - 1);
            (axis.from, axis.to) = (-axis.from, -axis.to);
        }
        axes.push(axis);
    }
    axes.sort_unstable_by_key(|axis| -axis.to.abs());
    axes.dedup_by(|inner, outer| {
        let len = inner.len as isize;
        let merges = outer.from == inner.from * len && outer.to == inner.to * len;
        if merges {
            *outer = Axis { len: outer.len * inner.len, ..*inner };
        }
        merges
    });
    (start, axes)
}

/// The three innermost loops of a copy. Each function needs them to be valid from `start` on.
#[derive(Clone, Copy)]
struct Stack {
    planes: Axis,
    rows: Axis,
    columns: Axis,
}

impl Stack {
    unsafe fn copy(self, start: Ends, from: DType, to: DType) {
        let (Self { rows, columns, .. }, size) = (self, to.size() as isize);
        let is_plain = from == to && columns.to == size;
        let has_quads = is_plain && size == 4 && columns.len >= 4;
        // SAFETY: each loop is given the steps and the lengths that it assumes.
        unsafe {
            match columns.len * to.size() {
                bytes @ 32.. if is_plain && columns.from == size => {
                    vectorized!(move _ => self.dense::<32>(start, bytes))
                }
                bytes @ 16.. if is_plain && columns.from == size => self.dense::<16>(start, bytes),
                _ if has_quads && rows.from == 4 && rows.len >= 4 => {
                    vectorized!(move simd => self.transposed(simd, start))
                }
                _ if has_quads && columns.from == 8 => {
                    vectorized!(move simd => self.alternate(simd, start))
                }
                _ => self.any(start, from, to),
            }
        }
    }

    /// The step to what is worth fetching ahead: the next of small planes, or a later row.
    #[inline(always)]
    fn ahead(self) -> Axis {
        let (Self { planes, rows, columns }, row) =
            (self, self.columns.len * self.columns.to.unsigned_abs());
        let (axis, count) = match rows.len {
            _ if planes.len > 1 && rows.len * row < 2 * LEAD => (planes, 1),
            1 => (columns, LEAD / columns.to.unsigned_abs()),
            _ => (rows, LEAD.div_ceil(row)),
        };
        Axis { len: 1, from: axis.from * count as isize, to: axis.to * count as isize }
    }

    /// Rows of at least `N` bytes, without gaps.
    #[inline(always)]
    unsafe fn dense<const N: usize>(self, start: Ends, bytes: usize) {
        let lead = self.ahead();
        for plane in 0..self.planes.len {
            for row in 0..self.rows.len {
                let Ends { from, to } = start.along(self.planes, plane).along(self.rows, row);
                let ahead = Ends { from, to }.along(lead, 1);
                // SAFETY: each piece lies within the row. The last overlaps the one before.
                let piece =
                    |at: usize| unsafe { *to.add(at).cast() = *from.add(at).cast::<[u8; N]>() };
                let mut at = 0;
                loop {
                    prefetch(ahead.from.wrapping_add(at));
                    prefetch(ahead.to.wrapping_add(at));
                    piece(at);
                    if at + 2 * N >= bytes {
                        break;
                    }
                    piece(at + N);
                    at = (at + 2 * N).min(bytes - N);
                }
                piece(bytes - N);
            }
        }
    }

    /// Every other element of four bytes, from rows of four or more.
    #[inline(always)]
    unsafe fn alternate<S: Simd>(self, simd: S, start: Ends) {
        let (lead, columns) = (self.ahead(), Axis { from: 8, to: 4, ..self.columns });
        for plane in 0..self.planes.len {
            for row in 0..self.rows.len {
                let row = start.along(self.planes, plane).along(self.rows, row);
                for column in quads(columns.len) {
                    let ends = row.along(columns, column);
                    prefetch(ends.along(lead, 1).from);
                    // SAFETY: the two loads span the four elements, and no more.
                    unsafe {
                        let low: u32x4<S> = load(simd, ends.from.cast());
                        let high: u32x4<S> = load(simd, ends.from.cast::<u32>().add(3));
                        store(low.unzip_low(high.rotate_elements_left::<1>()), ends.to.cast());
                    }
                }
            }
        }
    }

    /// Elements of four bytes from dense columns to dense rows, in squares of four.
    #[inline(always)]
    unsafe fn transposed<S: Simd>(self, simd: S, start: Ends) {
        let (planes, rows, columns) =
            (self.planes, Axis { from: 4, ..self.rows }, Axis { to: 4, ..self.columns });
        for plane in 0..planes.len {
            for row in quads(rows.len) {
                let band = start.along(planes, plane).along(rows, row);
                for column in quads(columns.len) {
                    let square = band.along(columns, column);
                    // The squares along a cache line take turns to fetch what follows it.
                    prefetch(square.along(columns, row / 4 % 4).from.wrapping_add(2 * CACHE_LINE));
                    prefetch(square.along(rows, column / 4 % 4).to.wrapping_add(2 * CACHE_LINE));
                    // SAFETY: the square lies within the plane.
                    unsafe {
                        let line = |at| square.along(columns, at).from.cast();
                        let (a, b): (u32x4<S>, u32x4<S>) =
                            (load(simd, line(0)), load(simd, line(1)));
                        let (c, d): (u32x4<S>, u32x4<S>) =
                            (load(simd, line(2)), load(simd, line(3)));
                        let ((ac, ac_high), (bd, bd_high)) = (a.interleave(c), b.interleave(d));
                        let target = |at| square.along(rows, at).to.cast();
                        store(ac.zip_low(bd), target(0));
                        store(ac.zip_high(bd), target(1));
                        store(ac_high.zip_low(bd_high), target(2));
                        store(ac_high.zip_high(bd_high), target(3));
                    }
                }
            }
        }
    }

    /// Any steps and dtypes, a plane at a time.
    unsafe fn any(self, start: Ends, from: DType, to: DType) {
        let Self { planes, rows, columns } = self;
        let convert = (from != to).then(|| match to {
            DType::Float32 => Format::of(from).load,
            _ => Format::of(to).store,
        });
        let matrix = |start, row_step, column_step| Matrix {
            start,
            rows: rows.len,
            columns: columns.len,
            row_step,
            column_step,
        };
        for plane in (0..planes.len).map(|index| start.along(planes, index)) {
            let source = matrix(plane.from, rows.from, columns.from);
            let target = matrix(plane.to, rows.to, columns.to);
            // SAFETY: the caller vouches for the planes.
            unsafe {
                match convert {
                    Some(convert) => convert(source, target),
                    None => target.copy_from(&source, to.size()),
                }
            }
        }
    }
}

/// The starts of runs of four that cover `len` items. The last may overlap the one before.
#[inline(always)]
fn quads(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(4)).map(move |index| (4 * index).min(len - 4))
}
