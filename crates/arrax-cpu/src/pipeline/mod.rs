//! Takes blocks of rows through all the stages of a pipeline while they are in cache.

mod rows;

use std::sync::OnceLock;

use arrax_base::{
    Layout, Result, Shape,
    kernel::{Home, Kernel, Pipeline, Place, Reduce, Stage},
};
use smallvec::SmallVec;

use self::rows::RowRoutine;
use crate::{
    Operand,
    memory::{CACHE_LINE, Scratch},
    pool,
};

/// In all the arrays of a block: enough to hide the cost of starting a stage, and few enough for L2.
const BLOCK_ELEMENTS: usize = 96 << 10;
const MAX_TASKS: usize = 64;

/// Runs [`Kernel::Pipeline`], under the contract of [`crate::run`].
pub(crate) unsafe fn pipeline(
    pipeline: &Pipeline,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    if let Some(routine) = pipeline.memo.get(|| RowRoutine::new(pipeline)) {
        // SAFETY: the contract is the same.
        return unsafe { routine.run(inputs, outputs) };
    }
    let row_len = pipeline.stages.iter().map(|stage| space(stage).iter().skip(1).product()).max();
    let arrays = (inputs.len() + outputs.len() + pipeline.locals.len()).clamp(3, 6);
    let block_len = (BLOCK_ELEMENTS / arrays).next_multiple_of(1024);
    let block_rows = (block_len / row_len.unwrap_or(1_usize).max(1)).clamp(1, pipeline.rows);
    let shapes = [block_rows, pipeline.rows % block_rows];
    let [whole, last] = shapes.map(|rows| {
        pipeline.stages.iter().map(|stage| Block::new(stage, rows)).collect::<Vec<_>>()
    });

    let mut scratch_bytes = 0;
    let mut reserve = |row_bytes: &usize| {
        let start = scratch_bytes;
        scratch_bytes += (row_bytes * block_rows).next_multiple_of(CACHE_LINE);
        start
    };
    let local_starts: Vec<_> = pipeline.locals.iter().map(&mut reserve).collect();

    let blocks = pipeline.rows.div_ceil(block_rows);
    let (tasks, failure) = (blocks.min(MAX_TASKS), OnceLock::new());
    let run_task = |task: usize| {
        let scratch = Scratch::<u128>::new(scratch_bytes / size_of::<u128>())?;
        for first_row in
            (blocks * task / tasks..blocks * (task + 1) / tasks).map(|block| block * block_rows)
        {
            let address = |place: &Place| {
                let skipped =
                    first_row as isize * place.layout.strides()[0] * place.dtype.size() as isize;
                match place.home {
                    Home::Input(position) => inputs[position].first().wrapping_offset(skipped),
                    Home::Output(position) => outputs[position].first().wrapping_offset(skipped),
                    Home::Local(position) => {
                        scratch.as_ptr().cast::<u8>().wrapping_add(local_starts[position])
                    }
                }
            };
            for block in if first_row + block_rows <= pipeline.rows { &whole } else { &last } {
                // SAFETY: these rows are this task's alone, and the scratch holds a block of each local.
                unsafe { block.run(&address) }?;
            }
        }
        Ok(())
    };
    pool::for_each(tasks, &|task| _ = run_task(task).map_err(|error| failure.set(error)));
    failure.into_inner().map_or(Ok(()), Err)
}

/// The shape that a stage evaluates its expression over.
fn space(stage: &Stage) -> &[usize] {
    match stage.kernel.as_kernel() {
        Kernel::Reduce(reduce) => reduce.shape,
        _ => stage.output.layout.shape(),
    }
}

/// A stage, cut down to a number of rows.
struct Block<'a> {
    stage: &'a Stage,
    space: Shape,
    /// Of the inputs, and then of the output.
    layouts: Vec<Layout>,
}

impl<'a> Block<'a> {
    fn new(stage: &'a Stage, rows: usize) -> Self {
        let mut space = Shape::from_slice(space(stage));
        space[0] = rows;
        let cut = |place: &Place| place.layout.clone().narrow(0, 0, rows, 1);
        let inputs = stage.inputs.iter().map(|place| cut(place).without_repeats());
        Self { stage, space, layouts: inputs.chain([cut(&stage.output)]).collect() }
    }

    unsafe fn run(&self, address: &impl Fn(&Place) -> *mut u8) -> Result<()> {
        let places = self.stage.inputs.iter().chain([&self.stage.output]);
        let operand = |(place, layout): (&Place, _)| Operand {
            data: address(place),
            dtype: place.dtype,
            layout,
        };
        let operands: SmallVec<[_; 8]> = places.zip(&self.layouts).map(operand).collect();
        let (inputs, output) = operands.split_at(self.stage.inputs.len());
        let kernel = match self.stage.kernel.as_kernel() {
            Kernel::Reduce(reduce) => Kernel::Reduce(Reduce { shape: &self.space, ..reduce }),
            other => other,
        };
        // SAFETY: the operands are some rows of those that the stage was made for.
        unsafe { crate::run(kernel, inputs, output) }
    }
}
