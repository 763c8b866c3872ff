//! Estimates work, and shares it among threads.
//!
//! The unit of work is one byte passing through the cheapest loop, about 10 picoseconds.

use std::{ops::Range, sync::OnceLock, time::Duration};

use arrax_base::{
    Result,
    kernel::{Binary, Expr, Op, Unary},
};

use crate::pool;

const UNITS_PER_NANOSECOND: usize = 100;

/// The least work that is worth handing to another thread.
pub(crate) const GRAIN: usize = 192 << 10;

/// Enough that a thread which is held up leaves little for the others to wait on.
const TASKS_PER_THREAD: usize = 16;

/// The work of an expression for one element.
pub(crate) fn cost(expr: &Expr) -> usize {
    let weight = |op| match op {
        Op::Constant(_) => 0,
        Op::Input(_) | Op::Index(_) | Op::Cast(_) | Op::Select(..) => 1,
        Op::Unary(function, _) => unary_weight(function),
        Op::Binary(function, ..) => binary_weight(function),
    };
    let nodes = expr.nodes().iter().map(|node| weight(node.op) * node.dtype.size());
    // A copy or a fill has no function to count its stores with.
    nodes.sum::<usize>() + if expr.nodes().len() == 1 { expr.dtype().size() } else { 0 }
}

fn unary_weight(function: Unary) -> usize {
    use Unary::*;
    match function {
        Negative | Abs | Sign | Floor | Ceil | Trunc | Rint | Not | IsNan | IsInf | IsFinite
        | SignBit | Conjugate | Real | Imag | Relu => 1,
        Sqrt | CountOnes | Mantissa | Exponent => 4,
        Exp | Exp2 | Log | Log2 | Log10 | Tanh | Sigmoid => 8,
        ErfInv | Gamma | LogGamma => 256,
        _ => 16,
    }
}

/// The work of a function for one byte.
pub(crate) fn binary_weight(function: Binary) -> usize {
    use Binary::*;
    match function {
        Add | Subtract | Multiply | Maximum | Minimum | Fmax | Fmin | CopySign | And | Or | Xor
        | ShiftLeft | ShiftRight | Complex => 1,
        Divide | Equal | NotEqual | Less | LessEqual => 3,
        Polygamma | BesselI => 256,
        _ => 32,
    }
}

/// Cuts `0..count`, which takes `work` in all, into ranges and runs `task` on each.
///
/// The cuts depend on the number of threads, so the results must not depend on the cuts.
#[inline]
pub(crate) fn share(
    count: usize,
    work: usize,
    task: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    let tasks = (work / GRAIN).min(count);
    let time = || Duration::from_nanos((work / UNITS_PER_NANOSECOND) as u64);
    if tasks < 2 || !pool::is_worth_sharing(time()) {
        return task(0..count);
    }
    let threads = pool::thread_count();
    let tasks =
        if tasks < threads { tasks } else { (tasks / threads).min(TASKS_PER_THREAD) * threads };
    let failure = OnceLock::new();
    let first_failure = &failure;
    // With copies in the closure, a worker has fewer cache lines to fetch one after another.
    pool::for_each(tasks, &move |index| {
        if let Err(error) = task(part(count, tasks, index)) {
            first_failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Fills a part of a slice, given the position of its first item.
pub(crate) type Fill<'a, T> = dyn Fn(usize, &mut [T]) -> Result<()> + Sync + 'a;

/// [Shares](share) a slice, cut at multiples of `unit` items, each of which takes `item_work`.
#[inline]
pub(crate) fn share_slice<T: Send>(
    items: &mut [T],
    unit: usize,
    item_work: usize,
    fill: &Fill<'_, T>,
) -> Result<()> {
    let (len, first) = (items.len(), std::sync::atomic::AtomicPtr::new(items.as_mut_ptr()));
    share(len.div_ceil(unit), len.saturating_mul(item_work), &|units| {
        let (start, end) = (units.start * unit, len.min(units.end * unit));
        let first = first.load(std::sync::atomic::Ordering::Relaxed);
        // SAFETY: the parts lie within the slice, which stays borrowed, and are disjoint.
        fill(start, unsafe { std::slice::from_raw_parts_mut(first.add(start), end - start) })
    })
}

/// One of `parts` near-equal ranges that make up `0..count`.
#[inline]
pub(crate) fn part(count: usize, parts: usize, index: usize) -> Range<usize> {
    let start = |index: usize| count / parts * index + count % parts * index / parts;
    start(index)..start(index + 1)
}
