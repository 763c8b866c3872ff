//! The transform of one complex lane: by `rustfft`, or as many short ones if the lane is long.

use std::{f64::consts::TAU, sync::Arc};

use arrax_base::Result;
use num_complex::Complex;
use rustfft::{Fft, FftDirection, FftPlanner};

use super::{GROUP, Real, cost, fetch, floats, move_lanes};
use crate::{
    driver::{CACHE_LINE, Pitch, Plane, Tile, work},
    isa::vectorized,
    memory::Scratch,
};

/// From this size on, a lane and its working memory no longer fit a core's own cache.
const LONG_BYTES: usize = 1 << 20;

/// `exp(-2 pi i power / length)`, or its conjugate for the inverse.
pub(super) fn root<T: Real>(power: usize, length: usize, inverse: bool) -> Complex<T> {
    let (sin, cos) = (TAU * (power as f64 / length as f64)).sin_cos();
    Complex::new(T::of(cos), T::of(if inverse { sin } else { -sin }))
}

pub(super) enum ComplexPlan<T> {
    Whole(Arc<dyn Fft<T>>),
    Split(Split<T>),
}

impl<T: Real> ComplexPlan<T> {
    pub(super) fn new(length: usize, inverse: bool) -> Self {
        // A planner keeps all that it has made, so none is kept.
        let mut planner = FftPlanner::new();
        let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let is_long = length >= LONG_BYTES / size_of::<Complex<T>>();
        let mut divisors = (4 * GROUP..=length.isqrt()).rev();
        let Some(height) = divisors.find(|&height| is_long && length.is_multiple_of(height)) else {
            return Self::Whole(planner.plan_fft(length, direction));
        };
        let width = length / height;
        let powers =
            |column: usize| (0..height).map(move |row| root(row * column, length, inverse));
        Self::Split(Split {
            first: planner.plan_fft(height, direction),
            second: planner.plan_fft(width, direction),
            coarse: (0..width).step_by(GROUP).flat_map(powers).collect(),
            fine: (0..GROUP).flat_map(powers).collect(),
        })
    }

    pub(super) fn scratch_length(&self) -> usize {
        match self {
            Self::Whole(fft) => fft.get_immutable_scratch_len(),
            Self::Split(_) => 0,
        }
    }

    pub(super) fn apply(
        &self,
        from: &[Complex<T>],
        to: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
        scale: T,
    ) -> Result<()> {
        match self {
            Self::Split(split) => return split.apply(from, to, scale),
            Self::Whole(fft) => fft.process_immutable_with_scratch(from, to, scratch),
        }
        if scale != T::one() {
            let parts: &mut [T] = bytemuck::cast_slice_mut(to);
            vectorized!(move _ => for part in parts {
                *part = *part * scale;
            });
        }
        Ok(())
    }
}

/// Cooley and Tukey's method on a lane that is read as a matrix. Its columns are transformed into
/// the rows of the output and turned by roots of unity, and then the columns of the output are
/// transformed in place. Each step stays in the cache and is shared among threads.
pub(super) struct Split<T> {
    first: Arc<dyn Fft<T>>,
    second: Arc<dyn Fft<T>>,
    /// The turns of a column are the product of those for its group and for its place in the group.
    coarse: Vec<Complex<T>>,
    fine: Vec<Complex<T>>,
}

/// A row-major matrix that threads share.
#[derive(Clone, Copy)]
struct Matrix<T> {
    start: *mut Complex<T>,
    height: usize,
    width: usize,
}

// SAFETY: this only describes memory. Every access through it is unsafe by itself.
unsafe impl<T> Sync for Matrix<T> {}

/// Is given a group of columns, the number of the first, and scratch.
type Visit<'a, T> = dyn Fn(&mut [&mut [Complex<T>]], usize, &mut [Complex<T>]) + Sync + 'a;

impl<T: Real> Split<T> {
    fn apply(&self, from: &[Complex<T>], to: &mut [Complex<T>], scale: T) -> Result<()> {
        let (height, width) = (self.first.len(), self.second.len());
        assert!(from.len() == height * width && to.len() == from.len());
        let source = Matrix { start: from.as_ptr().cast_mut(), height, width };
        let target = Matrix { start: to.as_mut_ptr(), height: width, width: height };

        let into_rows: &Visit<'_, T> = &|columns, first, scratch| {
            let coarse = &self.coarse[first / GROUP * height..][..height];
            for (at, (column, fine)) in columns.iter_mut().zip(self.fine.chunks(height)).enumerate()
            {
                // SAFETY: each column of the source has a row of the target to itself.
                let row = unsafe {
                    floats::<Complex<T>>(target.columns(0).element(0, first + at), height)
                };
                fetch(row.as_ptr().cast(), size_of_val(row));
                self.first.process_with_scratch(column, scratch);
                turn(column, [coarse, fine], scale, row);
            }
        };
        let in_place: &Visit<'_, T> = &|columns, _, scratch| {
            columns.iter_mut().for_each(|column| self.second.process_with_scratch(column, scratch));
        };
        // SAFETY: the matrices are the two slices, and only the target is written back to.
        unsafe {
            source.each_group(self.first.get_inplace_scratch_len(), false, into_rows)?;
            target.each_group(self.second.get_inplace_scratch_len(), true, in_place)
        }
    }
}

fn turn<T: Real>(
    from: &[Complex<T>],
    [coarse, fine]: [&[Complex<T>]; 2],
    scale: T,
    to: &mut [Complex<T>],
) {
    vectorized!(move _ => for (((to, from), coarse), fine) in to.iter_mut().zip(from).zip(coarse).zip(fine) {
        *to = from * (coarse * fine * scale);
    });
}

impl<T: Real> Matrix<T> {
    const SIZE: usize = size_of::<Complex<T>>();

    /// The columns from `first` on, as the rows of a plane.
    fn columns(&self, first: usize) -> Plane {
        Pitch::dense(self.width, Self::SIZE).at(self.start.cast()).transposed().offset(first, 0)
    }

    /// Visits dense copies of the columns, a group at a time on any thread.
    ///
    /// # Safety
    ///
    /// The matrix must be valid to read, and with `writes_back` to write.
    unsafe fn each_group(
        &self,
        spare: usize,
        writes_back: bool,
        visit: &Visit<'_, T>,
    ) -> Result<()> {
        let row = self.height + CACHE_LINE / Self::SIZE;
        work::share(self.width.div_ceil(GROUP), self.width * cost::<T>(self.height), &|groups| {
            let memory = Scratch::<Complex<T>>::new(GROUP * row + spare)?;
            let buffer = Pitch::dense(row, Self::SIZE).at(memory.as_ptr().cast());
            for first in groups.map(|group| group * GROUP) {
                let tile = Tile { rows: GROUP.min(self.width - first), cols: self.height };
                // SAFETY: the tile lies within the matrix and the buffer, and no other task has its
                // columns. The rows of the buffer and the scratch after them are disjoint.
                unsafe {
                    move_lanes::<T>(Self::SIZE, self.columns(first), buffer, tile);
                    let mut columns: [_; GROUP] =
                        std::array::from_fn(|at| floats(buffer.element(at, 0), self.height));
                    visit(
                        &mut columns[..tile.rows],
                        first,
                        floats(buffer.element(GROUP, 0), spare),
                    );
                    if writes_back {
                        move_lanes::<T>(Self::SIZE, buffer, self.columns(first), tile);
                    }
                }
            }
            Ok(())
        })
    }
}
