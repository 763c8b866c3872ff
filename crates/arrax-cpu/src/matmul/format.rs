//! How the elements of each dtype become the numbers that an engine multiplies, and back.

use std::{ops::Neg, slice};

use arrax_base::{DType, bf16, f16};
use half::slice::HalfFloatSliceExt;

use super::matrix::Matrix;

/// The types that engines compute in. Wrapping arithmetic is the same with and without a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    F32,
    F64,
    U32,
    U64,
}

impl Lane {
    pub const fn size(self) -> usize {
        match self {
            Self::F32 | Self::U32 => 4,
            Self::F64 | Self::U64 => 8,
        }
    }
}

/// Fills the second matrix from the first. Both must be valid, of one shape, and apart.
pub(crate) type Convert = unsafe fn(Matrix, Matrix);

pub(crate) struct Format {
    pub lane: Lane,
    /// Whether an element is narrower than a lane, so that it must be converted.
    pub narrow: bool,
    /// From elements to lanes.
    pub load: Convert,
    /// From lanes to elements.
    pub store: Convert,
    /// Multiplies complex elements, which are two lanes each, by `i`.
    pub rotate: Option<Convert>,
}

/// The [`Convert`] that applies a function to each element.
macro_rules! each {
    ($function:expr) => {
        // SAFETY: whoever calls a `Convert` vouches for the matrices.
        |from, to| unsafe { map(from, to, $function) }
    };
}

impl Format {
    pub fn of(dtype: DType) -> &'static Self {
        use DType::*;
        match dtype {
            // A count of true terms in floating point never wraps round to zero.
            Bool => {
                const {
                    &Self::narrow(
                        Lane::F32,
                        each!(|x: u8| f32::from(x != 0)),
                        each!(|x: f32| x != 0.0),
                    )
                }
            }
            Int8 | UInt8 => {
                const { &Self::narrow(Lane::U32, each!(|x: u8| u32::from(x)), each!(|x: u32| x as u8)) }
            }
            Int16 | UInt16 => {
                const { &Self::narrow(Lane::U32, each!(|x: u16| u32::from(x)), each!(|x: u32| x as u16)) }
            }
            Int32 | UInt32 => const { &Self::real::<u32>(Lane::U32) },
            Int64 | UInt64 => const { &Self::real::<u64>(Lane::U64) },
            Float16 => const { &Self::narrow(Lane::F32, load_f16, store_f16) },
            BFloat16 => {
                const { &Self::narrow(Lane::F32, each!(bf16::to_f32), each!(bf16::from_f32)) }
            }
            Float32 => const { &Self::real::<u32>(Lane::F32) },
            Float64 => const { &Self::real::<u64>(Lane::F64) },
            Complex64 => const { &Self::complex::<f32>(Lane::F32) },
            Complex128 => const { &Self::complex::<f64>(Lane::F64) },
        }
    }

    const fn narrow(lane: Lane, load: Convert, store: Convert) -> Self {
        Self { lane, narrow: true, load, store, rotate: None }
    }

    const fn real<Bits: Copy>(lane: Lane) -> Self {
        let copy: Convert = |from, to| {
            let (from, to) = along_memory(from, to);
            // SAFETY: whoever calls a `Convert` vouches for the matrices.
            unsafe { to.copy_from(&from, size_of::<Bits>()) }
        };
        Self { lane, narrow: false, load: copy, store: copy, rotate: None }
    }

    const fn complex<T: Copy + Neg<Output = T>>(lane: Lane) -> Self {
        Self { rotate: Some(each!(|[re, im]: [T; 2]| [-im, re])), ..Self::real::<[T; 2]>(lane) }
    }

    /// The lanes in one element.
    #[inline]
    pub fn parts(&self) -> usize {
        if self.rotate.is_some() { 2 } else { 1 }
    }

    /// The bytes in one element once it is loaded.
    #[inline]
    pub fn loaded_size(&self) -> usize {
        self.parts() * self.lane.size()
    }

    /// Whether an engine can take the rows of a matrix as they lie, as runs of lanes.
    #[inline]
    pub fn has_rows_of_lanes(&self, matrix: &Matrix) -> bool {
        !self.narrow && matrix.has_dense_rows(self.loaded_size())
    }
}

unsafe fn load_f16(from: Matrix, to: Matrix) {
    // SAFETY: the caller vouches for the matrices.
    unsafe { map_runs(from, to, f16::to_f32, <[f16]>::convert_to_f32_slice) }
}

unsafe fn store_f16(from: Matrix, to: Matrix) {
    let run = |from: &[f32], to: &mut [f16]| to.convert_from_f32_slice(from);
    // SAFETY: the caller vouches for the matrices.
    unsafe { map_runs(from, to, f16::from_f32, run) }
}

/// A [`Convert`] that hands dense rows to `run`, which is faster than `single` on each element.
unsafe fn map_runs<A: Copy, B>(
    from: Matrix,
    to: Matrix,
    single: impl Fn(A) -> B,
    run: impl Fn(&[A], &mut [B]),
) {
    let (from, to) = along_memory(from, to);
    // SAFETY: the caller vouches for the matrices. A row is zeroed before it becomes a slice.
    unsafe {
        if !(from.has_dense_rows(size_of::<A>()) && to.has_dense_rows(size_of::<B>())) {
            return map(from, to, single);
        }
        for row in 0..to.rows {
            let (source, target) = (from.at::<A>(row, 0), to.at::<B>(row, 0));
            target.write_bytes(0, to.columns);
            let target = slice::from_raw_parts_mut(target, to.columns);
            run(slice::from_raw_parts(source, to.columns), target);
        }
    }
}

unsafe fn map<A: Copy, B>(from: Matrix, to: Matrix, function: impl Fn(A) -> B) {
    let (from, to) = along_memory(from, to);
    let dense = from.has_dense_rows(size_of::<A>()) && to.has_dense_rows(size_of::<B>());
    for row in 0..to.rows {
        let (source, target) = (from.at::<A>(row, 0), to.at::<B>(row, 0));
        // SAFETY: the caller vouches for the matrices, and the indices are within their shape.
        unsafe {
            if dense {
                (0..to.columns).for_each(|at| target.add(at).write(function(*source.add(at))));
            } else {
                (0..to.columns)
                    .for_each(|at| to.at::<B>(row, at).write(function(*from.at(row, at))));
            }
        }
    }
}

/// Turns both matrices so that the rows of the target follow memory.
fn along_memory(from: Matrix, to: Matrix) -> (Matrix, Matrix) {
    if to.is_column_major() { (from.transposed(), to.transposed()) } else { (from, to) }
}
