//! Fuses a map into the map or reduction that reads it, and a map into the reduction before it.

use arrax_base::kernel::{Binary, Expr, Op, StoredKernel, Unary};

use super::{
    remap::{self, Affine},
    substitute::{Builder, MAX_NODES, substitute},
};
use crate::jit::step::{Access, Action, Graph, Step};

/// The additions that cost as much as storing an element and reading it back: from memory, and
/// from the block of a pipeline.
const WORTH_A_PASS: usize = 8;
const WORTH_A_BLOCK: usize = 2;

pub(super) fn producers(graph: &mut Graph) {
    let mut pass = Pass {
        written_once: graph.written_once(),
        reads: graph
            .is_result()
            .into_iter()
            .map(|is_result| if is_result { 2 } else { 0 })
            .collect(),
        last_write: vec![None; graph.buffers.len()],
    };
    graph.steps.iter().for_each(|step| pass.count_reads(step, 1));
    for position in 0..graph.steps.len() {
        let (earlier, [step, ..]) = graph.steps.split_at_mut(position) else { continue };
        while let Some((fused, producer)) = pass.fuse(earlier, step) {
            pass.count_reads(step, -1);
            pass.count_reads(&fused, 1);
            if pass.reads[earlier[producer].outputs[0].buffer] == 0 {
                pass.count_reads(&earlier[producer], -1);
            }
            *step = fused;
        }
        step.outputs.iter().for_each(|output| pass.last_write[output.buffer] = Some(position));
    }
}

struct Pass {
    written_once: Vec<bool>,
    /// For each buffer, the distinct views of it that steps read.
    reads: Vec<isize>,
    last_write: Vec<Option<usize>>,
}

impl Pass {
    fn count_reads(&mut self, step: &Step, change: isize) {
        distinct(&step.inputs).for_each(|input| self.reads[input.buffer] += change);
    }

    /// The step with one more of its producers taken in, and the position of that producer.
    fn fuse(&self, earlier: &[Step], step: &Step) -> Option<(Step, usize)> {
        let space = step.space().filter(|space| !space.contains(&0))?;
        step.inputs.iter().find_map(|view| {
            let position =
                self.last_write[view.buffer].filter(|_| self.written_once[view.buffer])?;
            let producer = &earlier[position];
            let is_unchanged = |input: &Access| self.last_write[input.buffer] < Some(position);
            if producer.outputs[0].dtype != view.dtype || !producer.inputs.iter().all(is_unchanged)
            {
                return None;
            }
            let is_only_reader = self.reads[view.buffer] == 1;
            let fused = match producer.kernel()? {
                StoredKernel::Map(expr) => {
                    let views = distinct(&step.inputs).filter(|own| own.buffer == view.buffer);
                    let is_worthwhile = is_trivial(producer, expr)
                        || views.clone().count() as isize == self.reads[view.buffer]
                            && is_cheap_to_repeat(producer, expr, views, space);
                    let filled = &producer.outputs[0].layout;
                    let restate = |own: &[Affine]| remap::through(filled, own, &view.layout, space);
                    is_worthwhile.then(|| substitute(step, view, producer, restate))?
                }
                StoredKernel::Reduce(_)
                    if is_only_reader && self.written_once[step.outputs[0].buffer] =>
                {
                    finish_with(producer, step, view)
                }
                _ => None,
            };
            Some((fused?, position))
        })
    }
}

pub(super) fn distinct(accesses: &[Access]) -> impl Iterator<Item = &Access> + Clone {
    let numbered = accesses.iter().enumerate();
    numbered.filter_map(|(at, access)| (!accesses[..at].contains(access)).then_some(access))
}

/// Whether computing a map for each view that a step has of it costs less than storing it.
fn is_cheap_to_repeat<'a>(
    producer: &Step,
    expr: &Expr,
    views: impl Iterator<Item = &'a Access> + Clone,
    space: &[usize],
) -> bool {
    let (filled, each) = (&producer.outputs[0].layout, space.iter().product::<usize>());
    let total = each.saturating_mul(views.clone().count());
    if total <= filled.size() {
        return true;
    }
    // Views of different rows rule out a pipeline, so the map would go through memory.
    let row_stride = filled.strides().iter().map(|stride| stride.unsigned_abs()).max();
    let offsets = views.map(|view| view.layout.offset());
    let reach = offsets.clone().max().unwrap_or(0) - offsets.min().unwrap_or(0);
    let allowed = if Some(reach) >= row_stride { WORTH_A_PASS } else { WORTH_A_BLOCK };
    let work: usize = expr.nodes().iter().map(|node| weight(node.op)).sum();
    (total - filled.size()).saturating_mul(work.max(1)) <= filled.size().saturating_mul(allowed)
}

/// The work of a node, in additions.
pub(super) fn weight(op: Op) -> usize {
    use Binary::*;
    match op {
        Op::Input(_) | Op::Constant(_) | Op::Cast(_) => 0,
        Op::Index(_) | Op::Select(..) | Op::Unary(Unary::Negative | Unary::Abs | Unary::Not, _) => {
            1
        }
        Op::Binary(Add | Subtract | Multiply | Maximum | Minimum | And | Or | Xor, ..) => 1,
        Op::Binary(Equal | NotEqual | Less | LessEqual | ShiftLeft | ShiftRight, ..) => 1,
        Op::Unary(..) | Op::Binary(..) => 4 * WORTH_A_PASS,
    }
}

/// A fill, a plain copy or a cast, which is no dearer to repeat than its result is to read.
fn is_trivial(step: &Step, expr: &Expr) -> bool {
    let output = &step.outputs[0];
    let is_light = |input: &Access| {
        input.dtype.size() <= output.dtype.size()
            && (input.layout.size() == 1 || input.layout.strides() == output.layout.strides())
    };
    expr.nodes()
        .iter()
        .all(|node| matches!(node.op, Op::Input(_) | Op::Constant(_) | Op::Index(_) | Op::Cast(_)))
        && step.inputs.iter().all(is_light)
}

/// The reduction, ending with a map that reads only its result, element for element.
fn finish_with(reduction: &Step, map: &Step, view: &Access) -> Option<Step> {
    let (StoredKernel::Reduce(reduce), StoredKernel::Map(expr)) =
        (reduction.kernel()?, map.kernel()?)
    else {
        return None;
    };
    let (totals, output) = (&reduction.outputs[0], &map.outputs[0]);
    let positions = |access: &Access| {
        Affine::of(&access.layout, output.layout.rank()).to_layout(output.layout.shape())
    };
    let is_aligned =
        positions(view) == positions(output) && output.layout.size() == totals.layout.size();
    if !is_aligned || map.inputs.iter().any(|input| input != view) {
        return None;
    }
    let mut builder = Builder::default();
    let total = builder.push(Op::Input(0), reduce.reduction.result(reduce.terms.dtype()));
    let value = reduce
        .finish
        .as_ref()
        .map_or(Some(total), |finish| builder.copy(finish, |_, _| Some(total)))?;
    let root = builder.copy(expr, |_, node| matches!(node.op, Op::Input(_)).then_some(value))?;
    let mut reduce = reduce.clone();
    reduce.finish =
        Some(builder.expr.pruned(root)).filter(|finish| finish.nodes().len() <= MAX_NODES);
    reduce.finish.as_ref()?;
    let outputs = vec![Access { layout: totals.layout.clone(), ..*output }];
    Some(Step {
        action: Action::Kernel(StoredKernel::Reduce(reduce)),
        outputs,
        ..reduction.clone()
    })
}
