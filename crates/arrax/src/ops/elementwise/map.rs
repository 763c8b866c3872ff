//! The one elementwise primitive. Its derivatives are further expressions, so each is one kernel.

use std::cell::RefCell;

use arrax_base::{
    Shape,
    kernel::{Expr, Kernel, NodeId, Op},
};
use smallvec::SmallVec;

use super::{
    Term,
    derivative::{self, Direction},
};
use crate::{
    Array, Device, Result,
    array::Meta,
    autodiff::{Batch, Gradient, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
};

/// Evaluates an expression over `shape`, which every input broadcasts to.
pub(crate) struct Map {
    pub expr: Expr,
    pub shape: Shape,
    pub device: Device,
}

/// What an input of a derivative's expression stands for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input(usize),
    Output,
    Gradient,
    Tangent(usize),
}

/// A derivative, with the role of each of its inputs.
struct Derived {
    map: Map,
    roles: SmallVec<[Role; 4]>,
}

impl Primitive for Map {
    #[inline]
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([Meta::like(inputs, &self.shape, self.expr.dtype(), self.device)?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Map(&self.expr)
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        let derive =
            |input: usize| wanted[input].then(|| self.gradient(input, wanted.len())).flatten();
        let gradients: Vec<_> = (0..wanted.len()).map(derive).collect();
        let roles: SmallVec<[Role; 8]> =
            gradients.iter().flatten().flat_map(|derived| &derived.roles).copied().collect();
        Pullback::each(move |back, input| {
            let Some(derived) = &gradients[input] else { return Ok(Gradient::Zero) };
            if derived.map.expr.nodes().len() == 1 && derived.roles[..] == [Role::Gradient] {
                return Ok(back.grad().clone().into());
            }
            let gradient = derived.apply(|role| match role {
                Role::Input(input) => back.input(input),
                Role::Output => back.output(0),
                _ => Ok(back.grad().clone()),
            });
            gradient.map(Gradient::Dense)
        })
        .reading((0..wanted.len()).filter(|&input| roles.contains(&Role::Input(input))))
        .reading_outputs(roles.contains(&Role::Output))
        .taking_integers()
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let has_tangent: SmallVec<[bool; 4]> = call.tangents.iter().map(Option::is_some).collect();
        let array = |role| match role {
            Role::Input(input) => Ok(call.inputs[input].clone()),
            Role::Tangent(input) if let Some(tangent) = &call.tangents[input] => {
                Ok(tangent.clone())
            }
            _ => Ok(call.outputs[0].clone()),
        };
        Ok([self.tangent(&has_tangent).map(|derived| derived.apply(array)).transpose()?].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let map =
            Self { expr: self.expr.clone(), shape: batch.shape(&self.shape), device: self.device };
        Ok([map.apply(&batch.all_aligned(self.shape.len()).iter().collect::<Vec<_>>())?].into())
    }
}

impl Map {
    /// The gradient of one input, unless it is zero.
    fn gradient(&self, input: usize, input_count: usize) -> Option<Derived> {
        let work = Derivation::new(self, input_count);
        let varies = self.varying_nodes(|position| position == input);
        let mut adjoints: SmallVec<[Option<Term<'_>>; 8]> = self.expr.ids().map(|_| None).collect();
        let root = self.expr.root();
        adjoints[root.index()] = Some(work.input(Role::Gradient, root));
        let mut total = None;
        for id in self.expr.ids().rev().filter(|id| varies[id.index()]) {
            let Some(adjoint) = adjoints[id.index()] else { continue };
            if matches!(self.expr[id].op, Op::Input(_)) {
                total = plus(total, Some(adjoint));
            }
            for (side, operand) in self.expr[id].op.operands().enumerate() {
                if varies[operand.index()] {
                    let part = work.step(id, side, adjoint, Direction::Reverse);
                    adjoints[operand.index()] = plus(adjoints[operand.index()], part);
                }
            }
        }
        Some(work.finish(total?))
    }

    /// The tangent of the output, unless it is zero.
    fn tangent(&self, has_tangent: &[bool]) -> Option<Derived> {
        let work = Derivation::new(self, has_tangent.len());
        let varies = self.varying_nodes(|position| has_tangent[position]);
        let mut tangents = SmallVec::<[Option<Term<'_>>; 8]>::new();
        for id in self.expr.ids() {
            let step = |(side, operand): (usize, NodeId)| {
                work.step(id, side, tangents[operand.index()]?, Direction::Forward)
            };
            let tangent = match self.expr[id].op {
                _ if !varies[id.index()] => None,
                Op::Input(position) => Some(work.input(Role::Tangent(position.into()), id)),
                op => op.operands().enumerate().map(step).fold(None, plus),
            };
            tangents.push(tangent);
        }
        Some(work.finish(tangents.pop()??.stored_as(self.expr.dtype())))
    }

    /// For each node, whether it is inexact and depends through inexact nodes on a chosen input.
    /// From an input of integers, every node counts.
    fn varying_nodes(&self, is_chosen: impl Fn(usize) -> bool) -> SmallVec<[bool; 16]> {
        let (mut varies, mut has_integers) = (SmallVec::<[bool; 16]>::new(), false);
        for node in self.expr.nodes() {
            let depends = match node.op {
                Op::Input(position) => {
                    has_integers |= is_chosen(position.into()) && !node.dtype.is_inexact();
                    is_chosen(position.into())
                }
                op => op.operands().any(|operand| varies[operand.index()]),
            };
            varies.push(depends && (node.dtype.is_inexact() || has_integers));
        }
        varies
    }
}

fn plus<'e>(a: Option<Term<'e>>, b: Option<Term<'e>>) -> Option<Term<'e>> {
    a.into_iter().chain(b).reduce(|a, b| a + b)
}

/// An expression that grows from the original into one of its derivatives.
struct Derivation<'m> {
    original: &'m Map,
    expr: RefCell<Expr>,
    roles: RefCell<SmallVec<[Role; 8]>>,
    /// The root's value, read from the output and not computed again.
    output: NodeId,
}

impl<'m> Derivation<'m> {
    fn new(original: &'m Map, input_count: usize) -> Self {
        let mut expr = original.expr.clone();
        let output = expr.input(input_count, original.expr.dtype());
        let roles = (0..input_count).map(Role::Input).chain([Role::Output]).collect();
        Self { original, expr: RefCell::new(expr), roles: RefCell::new(roles), output }
    }

    /// A further input, with the dtype of one of the original's nodes.
    fn input(&self, role: Role, like: NodeId) -> Term<'_> {
        let (mut roles, dtype) = (self.roles.borrow_mut(), self.original.expr[like].dtype);
        roles.push(role);
        Term::build(&self.expr, |expr| expr.input(roles.len() - 1, dtype)).cast(dtype)
    }

    /// Carries a change across a node, to or from its operand on one side.
    fn step<'e>(
        &'e self,
        id: NodeId,
        side: usize,
        change: Term<'e>,
        direction: Direction,
    ) -> Option<Term<'e>> {
        let term = |id| Term::new(&self.expr, id);
        let value = term(if id == self.original.expr.root() { self.output } else { id });
        let op = self.original.expr[id].op;
        let operands: SmallVec<[_; 3]> = op.operands().map(term).collect();
        derivative::across(op, &operands, value, side, change, direction)
    }

    /// Keeps only the nodes and inputs that `result` needs.
    fn finish(&self, result: Term<'_>) -> Derived {
        let (pruned, all_roles) = (self.expr.borrow().pruned(result.id), self.roles.borrow());
        let (mut expr, mut roles) = (Expr::default(), SmallVec::new());
        for node in pruned.nodes() {
            if let Op::Input(position) = node.op {
                expr.input(roles.len(), node.dtype);
                roles.push(all_roles[usize::from(position)]);
            } else {
                expr.push(node.op, node.dtype);
            }
        }
        Derived {
            map: Map { expr, shape: self.original.shape.clone(), device: self.original.device },
            roles,
        }
    }
}

impl Derived {
    fn apply(&self, array: impl Fn(Role) -> Result<Array>) -> Result<Array> {
        let arrays = self.roles.iter().copied().map(array).collect::<Result<SmallVec<[_; 4]>>>()?;
        self.map.apply(&arrays.iter().collect::<SmallVec<[_; 4]>>())
    }
}
