//! Walks one task in blocks that fit the caches, and readies each block for the engine.

use std::{cell::Cell, ops::Range};

use arrax_base::Result;

use super::{
    blocked::Job,
    matrix::{Matrix, Product, blocks, share},
    pack::Panels,
    plan::{DEPTH_UNIT, Method},
    tile,
};
use crate::memory::{CACHE_LINE, Scratch};

thread_local! {
    /// Each thread keeps its working memory, a few megabytes at most, and so keeps it in its cache.
    static MEMORY: Cell<Option<(Scratch<u8>, usize)>> = const { Cell::new(None) };
}

/// One task: the same rows and columns of some products, and the memory to work on them.
///
/// The unsafe methods take valid products that the job's plan was made for, or parts of them.
pub(super) struct Worker<'a> {
    job: Job<'a>,
    rows: Range<usize>,
    columns: Range<usize>,
    left: Buffers,
    right: Buffers,
    /// Room for the staged output, and for one more output each time that the depth is halved.
    spare: *mut u8,
}

/// Room for a block of one side at each step of its way to the engine.
#[derive(Clone, Copy)]
struct Buffers {
    loaded: *mut u8,
    packed: *mut u8,
}

impl<'a> Worker<'a> {
    /// Finds memory for a task on products up to `depth` deep, and does its `work`.
    pub fn with(
        job: Job<'a>,
        rows: Range<usize>,
        columns: Range<usize>,
        depth: usize,
        work: impl FnOnce(&Self),
    ) -> Result<()> {
        let Job { plan, format, engine, .. } = job;
        let (parts, size) = (format.parts(), format.loaded_size());
        // The bytes for one row on the left or one column on the right.
        let line = (plan.block_depth * size).next_multiple_of(CACHE_LINE);
        let left = plan.block_rows.unwrap_or(0) * line;
        let right = (columns.len() * parts + engine.panel_width()) * line;
        let loaded = usize::from(format.narrow || parts > 1);
        let halvings = depth.div_ceil(plan.run_depth()).next_power_of_two().ilog2() as usize;
        let spare = (usize::from(plan.staged) + halvings) * rows.len() * columns.len() * size;
        let bytes = (1 + loaded) * (left + right) + spare;

        let kept = MEMORY.try_with(Cell::take).ok().flatten().filter(|&(_, kept)| kept >= bytes);
        let memory = kept.map_or_else(|| Scratch::new(bytes).map(|memory| (memory, bytes)), Ok)?;
        let mut next = memory.0.as_ptr();
        let mut carve = |bytes| {
            next = next.wrapping_add(bytes);
            next.wrapping_sub(bytes)
        };
        let right = Buffers { packed: carve(right), loaded: carve(loaded * right) };
        let left = Buffers { packed: carve(left), loaded: carve(loaded * left) };
        work(&Self { job, rows, columns, left, right, spare: carve(spare) });
        // A thread that is ending keeps nothing.
        _ = MEMORY.try_with(|kept| kept.set(Some(memory)));
        Ok(())
    }

    fn part_of(&self, product: Product) -> Product {
        product.rows(self.rows.clone()).columns(self.columns.clone())
    }

    /// Computes this task's part of a product.
    pub unsafe fn compute(&self, product: Product) {
        let product = self.part_of(product);
        // SAFETY: the product is valid, and there is room to stage it if the plan says so.
        unsafe {
            if !self.job.plan.staged {
                return self.sum(product, self.spare);
            }
            let (out, spare) = self.take_output(self.spare);
            self.sum(Product { out, ..product }, spare);
            (self.job.format.store)(out, product.out);
        }
    }

    /// The same, into an output of loaded elements in dense rows.
    pub unsafe fn compute_loaded(&self, product: Product) {
        // SAFETY: the product is valid.
        unsafe { self.sum(self.part_of(product), self.spare) }
    }

    /// An output at the start of `spare`, and the room that is left.
    fn take_output(&self, spare: *mut u8) -> (Matrix, *mut u8) {
        let size = self.job.format.loaded_size();
        let out = Matrix::dense(spare, self.rows.len(), self.columns.len(), size);
        (out, out.at(out.rows, 0))
    }

    /// Computes a product into dense rows of loaded elements.
    unsafe fn sum(&self, product: Product, spare: *mut u8) {
        let (Job { plan, engine, .. }, depth) = (self.job, product.depth());
        // SAFETY: each step takes a part of the product, and `spare` has room for every halving.
        unsafe {
            if depth <= plan.block_depth {
                self.block(&product, false);
            } else if depth <= plan.run_depth() {
                let count = depth.div_ceil(plan.block_depth);
                for index in 0..count {
                    self.block(&product.terms(share(depth, DEPTH_UNIT, count, index)), index > 0);
                }
            } else {
                let half = |index| product.terms(share(depth, DEPTH_UNIT, 2, index));
                self.sum(half(0), spare);
                let (out, spare) = self.take_output(spare);
                self.sum(Product { out, ..half(1) }, spare);
                engine.add(&self.job.as_lanes(product.out), &self.job.as_lanes(out));
            }
        }
    }

    /// Computes a product no deeper than a block, or adds it to the output.
    unsafe fn block(&self, product: &Product, accumulate: bool) {
        let Job { plan, engine, .. } = self.job;
        let out = self.job.as_lanes(product.out);
        // SAFETY: the buffers have room for a block, and each side is put as its method needs it.
        unsafe {
            let bands = blocks(out.rows, plan.block_rows.unwrap_or(out.rows))
                .map(|rows| (self.load_left(product.left.rows(rows.clone())), out.rows(rows)));
            match plan.method {
                Method::Tiles { pack_right } => {
                    let right = self.panels(self.load_right(product.right), pack_right);
                    bands.for_each(|(left, out)| engine.tiles(&left, &right, &out, accumulate));
                }
                Method::Rows => {
                    let right = self.load_right(product.right);
                    for (left, out) in bands {
                        self.by_rows(&Product { left, right, out }, accumulate);
                    }
                }
                Method::Dots if self.job.format.parts() > 1 => {
                    let columns = self.with_rows_of_parts(product.right.transposed(), self.right);
                    for (left, out) in bands {
                        let right = columns.transposed();
                        engine.complex_dots(&Product { left, right, out }, accumulate);
                    }
                }
                Method::Dots => {
                    let columns = self.load_right(product.right).transposed();
                    let right = self.with_dense_rows(columns, self.right).transposed();
                    for (left, out) in bands {
                        engine.dots(&Product { left, right, out }, accumulate);
                    }
                }
                Method::Parts => self.block_by_parts(product, accumulate),
            }
        }
    }

    /// Computes a product of lanes with one or two rows, and dense rows on the right.
    unsafe fn by_rows(&self, product: &Product, accumulate: bool) {
        let (engine, columns) = (self.job.engine, product.out.columns);
        let whole = columns & !(engine.lanes() - 1);
        let Product { left, right, out } = product.columns(whole..columns);
        // SAFETY: the two calls share out the columns, and the first gets whole vectors.
        unsafe {
            if whole > 0 {
                engine.rows(&product.columns(0..whole), accumulate);
            }
            if whole < columns {
                engine.tiles(&left, &self.panels(right, false), &out, accumulate);
            }
        }
    }

    /// Computes each complex row `(x + iy) · right` as `x · right + i (y · right)`.
    unsafe fn block_by_parts(&self, product: &Product, accumulate: bool) {
        let job @ Job { format, engine, .. } = self.job;
        let rotate = format.rotate.expect("only complex products are planned by parts");
        let lines = Matrix::dense(self.right.loaded, 3, product.out.columns, format.loaded_size());
        let [by_real, by_imaginary, rotated] = [0, 1, 2].map(|line| lines.rows(line..line + 1));
        // SAFETY: the right side has dense rows, so its buffer, of 8 rows or more, is free.
        unsafe {
            let (right, both) = (job.as_lanes(product.right), job.as_lanes(lines.rows(0..2)));
            for row in 0..product.out.rows {
                let Product { left, out, .. } = product.rows(row..row + 1);
                let parts = Matrix { rows: 2, row_step: format.lane.size() as isize, ..left };
                self.by_rows(&Product { left: parts, right, out: both }, false);
                rotate(by_imaginary, if accumulate { rotated } else { out });
                if accumulate {
                    engine.add(&job.as_lanes(by_real), &job.as_lanes(rotated));
                }
                engine.add(&job.as_lanes(out), &job.as_lanes(by_real));
            }
        }
    }

    /// A block of the left side as lanes. A complex element is two columns.
    unsafe fn load_left(&self, mut block: Matrix) -> Matrix {
        let Job { plan, format, .. } = self.job;
        // SAFETY: a plan that copies the left side has room for it.
        unsafe {
            if format.has_rows_of_lanes(&block) {
                return self.job.as_lanes(block);
            } else if format.parts() > 1 {
                return self.with_rows_of_parts(block, self.left);
            } else if format.narrow {
                block = self.widen(block, self.left);
            }
            if plan.pack_left { self.with_dense_rows(block, self.left) } else { block }
        }
    }

    /// A complex block as dense rows of lanes, which is a copy if its own rows are not dense.
    unsafe fn with_rows_of_parts(&self, block: Matrix, buffers: Buffers) -> Matrix {
        let format = self.job.format;
        if format.has_rows_of_lanes(&block) {
            return self.job.as_lanes(block);
        }
        let copy = Matrix::dense(buffers.loaded, block.rows, block.columns, format.loaded_size());
        // SAFETY: the buffer has room for a block.
        unsafe { (format.load)(block, copy) };
        self.job.as_lanes(copy)
    }

    /// A block of the right side as lanes.
    ///
    /// A complex row `z` becomes the rows `z` and `iz`, which meet the real and the imaginary part
    /// on the left. So a real product gives the complex one, with no multiplication wasted.
    unsafe fn load_right(&self, block: Matrix) -> Matrix {
        let format = self.job.format;
        // SAFETY: the buffer has room for a block of lanes.
        unsafe {
            if let Some(rotate) = format.rotate {
                let both = Matrix::dense(
                    self.right.loaded,
                    2 * block.rows,
                    block.columns,
                    format.loaded_size(),
                );
                let even = Matrix { rows: block.rows, row_step: 2 * both.row_step, ..both };
                (format.load)(block, even);
                rotate(even, Matrix { start: both.at(1, 0), ..even });
                self.job.as_lanes(both)
            } else if format.narrow {
                self.widen(block, self.right)
            } else {
                block
            }
        }
    }

    /// Converts narrow elements to lanes, and keeps their order in memory.
    unsafe fn widen(&self, block: Matrix, buffers: Buffers) -> Matrix {
        let dense = |rows, columns| {
            Matrix::dense(buffers.loaded, rows, columns, self.job.format.lane.size())
        };
        let wide = match block.is_column_major() {
            true => dense(block.columns, block.rows).transposed(),
            false => dense(block.rows, block.columns),
        };
        // SAFETY: the buffer has room for a block of lanes.
        unsafe { (self.job.format.load)(block, wide) };
        wide
    }

    /// A block of lanes, or a copy of it if its rows are not dense.
    unsafe fn with_dense_rows(&self, block: Matrix, buffers: Buffers) -> Matrix {
        let (engine, size) = (self.job.engine, self.job.format.lane.size());
        if block.has_dense_rows(size) {
            return block;
        }
        let row_step = (block.columns * size).next_multiple_of(CACHE_LINE) as isize;
        let copy = Matrix { start: buffers.packed, row_step, column_step: size as isize, ..block };
        // SAFETY: the buffer has room for rows of whole cache lines, and so of whole vectors.
        unsafe { engine.pack(&block, Panels::side_by_side(&copy, engine.panel_width())) };
        copy
    }

    /// Cuts a block of lanes into panels. Unless it has dense rows, it must be packed.
    unsafe fn panels(&self, block: Matrix, pack: bool) -> tile::Right {
        let (engine, size) = (self.job.engine, self.job.format.lane.size());
        // SAFETY: the buffer has room for the block, padded to whole panels.
        unsafe { tile::Right::of(engine, block, size, self.right.packed, pack) }
    }
}
