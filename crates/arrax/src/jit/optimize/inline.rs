//! Fuses a map into the map or reduction that reads it, and a map into the reduction before it.

use std::collections::HashMap;

use arrax_base::{
    Strides,
    kernel::{Binary, Expr, Node, NodeId, Op, StoredKernel, Unary},
};

use super::remap::{self, Affine};
use crate::{
    DType, Scalar,
    jit::step::{Access, Action, Graph, Step},
};

/// Past these a kernel's buffers and streams would crowd the cache.
const MAX_NODES: usize = 96;
const MAX_INPUTS: usize = 16;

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
                    is_worthwhile.then(|| substitute(step, space, view, producer, expr))?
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

fn distinct(accesses: &[Access]) -> impl Iterator<Item = &Access> + Clone {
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
    if total <= filled.size() || each > filled.size() {
        return total <= filled.size();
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
fn weight(op: Op) -> usize {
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

fn expression(step: &Step) -> Option<&Expr> {
    match step.kernel()? {
        StoredKernel::Map(expr) => Some(expr),
        StoredKernel::Reduce(reduce) => Some(&reduce.terms),
        _ => None,
    }
}

/// The consumer, computing what it read through `view`.
fn substitute(
    consumer: &Step,
    space: &[usize],
    view: &Access,
    producer: &Step,
    expr: &Expr,
) -> Option<Step> {
    let (filled, own) = (&producer.outputs[0].layout, expression(consumer)?);
    let rank = filled.rank();
    let function = |node: &Node| match node.op {
        Op::Input(position) => {
            Some(Affine::of(&producer.inputs[usize::from(position)].layout, rank))
        }
        Op::Index(from_end) => {
            let strides: Strides =
                (0..rank).rev().map(|axis| (axis == usize::from(from_end)).into()).collect();
            Some(Affine { offset: 0, strides })
        }
        _ => None,
    };
    let functions: Vec<_> = expr.nodes().iter().filter_map(function).collect();
    let mut restated = remap::through(filled, &functions, &view.layout, space)?.into_iter();

    let mut builder = Builder::default();
    let value = builder.copy(expr, |builder, node| {
        let function = restated.next()?;
        Some(match node.op {
            Op::Input(position) => {
                let buffer = producer.inputs[usize::from(position)].buffer;
                builder.input(Access {
                    buffer,
                    dtype: node.dtype,
                    layout: function.to_layout(space),
                })
            }
            _ => builder.index(&function),
        })
    })?;
    let root = builder.copy(own, |builder, node| {
        Some(match node.op {
            Op::Input(position) if consumer.inputs[usize::from(position)] == *view => value,
            Op::Input(position) => builder.input(consumer.inputs[usize::from(position)].clone()),
            _ => builder.push(node.op, node.dtype),
        })
    })?;
    let (fused, inputs) = (builder.expr.pruned(root), builder.inputs);

    // An input that the step also writes is safe only where each element is read just before.
    let output = &consumer.outputs[0];
    let is_map = matches!(consumer.kernel()?, StoredKernel::Map(_));
    let positions = |access: &Access| {
        (access.dtype.size(), Affine::of(&access.layout, space.len()).to_layout(space))
    };
    let is_safe = |input: &Access| {
        input.buffer != output.buffer || (is_map && positions(input) == positions(output))
    };
    if fused.nodes().len() > MAX_NODES || inputs.len() > MAX_INPUTS || !inputs.iter().all(is_safe) {
        return None;
    }
    let mut step = Step { inputs, ..consumer.clone() };
    match &mut step.action {
        Action::Kernel(StoredKernel::Reduce(reduce)) => reduce.terms = fused,
        action => *action = Action::Kernel(StoredKernel::Map(fused)),
    }
    Some(step)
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

/// An expression in which no node and no input stands twice.
#[derive(Default)]
struct Builder {
    expr: Expr,
    known: HashMap<Node, NodeId>,
    inputs: Vec<Access>,
}

impl Builder {
    fn push(&mut self, op: Op, dtype: DType) -> NodeId {
        *self.known.entry(Node { op, dtype }).or_insert_with(|| self.expr.push(op, dtype))
    }

    fn input(&mut self, access: Access) -> NodeId {
        let (known, dtype) = (self.inputs.iter().position(|input| *input == access), access.dtype);
        let position = known.unwrap_or(self.inputs.len());
        self.inputs.extend(known.is_none().then_some(access));
        self.push(Op::Input(position as u16), dtype)
    }

    fn index(&mut self, function: &Affine) -> NodeId {
        let int = DType::Int64;
        let constant = |builder: &mut Self, value: isize| {
            builder.push(Op::Constant(Scalar::from(value).to_bytes(int)), int)
        };
        let mut total = (function.offset != 0).then(|| constant(self, function.offset));
        for (from_end, &stride) in
            function.strides.iter().rev().enumerate().filter(|&(_, &stride)| stride != 0)
        {
            let mut term = self.push(Op::Index(from_end as u8), int);
            if stride != 1 {
                let stride = constant(self, stride);
                term = self.push(Op::Binary(Binary::Multiply, term, stride), int);
            }
            total = Some(
                total.map_or(term, |total| self.push(Op::Binary(Binary::Add, total, term), int)),
            );
        }
        total.unwrap_or_else(|| constant(self, 0))
    }

    /// Copies an expression, with `leaf` standing in for each of its inputs and indices in turn.
    fn copy(
        &mut self,
        expr: &Expr,
        mut leaf: impl FnMut(&mut Self, &Node) -> Option<NodeId>,
    ) -> Option<NodeId> {
        let mut moved = Vec::<NodeId>::new();
        for node in expr.nodes() {
            let id = match node.op {
                Op::Input(_) | Op::Index(_) => leaf(self, node)?,
                op => self.push(op.map_operands(|operand| moved[operand.index()]), node.dtype),
            };
            moved.push(id);
        }
        moved.pop()
    }
}
