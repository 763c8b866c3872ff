//! Follows a plan: deals out the tasks of a batch to the threads.

use std::{ops::Range, sync::OnceLock};

use arrax_base::Result;

use super::{
    batch::Batch,
    engine::Engine,
    format::Format,
    matrix::{Matrix, Product, share},
    plan::{DEPTH_UNIT, Grid, Plan, ROW_UNIT},
    worker::Worker,
};
use crate::{
    memory::{CACHE_LINE, Scratch},
    pool,
};

/// Computes a batch.
///
/// # Safety
///
/// The products must be valid, with elements of that format, and the engine must be for its lanes.
pub(super) unsafe fn multiply(
    mut batch: Batch,
    format: &Format,
    engine: &dyn Engine,
    threads: usize,
) -> Result<()> {
    let plan = Plan::new(&mut batch, format, engine);
    let (job, count) = (Job { plan: &plan, format, engine, threads }, batch.len());
    // SAFETY: the caller vouches for the products, and each task has its own part of the output.
    unsafe {
        if plan.slices > 1 {
            return batch.products(0..count).try_for_each(|product| job.in_slices(product));
        }
        job.deal(&batch.first, count, &|worker, group| {
            batch.products(group).for_each(|product| worker.compute(product));
        })
    }
}

/// What all the tasks of a batch have in common.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub plan: &'a Plan,
    pub format: &'a Format,
    pub engine: &'a dyn Engine,
    threads: usize,
}

impl Job<'_> {
    /// Runs tasks that cover `count` products no larger than `model`.
    fn deal(
        self,
        model: &Product,
        count: usize,
        task: &(dyn Fn(&Worker<'_>, Range<usize>) + Sync),
    ) -> Result<()> {
        let Grid { groups, bands, stripes, parallel } =
            self.plan.grid(model, count, self.format.loaded_size(), self.threads);
        let failure = OnceLock::new();
        let run = |index: usize| {
            let rows = share(model.out.rows, ROW_UNIT, bands, index % bands);
            let stripe = index / bands % stripes;
            let columns = share(model.out.columns, self.plan.column_unit, stripes, stripe);
            let group = share(count, 1, groups, index / bands / stripes);
            let done =
                Worker::with(self, rows, columns, model.depth(), |worker| task(worker, group));
            if let Err(error) = done {
                failure.get_or_init(|| error);
            }
        };
        let tasks = groups * bands * stripes;
        if parallel {
            pool::for_each(tasks, &run)
        } else {
            (0..tasks).for_each(run)
        }
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Computes a valid product whose output is too small to share, by sharing its depth.
    unsafe fn in_slices(self, product: Product) -> Result<()> {
        let (Matrix { rows, columns, .. }, size) = (product.out, self.format.loaded_size());
        let slices = self.plan.slices;
        let bytes = (rows * columns * size).next_multiple_of(CACHE_LINE);
        let memory = Scratch::<u8>::new(slices * bytes)?;
        let first = Product { out: Matrix::dense(memory.as_ptr(), rows, columns, size), ..product };
        let slice = |index| {
            let terms = share(product.depth(), DEPTH_UNIT, slices, index);
            first.advanced([0, 0, bytes as isize], index).terms(terms)
        };
        let sums = |index| self.as_lanes(slice(index).out);
        // SAFETY: each slice has its own output in `memory`, all written before any is read.
        unsafe {
            self.deal(&slice(0), slices, &|worker, group| {
                group.for_each(|index| worker.compute_loaded(slice(index)));
            })?;
            for index in (1..slices).rev() {
                self.engine.add(&sums(index / 2), &sums(index));
            }
            (self.format.store)(first.out, product.out);
        }
        Ok(())
    }

    /// Sees dense rows of loaded elements as rows of lanes.
    pub fn as_lanes(self, matrix: Matrix) -> Matrix {
        matrix.split_elements(self.format.parts(), self.format.lane.size())
    }
}
