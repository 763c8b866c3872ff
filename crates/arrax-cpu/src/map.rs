//! Evaluates an expression at every index of an output.

use std::mem::MaybeUninit;

use arrax_base::{
    Result,
    kernel::{Expr, Op},
};

use crate::{
    Operand,
    driver::{
        BLOCK_BYTES, Frame, Pitch, Program, Sink, Space, Streams, Tile, Tiling, Walk, copy,
        direct::{Arena, Run, dense_len},
        elements_in,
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
    if let Some(len @ 1..) = dense_len(output.layout)
        && (len <= TINY || len.saturating_mul(work::cost(expr)) < 2 * GRAIN)
    {
        let input = |position| Run::of(&inputs[position], len);
        // SAFETY: the output is `len` contiguous elements, and `Run::of` checks each input.
        if unsafe { Arena::new().evaluate(expr, input, len, Some(output.first())) }.is_some() {
            return Ok(());
        }
    }
    // SAFETY: the contract is the same.
    unsafe {
        match map_one_tile(expr, inputs, output) {
            Some(()) => Ok(()),
            None => map_by_tiles(expr, inputs, output),
        }
    }
}

/// Evaluates a small output of two axes at most with no plan, by packing whatever is strided.
#[inline(never)]
unsafe fn map_one_tile(expr: &Expr, inputs: &[Operand<'_>], output: &Operand<'_>) -> Option<()> {
    const MAX_INPUTS: usize = 4;
    let tile = match *output.layout.shape() {
        [cols] => Tile::row(cols),
        [rows, cols] => Tile { rows, cols },
        _ => return None,
    };
    let (len, size) = (tile.len(), output.dtype.size());
    if !(1..=SMALL_TILE).contains(&len) || inputs.len() > MAX_INPUTS {
        return None;
    }
    let plane = |operand: &Operand<'_>| {
        let stride =
            |axis| operand.layout.broadcast_stride(2, axis) * operand.dtype.size() as isize;
        Pitch { row: stride(0), col: stride(1) }.at(operand.first())
    };
    let mut packed = MaybeUninit::<[[u128; SMALL_TILE]; MAX_INPUTS]>::uninit();
    let packed = packed.as_mut_ptr().cast::<[u128; SMALL_TILE]>();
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
            _ => Pitch::dense(tile.cols, size).at(arena.evaluate(expr, input, len, None)?),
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
    let mut streams = match crosswise {
        Some(_) => Streams::default(),
        None => Streams::among(space, target + 1, len),
    };
    let mut tiling = match crosswise {
        Some(rows) => transposing_tiles(space, rows, expr),
        // Two tiles of every stream have to fit the L1 cache.
        None if streams.len() > 3 => streaming_tiles(space, elements_in(BLOCK_BYTES / 2, expr)),
        None => streaming_tiles(space, elements_in(BLOCK_BYTES, expr)),
    };
    let sink = Sink::Target(space.pitch(target, &tiling));
    let program = Program::new(expr, &space.sources(target, &tiling), tiling.tile, sink);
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
