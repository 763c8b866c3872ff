//! Maps of any layouts and size, by a plan that cuts them into tiles.

use arrax_base::{Result, kernel::Expr};

use super::SMALL_TILE;
use crate::{
    Operand,
    driver::{
        Addresses, BLOCK_BYTES, Frame, Program, Sink, Source, Space, Streams, Tile, Tiling, Walk,
        elements_in,
        stream::{self, Bypass, FETCHED_FROM, LEAST_BYPASSING},
        work::{self, GRAIN},
    },
};

/// Enough elements to repay the call of a fused loop.
const FUSED_TILE: usize = 8 << 10;

/// A tile that is transposed fits the L2 cache, so that its runs are long on both sides.
const TRANSPOSED_BYTES: usize = 64 << 10;
const TRANSPOSED_ROWS: usize = 128;

/// Runs a map, under the contract of [`crate::run`].
#[inline(never)]
pub(super) unsafe fn map(expr: &Expr, inputs: &[Operand<'_>], output: &Operand<'_>) -> Result<()> {
    let len = output.layout.size();
    if len == 0 {
        return Ok(());
    }
    let space = &space_of(expr, inputs, output);
    let (operands, crosswise) = (space.starts().len(), crosswise_axis(space, inputs.len()));
    let mut streams = Streams::default();
    if crosswise.is_none() && len.saturating_mul(16 * operands) >= FETCHED_FROM {
        // SAFETY: the space is that of the caller's operands.
        if let Some(outcome) = unsafe { map_past_cache(expr, space, operands - 1, output) } {
            return outcome;
        }
        streams = Streams::among(space, operands);
        if len.saturating_mul(streams.bytes_each()) < FETCHED_FROM {
            streams = Streams::default();
        }
    }
    let lower = if len >= FUSED_TILE { Program::lasting } else { Program::new };
    // SAFETY: as above.
    unsafe { Plan::new(expr, space, crosswise, streams, lower).run(space, space.starts()) }
}

/// A map that stays in cache, planned once for all operands of the same layouts.
pub(crate) struct PreparedMap {
    /// Its addresses are offsets from those of the operands' memory.
    space: Space,
    plan: Plan,
}

impl PreparedMap {
    /// The operands' addresses must be null, and the output must have elements.
    pub(crate) fn new(expr: &Expr, inputs: &[Operand<'_>], output: &Operand<'_>) -> Self {
        let space = space_of(expr, inputs, output);
        let crosswise = crosswise_axis(&space, inputs.len());
        Self {
            plan: Plan::new(expr, &space, crosswise, Streams::default(), Program::lasting),
            space,
        }
    }

    /// Runs it on operands with these addresses, under the contract of [`crate::run`].
    #[inline]
    pub(crate) unsafe fn run(
        &self,
        inputs: impl Iterator<Item = *mut u8>,
        output: *mut u8,
    ) -> Result<()> {
        let mut starts = Addresses::from_slice(self.space.starts());
        let (target, sources) = starts.split_last_mut().expect("the output is an operand");
        for (start, memory) in sources.iter_mut().zip(inputs).chain([(target, output)]) {
            *start = memory.wrapping_add(start.addr());
        }
        // SAFETY: the contract is the same.
        unsafe { self.plan.run(&self.space, &starts) }
    }
}

/// The space of what an expression reads, with the output as its last operand.
#[inline]
fn space_of(expr: &Expr, inputs: &[Operand<'_>], output: &Operand<'_>) -> Space {
    let mut space = Space::new(output.layout.shape());
    space.add_sources(expr, inputs);
    let target = space.add(output);
    space.flip_to_ascend(target);
    space.simplify(target..target + 1);
    space
}

struct Plan {
    tiling: Tiling,
    program: Program,
    streams: Streams,
    work: usize,
}

impl Plan {
    #[inline]
    fn new(
        expr: &Expr,
        space: &Space,
        crosswise: Option<usize>,
        mut streams: Streams,
        lower: fn(&Expr, &[Source], Tile, Sink) -> Program,
    ) -> Self {
        let (target, cost) = (space.starts().len() - 1, work::cost(expr));
        let len: usize = space.axes().map(|axis| space.extent(axis)).product();
        let mut tiling = match crosswise {
            Some(rows) => transposing_tiles(space, rows, expr),
            // Two tiles of every stream have to fit the L1 cache.
            None if streams.len() > 3 => streaming_tiles(space, elements_in(BLOCK_BYTES / 2, expr)),
            None => streaming_tiles(space, elements_in(BLOCK_BYTES, expr)),
        };
        let lower_for = |tiling: &Tiling| {
            let mut sources = space.sources(target, tiling);
            sources.iter_mut().enumerate().for_each(|(at, own)| own.is_far = streams.contains(at));
            lower(expr, &sources, tiling.tile, Sink::Target(space.pitch(target, tiling)))
        };
        let mut program = lower_for(&tiling);
        // Machine code buffers only what it packs, which leaves room for larger tiles.
        let growth = (2 * BLOCK_BYTES).checked_div(program.buffered_bytes()).unwrap_or(0).min(8);
        let is_large = len >= 2 * FUSED_TILE && crosswise.is_none() && streams.len() == 0;
        if program.is_fused() && growth > 1 && is_large {
            tiling = streaming_tiles(space, growth * elements_in(BLOCK_BYTES, expr));
            program = lower_for(&tiling);
        }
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
        Self { tiling, program, streams, work: len.saturating_mul(cost) }
    }

    /// The space must be the plan's own, and be valid for operands that start at these addresses.
    #[inline]
    unsafe fn run(&self, space: &Space, starts: &[*mut u8]) -> Result<()> {
        struct Starts<'a>(&'a [*mut u8]);
        // SAFETY: addresses only describe memory.
        unsafe impl Sync for Starts<'_> {}

        let (walk, starts) = (Walk::new(space, self.tiling, space.axes()), &Starts(starts));
        work::share(walk.len(), self.work, &|tiles| {
            let (mut frame, Starts(starts)) = (Frame::new(&self.program)?, starts);
            frame.fetch_ahead(&self.streams);
            walk.visit_within(starts, self.tiling.tile, tiles, &mut |at, tile| {
                // SAFETY: the walk stays inside the operands, and gives each tile to one task.
                unsafe { frame.write(at, at[at.len() - 1], tile) };
            });
            Ok(())
        })
    }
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
