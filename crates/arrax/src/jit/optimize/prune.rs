//! Removes work whose result is unused, or at hand already.

use std::collections::{HashMap, hash_map::Entry};

use arrax_base::kernel::{Expr, Kernel, StoredKernel, StoredReduce};

use crate::jit::step::{Access, Graph};

pub(super) fn dead_steps(graph: &mut Graph) {
    let mut is_live = graph.is_result();
    graph.steps.reverse();
    graph.steps.retain(|step| {
        let is_seen =
            |output: &Access| is_live[output.buffer] || graph.buffers[output.buffer].is_external();
        let is_needed = step.kernel().is_none() || step.outputs.iter().any(is_seen);
        if is_needed {
            step.accesses().for_each(|access| is_live[access.buffer] = true);
        }
        is_needed
    });
    graph.steps.reverse();
}

#[derive(PartialEq, Eq, Hash)]
enum Work {
    Map(Expr),
    Reduce(StoredReduce),
    Matmul,
    Transfer,
}

pub(super) fn repeated_steps(graph: &mut Graph) {
    // Results stay apart, since the caller may write to one of them.
    let (written_once, is_result) = (graph.written_once(), graph.is_result());
    let mut replacement: Vec<_> = (0..graph.buffers.len()).collect();
    let (mut writes, mut done) = (vec![0_usize; graph.buffers.len()], HashMap::new());
    graph.steps.retain_mut(|step| {
        step.inputs.iter_mut().for_each(|input| input.buffer = replacement[input.buffer]);
        let inputs: Vec<_> =
            step.inputs.iter().map(|input| (input.clone(), writes[input.buffer])).collect();
        step.outputs.iter().for_each(|output| writes[output.buffer] += 1);
        let work = match step.kernel().filter(|_| !step.is_recomputation) {
            Some(StoredKernel::Map(expr)) => Work::Map(expr.clone()),
            Some(StoredKernel::Reduce(reduce)) => Work::Reduce(reduce.clone()),
            Some(StoredKernel::Plain(Kernel::Matmul)) => Work::Matmul,
            Some(StoredKernel::Plain(Kernel::Transfer)) => Work::Transfer,
            _ => return true,
        };
        let output = &step.outputs[0];
        if !written_once[output.buffer] {
            return true;
        }
        let device = graph.buffers[output.buffer].device;
        match done.entry((work, inputs, output.layout.clone(), device)) {
            Entry::Occupied(earlier) if !is_result[output.buffer] => {
                replacement[output.buffer] = *earlier.get();
                false
            }
            entry => {
                entry.or_insert(output.buffer);
                true
            }
        }
    });
}
