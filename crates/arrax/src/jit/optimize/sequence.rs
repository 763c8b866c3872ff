//! Joins runs of a GPU's kernels into sequences, which it replays as graphs.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use arrax_base::kernel::{Call, Home, Kernel, Place, Sequence, StoredKernel};

use crate::{
    Device,
    jit::step::{Access, Action, Buffer, Graph, Step},
};

/// Fewer kernels are as quick to launch one by one.
const LEAST_CALLS: usize = 3;

pub(super) fn on_gpus(graph: &mut Graph) {
    if graph.buffers.iter().all(|buffer| buffer.device.is_host()) {
        return;
    }
    let (uses, buffers) = (graph.uses(), &graph.buffers);
    let device = |step: &Step| buffers[step.outputs[0].buffer].device;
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
            steps.extend(joined(std::mem::take(&mut run), buffers, &uses));
            touched.clear();
        }
        if joins {
            touched.extend(step.accesses().map(|access| access.buffer));
            run.push(step);
        } else {
            steps.push(step);
        }
    }
    steps.extend(joined(run, buffers, &uses));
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

fn joined(mut run: Vec<Step>, buffers: &[Buffer], uses: &[usize]) -> Vec<Step> {
    if run.len() < LEAST_CALLS {
        return run;
    }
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
            if let (Home::Local(local), true) = (home, usage.last_call == position) {
                spent.push(local);
            }
            Place { home, dtype: access.dtype, layout: access.layout.clone() }
        };
        let [inputs, outputs] =
            [&step.inputs, &step.outputs].map(|own| own.iter().map(&mut place).collect());
        calls.extend(step.kernel().cloned().map(|kernel| Call { kernel, inputs, outputs, spent }));
    }
    let sequence = Arc::new(Sequence { locals, calls, memo: OnceLock::new() });
    let action = Action::Kernel(StoredKernel::Sequence(sequence));
    vec![Step { action, inputs, outputs, operator: None, ..run.swap_remove(0) }]
}
