//! Chooses how to compute a product: the method, the blocks, and the tasks for the threads.
//!
//! The order of the terms in a sum follows from the method, the depth of the blocks and the
//! slices, and none of those depends on the threads. The [`Grid`] does, but it only deals out
//! whole register tiles.

use super::{
    batch::Batch,
    dot,
    engine::Engine,
    format::Format,
    matrix::{Matrix, Product},
    tile,
};

/// Bands of rows are cut at multiples of this, so that no cut changes the tile that a row is in.
pub(super) const ROW_UNIT: usize = 12;
const _: () =
    assert!(ROW_UNIT.is_multiple_of(tile::HEIGHT) && ROW_UNIT.is_multiple_of(dot::HEIGHT));

/// The bytes of output that a task may have to hold apart.
const STAGED_BYTES: usize = 1 << 20;
/// The columns up to which dot products are considered.
const MAX_DOT_COLUMNS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Register tiles, on a packed right side or on one that is read where it lies.
    Tiles { pack_right: bool },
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
    /// The most rows of the left side that are copied at once.
    pub block_rows: usize,
    /// The most terms that are summed in registers.
    pub block_depth: usize,
    /// The most columns that a task takes.
    pub block_columns: usize,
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
        let product = &batch.first;
        let Product { left, right, out } = product;
        let (size, parts, depth) = (format.loaded_size(), format.parts(), product.depth());
        let panel_width = engine.panel_width().div_ceil(parts);
        let right_bytes = (depth * out.columns).saturating_mul(size);

        let in_place = format.has_rows_of_lanes(right) && parts == 1;
        let (method, block_depth) = if by_dots {
            let bytes = if out.columns <= 2 { 16384 } else { 4096 };
            (Method::Dots, bytes / size)
        } else if in_place && right_bytes <= 16384 {
            (Method::Tiles { pack_right: false }, 1536 / size)
        } else if in_place && out.rows <= 12 {
            // Too few rows to repay packing. Shallow blocks read the right side nearly in order.
            (
                Method::Tiles { pack_right: false },
                16.max(8192 / (out.columns * size)).min(256).next_multiple_of(16),
            )
        } else {
            (Method::Tiles { pack_right: true }, 1536 / size)
        };
        let block_depth = block_depth.min(depth).max(1);
        let (column_unit, block_columns) = match method {
            Method::Dots => (out.columns, out.columns),
            Method::Tiles { .. } => {
                let bytes = if engine.panel_width() * format.lane.size() > 64 {
                    512 << 10
                } else {
                    256 << 10
                };
                let columns = (bytes / (block_depth * size * parts)).min(4096);
                (panel_width, columns.next_multiple_of(panel_width))
            }
        };
        let pack_left =
            by_dots || out.columns > 2 * panel_width && left.rows * depth * size > 16384;
        let copies_left =
            !format.has_rows_of_lanes(left) && (pack_left || format.narrow || parts > 1);
        let block_rows = if copies_left {
            ((64 << 10) / (block_depth * size)).next_multiple_of(ROW_UNIT).min(out.rows)
        } else {
            usize::MAX
        };

        let cycles = cycles + costs.traffic(product);
        let area = out.rows * out.columns;
        let slices = if batch.len() < 4 && depth >= 1024 {
            let by_shape = depth / (2 * out.rows.max(out.columns)).max(512);
            let by_memory = 4 * STAGED_BYTES / (area * size);
            1 << by_shape.min(by_memory).min((cycles / 30000 as f32) as usize).clamp(1, 64).ilog2()
        } else {
            1
        };
        let staged = !format.has_rows_of_lanes(out);
        Self {
            method,
            pack_left,
            staged,
            block_rows,
            block_depth,
            block_columns,
            column_unit,
            slices,
            cycles,
        }
    }

    /// The most terms whose blocks are added up in order. Deeper sums are halved.
    pub fn run_depth(&self) -> usize {
        self.block_depth * 64
    }

    /// Deals out `count` products, or slices of one.
    pub fn grid(&self, product: &Product, count: usize, size: usize, threads: usize) -> Grid {
        let Matrix { rows, columns, .. } = product.out;
        let mut stripes = columns.div_ceil(self.block_columns);
        let mut bands = 1;
        if self.staged || product.depth() > self.run_depth() {
            let bytes = rows * columns.min(self.block_columns) * size;
            bands = bytes.div_ceil(STAGED_BYTES).min(rows.div_ceil(ROW_UNIT));
        }
        let cycles = self.cycles / self.slices as f32 * count as f32;
        let worth = (cycles / 10000 as f32) as usize;
        if threads == 1 || worth < 2 {
            return Grid { groups: 1, bands, stripes, parallel: false };
        }
        // Long jobs get several tasks for each thread, so that a slow thread is helped.
        let rounds = ((cycles / 1000000 as f32) as usize / threads).clamp(1, 8);
        let wanted = worth.min(threads * rounds);
        let uneven = |tasks: usize| {
            tasks < wanted
                || tasks < 8 * wanted.min(threads) && !tasks.is_multiple_of(wanted.min(threads))
        };
        while uneven(count * bands * stripes) {
            let can_band = bands < rows.div_ceil(ROW_UNIT);
            let can_stripe = stripes < columns.div_ceil(self.column_unit);
            if can_band && (!can_stripe || rows / bands * 4 >= 6 * (columns / stripes)) {
                bands += 1;
            } else if can_stripe {
                stripes += 1;
            } else {
                break;
            }
        }
        Grid { groups: count.min(worth).min(16 * threads), bands, stripes, parallel: true }
    }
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
        let vectors =
            |lanes: usize| ((lanes + self.lanes - 1) >> self.lanes.trailing_zeros()) as f32;
        let (m, n, k) = (out.rows as f32, columns as f32, depth as f32);
        let staging = 2.0 * self.rearranging(out);

        let tiles = m * vectors(columns) * (0.5 * k + 1.0) + self.rearranging(right) + staging;
        if columns > MAX_DOT_COLUMNS || out.columns > out.rows || depth < self.lanes {
            return (tiles, false);
        }
        let copying = self.rearranging(left) + self.rearranging(&right.transposed());
        let dots = m * n * (60 as f32 * 0.01 * vectors(depth) + 3.0) + copying + staging;
        (tiles.min(dots), dots < tiles)
    }

    /// The cost of giving a matrix dense rows.
    fn rearranging(&self, matrix: &Matrix) -> f32 {
        let in_order = match self.format.narrow {
            true => !matrix.is_column_major() || matrix.columns == 1,
            false => self.format.has_rows_of_lanes(matrix),
        };
        let bytes = (matrix.rows * matrix.columns) as f32 * self.format.loaded_size() as f32;
        if in_order { 0.0 } else { bytes / 8.0 }
    }

    /// The cost of touching every element once.
    fn traffic(&self, product: &Product) -> f32 {
        let Product { left, right, out } = product;
        let elements: f32 = [left, right, out].iter().map(|m| (m.rows * m.columns) as f32).sum();
        100.0 + elements * self.format.loaded_size() as f32 / 32.0
    }
}
