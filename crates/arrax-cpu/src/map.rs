//! Evaluates an expression at every index of an output.

use arrax_base::{Result, kernel::Expr};

use crate::{
    Operand,
    driver::{
        BLOCK_BYTES, CACHE_LINE, Frame, Program, Space, Tiling, WIDE_BLOCK_BYTES, Walk,
        direct::{Arena, Run, dense_len},
        elements_in,
        work::{self, GRAIN},
    },
};

/// No expression that is evaluated directly is worth threads on this few elements.
const TINY: usize = 256;

/// A tile of fewer elements costs more to set up than to run.
const SMALL_TILE: usize = 128;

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
    unsafe { map_by_tiles(expr, inputs, output) }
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

    let cost = work::cost(expr);
    let crosswise = crosswise_axis(&space, inputs.len());
    let mut tiling = match crosswise {
        Some(rows) => transposing_tiles(&space, rows, expr),
        None => streaming_tiles(&space, elements_in(BLOCK_BYTES, expr)),
    };
    let (sources, pitch) = (space.sources(target, &tiling), space.pitch(target, &tiling));
    let program = Program::new(expr, &sources, tiling.tile, Some(pitch));
    // Tiles that skip an axis must stay small, to find their cache lines again on the next pass.
    if program.is_unbuffered() && crosswise.is_none() && tiling.rows <= Some(1) {
        let len = (GRAIN / 2 / cost).max(tiling.tile.len());
        tiling = Tiling::new(&space, tiling.rows, tiling.cols, len, len);
    }

    let walk = Walk::new(&space, tiling, space.axes());
    work::share(walk.len(), len.saturating_mul(cost), &|tiles| {
        let mut frame = Frame::new(&program)?;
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
    let len = elements_in(WIDE_BLOCK_BYTES, expr);
    let height = space.extent(rows).min(CACHE_LINE);
    if space.extent(0) * space.extent(rows) < SMALL_TILE {
        return streaming_tiles(space, len);
    }
    Tiling::new(space, Some(rows), Some(0), len / height, len)
}

/// Tiles of `len` elements that follow the output's memory as far as its axes are long enough.
fn streaming_tiles(space: &Space, len: usize) -> Tiling {
    let cols = space.axes().next();
    let rows = space.first_long(space.axes().skip(1), |_| SMALL_TILE.div_ceil(space.extent(cols)));
    Tiling::new(space, rows, cols, len, len)
}
