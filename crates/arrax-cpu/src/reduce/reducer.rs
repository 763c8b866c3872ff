//! Reduces tiles to partial results, and merges those pairwise.

use arrax_base::{DType, Result, kernel::Reduction};
use smallvec::SmallVec;

use super::{fold::Fold, search::Search, spread::Spread};
use crate::{
    driver::{CACHE_LINE, Plane, Tile},
    memory::Scratch,
};

/// How the lanes, each of which gives one result, lie in a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// Each row is a lane.
    Along,
    /// Each column is a lane.
    Across,
}

impl Direction {
    /// The number of lanes in a tile, and of the terms that it has for each.
    #[inline(always)]
    pub(crate) fn lanes_and_terms(self, tile: Tile) -> (usize, usize) {
        match self {
            Self::Along => (tile.rows, tile.cols),
            Self::Across => (tile.cols, tile.rows),
        }
    }

    #[inline(always)]
    pub(super) fn lanes_as_rows(self, plane: Plane, tile: Tile) -> (Plane, Tile) {
        match self {
            Self::Along => (plane, tile),
            Self::Across => (plane.transposed(), tile.transposed()),
        }
    }
}

/// What is known of some lanes after some of their terms: a few arrays, with an element for each.
#[derive(Clone, Copy)]
pub(super) struct Partial {
    pub start: *mut u8,
    pub field_bytes: usize,
}

impl Partial {
    #[inline(always)]
    pub(super) fn field<T>(self, field: usize) -> *mut T {
        self.start.wrapping_add(field * self.field_bytes).cast()
    }
}

/// The loops of a reduction.
#[derive(Clone, Copy)]
pub(super) enum Reducer {
    Fold(Fold),
    Search(Search),
    Spread(Spread),
}

impl Reducer {
    #[inline]
    pub(super) fn new(reduction: Reduction, terms: DType) -> Self {
        match reduction {
            Reduction::Fold(function) => Self::Fold(Fold::new(function, terms)),
            Reduction::ArgMax => Self::Search(Search::new::<true>(terms)),
            Reduction::ArgMin => Self::Search(Search::new::<false>(terms)),
            Reduction::Spread => Self::Spread(match terms {
                DType::Float32 => Spread::new::<f32, 1>(),
                DType::Float64 => Spread::new::<f64, 1>(),
                DType::Complex64 => Spread::new::<f32, 2>(),
                DType::Complex128 => Spread::new::<f64, 2>(),
                other => unreachable!("the spread of {other} is never asked for"),
            }),
        }
    }

    /// The dtype of the results.
    #[inline]
    pub(super) fn dtype(&self, terms: DType) -> DType {
        match self {
            Self::Fold(fold) => fold.dtype(),
            Self::Search(_) => DType::Int64,
            Self::Spread(_) => terms.real(),
        }
    }

    /// Whether [`Self::tile`] takes rows of any length.
    #[inline]
    pub(super) fn takes_long_rows(&self) -> bool {
        match self {
            Self::Fold(fold) => fold.takes_long_rows(),
            Self::Search(_) => true,
            Self::Spread(_) => false,
        }
    }

    /// The number of fields in a partial result, and the bytes that each needs for one lane.
    pub(super) fn fields(&self, terms: DType) -> (usize, usize) {
        match self {
            Self::Fold(fold) => (1, fold.dtype().size()),
            Self::Search(_) => (2, terms.size().max(size_of::<i64>())),
            Self::Spread(_) => (3, terms.size()),
        }
    }

    /// Reduces a tile, under the contract of [`Fold::tile`]. A search takes 256 terms at most
    /// from lanes that lie across, and counts positions from the start of the tile.
    #[inline]
    pub(super) unsafe fn tile(&self, terms: Plane, tile: Tile, direction: Direction, out: Partial) {
        // SAFETY: the contract is the same.
        unsafe {
            match self {
                Self::Fold(fold) => fold.tile(terms, tile, direction, out.start),
                Self::Search(search) => (search.tile)(terms, tile, direction, out),
                Self::Spread(spread) => (spread.tile)(terms, tile, direction, out),
            }
        }
    }

    /// Merges two valid results, which stand for `counts` terms, into the first.
    pub(super) unsafe fn merge(
        &self,
        into: Partial,
        other: Partial,
        lanes: usize,
        counts: [usize; 2],
    ) {
        // SAFETY: the contract is the same.
        unsafe {
            match self {
                Self::Fold(fold) => fold.elementwise()(into.start, other.start, into.start, lanes),
                Self::Search(search) => (search.merge)(into, other, lanes),
                Self::Spread(spread) => (spread.merge)(into, other, lanes, counts),
            }
        }
    }

    /// Turns a valid result that covers every term into a run of [`Self::dtype`].
    #[inline]
    pub(super) unsafe fn conclude(&self, result: Partial, lanes: usize) -> *mut u8 {
        match self {
            Self::Fold(_) => result.start,
            Self::Search(_) => result.field(1),
            Self::Spread(spread) => {
                // SAFETY: the contract is the same.
                unsafe { (spread.conclude)(result, lanes) };
                result.start
            }
        }
    }
}

/// Room for several partial results.
pub(super) struct Partials {
    memory: Scratch<u8>,
    field_bytes: usize,
    bytes_each: usize,
}

impl Partials {
    /// Room for `count` results of a number of lanes, whose `fields` are as a reducer gives them.
    pub(super) fn new(count: usize, lanes: usize, (fields, size): (usize, usize)) -> Result<Self> {
        let field_bytes = (lanes * size).next_multiple_of(CACHE_LINE);
        let bytes_each = fields * field_bytes;
        Ok(Self { memory: Scratch::new(count * bytes_each)?, field_bytes, bytes_each })
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> Partial {
        let start = self.memory.as_ptr().wrapping_add(index * self.bytes_each);
        Partial { start, field_bytes: self.field_bytes }
    }

    /// Copies a valid result of the same form to one of the places, which no other thread uses.
    pub(super) unsafe fn set(&self, index: usize, result: Partial) {
        // SAFETY: the caller vouches for both ends.
        unsafe { self.get(index).start.copy_from_nonoverlapping(result.start, self.bytes_each) };
    }
}

/// Merges a sequence of partial results pairwise, as a binary counter carries.
pub(super) struct Cascade {
    reducer: Reducer,
    stack: Partials,
    /// The terms that each result on the stack stands for.
    counts: SmallVec<[usize; 8]>,
    pushed: usize,
}

impl Cascade {
    /// A cascade for sequences of `len` results at most.
    pub(super) fn new(reducer: Reducer, terms: DType, lanes: usize, len: usize) -> Result<Self> {
        let stack = Partials::new(len.ilog2() as usize + 1, lanes, reducer.fields(terms))?;
        Ok(Self { reducer, stack, counts: SmallVec::new(), pushed: 0 })
    }

    /// Where to write the next result.
    #[inline]
    pub(super) fn vacancy(&self) -> Partial {
        self.stack.get(self.counts.len())
    }

    /// Takes in the result of `terms` terms, which must have been written to the vacancy.
    #[inline]
    pub(super) unsafe fn push(&mut self, lanes: usize, terms: usize) {
        self.counts.push(terms);
        self.pushed += 1;
        // SAFETY: the caller vouches for the result.
        unsafe { self.merge_down_to(self.pushed.count_ones() as usize, lanes) };
    }

    /// Ends a sequence that is not empty, and gives its result with its number of terms.
    #[inline]
    pub(super) unsafe fn take(&mut self, lanes: usize) -> (Partial, usize) {
        // SAFETY: every result on the stack was vouched for when it was pushed.
        unsafe { self.merge_down_to(1, lanes) };
        self.pushed = 0;
        (self.stack.get(0), self.counts.pop().expect("a result was pushed"))
    }

    #[inline]
    unsafe fn merge_down_to(&mut self, depth: usize, lanes: usize) {
        for top in (depth..self.counts.len()).rev() {
            let counts = [self.counts[top - 1], self.counts[top]];
            let (into, other) = (self.stack.get(top - 1), self.stack.get(top));
            // SAFETY: the results on the stack are valid for the lanes.
            unsafe { self.reducer.merge(into, other, lanes, counts) };
            self.counts[top - 1] += counts[1];
        }
        self.counts.truncate(depth);
    }
}
