//! Chooses how to compute a product: the method, the blocks, and the tasks for the threads.
//!
//! The order of the terms in a sum follows from the method, the depth of the blocks and the
//! slices, and none of those depends on the threads. The [`Grid`] does, but it only deals out
//! whole register tiles, so the bits of a result do not.

use super::{
    batch::Batch,
    dot,
    engine::Engine,
    format::Format,
    matrix::{Matrix, Product, share},
    rows, tile,
};

/// Rows are cut at multiples of this, so that no cut changes the tile that a row is in.
pub(super) const ROW_UNIT: usize = 12;
const _: () =
    assert!(ROW_UNIT.is_multiple_of(tile::HEIGHT) && ROW_UNIT.is_multiple_of(dot::HEIGHT));
/// The depth is cut at multiples of this, which keeps vectors aligned.
pub(super) const DEPTH_UNIT: usize = 16;

/// A side of this many bytes stays in the first-level cache wherever it lies.
const RESIDENT_BYTES: usize = 32 << 10;
/// The bytes of the right side that a task keeps in the second-level cache.
const RIGHT_BYTES: usize = 256 << 10;
/// The same for processors with 512-bit vectors, whose caches hold a megabyte or more.
const WIDE_RIGHT_BYTES: usize = 512 << 10;
/// The bytes of the left side that are copied at once.
const LEFT_BYTES: usize = 48 << 10;
/// The bytes of output that a task may have to hold apart.
const STAGED_BYTES: usize = 1 << 20;

/// The lanes that a register tile sums before it visits the output.
const TILE_DEPTH: usize = 512;
/// The blocks that are added up in order. Deeper sums are halved, which bounds their error.
const RUN_BLOCKS: usize = 64;
/// Up to this many rows do not repay packing the right side, or twice as many if it is narrow.
const FEW_ROWS: usize = 24;
/// Beside this many rows, packing the right side again costs next to nothing.
const MANY_ROWS: usize = 768;
/// Dot products are considered for outputs of up to this many lanes in a row.
const MAX_DOT_COLUMNS: usize = 48;

/// The cycles that are worth a task, and those that are worth a slice with its own output.
const TASK_CYCLES: f32 = 4e3;
const SLICE_CYCLES: f32 = 1e4;

#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    /// Register tiles, on a packed right side or on one that is read where it lies.
    Tiles { pack_right: bool },
    /// For one or two rows, on a right side that is read where it lies.
    Rows,
    /// For a complex product of very few rows: each row is two real ones, and the right side is
    /// read where it lies.
    Parts,
    /// Dot products.
    Dots,
}

/// How each product of a batch is computed. Sizes count elements, not lanes.
#[derive(Debug)]
pub(super) struct Plan {
    pub method: Method,
    /// Whether a left side without dense rows is copied to have them.
    pub pack_left: bool,
    /// Whether sums are gathered apart and then stored, as the output cannot hold them.
    pub staged: bool,
    /// The most rows of the left side that are copied at once, if it is copied.
    pub block_rows: Option<usize>,
    /// The most terms that are summed in registers.
    pub block_depth: usize,
    /// The most columns that a task takes.
    block_columns: usize,
    /// Columns are cut at multiples of this.
    pub column_unit: usize,
    /// How many tasks share the depth, each with an output of its own.
    pub slices: usize,
    /// An estimate for one product on one thread.
    cycles: f32,
}

/// The tasks: each takes one group of a batch, and of its outputs one band and one stripe.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub groups: usize,
    pub bands: usize,
    pub stripes: usize,
    /// Whether the work is worth more than one thread.
    pub parallel: bool,
}

impl Plan {
    /// Plans a batch, and transposes its products if they are faster that way.
    pub fn new(batch: &mut Batch, format: &Format, engine: &dyn Engine) -> Self {
        let costs = Costs { format, lanes: engine.lanes() };
        let (straight, turned) = (costs.best(&batch.first), costs.best(&batch.first.transposed()));
        let (cycles, by_dots) = if turned.0 < straight.0 {
            batch.transpose();
            turned
        } else {
            straight
        };
        let product @ Product { left, out, .. } = &batch.first;
        let (size, parts) = (format.loaded_size(), format.parts());
        let cycles = cycles + costs.traffic(product);

        let (method, block_depth) = if by_dots {
            // The columns of the right side share the first-level cache with the rows going by.
            (Method::Dots, RESIDENT_BYTES / size / if out.columns <= 2 { 2 } else { 8 })
        } else {
            tiling(product, format)
        };
        let block_depth = block_depth.min(product.depth()).max(1);
        let panel_width = engine.panel_width().div_ceil(parts);
        let (column_unit, block_columns) = if by_dots {
            (out.columns, out.columns)
        } else {
            let wide = engine.lanes() * format.lane.size() >= 64;
            let bytes = if wide { WIDE_RIGHT_BYTES } else { RIGHT_BYTES };
            // A left side that is transposed again for each stripe costs more than a further cache.
            let bytes = if left.is_column_major() { 2 * bytes } else { bytes };
            // However shallow the block, a row of the output has to stay in the cache too.
            let columns = (bytes / (block_depth * parts)).min(RESIDENT_BYTES / 2) / size;
            (panel_width, columns.next_multiple_of(panel_width))
        };

        let reused = out.columns > 2 * panel_width && bytes(left, size) > RESIDENT_BYTES;
        let pack_left = by_dots || reused;
        let copied = !format.has_rows_of_lanes(left) && (pack_left || format.narrow || parts > 1);
        let block_rows = copied.then(|| {
            let line = block_depth.next_multiple_of(DEPTH_UNIT) * size;
            (LEFT_BYTES / line).next_multiple_of(ROW_UNIT).min(out.rows)
        });
        Self {
            method,
            pack_left,
            staged: !format.has_rows_of_lanes(out),
            block_rows,
            block_depth,
            block_columns,
            column_unit,
            slices: slices(batch, size, cycles),
            cycles,
        }
    }

    /// The most terms whose blocks are added up in order.
    pub fn run_depth(&self) -> usize {
        self.block_depth * RUN_BLOCKS
    }

    /// Deals out `count` products, or slices of one, whose loaded elements have `size` bytes.
    pub fn grid(&self, product: &Product, count: usize, size: usize, threads: usize) -> Grid {
        let Matrix { rows, columns, .. } = product.out;
        let (mut bands, stripes) = (1, columns.div_ceil(self.block_columns));
        let most_bands = rows.div_ceil(ROW_UNIT);
        if self.staged || product.depth() > self.run_depth() {
            let bytes = rows * columns.min(self.block_columns) * size;
            bands = bytes.div_ceil(STAGED_BYTES).min(most_bands);
        }
        let worth = (self.cycles / self.slices as f32 * count as f32 / TASK_CYCLES) as usize;
        let threads = threads.min(worth);
        if threads < 2 {
            return Grid { groups: 1, bands, stripes, parallel: false };
        }

        // Where more tasks cost nothing, each thread gets several, so that a slow one is helped.
        let plenty = (worth / 4).clamp(threads, 16 * threads);
        bands = bands.max((rows / MANY_ROWS).min(plenty / count));
        let most_stripes = columns.div_ceil(self.column_unit).min(stripes + threads - 1);
        // For each number of stripes, the bands that come nearest to a whole round of tasks.
        let candidates = (stripes..=most_stripes).flat_map(|stripes| {
            let (tasks, per_band) = (count * stripes * bands, count * stripes);
            let round = tasks.next_multiple_of(threads);
            [round / per_band, round.div_ceil(per_band)]
                .map(|bands| (bands.min(most_bands), stripes))
        });
        let duration = |&(bands, stripes): &(usize, usize)| {
            let height = share(rows, ROW_UNIT, bands, 0).len();
            let width = share(columns, self.column_unit, stripes, 0).len();
            // Each task fetches its own sides, at about the price of a few more rows and columns.
            let fetching = if self.block_rows.is_some() { 16 } else { 4 };
            (count * bands * stripes).div_ceil(threads) * (height + 6) * (width + fetching)
        };
        let (bands, stripes) = candidates.min_by_key(duration).unwrap_or((bands, stripes));
        Grid { groups: count.min(plenty), bands, stripes, parallel: true }
    }
}

fn bytes(matrix: &Matrix, size: usize) -> usize {
    (matrix.rows * matrix.columns).saturating_mul(size)
}

/// The way to compute a product by tiles, and the depth of its blocks.
fn tiling(product: &Product, format: &Format) -> (Method, usize) {
    let (Product { left, right, out }, size) = (product, format.loaded_size());
    // Transposing goes faster in shallower blocks, which have longer runs on the left.
    let transposes = left.is_column_major() || right.is_column_major();
    let full_depth = TILE_DEPTH / format.parts() / if transposes { 2 } else { 1 };
    let dense_once_loaded = match format.narrow {
        true => !right.is_column_major(),
        false => format.parts() > 1 || right.has_dense_rows(size),
    };
    let by_parts = format.parts() > 1 && out.rows <= 4 && right.has_dense_rows(size);
    let unpacked = match out.rows {
        _ if by_parts => Method::Parts,
        ..=rows::HEIGHT => Method::Rows,
        _ => Method::Tiles { pack_right: false },
    };
    let few_rows = if right.columns <= 64 { 2 * FEW_ROWS } else { FEW_ROWS };
    if dense_once_loaded && bytes(right, size) <= RESIDENT_BYTES {
        (unpacked, full_depth)
    } else if dense_once_loaded && out.rows <= few_rows {
        // Shallow blocks read the right side nearly in the order of memory.
        let least = if out.rows <= tile::HEIGHT { DEPTH_UNIT } else { 2 * DEPTH_UNIT };
        let depth = 2 * RESIDENT_BYTES / (out.columns * size);
        (unpacked, depth.next_multiple_of(DEPTH_UNIT).clamp(least, 64))
    } else {
        (Method::Tiles { pack_right: true }, full_depth)
    }
}

/// How many tasks should share the depth: several, if it dwarfs the output and the batch.
fn slices(batch: &Batch, size: usize, cycles: f32) -> usize {
    let (out, depth) = (&batch.first.out, batch.first.depth());
    if depth < 2 * TILE_DEPTH || batch.len() >= 4 {
        return 1;
    }
    let by_shape = depth / TILE_DEPTH.max(2 * out.rows.max(out.columns));
    let by_memory = 4 * STAGED_BYTES / bytes(out, size);
    let by_work = (cycles / SLICE_CYCLES) as usize;
    1 << by_shape.min(by_memory).min(by_work).clamp(1, 64).ilog2()
}

/// Rough counts of cycles, good enough to rank the methods and to size the tasks.
struct Costs<'a> {
    format: &'a Format,
    lanes: usize,
}

impl Costs<'_> {
    /// The cost of the better method, and whether that is by dot products.
    fn best(&self, product: &Product) -> (f32, bool) {
        let Product { left, right, out } = product;
        let parts = self.format.parts();
        let (columns, depth) = (out.columns * parts, product.depth() * parts);
        let vectors = |lanes: usize| ((lanes + self.lanes - 1) >> self.lanes.ilog2()) as f32;
        let (m, n, k) = (out.rows as f32, columns as f32, depth as f32);
        let staging = 2.0 * self.rearranging(out);

        // Two multiplications issue in a cycle, or somewhat fewer among the loads of dot products.
        let tiles = m * vectors(columns) * (0.5 * k + 1.0) + self.rearranging(right) + staging;
        if columns > MAX_DOT_COLUMNS || out.columns > out.rows || depth < self.lanes {
            return (tiles, false);
        }
        let copying = self.rearranging(left) + self.rearranging(&right.transposed());
        let dots = m * n * (0.6 * vectors(depth) + 3.0) + copying + staging;
        (tiles.min(dots), dots < tiles)
    }

    /// The cost of giving a matrix dense rows.
    fn rearranging(&self, matrix: &Matrix) -> f32 {
        let size = self.format.loaded_size();
        let in_order = match self.format.narrow {
            true => !matrix.is_column_major() || matrix.columns == 1,
            false => matrix.has_dense_rows(size),
        };
        if in_order { 0.0 } else { bytes(matrix, size) as f32 / 8.0 }
    }

    /// The cost of setting out and of touching every element once.
    fn traffic(&self, product: &Product) -> f32 {
        let sides = [&product.left, &product.right, &product.out];
        let cycles = |matrix| bytes(matrix, self.format.loaded_size()) as f32 / 32.0;
        100.0 + sides.into_iter().map(cycles).sum::<f32>()
    }
}
