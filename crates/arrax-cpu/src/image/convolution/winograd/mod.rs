//! Winograd's minimal filtering, F(4×4, 3×3), in `float32`.
//!
//! A tile of 4 by 4 responses reads a patch of 6 by 6. In the basis of 36 *points* that
//! [`transform`] leads to, the convolution of a tile is elementwise: 36 products in place of 144.
//! Over many tiles and channels, each point is a matrix product.

mod transform;

use std::ops::Range;

use arrax_base::{DType, Result};

use self::transform::{Filter, Patch, Response, Squares, Transform};
use super::{
    loops::{self, Columns, Product, Start},
    patches::{Patches, Unfolding},
    problem::{Piece, Problem, Walk},
};
use crate::image::{
    block::{Block, Blocks, even_part, parts, size_of_block},
    in_runs, threads_for,
    volume::{Buffer, Volume, skewed},
};

const DTYPE: DType = DType::Float32;

/// The side of a tile of responses.
const SIDE: usize = 4;
const POINTS: usize = 36;

/// The channels that are transformed and summed at once.
const DEPTH: usize = 80;

/// The most filters that are applied to one transform of a block.
const ROWS: usize = 160;

/// Transformed filters are kept from block to block if they have no more bytes than this.
const KEPT_BYTES: usize = 5 << 19;

/// The tiles in a block: few to stay in the cache, or many to repay the transform of the filters.
const FEW_TILES: usize = 36;
const MANY_TILES: usize = 72;

/// The channels that are copied at once on the way to a transform: a cache line of each position.
const BAND: usize = 16;

/// Whether the method applies, and saves more in products than its transforms cost.
pub(super) fn suits(problem: &Problem) -> bool {
    let [deep, down, across] = problem.walks;
    let is_plain = |walk: Walk| (walk.taps, walk.stride, walk.dilation) == (3, 1, 1);
    let applies = problem.dtype() == DTYPE && deep.taps == 1 && is_plain(down) && is_plain(across);
    if !(applies && problem.allows_shortcuts) {
        return false;
    }
    // In cycles, roughly.
    let padded = |count: usize| count.next_multiple_of(BAND) as f64;
    let (rows, channels) = (padded(problem.rows()), padded(problem.channels()));
    let tiles = tile_extents(problem).iter().product::<usize>() as f64;
    let ours = tiles * (2.5 * rows * channels + 30.0 * (rows + channels)) + 12.0 * rows * channels;
    ours * (problem.groups as f64) < problem.cycles()
}

fn tile_extents(problem: &Problem) -> [usize; 4] {
    let [images, depth, rows, columns] = problem.responses.extents();
    [images, depth, rows.div_ceil(SIDE), columns.div_ceil(SIDE)]
}

/// The places of a block of tiles, some of which may lie past the responses.
fn places_of(tiles: &Block) -> Block {
    let [images, depth, rows, columns] = tiles.clone();
    [images, depth, rows.start * SIDE..rows.end * SIDE, columns.start * SIDE..columns.end * SIDE]
}

/// A row-major matrix for each point.
struct Matrices {
    buffer: Buffer,
    row: usize,
    point: usize,
}

impl Matrices {
    /// `sets` times 36 matrices, which must be written before they are read.
    fn new(sets: usize, rows: usize, row: usize) -> Result<Self> {
        let point = skewed(rows * row, DTYPE);
        Ok(Self { buffer: Buffer::new(sets * POINTS * point, DTYPE)?, row, point })
    }

    fn at(&self, set: usize, point: usize) -> *mut u8 {
        self.buffer.at((set * POINTS + point) * self.point)
    }

    /// A square for each row, from one on.
    fn squares(&self, set: usize, row: usize, column: usize) -> Squares {
        let start = self.buffer.at(set * POINTS * self.point + row * self.row + column);
        Squares { start, strides: [self.row, 6 * self.point, self.point] }
    }
}

/// Some channels of a block of tiles, with the channels of each position as neighbours.
struct Tiles {
    patches: Patches,
}

impl Tiles {
    fn new(walks: [Walk; 3], blocks: &Blocks, channels: usize) -> Result<Self> {
        let size = size_of_block(&places_of(&blocks.get(0)));
        let patches =
            Patches::interleaved(Unfolding::new(walks, [true; 3]), size, channels, DTYPE)?;
        Ok(Self { patches })
    }

    /// Each row of the tiles of a block, with the number of its first tile.
    fn rows(&self, tiles: &Block) -> impl Iterator<Item = (Squares, usize)> {
        let ([.., down, across], size) = (self.patches.strides, size_of_block(&places_of(tiles)));
        let strides = [SIDE * across, down, across];
        let rows = self.patches.rows(size).step_by(SIDE);
        let squares = rows.map(move |row| Squares { start: self.patches.buffer.at(row), strides });
        squares.zip((0..).step_by(tiles[3].len()))
    }

    /// Transforms a block of a readable volume, a band at a time, to a row of `to` for each tile.
    unsafe fn transform<T: Transform<FROM, 6>, const FROM: usize>(
        &mut self,
        from: &Volume,
        tiles: &Block,
        to: &Matrices,
    ) {
        for channels in parts(from.shape[1], BAND) {
            // SAFETY: the caller vouches for the volume, and for rows of whole bands in `to`.
            unsafe {
                self.patches.fill(&from.channels(channels.clone()), &places_of(tiles));
                for (squares, first) in self.rows(tiles) {
                    let points = to.squares(0, first, channels.start);
                    transform::apply::<T, FROM, 6>(squares, points, tiles[3].len(), BAND, None);
                }
            }
        }
    }
}

/// The vectors of a dense row of `len` sums.
fn dense_columns(len: usize) -> Columns {
    Columns::new((0..len).step_by(loops::lanes(DTYPE)).map(|start| (start, start)))
}

/// Finds the responses.
///
/// # Safety
///
/// The problem must be valid, and one that the method [`suits`].
pub(super) unsafe fn respond(problem: &Problem) -> Result<()> {
    let (threads, panel) = (threads_for(problem.cycles()), loops::lanes(DTYPE) * loops::width());
    let rows = even_part(problem.rows(), ROWS, panel);
    let mut piece = Piece { groups: 1, rows, channels: problem.channels() };
    let is_kept = POINTS * rows * piece.channels * DTYPE.size() <= KEPT_BYTES;
    let blocks = Blocks::new(tile_extents(problem), if is_kept { FEW_TILES } else { MANY_TILES });
    let tasks = |piece| problem.count_of(piece) * blocks.count();
    while !tasks(piece).is_multiple_of(threads) && tasks(piece) < 3 * threads && piece.rows > panel
    {
        piece.rows = piece.rows.div_ceil(2).next_multiple_of(panel);
    }
    // SAFETY: each task has its own part of the responses.
    in_runs(tasks(piece), threads, &|tasks| unsafe {
        let keeps = is_kept && blocks.count().min(tasks.len()) > 1;
        respond_to(problem, &blocks, piece, keeps, tasks)
    })
}

/// Does some tasks, each a piece of the filters on a block, a *panel* of filters at a time.
unsafe fn respond_to(
    problem: &Problem,
    blocks: &Blocks,
    size: Piece,
    keeps_filters: bool,
    tasks: Range<usize>,
) -> Result<()> {
    let (lanes, depth) = (loops::lanes(DTYPE), even_part(size.channels, DEPTH, BAND));
    let width = lanes * loops::width();
    let (panels, passes) = (size.rows.div_ceil(width), size.channels.div_ceil(depth));
    let mut patches = Tiles::new(problem.walks, blocks, BAND)?;
    let results = Tiles::new([Walk::POINT; 3], blocks, width)?;
    let images = Matrices::new(1, blocks.positions(), depth.next_multiple_of(BAND))?;
    let filters = Matrices::new(if keeps_filters { panels * passes } else { 1 }, depth, width)?;
    let sums = Matrices::new(if passes > 1 { panels } else { 1 }, blocks.positions(), width)?;
    let (taps, bias) = (Buffer::zeroed(depth * 9 * width, DTYPE)?, Buffer::zeroed(width, DTYPE)?);
    let (columns, offsets) = (dense_columns(width), Vec::from_iter((0..depth).map(|k| k * width)));

    for task in tasks.clone() {
        let (piece, tiles) =
            (problem.piece(size, task / blocks.count()), blocks.get(task % blocks.count()));
        let has_filters =
            keeps_filters && task != tasks.start && !task.is_multiple_of(blocks.count());
        let mut places = places_of(&tiles);
        for (range, extent) in places.iter_mut().zip(piece.responses.extents()) {
            range.end = range.end.min(extent);
        }
        for (pass, channels) in parts(size.channels, depth).enumerate() {
            // SAFETY: each buffer has room for whole vectors of a block, a pass and a panel.
            unsafe {
                patches.transform::<Patch, 6>(
                    &piece.images.channels(channels.clone()),
                    &tiles,
                    &images,
                );
                for (panel, rows) in parts(piece.rows(), width).enumerate() {
                    let filter_set = if keeps_filters { pass * panels + panel } else { 0 };
                    let sum_set = if passes > 1 { panel } else { 0 };
                    if !has_filters {
                        let given =
                            piece.filters.narrow(0, rows.clone()).channels(channels.clone());
                        taps.view(0, given.shape, [1, 9 * width, 0, 3 * width, width])
                            .copy_from(&given);
                        let from =
                            Squares { start: taps.at(0), strides: [9 * width, 3 * width, width] };
                        let to = filters.squares(filter_set, 0, 0);
                        transform::apply::<Filter, 3, 6>(from, to, channels.len(), width, None);
                    }
                    for point in 0..POINTS {
                        let product = Product {
                            dtype: DTYPE,
                            rows: size_of_block(&tiles).iter().product(),
                            factors: images.at(0, point),
                            factor_strides: [images.row, 1],
                            terms: filters.at(filter_set, point),
                            offsets: &offsets[..channels.len()],
                            columns: &columns,
                            sums: sums.at(sum_set, point),
                            sum_stride: sums.row,
                            start: if pass == 0 { Start::Zero } else { Start::Sums },
                        };
                        product.run();
                    }
                    if pass + 1 < passes {
                        continue;
                    }
                    let bias = bias.at(0).cast::<f32>();
                    bias.copy_from_nonoverlapping(
                        piece.bias.cast::<f32>().add(rows.start),
                        rows.len(),
                    );
                    for (squares, first) in results.rows(&tiles) {
                        let from = sums.squares(sum_set, first, 0);
                        transform::apply::<Response, 6, 4>(
                            from,
                            squares,
                            tiles[3].len(),
                            rows.len(),
                            Some(bias),
                        );
                    }
                    let responses = piece.responses.channels(rows).block(&places);
                    responses.copy_from(&results.patches.buffer.view(
                        0,
                        responses.shape,
                        results.patches.strides,
                    ));
                }
            }
        }
    }
    Ok(())
}

/// The size of the pieces that [`gradient`] takes.
pub(super) fn gradient_piece(problem: &Problem) -> Piece {
    let channels = even_part(problem.channels(), DEPTH, BAND);
    Piece { groups: 1, rows: even_part(problem.rows(), ROWS, BAND), channels }
}

/// Finds the filters of one piece.
///
/// # Safety
///
/// The problem must be valid, and a piece of one that the method [`suits`].
pub(super) unsafe fn gradient(problem: &Problem) -> Result<()> {
    let (rows, channels) = (problem.rows(), problem.channels());
    let (blocks, width) =
        (Blocks::new(tile_extents(problem), MANY_TILES), channels.next_multiple_of(BAND));
    let mut patches = Tiles::new(problem.walks, &blocks, BAND)?;
    let mut tiled = Tiles::new([Walk::POINT; 3], &blocks, BAND)?;
    let images = Matrices::new(1, blocks.positions(), skewed(width, DTYPE))?;
    let responses = Matrices::new(1, blocks.positions(), skewed(rows, DTYPE))?;
    let sums = Matrices::new(1, rows, width)?;
    let columns = dense_columns(width);
    let offsets = Vec::from_iter((0..blocks.positions()).map(|tile| tile * images.row));
    // SAFETY: each buffer has room for whole vectors of a block and of the piece.
    unsafe {
        for (index, tiles) in blocks.iter().enumerate() {
            patches.transform::<Patch, 6>(&problem.images, &tiles, &images);
            tiled.transform::<Response, 4>(&problem.responses, &tiles, &responses);
            for point in 0..POINTS {
                let product = Product {
                    dtype: DTYPE,
                    rows,
                    factors: responses.at(0, point),
                    factor_strides: [1, responses.row],
                    terms: images.at(0, point),
                    offsets: &offsets[..size_of_block(&tiles).iter().product()],
                    columns: &columns,
                    sums: sums.at(0, point),
                    sum_stride: sums.row,
                    start: if index == 0 { Start::Zero } else { Start::Sums },
                };
                product.run();
            }
        }
        let taps = Buffer::new(rows * 9 * width, DTYPE)?;
        let to = Squares { start: taps.at(0), strides: [9 * width, 3 * width, width] };
        transform::apply::<Filter, 6, 3>(sums.squares(0, 0, 0), to, rows, channels, None);
        problem.filters.copy_from(&taps.view(
            0,
            problem.filters.shape,
            [9 * width, 1, 0, 3 * width, width],
        ));
    }
    Ok(())
}
