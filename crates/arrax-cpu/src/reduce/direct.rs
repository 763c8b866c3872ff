//! Reduces with no plan, where the terms are one run and too few to share among threads.

use std::mem::MaybeUninit;

use arrax_base::kernel::Reduce;

use super::{
    Direction, Partial, Reducer,
    form::{MAX_ROWS_ACROSS, SHORT_LANE},
    plan,
};
use crate::{
    Operand,
    driver::{
        CACHE_LINE, Pitch, Tile, WIDE_BLOCK_BYTES,
        direct::{Arena, Run, dense_len},
        work::GRAIN,
    },
};

/// The most lanes whose partial results have room on the stack.
const MAX_LANES: usize = 256;

/// Up to this many lanes and [`WIDE_BLOCK_BYTES`], a plan costs more than any loop can lose.
const FEW_LANES: usize = 128;

/// The terms that are looked at first, when one of them may settle the result.
const PROBED: usize = 2048;

/// Gives nothing if a plan is needed. The operands are as [`crate::run`] asks, with `len` terms.
#[inline(always)]
pub(super) unsafe fn reduce(
    spec: Reduce<'_>,
    reducer: Reducer,
    deciding: Option<bool>,
    len: usize,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Option<()> {
    let lanes = dense_len(output.layout).filter(|_| len > 0)?;
    let job = Job { spec, reducer, len, inputs, output };
    // SAFETY: the contract is the same, and each tile is some or all of the terms.
    unsafe {
        if lanes == 1 && len > PROBED && deciding.is_some() {
            let settled = job.run(Tile::row(PROBED), Direction::Along, deciding);
            if settled.is_some() {
                return settled;
            }
        }
        let (tile, direction) = match lanes {
            1 => (Tile::row(len), Direction::Along),
            _ => as_one_tile(spec.shape, output.layout.shape(), lanes, len / lanes)?,
        };
        let is_tiny = lanes <= FEW_LANES && len <= WIDE_BLOCK_BYTES / spec.terms.dtype().size();
        (is_tiny || job.suits(tile, direction)).then(|| job.run(tile, direction, None))?
    }
}

struct Job<'a> {
    spec: Reduce<'a>,
    reducer: Reducer,
    len: usize,
    inputs: &'a [Operand<'a>],
    output: &'a Operand<'a>,
}

impl Job<'_> {
    /// Whether a plan would do no better than this tile.
    fn suits(&self, tile: Tile, direction: Direction) -> bool {
        let row_bytes = tile.cols * self.spec.terms.dtype().size();
        let has_room = direction.lanes_and_terms(tile).0 <= MAX_LANES || self.is_plain_fold();
        has_room
            && row_bytes >= CACHE_LINE
            && (direction == Direction::Across || tile.cols >= SHORT_LANE)
            && (row_bytes <= WIDE_BLOCK_BYTES || self.reducer.takes_long_rows())
            && self.len.saturating_mul(plan::cost(self.spec)) < 2 * GRAIN
    }

    /// Whether the partial results are already the output.
    #[inline(always)]
    fn is_plain_fold(&self) -> bool {
        matches!(self.reducer, Reducer::Fold(_)) && self.spec.finish.is_none()
    }

    /// Reduces the first terms, which make `tile`. If a boolean is `wanted` and the terms lack it,
    /// or the terms are no run that fits an arena, this gives nothing.
    #[inline(never)]
    unsafe fn run(&self, tile: Tile, direction: Direction, wanted: Option<bool>) -> Option<()> {
        type Field = [u128; MAX_LANES];
        let Self { spec, reducer, len, inputs, output } = *self;
        let (lanes, out) = (direction.lanes_and_terms(tile).0, output.first());
        let (mut arena, mut fields) = (Arena::new(), MaybeUninit::<[Field; 3]>::uninit());
        let start = if self.is_plain_fold() { out } else { fields.as_mut_ptr().cast() };
        let partial = Partial { start, field_bytes: size_of::<Field>() };
        // SAFETY: `Run::of` checks each input, and the fields have room for the lanes in any dtype.
        unsafe {
            let terms = arena.evaluate(
                spec.terms,
                |at| Run::of(&inputs[at], len),
                (tile.len(), None),
                None,
            )?;
            let terms = Pitch::dense(tile.cols, spec.terms.dtype().size()).at(terms);
            reducer.tile(terms, tile, direction, partial);
            if wanted.is_some_and(|wanted| (*partial.start != 0) != wanted) {
                return None;
            }
            let results = reducer.conclude(partial, lanes);
            match spec.finish {
                Some(finish) => {
                    let results = Run { start: results, is_scalar: false };
                    arena.evaluate(finish, |_| Some(results), (lanes, None), Some(out))?;
                }
                None if results == out => {}
                None => out.copy_from_nonoverlapping(results, lanes * output.dtype.size()),
            }
        }
        Some(())
    }
}

/// The tile that row-major terms make, if the axes that are kept all come first or all last.
fn as_one_tile(
    shape: &[usize],
    kept: &[usize],
    lanes: usize,
    terms: usize,
) -> Option<(Tile, Direction)> {
    let unreduced = shape.iter().zip(kept).map(|(extent, kept)| (extent == kept).then_some(extent));
    if unreduced.clone().map_while(|extent| extent).product::<usize>() == lanes {
        return Some((Tile { rows: lanes, cols: terms }, Direction::Along));
    }
    let come_last = unreduced.rev().map_while(|extent| extent).product::<usize>() == lanes;
    (come_last && terms <= 2 * MAX_ROWS_ACROSS)
        .then_some((Tile { rows: terms, cols: lanes }, Direction::Across))
}
