//! Responses as matrix products, for layers with many filters.
//!
//! Each term of a filter gets a dense row of what it reads at the places of a block. Making those
//! rows is repaid by tiles that stream through them, and by vectors with no halo to skip.

use std::ops::Range;

use arrax_base::Result;
use fearless_simd::{Select, Simd, SimdMask};

use super::{
    direct::{make_filters_dense, offsets},
    patches::{Patches, Unfolding},
    problem::{Piece, Problem},
};
use crate::{
    image::{
        block::{Block, Blocks, even_part, parts, size_of_block},
        in_runs, runs_for, threads_for,
        volume::{Buffer, Volume, row_major, skewed},
    },
    isa::vectorized,
    matmul::{Matrix, Panels, Tiler, load, store},
};

/// The most terms that a tile sums at once.
const DEPTH: usize = 208;
/// The bytes of the rows of terms, which stay in the second-level cache.
const PANEL_BYTES: usize = 256 << 10;
/// The most places in a block.
const PLACES: usize = 1024;
/// Filters with channels last have a run of terms for each tap, which must be this long.
const LEAST_RUN: usize = 48;
/// The filters that repay unfolding. With one tap that is a plain copy, which fewer repay.
const LEAST_ROWS: usize = 48;

pub(super) fn suits(problem: &Problem) -> bool {
    let has_runs = problem.has_dense_filters() || problem.channels() >= LEAST_RUN;
    let least_rows = if problem.taps() == 1 { LEAST_ROWS / 4 } else { LEAST_ROWS };
    has_runs && problem.rows() >= least_rows
}

/// Finds the responses.
///
/// # Safety
///
/// The problem must be valid.
pub(super) unsafe fn run(problem: &Problem) -> Result<()> {
    let (mut problem, tiler) = (problem.flattened(), Tiler::new(problem.dtype()));
    // SAFETY: the filters are readable.
    let _copy = unsafe { make_filters_dense(&mut problem)? };
    let run = if problem.has_dense_filters() { problem.taps() } else { 1 };
    let channels = even_part(problem.channels(), DEPTH / run, 1);
    let depth = even_part(channels * run, DEPTH, 1);

    // Only the channels and the depth bear on the order of the sums. The rest suits the threads.
    let (extents, threads) = (problem.responses.extents(), threads_for(problem.cycles()));
    let cut = |places: usize| {
        let mut blocks = Blocks::new(extents, places);
        blocks.size[3] = blocks.size[3].next_multiple_of(tiler.width).min(extents[3]);
        blocks
    };
    let mut places = (PANEL_BYTES / tiler.size / depth).min(PLACES);
    let mut piece = Piece { groups: 1, rows: problem.rows(), channels: problem.channels() };
    let tasks = |places, piece| cut(places).count() * problem.count_of(piece);
    while !tasks(places, piece).is_multiple_of(threads) && tasks(places, piece) < 6 * threads {
        if cut(places).positions() > piece.rows.max(2 * tiler.width) {
            places = places.min(cut(places).positions()) * 3 / 4;
        } else if piece.rows >= 48 {
            piece.rows = piece.rows.div_ceil(2);
        } else {
            break;
        }
    }
    let blocks = cut(places);
    in_runs(tasks(places, piece), runs_for(threads), &|tasks| {
        let mut worker = Worker::new(&problem, &tiler, blocks, piece.rows, [channels, depth])?;
        let pieces = problem.count_of(piece);
        tasks.into_iter().try_for_each(|task| {
            // SAFETY: each task has its own part of the responses.
            unsafe {
                worker.respond(&problem.piece(piece, task % pieces), &blocks.get(task / pieces))
            }
        })
    })
}

/// The memory of one thread.
struct Worker<'a> {
    tiler: &'a Tiler,
    blocks: Blocks,
    /// The channels that are copied at once, and the terms that are unfolded at once.
    channels: usize,
    depth: usize,
    terms: Buffer,
    /// The copy of the images, unless they are rows of terms as they lie.
    patches: Option<Patches>,
    /// For responses that are not dense rows.
    sums: Buffer,
}

impl<'a> Worker<'a> {
    fn new(
        problem: &Problem,
        tiler: &'a Tiler,
        blocks: Blocks,
        rows: usize,
        [channels, depth]: [usize; 2],
    ) -> Result<Self> {
        let (dtype, places) = (problem.dtype(), blocks.positions());
        let terms = Buffer::new(tiler.packed_bytes(depth, places) / tiler.size, dtype)?;
        let sums = Buffer::new(rows * skewed(places, dtype), dtype)?;
        Ok(Self { tiler, blocks, channels, depth, terms, patches: None, sums })
    }

    /// Finds a block of the responses of a valid piece.
    unsafe fn respond(&mut self, piece: &Problem, block: &Block) -> Result<()> {
        let (responses, dtype) = (piece.responses.block(block), piece.dtype());
        let [_, image, depth, down, across] = row_major(responses.swapped().shape);
        let strides = [image, skewed(self.blocks.positions(), dtype), depth, down, across];
        let (direct, staged) =
            (dense_rows(piece, &responses), self.sums.view(0, responses.shape, strides));
        let out = direct.or(staged.as_matrix()).expect("the sums have dense rows");
        let (tiler, panels) = (self.tiler, self.tiler.packed(self.terms.at(0), self.depth));
        // SAFETY: the buffers have room for a block, and a run of terms lies within each filter.
        unsafe {
            let mut has_sums = write_bias(piece, &out);
            let mut multiply = |start: *mut u8, columns: usize| {
                let row_step = piece.filters.steps[0];
                let filters =
                    Matrix { row_step, ..Matrix::dense(start, out.rows, columns, tiler.size) };
                tiler.multiply(&filters, panels, &out, std::mem::replace(&mut has_sums, true));
            };
            let as_they_lie = piece.is_pointwise().then(|| piece.images.block(block));
            let as_they_lie =
                as_they_lie.filter(|images| images.dtype == dtype).and_then(|x| x.as_matrix());
            let mut segments = Vec::new();
            for channels in parts(piece.channels(), self.channels) {
                let filters = piece.filters.channels(channels.clone());
                if let Some(images) = as_they_lie {
                    tiler.pack(&images.rows(channels.clone()), panels);
                    multiply(filters.start, channels.len());
                    continue;
                }
                let patches = match &mut self.patches {
                    Some(patches) => patches,
                    empty => {
                        let unfolding = Unfolding::cheapest(piece.walks, self.blocks.size);
                        empty.insert(Patches::planar(
                            unfolding,
                            self.blocks.size,
                            self.channels,
                            dtype,
                        )?)
                    }
                };
                if segments.is_empty() {
                    segments = Segment::all(patches, size_of_block(block), tiler, panels);
                }
                patches.fill(&piece.images.channels(channels.clone()), block);
                let offsets = offsets(patches, channels.len(), !piece.has_dense_filters());
                for (start, run) in runs_of(&filters, piece.has_dense_filters()) {
                    for terms in parts(run.len(), self.depth) {
                        let offsets = &offsets[run.clone()][terms.clone()];
                        vectorized!(simd => unfold(simd, &segments, offsets, tiler));
                        multiply(start.add(terms.start * tiler.size), terms.len());
                    }
                }
            }
            if direct.is_none() {
                responses.copy_from(&staged);
            }
        }
        Ok(())
    }
}

/// Responses as a matrix that tiles can write to.
fn dense_rows(problem: &Problem, responses: &Volume) -> Option<Matrix> {
    let matrix = responses.as_matrix().filter(|_| responses.dtype == problem.dtype());
    matrix.filter(|matrix| matrix.has_dense_rows(responses.dtype.size()))
}

/// Fills each row of a writable matrix with its bias, unless those are all zero.
unsafe fn write_bias(piece: &Problem, out: &Matrix) -> bool {
    let size = piece.dtype().size();
    // SAFETY: the bias has an element for each row.
    unsafe {
        let bytes = std::slice::from_raw_parts(piece.bias, out.rows * size);
        let has_bias = bytes.iter().any(|&byte| byte != 0);
        if has_bias {
            let start = piece.bias.cast_mut();
            out.copy_from(&Matrix { start, row_step: size as isize, column_step: 0, ..*out }, size);
        }
        has_bias
    }
}

/// Where each run of neighbouring terms starts in the first filter, and their numbers.
fn runs_of(filters: &Volume, is_dense: bool) -> impl Iterator<Item = (*mut u8, Range<usize>)> {
    let [_, channels, depth, rows, columns] = filters.shape;
    let taps = depth * rows * columns;
    let (count, len) = if is_dense { (1, channels * taps) } else { (taps, channels) };
    (0..count).map(move |tap| (filters.tap(tap).start, tap * len..(tap + 1) * len))
}

/// The lanes of a vector of the panels, from one on, that come from one row of the patches.
struct Segment {
    /// Where the first lane would be read, and where it is written, for the first term.
    from: *const u8,
    to: *mut u8,
    /// The bytes of the vector that earlier rows have filled.
    kept: usize,
}

impl Segment {
    /// The segments of a block, in order.
    fn all(patches: &Patches, size: [usize; 4], tiler: &Tiler, panels: Panels) -> Vec<Self> {
        let (mut segments, mut last_skew) = (Vec::new(), 0);
        for (row, first) in patches.rows(size).zip((0..).step_by(size[3])) {
            // The patches have gaps and the panels have none, so no position precedes its place.
            let skew = row - first;
            for vector in first / tiler.lanes..(first + size[3]).div_ceil(tiler.lanes) {
                let place = vector * tiler.lanes;
                if place >= first || skew != last_skew {
                    let to = panels.skip(place / tiler.width).start;
                    segments.push(Self {
                        from: patches.buffer.at(place + skew),
                        to: to.wrapping_add(place % tiler.width * tiler.size),
                        kept: first.saturating_sub(place) * tiler.size,
                    });
                }
            }
            last_skew = skew;
        }
        segments
    }
}

/// Fills a row of the panels for each offset into the patches, which must both be valid.
#[inline(always)]
unsafe fn unfold<S: Simd>(simd: S, segments: &[Segment], offsets: &[usize], tiler: &Tiler) {
    let (size, row_bytes) = (tiler.size, tiler.width * tiler.size);
    for &Segment { from, mut to, kept } in segments {
        let is_fresh = S::mask32s::from_bitmask(simd, u64::MAX << (kept / 4));
        for &offset in offsets {
            // SAFETY: a vector can be read from any position, and the panels hold whole vectors.
            unsafe {
                let mut terms: S::u32s = load(simd, from.add(offset * size).cast());
                if kept > 0 {
                    terms = is_fresh.select(terms, load(simd, to.cast()));
                }
                store(terms, to.cast());
                to = to.wrapping_add(row_bytes);
            }
        }
    }
}
