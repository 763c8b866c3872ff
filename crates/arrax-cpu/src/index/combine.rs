//! Updates scattered elements with a function of the old element and a value.

use std::{mem::MaybeUninit, num::Wrapping, ops::Add};

use arrax_base::{DType, kernel::Binary};

use super::transfer::{Block, INDEXED, LISTED, Run, with_width};
use crate::{
    isa::vectorized,
    loops::{self, BinaryLoop, Pairing, UnaryLoop},
};

/// The elements that are staged at a time.
const STAGED: usize = 128;

/// One function for one dtype.
pub(super) enum Combiner {
    /// A loop over whole blocks, for the sums that histograms and gradients are made of.
    Typed(unsafe fn(Block<'_>, Run)),
    General(General),
}

impl Combiner {
    pub(super) fn new(function: Binary, dtype: DType) -> Self {
        match (function, dtype) {
            (Binary::Add, DType::Float32) => Self::Typed(add::<f32>),
            (Binary::Add, DType::Float64) => Self::Typed(add::<f64>),
            (Binary::Add, DType::Int32 | DType::UInt32) => Self::Typed(add::<Wrapping<i32>>),
            (Binary::Add, DType::Int64 | DType::UInt64) => Self::Typed(add::<Wrapping<i64>>),
            _ => Self::General(General::new(function, dtype)),
        }
    }

    /// Updates a run of each pick, in order.
    ///
    /// # Safety
    ///
    /// The run must lie within each subarray of the block, and have this combiner's dtype.
    pub(super) unsafe fn apply(&self, block: Block<'_>, run: Run) {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::Typed(update) => update(block, run),
                Self::General(general) => {
                    block.for_each(|indexed, listed| general.update(run.at(indexed, listed)))
                }
            }
        }
    }
}

unsafe fn add<T: Copy + Add<Output = T>>(block: Block<'_>, run: Run) {
    let add = |run: Run, index: isize, [total_stride, value_stride]: [isize; 2]| {
        // SAFETY: the index is within the run.
        unsafe {
            let total = run.indexed.cast::<T>().offset(index * total_stride);
            *total = *total + *run.listed.cast::<T>().offset(index * value_stride);
        }
    };
    if run.len == 1 {
        return block.for_each(|indexed, listed| add(run.at(indexed, listed), 0, [0, 0]));
    }
    let strides = run.strides.map(|stride| stride / size_of::<T>() as isize);
    vectorized!(_ => block.for_each_prefetched(run, size_of::<T>(), #[inline(always)] |run| match strides {
        [1, 0] => (0..run.len as isize).for_each(|index| add(run, index, [1, 0])),
        [1, 1] => (0..run.len as isize).for_each(|index| add(run, index, [1, 1])),
        _ => (0..run.len as isize).for_each(|index| add(run, index, strides)),
    }));
}

/// Any function, through its elementwise loop.
pub(super) struct General {
    function: BinaryLoop,
    width: usize,
    /// To the dtype that the function is computed in and back, if that is another.
    casts: Option<[UnaryLoop; 2]>,
}

impl General {
    fn new(function: Binary, dtype: DType) -> Self {
        let computed = dtype.computed();
        let casts = (computed != dtype)
            .then(|| [loops::cast(dtype, computed), loops::cast(computed, dtype)]);
        Self {
            function: loops::binary(function, computed, Pairing::Runs),
            width: dtype.size(),
            casts,
        }
    }

    /// # Safety
    ///
    /// The run must be valid, and have the dtype that `self` was made for.
    unsafe fn update(&self, run: Run) {
        let width = self.width as isize;
        if self.casts.is_none() && (run.len == 1 || run.strides == [width; 2]) {
            // SAFETY: both runs are contiguous, and the output may be the first input.
            return unsafe { (self.function)(run.indexed, run.listed, run.indexed, run.len) };
        }
        let mut buffers = [[MaybeUninit::<[u64; 2]>::uninit(); STAGED]; 4];
        let [old, new, wide_old, wide_new] =
            buffers.each_mut().map(|buffer| buffer.as_mut_ptr().cast::<u8>());
        for start in (0..run.len).step_by(STAGED) {
            let (len, [indexed, listed]) =
                (STAGED.min(run.len - start), run.strides.map(|stride| stride * start as isize));
            let Run { indexed, listed, strides, .. } = run.at(indexed, listed);
            // SAFETY: each buffer holds `len` elements of any dtype, and is written before it is read.
            unsafe {
                self.copy(indexed, old, len, [strides[INDEXED], width]);
                self.copy(listed, new, len, [strides[LISTED], width]);
                if let Some([widen, narrow]) = self.casts {
                    widen(old, wide_old, len);
                    widen(new, wide_new, len);
                    (self.function)(wide_old, wide_new, wide_old, len);
                    narrow(wide_old, old, len);
                } else {
                    (self.function)(old, new, old, len);
                }
                self.copy(old, indexed, len, [width, strides[INDEXED]]);
            }
        }
    }

    unsafe fn copy(&self, from: *const u8, to: *mut u8, len: usize, strides: [isize; 2]) {
        // SAFETY: the caller vouches for both runs.
        with_width!(self.width, N => unsafe { super::transfer::copy_strided::<N>(from, to, len, strides) });
    }
}
