//! Pooling and its transposes, with channels in the lanes, so that any window is vectorised.
//!
//! The commonest case of all, [`halving`], needs no copies and has loops of its own.

mod halving;
mod loops;

use std::{array::from_fn, ops::Range};

use arrax_base::{
    Result, ensure,
    kernel::{Divisor, Pool, Pooling, Window},
};

use self::loops::{Job, Span};
use super::{
    block::{Block, Blocks, part, size_of_block},
    in_runs, runs_for, threads_for,
    volume::{Buffer, Volume, skewed},
};
use crate::{Operand, memory::CACHE_LINE};

/// About how many positions of the images are in a block.
const POSITIONS: usize = 2048;

/// Runs [`Kernel::Pooling`](arrax_base::kernel::Kernel::Pooling).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn run(
    spec: Pooling,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let mut volumes = [&inputs[0], &inputs[inputs.len() - 1], output].map(Volume::of);
    if volumes[2].is_empty() {
        return Ok(());
    }
    merge_images_and_channels(&mut volumes);
    let [first, last, result] = volumes;
    let missing = 5 - output.layout.rank();
    let single = Window { size: 1, stride: 1, pad: 0 };
    let axes = from_fn(|axis| axis.checked_sub(missing).map_or(single, |axis| spec.axes[axis]));
    let task = Task { function: spec.function, axes, first, last, result };
    // SAFETY: the task names the operands, for which the caller vouches.
    unsafe { if halving::suits(&task) { halving::run(&task) } else { task.run() } }
}

/// Sees all planes as the channels of one image where strides allow, so that they fill the lanes.
fn merge_images_and_channels(volumes: &mut [Volume; 3]) {
    let [images, channels, ..] = volumes[0].shape;
    if channels == 1 {
        *volumes = volumes.map(Volume::swapped);
    } else if volumes.iter().all(|volume| volume.steps[0] == volume.steps[1] * channels as isize) {
        volumes
            .iter_mut()
            .for_each(|volume| volume.shape[..2].copy_from_slice(&[1, images * channels]));
    }
}

/// A kernel with its operands. If it has one input, that is both the first and the last.
struct Task {
    function: Pool,
    axes: [Window; 3],
    first: Volume,
    last: Volume,
    result: Volume,
}

impl Task {
    fn gives_images(&self) -> bool {
        matches!(self.function, Pool::ToPeaks | Pool::Spread(_))
    }

    /// The extents of the images, and those of the windows.
    fn extents(&self) -> [[usize; 4]; 2] {
        let [given, sought] = [self.last.extents(), self.result.extents()];
        if self.gives_images() { [sought, given] } else { [given, sought] }
    }

    /// Each block of the result is found by itself, from all the windows that bear on it.
    unsafe fn run(&self) -> Result<()> {
        let product = |field: fn(&Window) -> u32| {
            self.axes.iter().fold(1_usize, |all, axis| all.saturating_mul(field(axis) as usize))
        };
        let spacing = if self.gives_images() { 1 } else { product(|axis| axis.stride) };
        let mut blocks = Blocks::new(self.result.extents(), POSITIONS / spacing);
        if self.gives_images() {
            // Windows that straddle blocks are visited for each, so blocks span a few of them.
            for (axis, window) in self.axes.iter().enumerate() {
                let least = (4 * window.size as usize).min(blocks.extents[1 + axis]);
                blocks.size[1 + axis] = blocks.size[1 + axis].max(least);
            }
        }
        let (channels, dtype) = (self.result.shape[1], self.result.dtype.computed());
        let lanes = CACHE_LINE / dtype.size();
        let windows = self.extents()[1].iter().product::<usize>() * channels;
        let threads = threads_for(windows as f64 * product(|axis| axis.size) as f64);
        in_runs(channels.div_ceil(lanes) * blocks.count(), runs_for(threads), &|tasks| {
            let mut room = None;
            for task in tasks {
                let channels = part(channels, lanes, task / blocks.count());
                // SAFETY: each task has its own part of the result.
                unsafe { self.compute(channels, &blocks.get(task % blocks.count()), &mut room)? };
            }
            Ok(())
        })
    }

    /// Finds some channels of a block of the result, in a buffer that grows as it must.
    unsafe fn compute(
        &self,
        channels: Range<usize>,
        block: &Block,
        room: &mut Option<(usize, Buffer)>,
    ) -> Result<()> {
        let (windows, region) = self.reach(block);
        let positions: usize = size_of_block(&region).iter().product();
        ensure!(
            u32::try_from(positions).is_ok(),
            Value,
            "windows over {positions} positions are too large"
        );
        let dtype = self.result.dtype.computed();
        let lanes = CACHE_LINE / dtype.size();
        let len = |block: &Block| size_of_block(block).iter().product::<usize>() * lanes;
        let plane = skewed(positions, dtype);
        let needed = 2 * plane * lanes + len(&windows);
        let buffer = match room {
            Some((len, buffer)) if *len >= needed => buffer,
            _ => &mut room.insert((needed, Buffer::zeroed(needed, dtype)?)).1,
        };
        if self.gives_images() {
            buffer.clear(plane * lanes);
        }
        let view = |position, block: &Block, [channel, column]: [usize; 2]| {
            let [images, depth, rows, columns] = size_of_block(block);
            let (row, slice) = (columns * column, rows * columns * column);
            let shape = [images, channels.len(), depth, rows, columns];
            buffer.view(position, shape, [depth * slice, channel, slice, row, column])
        };
        // Peaks are visited one by one, so their values need not be transposed.
        let is_planar = match self.function {
            Pool::FromPeaks => !self.last.has_channels_last(),
            Pool::ToPeaks => !self.result.has_channels_last(),
            _ => false,
        };
        let values = view(0, &region, if is_planar { [plane, 1] } else { [1, lanes] });
        let keys = view(plane * lanes, &region, [1, lanes]);
        let pooled = view(2 * plane * lanes, &windows, [1, lanes]);
        let spans = from_fn(|axis| self.spans(axis, &windows[1 + axis], region[1 + axis].start));
        let [first, last, result] =
            [self.first, self.last, self.result].map(|all| all.channels(channels.clone()));
        // SAFETY: the three views are apart within the buffer, and the spans within the region.
        unsafe {
            if matches!(self.function, Pool::Max | Pool::FromPeaks | Pool::ToPeaks) {
                keys.copy_from(&first.block(&region));
            }
            match self.function {
                Pool::Max => {}
                Pool::FromPeaks | Pool::Sum(_) => values.copy_from(&last.block(&region)),
                Pool::ToPeaks | Pool::Spread(_) => pooled.copy_from(&last.block(&windows)),
            }
            Job { function: self.function, spans: &spans, keys, values, pooled }.run();
            let own = from_fn(|axis| {
                let start = block[axis].start.saturating_sub(region[axis].start);
                start..start + block[axis].len()
            });
            result.block(block).copy_from(&if self.gives_images() {
                values.block(&own)
            } else {
                pooled
            });
        }
        Ok(())
    }

    /// The windows that bear on a block of the result, and a region of the images that holds them
    /// and, if it is of the images, the block.
    fn reach(&self, block: &Block) -> (Block, Block) {
        let ([extents, counts], mut windows, mut region) =
            (self.extents(), block.clone(), block.clone());
        for (axis, window) in (1..).zip(&self.axes) {
            let [size, stride, pad] = [window.size, window.stride, window.pad].map(|n| n as usize);
            let own = &block[axis];
            if self.gives_images() {
                let end = (own.end + pad).div_ceil(stride).min(counts[axis]);
                windows[axis] =
                    (own.start + pad + 1).saturating_sub(size).div_ceil(stride).min(end)..end;
            }
            if windows[axis].is_empty() {
                continue;
            }
            let start = inside(window, windows[axis].start, extents[axis]).start;
            let end = inside(window, windows[axis].end - 1, extents[axis]).end;
            region[axis] = if self.gives_images() {
                start.min(own.start)..end.max(own.end)
            } else {
                start..end
            };
        }
        (windows, region)
    }

    /// Some windows along an axis, relative to a region that starts at `origin`.
    fn spans(&self, axis: usize, windows: &Range<usize>, origin: usize) -> Vec<Span> {
        let (window, extent) = (&self.axes[axis], self.extents()[0][1 + axis]);
        let span = |index: usize| {
            let inside = inside(window, index, extent);
            let padded =
                (extent + 2 * window.pad as usize).saturating_sub(index * window.stride as usize);
            let divisor = match self.function {
                Pool::Sum(Divisor::Inside) | Pool::Spread(Divisor::Inside) => inside.len(),
                Pool::Sum(Divisor::Padded) | Pool::Spread(Divisor::Padded) => {
                    padded.min(window.size as usize)
                }
                _ => 1,
            };
            Span { start: inside.start - origin, len: inside.len(), divisor: divisor.max(1) as f64 }
        };
        windows.clone().map(span).collect()
    }
}

/// The positions of a window that lie in an image of `extent`.
fn inside(window: &Window, index: usize, extent: usize) -> Range<usize> {
    let start = index * window.stride as usize;
    let clip = |padded: usize| padded.saturating_sub(window.pad as usize).min(extent);
    clip(start)..clip(start + window.size as usize)
}
