//! Runs all the stages of a pipeline as one routine, which keeps a row's values in registers.

use arrax_base::{
    DType, Result,
    kernel::{Home, Kernel, Pipeline, Place, Reduce, Reduction, Stage},
};

use smallvec::SmallVec;

use super::space;
use crate::{
    Operand,
    driver::{
        CACHE_LINE, Pitch, Plane, Tile,
        outlet::{Ahead, Outlet},
        stream, work,
    },
    memory::Scratch,
    native::{Builder, Compiled, Form},
    reduce::Direction,
};

/// Shorter rows are better taken many at a time, the more so if each waits for its own folds.
const LEAST_COLUMNS: usize = 16;
const LEAST_FOLDED_BYTES: usize = 192;
/// The elements that a single long row is shared out by.
const PIECE: usize = 4096;

/// The elements of a place, as rows.
#[derive(Clone, Copy, PartialEq)]
struct Region {
    home: Home,
    offset: usize,
    pitch: Pitch,
    dtype: DType,
}

pub(super) struct RowRoutine {
    compiled: Compiled,
    /// One for each operand.
    regions: Vec<Region>,
    /// How many of them are read. The others are only written.
    reads: usize,
    tile: Tile,
    /// The bytes in a lane.
    size: usize,
    cost: usize,
}

impl RowRoutine {
    /// Gives nothing unless every stage has whole rows or single values, and has machine code.
    pub(super) fn new(pipeline: &Pipeline) -> Option<Self> {
        let columns = |shape: &[usize]| shape[1..].iter().product::<usize>();
        let cols = pipeline.stages.iter().map(|stage| columns(space(stage))).max()?;
        let lane_bytes = |stage: &Stage| match stage.kernel.as_kernel() {
            Kernel::Map(expr) | Kernel::Reduce(Reduce { terms: expr, .. }) => {
                Builder::lane_bytes(expr)
            }
            _ => 0,
        };
        let (rows, size) = (pipeline.rows, pipeline.stages.iter().map(lane_bytes).max()?);
        let tile = if cols == 1 { Tile::row(rows) } else { Tile { rows, cols } };
        let region = |place: &Place| {
            let (own, size) = (columns(place.layout.shape()), place.dtype.size());
            let layout = place.layout.reshape(&[rows, own]).filter(|_| own == 1 || own == cols)?;
            let [row, col] = [layout.strides()[0], if own == 1 { 0 } else { layout.strides()[1] }];
            let pitch = Pitch { row: row * size as isize, col: col * size as isize };
            let pitch = if cols == 1 { pitch.transposed() } else { pitch };
            let region = Region {
                home: place.home,
                offset: layout.offset() * size,
                pitch,
                dtype: place.dtype,
            };
            [0, size as isize].contains(&pitch.col).then_some(region)
        };

        let folds = |stage: &Stage| matches!(stage.kernel.as_kernel(), Kernel::Reduce(_));
        let is_long = match pipeline.stages.iter().any(folds) {
            true => tile.cols * size >= LEAST_FOLDED_BYTES,
            false => tile.cols >= LEAST_COLUMNS,
        };
        let mut builder = Builder::new(size, Direction::Along).filter(|_| is_long)?;
        let (mut regions, mut written, mut seen, mut cost) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for stage in &pipeline.stages {
            let read = |builder: &mut Builder, position: usize, _| {
                let region = region(&stage.inputs[position])?;
                seen.push(region);
                match written.iter().find(|(known, _)| *known == region) {
                    Some(&(_, value)) => Some(value),
                    None => {
                        let operand = operand(builder, &mut regions, region)?;
                        builder.read(operand)
                    }
                }
            };
            let value = match stage.kernel.as_kernel() {
                Kernel::Map(expr) => {
                    cost += work::cost(expr);
                    builder.expression(expr, read)
                }
                Kernel::Reduce(reduce) if let Reduction::Fold(function) = reduce.reduction => {
                    let is_whole = columns(stage.output.layout.shape()) == 1
                        && columns(reduce.shape) == tile.cols;
                    cost += work::cost(reduce.terms);
                    let terms =
                        builder.expression(reduce.terms, read).filter(|_| is_whole && cols > 1)?;
                    let total = builder.fold(function, terms, reduce.terms.dtype())?;
                    reduce.finish.map_or(Some(total), |finish| {
                        builder.expression(finish, |_, _, _| Some(total))
                    })
                }
                _ => None,
            }?;
            let target = region(&stage.output)?;
            written.retain(|(known, _)| *known != target);
            written.push((target, value));
        }

        let reads = regions.len();
        // A value is handed on in registers, so what is written must be read in the same way.
        seen.extend(written.iter().map(|&(region, _)| region));
        for (target, value) in written {
            let is_alone = seen.iter().all(|other| other.home != target.home || *other == target);
            if is_alone && !matches!(target.home, Home::Local(_)) {
                let operand = operand(&mut builder, &mut regions, target)?;
                builder.write(operand, value)?;
            }
            is_alone.then_some(())?;
        }
        let has_memory = regions.iter().all(|region| !matches!(region.home, Home::Local(_)));
        let compiled = has_memory.then(|| builder.compile())??;
        Some(Self { compiled, regions, reads, tile, size, cost })
    }

    /// Runs the pipeline that this was made from, under the contract of [`crate::run`].
    pub(super) unsafe fn run(&self, inputs: &[Operand<'_>], outputs: &[Operand<'_>]) -> Result<()> {
        let Tile { rows, cols } = self.tile;
        let (spare_rows, row_bytes) =
            (self.compiled.spare_rows(), (cols * self.size).next_multiple_of(CACHE_LINE));
        let count = if rows == 1 { cols.div_ceil(PIECE) } else { rows };
        let bypasses = self.bypasses_cache();
        work::share(count, self.tile.len().saturating_mul(self.cost), &|range| {
            let (row, col, tile) = match rows {
                1 => (
                    0,
                    range.start * PIECE,
                    Tile::row(cols.min(range.end * PIECE) - range.start * PIECE),
                ),
                _ => (range.start, 0, Tile { rows: range.len(), cols }),
            };
            let plane = |region: &Region| {
                let home = match region.home {
                    Home::Output(position) => &outputs[position],
                    Home::Input(position) | Home::Local(position) => &inputs[position],
                };
                region.pitch.at(home.first().wrapping_add(region.offset)).offset(row, col)
            };
            if bypasses {
                let planes: SmallVec<[_; 8]> = self.regions.iter().map(plane).collect();
                // SAFETY: these elements are this task's alone.
                return unsafe { self.run_past_cache(&planes, tile.cols) };
            }
            let scratch = Scratch::<u8>::new(spare_rows * row_bytes)?;
            let spare = |row| -> Plane {
                Pitch::default().at(scratch.as_ptr().wrapping_add(row * row_bytes))
            };
            let planes = self.regions.iter().map(plane).chain((0..spare_rows).map(spare));
            // SAFETY: these elements are this task's alone, and each home that is written is one region.
            unsafe { self.compiled.run(planes, tile) };
            Ok(())
        })
    }

    /// Whether the work is one long row, whose new results would not stay in cache.
    fn bypasses_cache(&self) -> bool {
        let (read, written) = self.regions.split_at(self.reads);
        let bytes = |regions: &[Region]| {
            self.tile.cols * regions.iter().map(|region| region.pitch.col as usize).sum::<usize>()
        };
        self.tile.rows == 1
            && !written.is_empty()
            && written.iter().all(|region| region.pitch.col != 0)
            && stream::overflows_cache(bytes(read), bytes(written))
    }

    /// Takes `len` valid elements of one row, a piece at a time, by way of buffers for the results.
    unsafe fn run_past_cache(&self, planes: &[Plane], len: usize) -> Result<()> {
        let (read, written) = planes.split_at(self.reads);
        let streams = || read.iter().filter(|plane| plane.pitch.col != 0);
        let bytes = stream::bypassing_tile_bytes(streams().count());
        let (piece, scratch) = (bytes / self.size, Scratch::<u8>::new(written.len() * bytes)?);
        let buffer = |output: usize| scratch.as_ptr().wrapping_add(output * bytes);
        let mut outlets: Vec<_> = written.iter().map(|_| Outlet::new()).collect();
        for first in (0..len).step_by(piece) {
            let count = piece.min(len - first);
            let buffers = (0..written.len()).map(|output| Pitch::default().at(buffer(output)));
            let planes = read.iter().map(|plane| plane.offset(0, first)).chain(buffers);
            // SAFETY: the caller vouches for the elements, and each buffer holds a piece.
            unsafe { self.compiled.run(planes, Tile::row(count)) };
            for (output, (plane, outlet)) in written.iter().zip(&mut outlets).enumerate() {
                // Each result, as it goes out, brings in its share of the later inputs.
                let size = plane.pitch.col as usize;
                let own = streams().skip(output).step_by(written.len());
                let next =
                    own.map(|input| (input.element(0, first + piece), input.pitch.col as usize));
                let mut ahead = Ahead::new(next, size);
                // SAFETY: as above.
                unsafe {
                    outlet.write(buffer(output), plane.element(0, first), count * size, &mut ahead)
                };
            }
        }
        Ok(())
    }
}

/// The number of the operand for a region, which is added if it is new.
fn operand(builder: &mut Builder, regions: &mut Vec<Region>, region: Region) -> Option<u8> {
    if let Some(known) = regions.iter().position(|&other| other == region) {
        return Some(known as u8);
    }
    regions.push(region);
    builder.operand(Form::of(region.pitch), region.dtype)
}
