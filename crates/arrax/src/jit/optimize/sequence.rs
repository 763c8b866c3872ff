//! Joins runs of kernels into sequences: a GPU's, which it replays as graphs, and the CPU's small
//! ones, which cost less to compute than to launch.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use arrax_base::kernel::{Call, Home, Kernel, Memo, Place, Sequence, StoredKernel};

use crate::{
    Device,
    jit::step::{Access, Action, Buffer, Graph, Step},
};

/// A GPU is as quick to launch fewer kernels one by one.
const LEAST_GPU_CALLS: usize = 3;

/// Beside a kernel of more elements, the CPU's launch costs nothing.
const MOST_ELEMENTS: usize = 1 << 15;
/// A sequence holds its locks and cannot be interrupted, so it ends after this many elements.
const MOST_ELEMENTS_IN_ALL: usize = 1 << 19;
/// What the start of a kernel counts as, in elements.
const CALL_ELEMENTS: usize = 256;
/// What an element counts as in a kernel that may go over it many times.
const HEAVY_ELEMENT: usize = 16;

/// Runs of the CPU's steps, each with one step that does the same. The graph keeps the others for
/// profiles and listings.
pub(in crate::jit) fn on_host(graph: &Graph) -> Vec<(Range<usize>, Step)> {
    let (uses, Graph { steps, buffers, .. }) = (graph.uses(), graph);
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < steps.len() {
        let (sizes, mut total) =
            (steps[start..].iter().map_while(|step| small_size(step, buffers)), 0);
        let fits = |elements: &usize| {
            total += elements + CALL_ELEMENTS;
            total <= MOST_ELEMENTS_IN_ALL
        };
        let run = start..start + sizes.take_while(fits).count();
        start = run.end.max(start + 1);
        // Only a map gains by itself, from being planned once.
        if run.len() > 1 || steps[run.clone()].iter().any(Step::is_map) {
            runs.push((run.clone(), joined(&steps[run], buffers, &uses)));
        }
    }
    runs
}

/// The elements that a step works on, if it is a small kernel for the CPU that is the same in each run.
fn small_size(step: &Step, buffers: &[Buffer]) -> Option<usize> {
    let is_fixed = !matches!(step.kernel()?.as_kernel(), Kernel::Random(..) | Kernel::Transfer);
    let is_near = |access: &Access| {
        let buffer = &buffers[access.buffer];
        // A write to part of a large array would count as one to all of it.
        let is_large = buffer.is_external() && buffer.bytes > MOST_ELEMENTS * access.dtype.size();
        buffer.device == Device::Cpu && !(is_large && step.writes(access.buffer))
    };
    let sizes = step.accesses().map(|access| access.layout.size());
    let elements = sizes.chain(step.space().map(|space| space.iter().product())).max()?;
    let counted =
        if step.space().is_some() { elements } else { elements.saturating_mul(HEAVY_ELEMENT) };
    (is_fixed && elements <= MOST_ELEMENTS && step.accesses().all(is_near)).then_some(counted)
}

pub(super) fn on_gpus(graph: &mut Graph) {
    if graph.buffers.iter().all(|buffer| buffer.device.is_host()) {
        return;
    }
    let (uses, buffers) = (graph.uses(), &graph.buffers);
    let device = |step: &Step| buffers[step.outputs[0].buffer].device;
    let finish = |run: Vec<Step>| match run.len() {
        ..LEAST_GPU_CALLS => run,
        _ => vec![joined(&run, buffers, &uses)],
    };
    let (mut steps, mut run, mut touched) = (Vec::new(), Vec::<Step>::new(), HashSet::new());
    for step in std::mem::take(&mut graph.steps) {
        let kernel = step.kernel().map(StoredKernel::as_kernel);
        let joins = kernel.is_some_and(arrax_cuda::is_replayable)
            && matches!(device(&step), Device::Cuda(_));
        // Numbers that are worked out on the host and sent over may as well go before the run.
        let overtakes = !joins
            && matches!(kernel, Some(Kernel::Map(_) | Kernel::Transfer))
            && step.accesses().all(|access| !touched.contains(&access.buffer));
        let continues = joins && run.first().is_none_or(|first| device(first) == device(&step));
        if !overtakes && !continues {
            steps.extend(finish(std::mem::take(&mut run)));
            touched.clear();
        }
        if joins {
            touched.extend(step.accesses().map(|access| access.buffer));
            run.push(step);
        } else {
            steps.push(step);
        }
    }
    steps.extend(finish(run));
    graph.steps = steps;
}

/// What a run does with a buffer.
#[derive(Default)]
struct Usage {
    count: usize,
    last_call: usize,
    is_written: bool,
    home: Option<Home>,
}

fn joined(run: &[Step], buffers: &[Buffer], uses: &[usize]) -> Step {
    let mut usages = HashMap::<usize, Usage>::new();
    for (position, step) in run.iter().enumerate() {
        for access in step.accesses() {
            let usage = usages.entry(access.buffer).or_default();
            (usage.count, usage.last_call) = (usage.count + 1, position);
            usage.is_written |= step.writes(access.buffer);
        }
    }
    let (mut inputs, mut outputs, mut locals, mut calls) = (vec![], vec![], vec![], vec![]);
    for (position, step) in run.iter().enumerate() {
        let mut spent = Vec::new();
        let mut place = |access: &Access| {
            let (buffer, usage) =
                (&buffers[access.buffer], usages.entry(access.buffer).or_default());
            let whole = || Access::all_bytes(access.buffer, buffer);
            let home = *usage.home.get_or_insert_with(|| {
                if buffer.is_local() && usage.count == uses[access.buffer] {
                    Home::Local(super::push(&mut locals, buffer.bytes))
                } else if usage.is_written {
                    Home::Output(super::push(&mut outputs, whole()))
                } else {
                    Home::Input(super::push(&mut inputs, whole()))
                }
            });
            if let Home::Local(local) = home
                && usage.last_call == position
                && !spent.contains(&local)
            {
                spent.push(local);
            }
            Place { home, dtype: access.dtype, layout: access.layout.clone() }
        };
        let [inputs, outputs] =
            [&step.inputs, &step.outputs].map(|own| own.iter().map(&mut place).collect());
        let call = |kernel| Call { kernel, operator: step.operator, inputs, outputs, spent };
        calls.extend(step.kernel().cloned().map(call));
    }
    let sequence = Arc::new(Sequence { locals, calls, memo: Memo::default() });
    let action = Action::Kernel(StoredKernel::Sequence(sequence));
    Step { action, inputs, outputs, operator: None, is_recomputation: false }
}
