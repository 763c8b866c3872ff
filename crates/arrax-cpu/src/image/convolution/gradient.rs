//! The gradient of the filters: for each of their elements, a sum over all places.
//!
//! A task finds one piece of the filters. If there are few pieces, the places are cut into slices
//! too, whose results are added in order. All cuts depend on the shapes alone.

use arrax_base::{DType, Result};

use super::{
    direct::{self, Planes},
    loops::{self, Columns, Dots, HEIGHT, Product, Start},
    patches::{Patches, Unfolding, cover},
    problem::{Piece, Problem},
    winograd,
};
use crate::image::{
    block::{Blocks, even_part, size_of_block},
    in_runs, threads_for,
    volume::{Buffer, channels_last, row_major, skewed},
};

/// Places are cut into slices until there are about this many tasks.
const TASKS: usize = 16;

/// The fewest places in a slice, which repay the adding of its result.
const SLICE_PLACES: usize = 1024;

/// The places that a tile sums at once, whose vectors fit the first-level cache.
const DEPTH: usize = 224;

/// The terms in a row of a piece and its most rows, so that it fits the second-level cache.
const TERMS: usize = 288;
const ROWS: usize = 128;

/// The most rows in a piece that is found by dot products.
const DOT_ROWS: usize = 12;

type Method = unsafe fn(&Problem) -> Result<()>;

/// The way to find a piece, its size, and the fewest places in a slice.
fn choose(problem: &Problem) -> (Method, Piece, usize) {
    if winograd::suits(problem) {
        return (winograd::gradient, winograd::gradient_piece(problem), 2 * SLICE_PLACES);
    }
    let (lanes, channels, taps) =
        (loops::lanes(problem.dtype()), problem.channels(), problem.taps());
    let [.., across] = problem.walks;
    let run = channels * if across.dilation == 1 { across.taps } else { 1 };
    let fills_vectors = 10 * run >= 7 * run.next_multiple_of(lanes);
    if channels == 1 || (channels < lanes && !fills_vectors) {
        let rows = even_part(problem.rows(), DOT_ROWS, 3);
        let is_whole = rows == problem.rows();
        let least = Planes::new(problem, rows, channels).groups;
        let groups = if is_whole { problem.groups.div_ceil(TASKS).max(least) } else { 1 };
        return (by_dots, Piece { groups, rows, channels }, SLICE_PLACES);
    }
    let unit = lanes * loops::width();
    let channels = even_part(channels, (TERMS / taps).max(unit), unit);
    let rows = even_part(problem.rows(), (ROWS * TERMS / (channels * taps)).clamp(HEIGHT, ROWS), 1);
    (by_tiles, Piece { groups: 1, rows, channels }, SLICE_PLACES)
}

/// Finds the filters.
///
/// # Safety
///
/// The problem must be valid.
pub(super) unsafe fn run(problem: &Problem) -> Result<()> {
    let (method, size, slice_places) = choose(problem);
    let (pieces, extents) = (problem.count_of(size), problem.responses.extents());
    let most = 1 << (problem.places() / slice_places).max(1).ilog2();
    let slices = Blocks::counted(extents, TASKS.div_ceil(pieces).min(most));
    let runs = if threads_for(problem.cycles()) == 1 { 1 } else { usize::MAX };
    if slices.count() == 1 {
        return in_runs(pieces, runs, &|mut tasks| {
            // SAFETY: each task has its own piece of the filters.
            tasks.try_for_each(|index| unsafe { method(&problem.piece(size, index)) })
        });
    }
    let (dtype, shape) = (problem.dtype(), problem.filters.shape);
    let group_len: usize = shape.iter().product();
    let len = group_len * problem.groups;
    let buffer = Buffer::new(len * slices.count(), dtype)?;
    // Channels come last, as they do in the sums of a tile.
    let filters = buffer.view(0, shape, channels_last(shape));
    let partial = Problem { filters, group_step: (group_len * dtype.size()) as isize, ..*problem };
    in_runs(pieces * slices.count(), runs, &|mut tasks| {
        tasks.try_for_each(|task| {
            let mut slice = partial.block(&slices.get(task / pieces));
            slice.filters.start =
                slice.filters.start.wrapping_add(task / pieces * len * dtype.size());
            // SAFETY: each task has its own piece of its slice's part of the buffer.
            unsafe { method(&slice.piece(size, task % pieces)) }
        })
    })?;
    // SAFETY: the tasks have filled the buffer, whose first slice has the shape of the filters.
    unsafe {
        match dtype {
            DType::Float32 => add_slices::<f32>(&buffer, len, slices.count()),
            _ => add_slices::<f64>(&buffer, len, slices.count()),
        }
        problem.all_filters().copy_from(&partial.all_filters());
    }
    Ok(())
}

/// Adds `count` initialised slices of `len` elements to the first of them.
unsafe fn add_slices<T: Copy + std::ops::AddAssign>(buffer: &Buffer, len: usize, count: usize) {
    // SAFETY: the caller vouches for the elements.
    let all = unsafe { std::slice::from_raw_parts_mut(buffer.at(0).cast::<T>(), len * count) };
    let (total, rest) = all.split_at_mut(len);
    for slice in rest.chunks_exact(len) {
        total.iter_mut().zip(slice).for_each(|(sum, &term)| *sum += term);
    }
}

/// With channels in the lanes: a tile sums outer products of responses and interleaved patches.
unsafe fn by_tiles(problem: &Problem) -> Result<()> {
    let (dtype, lanes) = (problem.dtype(), loops::lanes(problem.dtype()));
    let (rows, channels) = (problem.rows(), problem.channels());
    let blocks = Blocks::new(problem.responses.extents(), DEPTH);
    let unfolding = Unfolding::cheapest(problem.walks, blocks.size);
    let mut patches = Patches::interleaved(unfolding, blocks.size, channels, dtype)?;

    let taps = patches.taps();
    let mut in_order = taps.clone();
    in_order.sort_unstable();
    let starts = cover(in_order.into_iter(), channels, lanes);
    let columns = Columns::new(starts.iter().copied().zip((0..).step_by(lanes)));
    let (sum_stride, factor_stride) =
        (skewed(starts.len() * lanes, dtype), skewed(blocks.positions(), dtype));
    let sums = Buffer::zeroed(rows * sum_stride, dtype)?;
    let factors = Buffer::new(rows * factor_stride, dtype)?;
    let mut offsets = Vec::new();
    for block in blocks.iter() {
        let (extents, step) = (size_of_block(&block), patches.strides[4]);
        offsets.clear();
        patches
            .rows(extents)
            .for_each(|row| offsets.extend((0..extents[3]).map(|at| row + at * step)));
        let responses = problem.responses.block(&block);
        let [_, image, depth, down, across] = row_major(responses.swapped().shape);
        let product = Product {
            dtype,
            rows,
            factors: factors.at(0),
            factor_strides: [factor_stride, 1],
            terms: patches.buffer.at(0),
            offsets: &offsets,
            columns: &columns,
            sums: sums.at(0),
            sum_stride,
            start: Start::Sums,
        };
        // SAFETY: the buffers have room for the block, and each vector starts at a term of it.
        unsafe {
            patches.fill(&problem.images, &block);
            factors
                .view(0, responses.shape, [image, factor_stride, depth, down, across])
                .copy_from(&responses);
            product.run();
        }
    }
    for (index, tap) in taps.into_iter().enumerate() {
        let vector = starts.partition_point(|&start| start <= tap) - 1;
        let filters = problem.filters.tap(index);
        let position = vector * lanes + tap - starts[vector];
        // SAFETY: the vectors that cover the channels of a tap are neighbours among the sums.
        unsafe { filters.copy_from(&sums.view(position, filters.shape, [sum_stride, 1, 0, 0, 0])) };
    }
    Ok(())
}

/// With places in the lanes, for groups whose channels are too few to fill them.
unsafe fn by_dots(problem: &Problem) -> Result<()> {
    let (dtype, lanes) = (problem.dtype(), loops::lanes(problem.dtype()));
    let (rows, channels) = (problem.rows(), problem.channels());
    let Planes { unfolding, blocks, groups } = Planes::new(problem, rows, channels);
    let mut patches = Patches::planar(unfolding, blocks.size, groups * channels, dtype)?;
    let offsets = direct::offsets(&patches, channels, false);
    let mut strides = patches.strides;
    strides[1] = skewed(blocks.size[0] * strides[0] + lanes, dtype);
    let mut factors = Buffer::new(groups * rows * strides[1], dtype)?;
    let group_len = rows * offsets.len();
    let sums = Buffer::zeroed(problem.groups * group_len, dtype)?;
    let (size, mut extents, mut starts) = (Piece { groups, rows, channels }, [0; 4], Vec::new());
    for block in blocks.iter() {
        if extents != size_of_block(&block) {
            extents = size_of_block(&block);
            starts = cover(patches.rows(extents), extents[3], lanes);
            // The lanes that fall between the places must add nothing.
            factors.clear(groups * rows * strides[1]);
        }
        for index in 0..problem.count_of(size) {
            let piece = problem.piece(size, index);
            let responses = piece.responses.block(&block);
            // SAFETY: the buffers have room for the block, and for a vector from any of its places.
            unsafe {
                patches.fill(&piece.images, &block);
                factors.view(0, responses.shape, strides).copy_from(&responses);
                for group in 0..piece.groups {
                    let dots = Dots {
                        dtype,
                        rows,
                        factors: factors.at(group * rows * strides[1]),
                        factor_stride: strides[1],
                        terms: patches.buffer.at(group * channels * patches.strides[1]),
                        offsets: &offsets,
                        starts: &starts,
                        sums: sums.at((index * groups + group) * group_len),
                    };
                    dots.run();
                }
            }
        }
    }
    let filters = problem.all_filters();
    // SAFETY: the sums are the filters, in row-major order.
    unsafe { filters.copy_from(&sums.view(0, filters.shape, row_major(filters.shape))) };
    Ok(())
}
