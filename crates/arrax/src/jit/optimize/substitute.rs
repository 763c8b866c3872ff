//! Puts the expression of a map in the place of a read of its result.

use std::collections::HashMap;

use arrax_base::{
    Strides,
    kernel::{Binary, Expr, Node, NodeId, Op},
};

use super::remap::Affine;
use crate::{
    DType, Scalar,
    jit::step::{Access, Step},
};

/// Past these a kernel's buffers and streams would crowd the cache.
pub(super) const MAX_NODES: usize = 96;
const MAX_INPUTS: usize = 16;

/// The consumer, computing what it read through `view`. `restate` turns functions of the index of
/// the producer, which is a map, into functions of the consumer's.
pub(super) fn substitute(
    consumer: &Step,
    view: &Access,
    producer: &Step,
    restate: impl FnOnce(&[Affine]) -> Option<Vec<Affine>>,
) -> Option<Step> {
    let (own, expr) = (consumer.expression()?, producer.expression()?);
    let (space, rank) = (consumer.space()?, producer.outputs[0].layout.rank());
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
    let mut restated = restate(&functions)?.into_iter();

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
    let positions = |access: &Access| {
        (access.dtype.size(), Affine::of(&access.layout, space.len()).to_layout(space))
    };
    let is_safe = |input: &Access| {
        input.buffer != output.buffer
            || (consumer.is_map() && positions(input) == positions(output))
    };
    if fused.nodes().len() > MAX_NODES || inputs.len() > MAX_INPUTS || !inputs.iter().all(is_safe) {
        return None;
    }
    let mut step = Step { inputs, ..consumer.clone() };
    *step.expression_mut()? = fused;
    Some(step)
}

/// An expression in which no node and no input stands twice.
#[derive(Default)]
pub(super) struct Builder {
    pub expr: Expr,
    known: HashMap<Node, NodeId>,
    inputs: Vec<Access>,
}

impl Builder {
    pub fn push(&mut self, op: Op, dtype: DType) -> NodeId {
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
    pub fn copy(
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
