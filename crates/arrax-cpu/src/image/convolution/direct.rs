//! Responses as direct sums, with neighbouring places in the lanes of a vector.
//!
//! A tile multiplies a few filters by a few vectors of places. The sums of a block lie as its
//! planar [`Patches`] do, so a vector may span rows, and what falls in the halo is dropped.

use std::ops::Range;

use arrax_base::Result;

use super::{
    loops::{self, Columns, HEIGHT, Product, Start},
    patches::{Patches, SHARINGS, Unfolding, cover},
    problem::{Piece, Problem},
};
use crate::image::{
    block::{Blocks, even_part, parts, rows_of, size_of_block},
    in_runs, runs_for, threads_for,
    volume::{Buffer, Volume, channels_last, row_major, skewed},
};

/// The terms that a tile sums at once, whose vectors fit the first-level cache.
const DEPTH: usize = 256;

/// The most filters that are applied to one copy of a block.
const ROWS: usize = 128;

/// The bytes of the patches and the sums of a block, which fit the second-level cache.
const BLOCK_BYTES: usize = 320 << 10;

/// The most places in a block, so that a thin one stays in the first level.
const PLACES: usize = 2048;

/// The most places over all the groups of a piece.
const GROUP_PLACES: usize = 2 * PLACES;

/// The groups that are copied together where they are neighbours in memory.
const INTERLEAVED_GROUPS: usize = 16;

/// The blocks of places and the layout of their planar patches.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    pub unfolding: Unfolding,
    pub blocks: Blocks,
    /// The groups in a piece.
    pub groups: usize,
}

impl Planes {
    /// The cheapest way to apply `rows` filters of a group to `channels` at a time.
    pub fn new(problem: &Problem, rows: usize, channels: usize) -> Self {
        let (dtype, lanes) = (problem.dtype(), loops::lanes(problem.dtype()));
        let is_whole = rows == problem.rows() && channels == problem.channels();
        let most_groups = if is_whole { problem.groups } else { 1 };
        let together = INTERLEAVED_GROUPS.div_ceil(channels).min(most_groups);
        let least_groups = if problem.images.has_channels_last() { together } else { 1 };
        let choice = |shares| {
            let unfolding = Unfolding::new(problem.walks, shares);
            let room = BLOCK_BYTES / dtype.size() / (channels * unfolding.sources() + rows);
            let places = (room / least_groups).clamp(4 * lanes, PLACES);
            let blocks = Blocks::new(problem.responses.extents(), places);
            let groups = room.min(GROUP_PLACES) / blocks.positions();
            let groups = even_part(most_groups, groups.max(least_groups), 1);
            let products =
                vectors(&unfolding, blocks.size, lanes) * (problem.taps() * rows.max(2)) as f64;
            let cycles =
                (unfolding.cycles(blocks.size) + products / 2.0) / blocks.positions() as f64;
            (cycles, Self { unfolding, blocks, groups })
        };
        let cheapest = SHARINGS.map(choice).into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        cheapest.expect("there are choices").1
    }
}

/// About how many vectors cover the places of a block.
fn vectors(unfolding: &Unfolding, size: [usize; 4], lanes: usize) -> f64 {
    let [images, depth, rows, columns] = size.map(|extent| extent as f64);
    let over = |positions: f64| (positions / lanes as f64).ceil();
    match unfolding.halo {
        [0, 0, 0] => over(images * depth * rows * columns),
        [.., halo] => {
            let spanning = over(rows * columns + (rows - 1.0) * halo as f64);
            images * depth * spanning.min(rows * over(columns))
        }
    }
}

/// Where each term of a filter is read, in row-major order or with channels last.
pub(super) fn offsets(patches: &Patches, channels: usize, is_interleaved: bool) -> Vec<usize> {
    let planes = (0..channels).map(|channel| channel * patches.strides[1]).collect();
    let mut axes = [planes, patches.taps()];
    axes.rotate_left(is_interleaved.into());
    axes[0].iter().flat_map(|outer| axes[1].iter().map(move |inner| outer + inner)).collect()
}

/// Finds the responses.
///
/// # Safety
///
/// The problem must be valid.
pub(super) unsafe fn run(problem: &Problem) -> Result<()> {
    let threads = threads_for(problem.cycles());
    let mut problem = *problem;
    // SAFETY: the filters are readable.
    let _copy = unsafe { make_filters_dense(&mut problem)? };
    let depth = even_part(problem.channels(), DEPTH / problem.taps(), 1);
    let rows = even_part(problem.rows(), ROWS, 1);
    let mut planes = Planes::new(&problem, rows, depth);
    let mut piece = Piece { groups: planes.groups, rows, channels: problem.channels() };
    // Only `depth` bears on the order of the sums, so the rest may be cut to suit the threads.
    loop {
        let tasks = planes.blocks.count() * problem.count_of(piece);
        if tasks.is_multiple_of(threads) || tasks >= 4 * threads {
            break;
        } else if piece.groups > 1 {
            piece.groups = piece.groups.div_ceil(2);
        } else if planes.blocks.positions() >= 256 {
            planes.blocks = Blocks::new(planes.blocks.extents, planes.blocks.positions() * 2 / 3);
        } else if piece.rows >= 4 * HEIGHT {
            piece.rows = piece.rows.div_ceil(2);
        } else {
            break;
        }
    }
    let tasks = planes.blocks.count() * problem.count_of(piece);
    // SAFETY: each task has its own part of the responses.
    in_runs(tasks, runs_for(threads), &|tasks| unsafe {
        respond(&problem, &planes, piece, depth, tasks)
    })
}

/// Unless each filter has runs of terms in the working dtype, points the problem to a copy in
/// which it does, with channels last, and returns that copy.
///
/// # Safety
///
/// The filters must be readable.
pub(super) unsafe fn make_filters_dense(problem: &mut Problem) -> Result<Option<Buffer>> {
    let (given, dtype) = (problem.filters, problem.dtype());
    let has_runs = given.is_dense_from(1) || given.has_channels_last();
    if given.dtype == dtype && given.steps[0] >= 0 && has_runs {
        return Ok(None);
    }
    let len: usize = given.shape.iter().product();
    let buffer = Buffer::new(len * problem.groups, dtype)?;
    let filters = buffer.view(0, given.shape, channels_last(given.shape));
    let copy = Problem { filters, group_step: (len * dtype.size()) as isize, ..*problem };
    // Squares of filters, which stay in the cache however they are transposed.
    let piece = Piece { groups: 1, rows: (512 / problem.taps()).max(1), channels: 64 };
    in_runs(problem.count_of(piece), threads_for((len * problem.groups) as f64), &|pieces| {
        for index in pieces {
            // SAFETY: each piece is a part of the filters, and its own part of the copy.
            unsafe {
                copy.piece(piece, index).filters.copy_from(&problem.piece(piece, index).filters)
            };
        }
        Ok(())
    })?;
    *problem = copy;
    Ok(Some(buffer))
}

/// Does some tasks, each a piece of the filters on a block, by `depth` channels at a time.
unsafe fn respond(
    problem: &Problem,
    planes: &Planes,
    size: Piece,
    depth: usize,
    tasks: Range<usize>,
) -> Result<()> {
    let (dtype, lanes, taps) = (problem.dtype(), loops::lanes(problem.dtype()), problem.taps());
    let mut patches =
        Patches::planar(planes.unfolding, planes.blocks.size, size.groups * depth, dtype)?;
    let is_interleaved = !problem.filters.is_dense_from(1);
    let last_depth = (problem.channels() - 1) % depth + 1;
    let [offsets, last_offsets] =
        [depth, last_depth].map(|len| offsets(&patches, len, is_interleaved));
    let mut strides = patches.strides;
    strides[1] = skewed(planes.blocks.size[0] * strides[0] + lanes, dtype);
    let sums = Buffer::new(size.groups * size.rows * strides[1], dtype)?;
    // Long filters are often a power of two apart, so their pieces are brought together.
    let filters = Buffer::new(size.rows * skewed(depth * taps, dtype), dtype)?;
    let mut covered: Option<([usize; 4], Columns, bool)> = None;

    let pieces = problem.count_of(size);
    for task in tasks {
        let (piece, block) = (problem.piece(size, task % pieces), planes.blocks.get(task / pieces));
        let extents = size_of_block(&block);
        let responses = piece.responses.block(&block);
        covered.take_if(|(known, ..)| *known != extents);
        let (_, columns, is_direct) = covered.get_or_insert_with(|| {
            let starts = cover(patches.rows(extents), extents[3], lanes);
            // Vectors that overlap may be stored twice, but not added twice.
            let is_thin =
                size.rows <= HEIGHT && depth == problem.channels() && responses.dtype == dtype;
            let slots = is_thin.then(|| slots_in(&responses, &patches, lanes)).flatten();
            match slots.filter(|slots| 4 * slots.len() <= 5 * starts.len()) {
                Some(slots) => (extents, Columns::new(slots), true),
                None => {
                    (extents, Columns::new(starts.into_iter().map(|start| (start, start))), false)
                }
            }
        });
        let sums = if *is_direct { responses } else { sums.view(0, responses.shape, strides) };
        for channels in parts(piece.channels(), depth) {
            let end = (piece.groups - 1) * depth + channels.end;
            // SAFETY: the images are readable.
            unsafe { patches.fill(&piece.images.channels(channels.start..end), &block) };
            for group in 0..piece.groups {
                let first_row = group * piece.rows();
                let mut factors = piece.filters_of(group).channels(channels.clone());
                if depth < piece.channels() || is_interleaved {
                    let order = if is_interleaved { channels_last } else { row_major };
                    let mut strides = order(factors.shape);
                    strides[0] = skewed(depth * taps, dtype);
                    let copy = filters.view(0, factors.shape, strides);
                    // SAFETY: the filters are readable, and the buffer has room for these.
                    unsafe { copy.copy_from(&std::mem::replace(&mut factors, copy)) };
                }
                let product = Product {
                    dtype,
                    rows: piece.rows(),
                    factors: factors.start,
                    factor_strides: [factors.steps[0] as usize / dtype.size(), 1],
                    terms: patches.buffer.at(group * depth * patches.strides[1]),
                    offsets: if channels.len() == depth { &offsets } else { &last_offsets },
                    columns,
                    sums: sums.channels(first_row..first_row + piece.rows()).start,
                    sum_stride: sums.steps[1] as usize / dtype.size(),
                    start: match channels.start {
                        0 => Start::Bias(piece.bias.wrapping_add(first_row * dtype.size())),
                        _ => Start::Sums,
                    },
                };
                // SAFETY: the rows of the filters are dense, and each vector starts at a place
                // of the block, from which the patches and the sums have room for it.
                unsafe { product.run() };
            }
        }
        if !*is_direct {
            // SAFETY: the sums hold the block, which is this task's own.
            unsafe { responses.copy_from(&sums) };
        }
    }
    Ok(())
}

/// Vectors that cover each row of a block of the responses and no more, if its rows are dense and
/// long enough: where each reads the patches, and where it is stored.
fn slots_in(responses: &Volume, patches: &Patches, lanes: usize) -> Option<Vec<(usize, usize)>> {
    let (extents, size) = (responses.extents(), responses.dtype.size());
    let last = extents[3].checked_sub(lanes)?;
    let is_plain =
        responses.steps[4] == size as isize && responses.steps.iter().all(|&step| step >= 0);
    let rows = patches
        .rows(extents)
        .zip(rows_of(extents, responses.steps.map(|step| step as usize / size)));
    let along = |(read, write): (usize, usize)| {
        (0..extents[3]).step_by(lanes).map(move |at| (read + at.min(last), write + at.min(last)))
    };
    is_plain.then(|| rows.flat_map(along).collect())
}
