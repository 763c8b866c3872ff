//! Joins neighbouring maps and reductions into pipelines that work a few rows at a time.

use std::{collections::HashMap, ops::Range};

use arrax_base::{
    Layout, Shape,
    kernel::{Home, Memo, Op, Pipeline, Place, Stage, StoredKernel},
};

use super::{push, remap::Affine};
use crate::jit::step::{Access, Action, Buffer, Graph, Step};

/// Work on fewer elements stays in cache by itself.
const LEAST_ELEMENTS: usize = 1 << 16;
/// A longer row would not stay in cache anyway.
const LONGEST_ROW: usize = 1 << 16;
/// Threads share a pipeline by rows.
const LEAST_ROWS: usize = 16;
/// The CPU makes one routine of machine code from no more than about this many.
const MOST_NODES: usize = 640;
const MOST_REDUCTIONS: usize = 24;
const MOST_STAGES: usize = 128;
/// A GPU takes all the stages as the parameters of one kernel, which has little room for them.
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
    /// The nodes of their expressions.
    nodes: usize,
    reductions: usize,
    /// One for each way to count rows that suits every step.
    ways: Vec<Way>,
}

/// Steps with the same rows as one axis, of which no row touches what another writes.
#[derive(Default)]
struct Way {
    steps: Vec<Step>,
    reaches: HashMap<usize, Reach>,
}

/// What the rows of a way do to a buffer.
struct Reach {
    /// The bytes from one row to the next, if all accesses agree on that.
    pitch: Option<usize>,
    /// The bytes that the first row touches.
    row: Range<usize>,
    accesses: usize,
    is_written: bool,
}

impl Way {
    /// The reaches that a further step would change, unless rows would then collide.
    fn reaches_with(&self, step: &Step) -> Option<HashMap<usize, Reach>> {
        let mut changed = HashMap::<usize, Reach>::new();
        for access in step.accesses() {
            let (size, span) = (access.dtype.size(), access.layout.clone().select(0, 0).span());
            let mut own = Reach {
                pitch: usize::try_from(access.layout.strides()[0]).ok().map(|pitch| pitch * size),
                row: span.start * size..span.end * size,
                accesses: 1,
                is_written: step.writes(access.buffer),
            };
            if let Some(known) = changed.get(&access.buffer).or(self.reaches.get(&access.buffer)) {
                own.pitch = own.pitch.filter(|_| own.pitch == known.pitch);
                own.row = own.row.start.min(known.row.start)..own.row.end.max(known.row.end);
                own.accesses += known.accesses;
                own.is_written |= known.is_written;
            }
            let has_rows_apart = own.pitch.is_some_and(|pitch| own.row.len() <= pitch);
            (has_rows_apart || !own.is_written).then_some(())?;
            changed.insert(access.buffer, own);
        }
        Some(changed)
    }
}

impl Group {
    fn reach(&self, access: &Access) -> Option<&Reach> {
        self.ways.first()?.reaches.get(&access.buffer)
    }

    fn is_related(&self, step: &Step) -> bool {
        step.accesses().any(|access| self.reach(access).is_some())
    }

    fn try_add(&mut self, step: &Step) -> bool {
        let nodes = self.nodes + step.expression().map_or(0, |expr| expr.nodes().len());
        let reductions = self.reductions + usize::from(!step.is_map());
        let additions: Vec<_> = if self.steps.is_empty() {
            let is_large =
                step.space().is_some_and(|space| space.iter().product::<usize>() >= LEAST_ELEMENTS);
            let forms: Vec<_> = row_forms(step).filter(|_| is_large).collect();
            self.ways = forms.iter().map(|_| Way::default()).collect();
            forms.into_iter().map(Some).collect()
        } else if nodes > MOST_NODES || reductions > MOST_REDUCTIONS {
            return false;
        } else {
            let form = |way: &Way| row_forms(step).find(|form| rows(form) == rows(&way.steps[0]));
            self.ways.iter().map(form).collect()
        };
        let checked =
            |(way, form): (&Way, Option<Step>)| Some((way.reaches_with(form.as_ref()?)?, form?));
        let additions: Vec<_> = self.ways.iter().zip(additions).map(checked).collect();
        if additions.iter().all(Option::is_none) {
            return false;
        }
        let extended = |(mut way, addition): (Way, Option<_>)| {
            let (reaches, form): (HashMap<_, _>, _) = addition?;
            way.reaches.extend(reaches);
            way.steps.push(form);
            Some(way)
        };
        self.ways = self.ways.drain(..).zip(additions).filter_map(extended).collect();
        self.steps.push(step.clone());
        (self.nodes, self.reductions) = (nodes, reductions);
        true
    }

    fn conflicts_with(&self, step: &Step) -> bool {
        let conflicts = |access: &Access| {
            self.reach(access).is_some_and(|reach| reach.is_written || step.writes(access.buffer))
        };
        step.accesses().any(conflicts)
    }

    fn finish(mut self, buffers: &[Buffer], uses: &[usize]) -> Vec<Step> {
        let Some(Way { steps: way, reaches }) = self.ways.pop().filter(|way| way.steps.len() > 1)
        else {
            return self.steps;
        };
        let (mut inputs, mut outputs, mut locals) = (Vec::new(), Vec::new(), Vec::new());
        let mut homes = HashMap::new();
        let mut place = |access: &Access| {
            let buffer = access.buffer;
            let whole = Access::all_bytes(buffer, &buffers[buffer]);
            let home = *homes.entry(buffer).or_insert_with(|| match &reaches[&buffer] {
                Reach { is_written: false, .. } => Home::Input(push(&mut inputs, whole)),
                Reach { pitch: Some(pitch), row, accesses, .. }
                    if buffers[buffer].is_local()
                        && *accesses == uses[buffer]
                        && row.end <= *pitch =>
                {
                    Home::Local(push(&mut locals, *pitch))
                }
                _ => Home::Output(push(&mut outputs, whole)),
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
            memo: Memo::default(),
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
