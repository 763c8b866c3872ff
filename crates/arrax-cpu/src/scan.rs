//! Running folds. Each lane is folded strictly in order, and speed comes from taking many at once.

use arrax_base::{
    Complex32, Complex64, DType, Result,
    kernel::{Binary, Expr},
};

use crate::{
    Operand,
    driver::{
        CACHE_LINE, Frame, Lanes, Pitch, Plane, Program, Sink, Tile, Tiling, WIDE_BLOCK_BYTES,
        Walk, elements_in, even_step,
        work::{self, GRAIN},
    },
    loops::{self, BinaryLoop, Pairing},
    memory::Scratch,
    pool,
    reduce::lane::{Combine, Extreme, Lane, Sum},
};

/// The rows that a loop along them takes at once, to hide the latency of the function.
const INTERLEAVED: usize = 4;

/// Scans each row of a tile from its carry, or afresh if `first`, and leaves the new carry.
type RowsLoop = unsafe fn(from: Plane, to: Plane, tile: Tile, carries: *mut u8, first: bool);

#[derive(Clone, Copy)]
enum Scanner {
    /// Each row is a lane.
    Along(RowsLoop),
    /// Each column is a lane, so a row is an elementwise function of the one before.
    Across(BinaryLoop),
}

/// Runs [`Kernel::Scan`](arrax_base::kernel::Kernel::Scan), under the contract of [`crate::run`].
pub(crate) unsafe fn scan(
    function: Binary,
    axis: usize,
    input: &Operand<'_>,
    output: &Operand<'_>,
) -> Result<()> {
    let len = output.layout.size();
    if len == 0 {
        return Ok(());
    }
    let (dtype, lanes) = (output.dtype.computed(), Lanes::new(input, output, axis));
    let (space, size) = (&lanes.space, dtype.size());
    let mut load = Expr::conversion(input.dtype, output.dtype);
    load.cast(load.root(), dtype);
    let work = len.saturating_mul(work::cost(&load) + 4 * size * work::binary_weight(function));
    let (scanner, tiling) = plan_tiles(&lanes, function, &load, work);
    let tile = tiling.tile;
    let load = Program::new(&load, &[space.pitch(Lanes::INPUT, &tiling).into()], tile, Sink::Rows);

    // Results go through a buffer if they must be narrowed, or the loop cannot write their rows.
    let (out_pitch, buffer_pitch) =
        (space.pitch(Lanes::OUTPUT, &tiling), Pitch::dense(tile.cols, size));
    let writes_directly = dtype == output.dtype
        && (matches!(scanner, Scanner::Along(_))
            || out_pitch.col == size as isize
            || tile.cols == 1);
    let store = (!writes_directly).then(|| {
        let narrow = Expr::conversion(dtype, output.dtype);
        Program::new(&narrow, &[buffer_pitch.into()], tile, Sink::Target(out_pitch))
    });

    let (groups, tiles) = (lanes.groups(tiling), Walk::new(space, tiling, lanes.axis.into_iter()));
    let carry_bytes = match scanner {
        Scanner::Along(_) => tile.rows * size,
        Scanner::Across(_) => tile.cols * size,
    };
    let buffer_bytes = if writes_directly { 0 } else { tile.len() * size };
    work::share(groups.len(), work, &|range| {
        let (mut load, mut store) =
            (Frame::new(&load)?, store.as_ref().map(Frame::new).transpose()?);
        let scratch = Scratch::<u8>::new(buffer_bytes + carry_bytes)?;
        let (buffer, carries) = (scratch.as_ptr(), scratch.as_ptr().wrapping_add(buffer_bytes));
        groups.visit(range, |starts, group| {
            let mut first = true;
            // SAFETY: the walks stay inside the operands, and give each group to one task. The
            // scratch memory holds a tile, and a carry for each of its lanes.
            tiles.visit_within(starts, group, 0..tiles.len(), &mut |at, tile| unsafe {
                let (from, out) = (load.evaluate(at, tile), at[Lanes::OUTPUT]);
                let to = if writes_directly { out_pitch.at(out) } else { buffer_pitch.at(buffer) };
                match scanner {
                    Scanner::Along(run) => run(from, to, tile, carries, first),
                    Scanner::Across(run) => scan_columns(run, size, from, to, tile, carries, first),
                }
                if let Some(store) = &mut store {
                    store.write(&[buffer], out, tile);
                }
                first = false;
            });
        });
        Ok(())
    })
}

/// Scans along rows where the lanes lie that way in memory, or are too few to fill vectors.
fn plan_tiles(lanes: &Lanes, function: Binary, load: &Expr, work: usize) -> (Scanner, Tiling) {
    let (space, dtype) = (&lanes.space, load.dtype());
    let (len, line) = (elements_in(WIDE_BLOCK_BYTES, load), CACHE_LINE / dtype.size());
    let wide = lanes
        .others()
        .take_while(|&axis| Some(axis) < lanes.axis)
        .find(|&axis| space.extent(axis) >= line);
    if let (None, Some(run)) = (wide, rows_loop(function, dtype)) {
        let rows = space.first_long(lanes.others(), |_| 2);
        // Lanes that share cache lines stay in one tile.
        let together = if rows < lanes.axis { line } else { INTERLEAVED };
        let max_cols = len / space.extent(rows).min(together);
        return (Scanner::Along(run), Tiling::new(space, rows, lanes.axis, max_cols, len));
    }
    let cols = wide.or_else(|| space.first_long(lanes.others(), |_| line));
    let max_cols = match wide {
        // Threads can only share whole lanes.
        Some(_) => {
            let threads = pool::thread_count().min(work / GRAIN).max(1);
            let others: usize = lanes
                .others()
                .filter(|&axis| Some(axis) != cols)
                .map(|axis| space.extent(axis))
                .product();
            let width = space.extent(cols);
            let pieces = width.div_ceil(len).next_multiple_of(threads.div_ceil(others));
            even_step(width, width.div_ceil(pieces).next_multiple_of(CACHE_LINE))
        }
        None => len / space.extent(lanes.axis).min(CACHE_LINE),
    };
    let run = loops::binary(function, dtype, Pairing::Runs);
    (Scanner::Across(run), Tiling::new(space, lanes.axis, cols, max_cols, len))
}

/// Scans down a valid tile of contiguous rows, with a carry for each column.
unsafe fn scan_columns(
    combine: BinaryLoop,
    size: usize,
    from: Plane,
    to: Plane,
    tile: Tile,
    carries: *mut u8,
    first: bool,
) {
    let mut previous = carries;
    // SAFETY: the caller vouches for the rows and the carries, which are all apart.
    unsafe {
        for row in 0..tile.rows {
            if first && row == 0 {
                to.start.copy_from_nonoverlapping(from.start, tile.cols * size);
            } else {
                combine(previous, from.row(row), to.row(row), tile.cols);
            }
            previous = to.row(row);
        }
        carries.copy_from_nonoverlapping(previous, tile.cols * size);
    }
}

/// The loop that keeps the running values in registers, if the function has one.
fn rows_loop(function: Binary, dtype: DType) -> Option<RowsLoop> {
    macro_rules! scanning {
        ($T:ty, $combine:expr) => {
            // SAFETY: the contract is the same.
            Some(|from, to, tile, carries, first| unsafe {
                scan_rows::<$T>($combine, from, to, tile, carries.cast(), first)
            })
        };
    }
    fn of<T: Lane>(function: Binary) -> Option<RowsLoop> {
        match function {
            Binary::Add => scanning!(T, Sum::one),
            Binary::Multiply => scanning!(T, T::times),
            Binary::Maximum => scanning!(T, Extreme::<true>::one),
            Binary::Minimum => scanning!(T, Extreme::<false>::one),
            _ => None,
        }
    }
    match (dtype, function) {
        (DType::Float32, _) => of::<f32>(function),
        (DType::Float64, _) => of::<f64>(function),
        (DType::Int32, _) => of::<i32>(function),
        (DType::Int64, _) | (DType::UInt64, Binary::Add | Binary::Multiply) => of::<i64>(function),
        (DType::Int16, _) => of::<i16>(function),
        (DType::UInt8, _) => of::<u8>(function),
        (DType::Complex64, Binary::Add) => scanning!(Complex32, |a, b| a + b),
        (DType::Complex128, Binary::Add) => scanning!(Complex64, |a, b| a + b),
        (DType::Complex64, Binary::Multiply) => scanning!(Complex32, |a, b| a * b),
        (DType::Complex128, Binary::Multiply) => scanning!(Complex64, |a, b| a * b),
        _ => None,
    }
}

/// A [`RowsLoop`] over a valid tile whose rows are contiguous in `from`.
#[inline(always)]
unsafe fn scan_rows<T: Copy + Default>(
    combine: impl Fn(T, T) -> T,
    from: Plane,
    to: Plane,
    tile: Tile,
    carries: *mut T,
    first: bool,
) {
    let whole = tile.rows / INTERLEAVED * INTERLEAVED;
    // SAFETY: each call takes rows of the tile.
    unsafe {
        for row in (0..whole).step_by(INTERLEAVED) {
            scan_together::<T, INTERLEAVED>(&combine, from, to, row, tile.cols, carries, first);
        }
        for row in whole..tile.rows {
            scan_together::<T, 1>(&combine, from, to, row, tile.cols, carries, first);
        }
    }
}

/// Scans `N` rows from `row` on, under the contract of [`scan_rows`].
#[inline(always)]
unsafe fn scan_together<T: Copy + Default, const N: usize>(
    combine: impl Fn(T, T) -> T,
    from: Plane,
    to: Plane,
    row: usize,
    cols: usize,
    carries: *mut T,
    first: bool,
) {
    let terms: [*mut T; N] = std::array::from_fn(|i| from.row(row + i).cast());
    // SAFETY: the caller vouches for the rows, and for their carries unless they are `first`.
    unsafe {
        let mut running = [T::default(); N];
        for (i, running) in running.iter_mut().enumerate() {
            *running = if first { *terms[i] } else { combine(*carries.add(row + i), *terms[i]) };
            to.element::<T>(row + i, 0).write(*running);
        }
        for col in 1..cols {
            // All reads come before the writes, which they might be taken to depend on.
            for (running, terms) in running.iter_mut().zip(terms) {
                *running = combine(*running, *terms.add(col));
            }
            for (i, &running) in running.iter().enumerate() {
                to.element::<T>(row + i, col).write(running);
            }
        }
        carries.add(row).cast::<[T; N]>().write(running);
    }
}
