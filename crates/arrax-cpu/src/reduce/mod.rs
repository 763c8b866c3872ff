//! Combines an expression along some axes.
//!
//! A *lane* is the terms of one result. Lanes are taken in groups: the group's tiles are each
//! reduced to partial results, which are merged pairwise and then finished into the output.

mod direct;
mod fold;
mod form;
pub(crate) mod lane;
mod plan;
mod reducer;
mod search;
mod spread;
mod widening;

use arrax_base::{
    DType, Result,
    kernel::{Binary, Expr, Node, Op, Reduce, Reduction},
};

pub(crate) use self::{fold::Fold, form::SHORT_LANE, reducer::Direction};
use self::{
    reducer::{Partial, Reducer},
    search::Search,
};
use crate::Operand;

/// Fewer terms are widened faster than their expression is rewritten.
const FEW_TERMS: usize = 512;

/// Runs [`arrax_base::kernel::Kernel::Reduce`], under the contract of [`crate::run`].
pub(crate) unsafe fn reduce(
    spec: Reduce<'_>,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let (dtype, len) = (spec.terms.dtype(), spec.shape.iter().product::<usize>());
    let deciding = deciding_truth(spec);
    let mut converted;
    let (terms, reducer) = match spec.reduction {
        Reduction::ArgMax | Reduction::ArgMin if Search::dtype_for(dtype) != dtype => {
            converted = spec.terms.clone();
            converted.cast(converted.root(), Search::dtype_for(dtype));
            (&converted, Reducer::new(spec.reduction, converted.dtype()))
        }
        Reduction::Fold(Binary::Add)
            if len > FEW_TERMS
                && let Some((narrow, fold)) = widened(spec.terms) =>
        {
            converted = narrow;
            (&converted, Reducer::Fold(fold))
        }
        reduction => (spec.terms, Reducer::new(reduction, dtype)),
    };
    let spec = Reduce { terms, ..spec };
    // SAFETY: the contract is the same.
    unsafe {
        match direct::reduce(spec, reducer, deciding, len, inputs, output) {
            Some(()) => Ok(()),
            None => plan::reduce_by_tiles(spec, reducer, inputs, output),
        }
    }
}

/// The boolean whose first occurrence settles a reduction, if there is one.
#[inline]
fn deciding_truth(spec: Reduce<'_>) -> Option<bool> {
    let is_truth = match spec.terms[spec.terms.root()] {
        Node { op: Op::Cast(x), dtype: DType::UInt8 } => spec.terms[x].dtype.is_bool(),
        root => root.dtype.is_bool(),
    };
    match spec.reduction {
        _ if !is_truth => None,
        Reduction::Fold(Binary::Or) | Reduction::ArgMax => Some(true),
        Reduction::Fold(Binary::And) | Reduction::ArgMin => Some(false),
        _ => None,
    }
}

/// What some terms are before they are cast to 64-bit integers, with a fold that sums that.
fn widened(terms: &Expr) -> Option<(Expr, Fold)> {
    let Node { op: Op::Cast(narrow), dtype: DType::Int64 | DType::UInt64 } = terms[terms.root()]
    else {
        return None;
    };
    Fold::widening(terms[narrow].dtype, terms.dtype()).map(|fold| (terms.pruned(narrow), fold))
}
