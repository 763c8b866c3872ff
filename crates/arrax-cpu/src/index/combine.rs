//! Updates scattered elements with a function of the old element and a value.

use std::mem::MaybeUninit;

use arrax_base::{DType, kernel::Binary};

use super::{
    line::{Line, LineLoop},
    transfer::{Block, Run},
};
use crate::{
    combining::{Combine, with_combination},
    driver::{Pitch, Tile, copy},
    isa::vectorized,
    loops::{self, BinaryLoop, Pairing, UnaryLoop},
};

/// The elements that are staged at a time.
const STAGED: usize = 128;

/// One function for one dtype.
pub(super) enum Combiner {
    /// Loops over whole blocks and lines, for the commonest functions and dtypes.
    Typed(unsafe fn(Block<'_>, Run), LineLoop),
    General(General),
}

impl Combiner {
    pub(super) fn new(function: Binary, dtype: DType) -> Self {
        with_combination!(function, dtype, C => Self::Typed(update_runs::<C>, update_line::<C>))
            .unwrap_or_else(|| Self::General(General::new(function, dtype)))
    }

    pub(super) fn line_loop(&self) -> Option<LineLoop> {
        match *self {
            Self::Typed(_, line) => Some(line),
            Self::General(_) => None,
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
                Self::Typed(update, _) => update(block, run),
                Self::General(general) => {
                    block.for_each(|indexed, listed| general.update(run.at(indexed, listed)))
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn update<C: Combine>(total: *mut C::Element, value: *const C::Element) {
    // SAFETY: the caller vouches for both elements.
    unsafe { *total = C::apply(*total, *value) };
}

unsafe fn update_line<C: Combine>(line: &Line) -> bool {
    let width = size_of::<C::Element>();
    // SAFETY: the caller vouches for the line.
    unsafe { line.for_each(width, |total, value| update::<C>(total.cast(), value.cast())) }
}

unsafe fn update_runs<C: Combine>(block: Block<'_>, run: Run) {
    #[inline(always)]
    unsafe fn along<C: Combine>(run: Run, len: usize, [total, value]: [isize; 2]) {
        let [totals, values] = [run.indexed, run.listed].map(<*mut u8>::cast::<C::Element>);
        for index in 0..len as isize {
            // SAFETY: the index is within the run.
            unsafe { update::<C>(totals.offset(index * total), values.offset(index * value)) };
        }
    }

    let width = size_of::<C::Element>();
    let strides = run.strides.map(|stride| stride / width as isize);
    // SAFETY: the caller vouches for the runs, and the constants are their own length and strides.
    unsafe {
        match strides {
            _ if run.len == 1 => {
                block.for_each(|indexed, listed| along::<C>(run.at(indexed, listed), 1, [0, 0]))
            }
            [1, 1] => vectorized!(_ => block.for_each_prefetched(
                run,
                width,
                #[inline(always)]
                |run| along::<C>(run, run.len, [1, 1]),
            )),
            _ => block.for_each_prefetched(run, width, |run| along::<C>(run, run.len, strides)),
        }
    }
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
            let ([indexed, listed], tile) = (run.at(indexed, listed).planes(), Tile::row(len));
            // SAFETY: each buffer holds `len` elements of any dtype, and is written before it is read.
            unsafe {
                copy(self.width, indexed, Pitch::row(width).at(old), tile);
                copy(self.width, listed, Pitch::row(width).at(new), tile);
                if let Some([widen, narrow]) = self.casts {
                    widen(old, wide_old, len);
                    widen(new, wide_new, len);
                    (self.function)(wide_old, wide_new, wide_old, len);
                    narrow(wide_old, old, len);
                } else {
                    (self.function)(old, new, old, len);
                }
                copy(self.width, Pitch::row(width).at(old), indexed, tile);
            }
        }
    }
}
