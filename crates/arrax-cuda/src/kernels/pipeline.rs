//! Pipelines as one kernel, in which each block takes a few rows through all the stages.
//!
//! What one stage hands to the next then stays in the cache of that block's multiprocessor.

use std::ops::Range;

use arrax_base::{
    Layout, Result, Shape,
    kernel::{
        Binary, Expr, Home, Kernel, Pipeline, Place, Reduce, Reduction, Stage, StoredKernel,
        StoredReduce, Unary,
    },
};
use smallvec::SmallVec;

use super::{
    fused::{self, Work},
    row_major,
};
use crate::{
    Operand,
    session::{Session, Words},
};

/// The elements that a block takes through the stages at a time, unless one row has more.
const CHUNK_ELEMENTS: usize = 4096;
/// Each block has locals of its own, so no more are launched than a large GPU runs at once.
const MOST_BLOCKS: usize = 1024;
/// Longer rows are left to one block only if there are many, and much longer ones never.
const LONG_ROW: Range<usize> = 8 << 10..64 << 10;
const MANY_ROWS: usize = 128;
/// Half of what the driver allows a kernel.
const MOST_WORDS: usize = 2048;

fn space(stage: &Stage) -> &[usize] {
    match &stage.kernel {
        StoredKernel::Reduce(reduce) => &reduce.shape,
        _ => stage.output.layout.shape(),
    }
}

/// A pipeline with the addresses of its homes.
struct Bound<'a> {
    pipeline: &'a Pipeline,
    inputs: &'a [u64],
    outputs: &'a [u64],
    locals: Vec<u64>,
}

pub(super) fn run(
    session: &mut Session,
    pipeline: &Pipeline,
    inputs: &[u64],
    outputs: &[u64],
) -> Result<()> {
    let (rows, mut bound) = (pipeline.rows, Bound { pipeline, inputs, outputs, locals: vec![] });
    let row_lengths = pipeline.stages.iter().map(|stage| space(stage)[1..].iter().product());
    let row_length = row_lengths.max().unwrap_or(1_usize);
    if row_length <= if rows < MANY_ROWS { LONG_ROW.start } else { LONG_ROW.end } {
        // A power of two keeps each chunk as well aligned as the first.
        let chunk_rows = (1 << (CHUNK_ELEMENTS / row_length).max(1).ilog2()).min(rows);
        let (_memory, per_block) =
            bound.allocate_locals(session, chunk_rows, MOST_BLOCKS.min(rows / chunk_rows))?;
        let whole = rows - rows % chunk_rows;
        if bound.launch(session, 0..whole, chunk_rows, per_block)? {
            return match rows - whole {
                0 => Ok(()),
                rest => bound.launch(session, whole..rows, rest, per_block).map(drop),
            };
        }
    }
    let _memory = bound.allocate_locals(session, rows, 1)?;
    pipeline.stages.iter().try_for_each(|stage| {
        let inputs: Vec<_> = stage.inputs.iter().map(|place| bound.operand(place)).collect();
        super::run(session, stage.kernel.as_kernel(), &inputs, &[bound.operand(&stage.output)])
    })
}

impl Bound<'_> {
    /// Makes room for some rows of each local in each block. Gives it with the bytes for a block.
    fn allocate_locals(
        &mut self,
        session: &mut Session,
        rows: usize,
        blocks: usize,
    ) -> Result<(crate::Allocation, usize)> {
        let sizes = || self.pipeline.locals.iter().map(|row| (row * rows).next_multiple_of(128));
        let per_block: usize = sizes().sum();
        let memory = session.scratch(per_block * blocks)?;
        let place = |next: &mut u64, size| Some(std::mem::replace(next, *next + size as u64));
        self.locals = sizes().scan(memory.address(), place).collect();
        Ok((memory, per_block))
    }

    fn operand(&self, place: &Place) -> Operand {
        let address = match place.home {
            Home::Input(position) => self.inputs[position],
            Home::Output(position) => self.outputs[position],
            Home::Local(position) => self.locals[position],
        };
        Operand { address, dtype: place.dtype, layout: place.layout.clone() }
    }

    /// Runs some rows, which make whole chunks, unless the kernel would have too many parameters.
    fn launch(
        &self,
        session: &mut Session,
        rows: Range<usize>,
        chunk_rows: usize,
        per_block: usize,
    ) -> Result<bool> {
        let is_local = |place: &Place| matches!(place.home, Home::Local(_));
        let first_chunk = |place: &Place| {
            let start = if is_local(place) { 0 } else { rows.start };
            self.operand(place).view(|layout| layout.narrow(0, start, chunk_rows, 1))
        };
        // The bytes from one chunk to the next, and from one block to the next.
        let moves = |place: &Place| match is_local(place) {
            true => [0, per_block as i64],
            false => [self.operand(place).stride(0) * chunk_rows as i64, 0],
        };
        let stages = &self.pipeline.stages;
        let chunk_space = |stage| [&[chunk_rows], &space(stage)[1..]].concat().into();
        let spaces: Vec<Shape> = stages.iter().map(chunk_space).collect();

        let (chunks, mut words, mut works) = (rows.len() / chunk_rows, Words::default(), vec![]);
        words.push(chunks);
        for (stage, shape) in stages.iter().zip(&spaces) {
            let inputs: SmallVec<[_; 4]> = stage.inputs.iter().map(first_chunk).collect();
            let output = first_chunk(&stage.output);
            let bits = |input: Option<usize>| {
                let [a, b] = moves(input.map_or(&stage.output, |at| &stage.inputs[at]));
                a | b
            };
            let work = match stage.kernel.as_kernel() {
                Kernel::Reduce(own) => {
                    Work::reduce(Reduce { shape, ..own }, &inputs, &output, &bits)
                }
                Kernel::Map(expr) => Work::map(expr, &inputs, &output, &bits),
                other => unreachable!("{other:?} is no stage"),
            };
            let rounds = work.write_for_one_block(&mut words);
            words.push(rounds).extend(work.columns.iter().map(|column| column.first));

            let of_input =
                |input: Option<usize>| input.map_or([0; 2], |at| moves(&stage.inputs[at]));
            let mut all: Vec<_> = work.form.formula.inputs().map(of_input).collect();
            all.resize(work.columns.len() - 1, [0; 2]);
            all.push(moves(&stage.output));
            words.extend(all.iter().map(|pair| pair[0])).extend(all.iter().map(|pair| pair[1]));
            works.push(work);
        }
        if words.as_slice().len() > MOST_WORDS {
            return Ok(false);
        }
        let forms: Vec<_> = works.iter().map(|work| &work.form).collect();
        fused::launch(session, "Pipeline", &forms, &words, chunks.min(MOST_BLOCKS)).map(|()| true)
    }
}

/// Softmax is a pipeline of three stages: the peaks, the norms and the results.
pub(super) fn softmax(
    session: &mut Session,
    axis: usize,
    log: bool,
    input: &Operand,
    output: &Operand,
) -> Result<()> {
    // The axes before `axis` are the rows, if strides allow it, and otherwise all is one row.
    let (before, after) = output.shape().split_at(axis);
    let merged = [&[before.iter().product()], after].concat();
    let (layouts, axis) = match [input, output].map(|operand| operand.layout.reshape(&merged)) {
        [Some(input), Some(output)] => ([input, output], 1),
        _ => ([input, output].map(|operand| operand.layout.clone().insert_axis(0, 1, 0)), axis + 1),
    };
    let shape = Shape::from_slice(layouts[1].shape());
    let mut per_lane = shape.clone();
    per_lane[axis] = 1;

    let (dtype, computed) = (output.dtype, output.dtype.computed());
    let place = |home, dtype, layout: &Layout| Place { home, dtype, layout: layout.clone() };
    let logits = place(Home::Input(0), input.dtype, &layouts[0]);
    let [peaks, norms] = [0, 1].map(|at| place(Home::Local(at), computed, &row_major(&per_lane)));

    let widened = Expr::conversion(input.dtype, computed);
    let mut shifted = widened.clone();
    let (logit, peak) = (shifted.root(), shifted.input(1, computed));
    shifted.binary(Binary::Subtract, logit, peak);
    let mut exponentials = shifted.clone();
    exponentials.unary(Unary::Exp, shifted.root());
    let mut logarithm = Expr::conversion(computed, computed);
    logarithm.unary(Unary::Log, logarithm.root());
    let mut results = if log { shifted } else { exponentials.clone() };
    let (value, norm) = (results.root(), results.input(2, computed));
    let result = results.binary(if log { Binary::Subtract } else { Binary::Divide }, value, norm);
    results.cast(result, dtype);

    let fold = |function, terms, finish| {
        let (shape, reduction) = (shape.clone(), Reduction::Fold(function));
        StoredKernel::Reduce(StoredReduce { shape, terms, reduction, finish })
    };
    let stages = [
        (fold(Binary::Maximum, widened, None), peaks.clone()),
        (fold(Binary::Add, exponentials, log.then_some(logarithm)), norms.clone()),
        (StoredKernel::Map(results), place(Home::Output(0), dtype, &layouts[1])),
    ];
    let known = [logits, peaks, norms];
    let stage = |(at, (kernel, output))| Stage { kernel, inputs: known[..=at].to_vec(), output };
    let pipeline = Pipeline {
        rows: shape[0],
        locals: vec![per_lane[1..].iter().product::<usize>() * computed.size(); 2],
        stages: stages.into_iter().enumerate().map(stage).collect(),
        memo: Default::default(),
    };
    run(session, &pipeline, &[input.address], &[output.address])
}
