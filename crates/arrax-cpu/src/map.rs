//! Evaluates an expression at every index of an output.

use std::mem::MaybeUninit;

use arrax_base::{
    Result,
    kernel::{Expr, Node, Op},
};

use crate::{
    Operand,
    driver::{
        BLOCK_BYTES, CACHE_LINE, Frame, Pitch, Program, Sink, Space, Streams, Tile, Tiling, Walk,
        copy,
        direct::{Arena, Run, dense_len},
        elements_in,
        stream::{self, Bypass, FETCHED_FROM, LEAST_BYPASSING},
        work::{self, GRAIN},
    },
};

/// No expression that is evaluated directly is worth threads on this few elements.
const TINY: usize = 256;

/// A tile of fewer elements costs more to set up than to run.
const SMALL_TILE: usize = 128;

/// Enough elements to repay the call of a fused loop.
const FUSED_TILE: usize = 8 << 10;

/// A tile that is transposed fits the L2 cache, so that its runs are long on both sides.
const TRANSPOSED_BYTES: usize = 64 << 10;
const TRANSPOSED_ROWS: usize = 128;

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
            None => map_by_tiles(expr, inputs, output),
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

#[inline(never)]
unsafe fn map_by_tiles(expr: &Expr, inputs: &[Operand<'_>], output: &Operand<'_>) -> Result<()> {
    let len = output.layout.size();
    if len == 0 {
        return Ok(());
    }
    let mut space = Space::new(output.layout.shape());
    space.add_sources(expr, inputs);
    let target = space.add(output);
    space.flip_to_ascend(target);
    space.simplify(target..target + 1);

    let (space, cost) = (&space, work::cost(expr));
    let crosswise = crosswise_axis(space, inputs.len());
    let mut streams = Streams::default();
    if crosswise.is_none() && len.saturating_mul(16 * (target + 1)) >= FETCHED_FROM {
        // SAFETY: the space is that of the caller's operands.
        if let Some(outcome) = unsafe { map_past_cache(expr, space, target, output) } {
            return outcome;
        }
        streams = Streams::among(space, target + 1);
        if len.saturating_mul(streams.bytes_each()) < FETCHED_FROM {
            streams = Streams::default();
        }
    }
    let mut tiling = match crosswise {
        Some(rows) => transposing_tiles(space, rows, expr),
        // Two tiles of every stream have to fit the L1 cache.
        None if streams.len() > 3 => streaming_tiles(space, elements_in(BLOCK_BYTES / 2, expr)),
        None => streaming_tiles(space, elements_in(BLOCK_BYTES, expr)),
    };
    let sink = Sink::Target(space.pitch(target, &tiling));
    let program = Program::new(expr, &space.sources(target, &tiling), tiling.tile, sink);
    // Machine code stores no values along the way.
    let cost = if program.is_fused() { (2 * cost).div_ceil(3) } else { cost };
    // Tiles that skip an axis must stay small, to find their cache lines again on the next pass.
    if program.is_unbuffered() && crosswise.is_none() && tiling.rows <= Some(1) {
        let least = if program.is_fused() { FUSED_TILE } else { tiling.tile.len() };
        let len = (GRAIN / 2 / cost).max(least);
        (tiling, streams) =
            (Tiling::new(space, tiling.rows, tiling.cols, len, len), Streams::default());
    }
    streams.retain(|operand| {
        let Tile { rows, cols } = tiling.tile;
        rows == 1 || space.pitch(operand, &tiling).is_flat(cols)
    });

    let walk = Walk::new(space, tiling, space.axes());
    work::share(walk.len(), len.saturating_mul(cost), &|tiles| {
        let mut frame = Frame::new(&program)?;
        frame.fetch_ahead(&streams);
        // SAFETY: the walk stays inside the operands, and gives each tile to one task.
        walk.visit(tiles, |at, tile| _ = unsafe { frame.write(at, at[target], tile) });
        Ok(())
    })
}

/// Fills an output that would not stay in cache, if memory sets the pace and it has long runs.
unsafe fn map_past_cache(
    expr: &Expr,
    space: &Space,
    target: usize,
    output: &Operand<'_>,
) -> Option<Result<()>> {
    /// Past this much work for each byte of traffic, stores have time to fetch their lines.
    const MOST_WORK: usize = 6;
    /// The ends of a run take ordinary stores.
    const LEAST_RUN_BYTES: usize = 512;
    let (len, size, cost) = (output.layout.size(), output.dtype.size(), work::cost(expr));
    let (mut inputs, starts) = (Streams::among(space, target), space.starts());
    // The output may be one piece of a result that other kernels fill.
    let whole = output.layout.span().end * size;
    let is_worthwhile = len * size >= LEAST_BYPASSING
        && stream::overflows_cache(len.saturating_mul(inputs.bytes_each()), whole)
        && inputs.bytes_each() <= 6 * size
        && cost <= MOST_WORK * (inputs.bytes_each() + size)
        && !starts[..target].contains(&starts[target]);
    if !is_worthwhile || space.stride(target, 0) != size as isize {
        return None;
    }
    let tile_bytes = stream::bypassing_tile_bytes(inputs.len());
    let tiling = Tiling::in_order(space, elements_in(tile_bytes, expr));
    let (pitch, Tile { rows, cols }) = (space.pitch(target, &tiling), tiling.tile);
    let has_short_rows = rows > 1 && cols * size < LEAST_RUN_BYTES;
    let run = if pitch.is_flat(cols) { rows * cols } else { space.extent(0) };
    if run < elements_in(LEAST_RUN_BYTES, expr) {
        return None;
    }
    inputs.retain(|operand| rows == 1 || space.pitch(operand, &tiling).is_flat(cols));
    let sink = if has_short_rows { Sink::Run } else { Sink::Rows };
    let program = &Program::new(expr, &space.sources(target, &tiling), tiling.tile, sink);
    let walk = &Walk::new(space, tiling, space.axes());
    let bypass = Bypass { walk, program, inputs: &inputs, target: (target, pitch) };
    // SAFETY: the caller vouches for the operands, and each tile goes to one task.
    Some(work::share(walk.len(), len.saturating_mul(cost), &|tiles| unsafe { bypass.run(tiles) }))
}

/// The axis along which some input is laid out, if that is not the output's fastest.
fn crosswise_axis(space: &Space, inputs: usize) -> Option<usize> {
    (0..inputs).find_map(|input| {
        let distance = |axis| space.stride(input, axis).unsigned_abs();
        let moving = space.axes().filter(|&axis| distance(axis) != 0);
        moving.min_by_key(|&axis| distance(axis)).filter(|&axis| axis != 0 && distance(0) != 0)
    })
}

/// Tiles that use whole cache lines of operands laid out along either axis.
fn transposing_tiles(space: &Space, rows: usize, expr: &Expr) -> Tiling {
    if space.extent(0) * space.extent(rows) < SMALL_TILE {
        return streaming_tiles(space, elements_in(BLOCK_BYTES, expr));
    }
    let len = elements_in(TRANSPOSED_BYTES, expr);
    let height = space.extent(rows).min(TRANSPOSED_ROWS);
    Tiling::new(space, Some(rows), Some(0), len / height, len)
}

/// Tiles of `len` elements that follow the output's memory as far as its axes are long enough.
fn streaming_tiles(space: &Space, len: usize) -> Tiling {
    let cols = space.axes().next();
    let rows = space.first_long(space.axes().skip(1), |_| SMALL_TILE.div_ceil(space.extent(cols)));
    Tiling::new(space, rows, cols, len, len)
}
