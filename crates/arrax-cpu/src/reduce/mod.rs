//! Combines an expression along some axes.
//!
//! A *lane* is the terms of one result. Lanes are taken in groups: the group's tiles are each
//! reduced to partial results, which are merged pairwise and then finished into the output.

mod fold;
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

pub(crate) use self::{fold::Fold, plan::SHORT_LANE, reducer::Direction};
use self::{
    reducer::{Partial, Reducer},
    search::Search,
};
use crate::{
    Operand,
    driver::{
        Pitch, Tile, WIDE_BLOCK_BYTES,
        direct::{Arena, Run},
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

/// Reduces to one result with no plan, if the terms are a single small run.
#[inline(always)]
unsafe fn reduce_directly(
    spec: Reduce<'_>,
    reducer: Reducer,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Option<()> {
    let (len, size) = (spec.shape.iter().product::<usize>(), spec.terms.dtype().size());
    if output.layout.size() != 1 || !(1..=WIDE_BLOCK_BYTES).contains(&len.saturating_mul(size)) {
        return None;
    }
    let (mut arena, mut fields) = (Arena::new(), MaybeUninit::<[u128; 3]>::uninit());
    let partial = Partial { start: fields.as_mut_ptr().cast(), field_bytes: size_of::<u128>() };
    // SAFETY: `Run::of` checks each input, and the fields have room for one lane of any dtype.
    unsafe {
        let terms = arena.evaluate(spec.terms, |at| Run::of(&inputs[at], len), len, None)?;
        let terms = Pitch::row(size as isize).at(terms);
        reducer.tile(terms, Tile::row(len), Direction::Along, partial);
        let result = Run { start: reducer.conclude(partial, 1), is_scalar: false };
        match spec.finish {
            Some(finish) => {
                _ = arena.evaluate(finish, |_| Some(result), 1, Some(output.first()))?
            }
            None => output.first().copy_from_nonoverlapping(result.start, output.dtype.size()),
        }
    }
    Some(())
}
