//! Combines an expression along some axes.
//!
//! A *lane* is the terms of one result. Lanes are taken in groups: the group's tiles are each
//! reduced to partial results, which are merged pairwise and then finished into the output.

mod fold;
mod form;
pub(crate) mod lane;
mod plan;
mod reducer;
mod search;
mod spread;

use std::mem::MaybeUninit;

use arrax_base::{
    DType, Result,
    kernel::{Binary, Expr, Node, Op, Reduce, Reduction},
};

pub(crate) use self::{fold::Fold, form::SHORT_LANE, reducer::Direction};
use self::{
    form::MAX_ROWS_ACROSS,
    reducer::{Partial, Reducer},
    search::Search,
};
use crate::{
    Operand,
    driver::{
        Pitch, Tile, WIDE_BLOCK_BYTES,
        direct::{Arena, Run, dense_len},
    },
};

/// Runs [`arrax_base::kernel::Kernel::Reduce`], under the contract of [`crate::run`].
pub(crate) unsafe fn reduce(
    spec: Reduce<'_>,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let dtype = spec.terms.dtype();
    // SAFETY: the contract is the same.
    unsafe {
        if matches!(spec.reduction, Reduction::ArgMax | Reduction::ArgMin)
            && Search::dtype_for(dtype) != dtype
        {
            let mut terms = spec.terms.clone();
            terms.cast(terms.root(), Search::dtype_for(dtype));
            return reduce(Reduce { terms: &terms, ..spec }, inputs, output);
        }
        let reducer = Reducer::new(spec.reduction, dtype);
        match reduce_directly(spec, reducer, inputs, output) {
            Some(()) => Ok(()),
            None if let Some(terms) = &counted(spec) => {
                let count = Reducer::Fold(Fold::count());
                plan::reduce_by_tiles(Reduce { terms, ..spec }, count, inputs, output)
            }
            None => plan::reduce_by_tiles(spec, reducer, inputs, output),
        }
    }
}

/// The booleans that a reduction counts, if that is all it does.
fn counted(Reduce { terms, reduction, .. }: Reduce<'_>) -> Option<Expr> {
    let Node { op: Op::Cast(cast), dtype: DType::Int64 } = terms[terms.root()] else { return None };
    let counts = reduction == Reduction::Fold(Binary::Add) && terms[cast].dtype.is_bool();
    counts.then(|| terms.pruned(cast))
}

/// Reduces with no plan, if the terms are a single small run that makes one tile.
#[inline(always)]
unsafe fn reduce_directly(
    spec: Reduce<'_>,
    reducer: Reducer,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Option<()> {
    const MAX_LANES: usize = 128;
    let (len, size) = (spec.shape.iter().product::<usize>(), spec.terms.dtype().size());
    let lanes = dense_len(output.layout).filter(|&lanes| lanes <= MAX_LANES)?;
    if !(1..=WIDE_BLOCK_BYTES).contains(&len.saturating_mul(size)) {
        return None;
    }
    let (tile, direction) = match lanes {
        1 => (Tile::row(len), Direction::Along),
        _ => as_one_tile(spec.shape, output.layout.shape(), lanes, len / lanes)?,
    };
    let (mut arena, mut fields) = (Arena::new(), MaybeUninit::<[[u128; MAX_LANES]; 3]>::uninit());
    let partial =
        Partial { start: fields.as_mut_ptr().cast(), field_bytes: size_of::<[u128; MAX_LANES]>() };
    // SAFETY: `Run::of` checks each input, and the fields have room for the lanes in any dtype.
    unsafe {
        let terms = arena.evaluate(spec.terms, |at| Run::of(&inputs[at], len), len, None)?;
        reducer.tile(Pitch::dense(tile.cols, size).at(terms), tile, direction, partial);
        let (results, out) = (reducer.conclude(partial, lanes), output.first());
        match spec.finish {
            Some(finish) => {
                let results = Run { start: results, is_scalar: false };
                arena.evaluate(finish, |_| Some(results), lanes, Some(out))?;
            }
            None => out.copy_from_nonoverlapping(results, lanes * output.dtype.size()),
        }
    }
    Some(())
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
    (come_last && terms <= MAX_ROWS_ACROSS)
        .then_some((Tile { rows: terms, cols: lanes }, Direction::Across))
}
