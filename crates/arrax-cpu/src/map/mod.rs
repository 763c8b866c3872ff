//! Evaluates an expression at every index of an output.

mod tiled;

use std::mem::MaybeUninit;

use arrax_base::{
    Result,
    kernel::{Expr, Node, Op},
};

pub(crate) use self::tiled::PreparedMap;
use crate::{
    Operand,
    driver::{
        BLOCK_BYTES, CACHE_LINE, Pitch, Tile, copy,
        direct::{Arena, Run, dense_len},
        elements_in,
        stream::LEAST_BYPASSING,
        work::{self, GRAIN},
    },
};

/// No expression that is evaluated directly is worth threads on this few elements.
const TINY: usize = 256;

/// A tile of fewer elements costs more to set up than to run.
const SMALL_TILE: usize = 128;

/// Runs [`Kernel::Map`](arrax_base::kernel::Kernel::Map), under the contract of [`crate::run`].
pub(crate) unsafe fn map(expr: &Expr, inputs: &[Operand<'_>], output: &Operand<'_>) -> Result<()> {
    let dense = dense_len(output.layout).filter(|&len| len > 0);
    // SAFETY: the contract is the same. The output is `len` contiguous elements, and `Run::of`
    // checks each input.
    unsafe {
        if let Some(len) = dense {
            let work = if len <= TINY { 0 } else { len.saturating_mul(work::cost(expr)) };
            let input = |position| Run::of(&inputs[position], len);
            if work >= 2 * GRAIN {
                if let Some(outcome) = map_runs(expr, inputs, output, len, work) {
                    return outcome;
                }
            } else if Arena::new()
                .evaluate(expr, input, (len, None), Some(output.first()))
                .is_some()
            {
                return Ok(());
            }
        }
        match map_one_tile(expr, inputs, output, dense.is_some()) {
            Some(()) => Ok(()),
            None => tiled::map(expr, inputs, output),
        }
    }
}

/// Shares out one loop over runs that stay in cache, for which a plan would cost too much.
#[inline(never)]
unsafe fn map_runs(
    expr: &Expr,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
    len: usize,
    work: usize,
) -> Option<Result<()>> {
    let is_leaf = |node: &Node| matches!(node.op, Op::Input(_) | Op::Constant(_));
    let (root, operands) = expr.nodes().split_last()?;
    let is_one_loop = operands.len() <= 2
        && operands.iter().all(is_leaf)
        && !matches!(root.op, Op::Index(_) | Op::Select(..));
    if !is_one_loop || inputs.len() > 2 || len * output.dtype.size() >= LEAST_BYPASSING {
        return None;
    }
    let mut runs = [(Run { start: output.first(), is_scalar: false }, output.dtype.size()); 3];
    for (run, input) in runs.iter_mut().zip(inputs) {
        *run = (Run::of(input, len)?, input.dtype.size());
    }
    Some(work::share(len.div_ceil(CACHE_LINE), work, &move |pieces| {
        let (first, end) = (pieces.start * CACHE_LINE, len.min(pieces.end * CACHE_LINE));
        let run = |position: usize| runs[position].0.skip(first * runs[position].1);
        // SAFETY: these elements of the output are this task's alone.
        unsafe {
            Arena::new().evaluate(expr, |at| Some(run(at)), (end - first, None), Some(run(2).start))
        }
        .expect("one loop needs no room for its values");
        Ok(())
    }))
}

/// Evaluates a small output of two axes at most with no plan, by packing whatever is strided.
#[inline(never)]
unsafe fn map_one_tile(
    expr: &Expr,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
    is_dense: bool,
) -> Option<()> {
    const MAX_INPUTS: usize = 4;
    type Room = [u128; BLOCK_BYTES / 8];
    let tile = match *output.layout.shape() {
        [cols] => Tile::row(cols),
        [rows, cols] => Tile { rows, cols },
        _ => return None,
    };
    let (len, size) = (tile.len(), output.dtype.size());
    // A plan computes what is broadcast only once, and writes any layout in order.
    let is_small = len <= SMALL_TILE
        || is_dense
            && len <= elements_in(size_of::<Room>(), expr)
            && len * work::cost(expr) <= GRAIN / 6;
    if len == 0 || !is_small || inputs.len() > MAX_INPUTS {
        return None;
    }
    let plane = |operand: &Operand<'_>| {
        let stride =
            |axis| operand.layout.broadcast_stride(2, axis) * operand.dtype.size() as isize;
        Pitch { row: stride(0), col: stride(1) }.at(operand.first())
    };
    let mut packed = MaybeUninit::<[Room; MAX_INPUTS]>::uninit();
    let packed = packed.as_mut_ptr().cast::<Room>();
    // SAFETY: the planes are those of the operands, and each input has room for a tile.
    unsafe {
        let input = |position| {
            let (input, start) = (&inputs[position], packed.wrapping_add(position).cast());
            Run::of(input, len).or_else(|| {
                let size = input.dtype.size();
                copy(size, plane(input), Pitch::dense(tile.cols, size).at(start), tile);
                Some(Run { start, is_scalar: false })
            })
        };
        let mut arena = Arena::new();
        let result = match expr[expr.root()].op {
            Op::Input(position) => plane(&inputs[usize::from(position)]),
            _ if is_dense => {
                return arena
                    .evaluate(expr, input, (len, Some(tile)), Some(output.first()))
                    .map(drop);
            }
            _ => Pitch::dense(tile.cols, size).at(arena.evaluate(
                expr,
                input,
                (len, Some(tile)),
                None,
            )?),
        };
        copy(size, result, plane(output), tile);
    }
    Some(())
}
