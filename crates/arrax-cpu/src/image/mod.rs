//! Kernels over stacks of images.
//!
//! They cut their work into [blocks](block), and copy each block to a buffer in the layout and the
//! dtype that their loops want. So any strides will do, and scratch memory is the size of a cache.

mod block;
pub(crate) mod convolution;
mod copy;
pub(crate) mod detection;
pub(crate) mod pooling;
mod volume;

use std::{ops::Range, sync::OnceLock};

use arrax_base::Result;

use crate::pool;

/// The cycles of work from which threads repay their waking.
const WORTH_THREADS: f64 = 30e3;

/// The threads to plan for, given an estimate of the cycles that one would take.
fn threads_for(cycles: f64) -> usize {
    if cycles < WORTH_THREADS { 1 } else { pool::thread_count() }
}

/// Cuts `0..count` into at most `runs` even ranges, and does them on any threads.
fn in_runs(
    count: usize,
    runs: usize,
    task: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    let (runs, failure) = (runs.min(count), OnceLock::new());
    pool::for_each(runs, &|run| {
        if let Err(error) = task(count * run / runs..count * (run + 1) / runs) {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// A few runs for each thread, so that one which is held up delays the rest little.
fn runs_for(threads: usize) -> usize {
    if threads == 1 { 1 } else { 4 * threads }
}
