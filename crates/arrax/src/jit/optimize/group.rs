//! Joins neighbouring maps and reductions into pipelines that work a few rows at a time.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use arrax_base::{
    Layout, Shape,
    kernel::{Home, Op, Pipeline, Place, Stage, StoredKernel},
};

use super::{push, remap::Affine};
use crate::jit::step::{Access, Action, Buffer, Graph, Step};

/// Work on fewer elements stays in cache by itself.
const LEAST_ELEMENTS: usize = 1 << 16;
/// A longer row would not stay in cache anyway.
const LONGEST_ROW: usize = 1 << 16;
/// Threads share a pipeline by rows.
const LEAST_ROWS: usize = 16;
/// A GPU takes all the stages as the parameters of one kernel, which has little room for them.
const MOST_STAGES: usize = 48;
const MOST_GPU_STAGES: usize = 32;

pub(super) fn by_rows(graph: &mut Graph) {
    let uses = graph.uses();
    let (mut group, mut steps) = (Group::default(), Vec::new());
    let is_on_host = graph.buffers.iter().all(|buffer| buffer.device.is_host());
    let most_stages = if is_on_host { MOST_STAGES } else { MOST_GPU_STAGES };
    let mut pending = std::mem::take(&mut graph.steps).into_iter();
    while let Some(step) = pending.next() {
        // Two maps that share nothing still belong together if a step soon after takes both.
        let is_taken_with_group = pending.as_slice().iter().take(2).any(|later| {
            later.space() == step.space() && shares_buffer(later, &step) && group.is_related(later)
        });
        let belongs = is_taken_with_group || group.is_related(&step);
        if belongs && group.steps.len() < most_stages && group.try_add(&step) {
            continue;
        }
        // A small step that has nothing to do with the group may as well run before it.
        let is_small =
            step.space().is_some_and(|space| space.iter().product::<usize>() < LEAST_ELEMENTS);
        if !is_small || group.conflicts_with(&step) {
            steps.extend(std::mem::take(&mut group).finish(&graph.buffers, &uses));
        }
        if is_small || !group.try_add(&step) {
            steps.push(step);
        }
    }
    steps.extend(group.finish(&graph.buffers, &uses));
    graph.steps = steps;
}

#[derive(Default)]
struct Group {
    steps: Vec<Step>,
    /// For each way to count rows that suits every step, the steps with those rows as one axis.
    ways: Vec<Vec<Step>>,
}

impl Group {
    fn is_related(&self, step: &Step) -> bool {
        self.steps.iter().any(|member| shares_buffer(member, step))
    }

    fn try_add(&mut self, step: &Step) -> bool {
        let ways: Vec<Vec<Step>> = if self.steps.is_empty() {
            let is_large =
                step.space().is_some_and(|space| space.iter().product::<usize>() >= LEAST_ELEMENTS);
            row_forms(step).filter(|_| is_large).map(|form| vec![form]).collect()
        } else {
            let extended = |way: &Vec<Step>| {
                let form = row_forms(step).find(|form| rows(form) == rows(&way[0]))?;
                Some([&way[..], &[form]].concat())
            };
            self.ways.iter().filter_map(extended).collect()
        };
        let ways: Vec<_> = ways.into_iter().filter(|way| row_bytes(way).is_some()).collect();
        if ways.is_empty() {
            return false;
        }
        self.steps.push(step.clone());
        self.ways = ways;
        true
    }

    fn conflicts_with(&self, step: &Step) -> bool {
        let touches_written =
            |a: &Step, b: &Step| a.accesses().any(|access| b.writes(access.buffer));
        self.steps
            .iter()
            .any(|member| touches_written(member, step) || touches_written(step, member))
    }

    fn finish(mut self, buffers: &[Buffer], uses: &[usize]) -> Vec<Step> {
        let Some(way) = self.ways.pop().filter(|way| way.len() > 1) else { return self.steps };
        let Some(written) = row_bytes(&way) else { return self.steps };
        let (mut inputs, mut outputs, mut locals) = (Vec::new(), Vec::new(), Vec::new());
        let mut homes = HashMap::new();
        let mut place = |access: &Access| {
            let buffer = access.buffer;
            let whole = Access::all_bytes(buffer, &buffers[buffer]);
            let own_uses = || {
                way.iter().flat_map(Step::accesses).filter(|other| other.buffer == buffer).count()
            };
            let home = *homes.entry(buffer).or_insert_with(|| match written.get(&buffer) {
                Some((pitch, row))
                    if buffers[buffer].is_local()
                        && own_uses() == uses[buffer]
                        && row.end <= *pitch =>
                {
                    Home::Local(push(&mut locals, *pitch))
                }
                Some(_) => Home::Output(push(&mut outputs, whole)),
                None => Home::Input(push(&mut inputs, whole)),
            });
            Place { home, dtype: access.dtype, layout: access.layout.clone() }
        };
        let stage = |step: &Step| {
            let inputs = step.inputs.iter().map(&mut place).collect();
            Some(Stage { kernel: step.kernel()?.clone(), inputs, output: place(&step.outputs[0]) })
        };
        let stages = way.iter().filter_map(stage).collect();
        let action = Action::Kernel(StoredKernel::Pipeline(Pipeline {
            rows: rows(&way[0]),
            locals,
            stages,
        }));
        vec![Step { action, inputs, outputs, ..self.steps.swap_remove(0) }]
    }
}

fn shares_buffer(a: &Step, b: &Step) -> bool {
    a.accesses().any(|access| b.accesses().any(|other| other.buffer == access.buffer))
}

fn rows(step: &Step) -> usize {
    step.outputs[0].layout.shape()[0]
}

/// The step with its first axis, its first two, and so on, merged into one axis of rows.
fn row_forms(step: &Step) -> impl Iterator<Item = Step> {
    let rank = step.space().map_or(0, <[usize]>::len);
    (1..=rank).filter_map(|leading| with_rows(step, leading))
}

fn with_rows(step: &Step, leading: usize) -> Option<Step> {
    let (space, output) = (step.space()?, &step.outputs[0]);
    let (count, row_len) =
        (space[..leading].iter().product::<usize>(), space[leading..].iter().product::<usize>());
    let merged: Shape = [count].into_iter().chain(space[leading..].iter().copied()).collect();
    let mut kernel = step.kernel()?.clone();
    let expr = match &mut kernel {
        StoredKernel::Reduce(reduce) => {
            reduce.shape = merged.clone();
            &reduce.terms
        }
        StoredKernel::Map(expr) => &*expr,
        _ => return None,
    };
    let indexes_rows = expr.nodes().iter().any(|node| matches!(node.op, Op::Index(from_end) if usize::from(from_end) >= space.len() - leading));
    let reduces_rows = output.layout.shape()[..leading] != space[..leading];
    if indexes_rows || reduces_rows || count < LEAST_ROWS || !(1..=LONGEST_ROW).contains(&row_len) {
        return None;
    }
    let merge = |access: &Access, shape: &[usize]| {
        let Affine { offset, strides } = Affine::of(&access.layout, space.len());
        let row_axes =
            Layout::new(space[..leading].into(), strides[..leading].into(), offset as usize)
                .reshape(&[count])?;
        let strides = row_axes.strides().iter().chain(&strides[leading..]).copied().collect();
        Some(Access { layout: Layout::new(shape.into(), strides, offset as usize), ..*access })
    };
    let kept: Shape =
        [count].into_iter().chain(output.layout.shape()[leading..].iter().copied()).collect();
    let inputs = step.inputs.iter().map(|input| merge(input, &merged)).collect::<Option<_>>()?;
    Some(Step {
        action: Action::Kernel(kernel),
        inputs,
        outputs: vec![merge(output, &kept)?],
        ..*step
    })
}

/// For each buffer that the steps write, the bytes from one row to the next, and those that the
/// first row touches. There is no answer if a row could touch what belongs to another.
fn row_bytes(steps: &[Step]) -> Option<HashMap<usize, (usize, Range<usize>)>> {
    let mut written = HashMap::<_, (usize, Range<usize>)>::new();
    let outputs: HashSet<_> = steps.iter().map(|step| step.outputs[0].buffer).collect();
    let is_written = |access: &&Access| outputs.contains(&access.buffer);
    for access in steps.iter().flat_map(Step::accesses).filter(is_written) {
        let size = access.dtype.size();
        let pitch = usize::try_from(access.layout.strides()[0]).ok()? * size;
        let span = access.layout.clone().select(0, 0).span();
        let (known_pitch, row) =
            written.entry(access.buffer).or_insert((pitch, span.start * size..span.end * size));
        *row = row.start.min(span.start * size)..row.end.max(span.end * size);
        if *known_pitch != pitch || row.len() > pitch {
            return None;
        }
    }
    Some(written)
}
