//! Elementwise expressions, evaluated apart for the stored entries and for all the zeros.

use arrax_base::{
    Shape,
    kernel::{Binary, Expr, NodeId, Op, Sparse, Unary},
    layout::broadcast_into,
};

use super::{
    Parts, Pattern, SType,
    groups::{pick, spread},
    pair,
    view::check_fits,
};
use crate::{Array, Casting, DType, Device, Result, dispatch::Primitive, ops::elementwise::Map};

/// Evaluates an expression of which some inputs are in sparse storage.
#[cold]
pub(crate) fn evaluate(expr: &Expr, inputs: &[&Array], shape: &[usize]) -> Result<Array> {
    let is_followed = || inputs.iter().any(|input| input.is_transformed());
    match Split::new(expr, inputs, shape)? {
        Some(split) if split.keeps_zero()? => split.at_entries()?.into_array(),
        // What is overwritten would get a gradient of zero, which times an infinity is NaN.
        Some(split) if !is_followed() => {
            check_fits("a dense function", shape, expr.dtype())?;
            let result = split.at_zeros(expr, shape)?;
            split.at_entries()?.write_to(&result).map(|()| result)
        }
        _ => map(expr, inputs, shape),
    }
}

/// Evaluates an expression into an existing array, when that or some input is in sparse storage.
#[cold]
pub(crate) fn evaluate_into(expr: &Expr, inputs: &[&Array], target: &Array) -> Result<()> {
    if inputs.is_empty() && !reads_indices(expr) {
        return target.assign(map(expr, inputs, &[])?);
    }
    if !target.is_sparse()
        && adds_to(expr, inputs, target)
        && let Some(split) = Split::new(expr, inputs, target.shape())?
    {
        return split.at_entries()?.write_to(target);
    }
    if !inputs.iter().any(|input| input.stype() != SType::Default) {
        check_fits("a dense copy", target.shape(), target.dtype())?;
    }
    target.assign(evaluate(expr, inputs, target.shape())?)
}

fn map(expr: &Expr, inputs: &[&Array], shape: &[usize]) -> Result<Array> {
    Map { expr: expr.clone(), shape: shape.into(), device: Device::Cpu }.apply(inputs)
}

fn reads_indices(expr: &Expr) -> bool {
    expr.nodes().iter().any(|node| matches!(node.op, Op::Index(_)))
}

/// Whether an expression is the target plus or minus one other input.
fn adds_to(expr: &Expr, inputs: &[&Array], target: &Array) -> bool {
    let own = target.dtype();
    let is_exact = |dtype| dtype == own || (own.is_inexact() && own.can_cast(dtype, Casting::Safe));
    let uncast = |mut id: NodeId, is_allowed: &dyn Fn(DType) -> bool| {
        while let (Op::Cast(inner), true) = (expr[id].op, is_allowed(expr[id].dtype)) {
            id = inner;
        }
        expr[id].op
    };
    let is_target = |id| {
        matches!(uncast(id, &is_exact), Op::Input(at) if {
            let input = inputs[usize::from(at)];
            input.owner().is(target.owner()) && (input.layout(), input.dtype()) == (target.layout(), own)
        })
    };
    let is_input = |id| matches!(uncast(id, &|_| true), Op::Input(_));
    inputs.len() == 2
        && match uncast(expr.root(), &is_exact) {
            Op::Binary(Binary::Add, a, b) if is_target(b) => is_input(a),
            Op::Binary(Binary::Add | Binary::Subtract, a, b) => is_target(a) && is_input(b),
            _ => false,
        }
}

/// An expression whose inputs are split into sparse ones, of the whole shape, and the rest.
pub(super) struct Split<'a> {
    expr: &'a Expr,
    inputs: &'a [&'a Array],
    /// The parts of each sparse input, all of one storage type.
    parts: Vec<Option<Parts>>,
}

impl<'a> Split<'a> {
    pub fn new(expr: &'a Expr, inputs: &'a [&'a Array], shape: &[usize]) -> Result<Option<Self>> {
        if reads_indices(expr) {
            return Ok(None);
        }
        let parts_of =
            |x: &&Array| if x.shape() == shape { Parts::for_kernel(x) } else { Ok(None) };
        let mut parts = inputs.iter().map(parts_of).collect::<Result<Vec<_>>>()?;
        if parts.iter().flatten().any(|parts| parts.stype() == SType::Csr) {
            let as_csr =
                |parts: Option<Parts>| parts.map(|it| it.stored_as(SType::Csr)).transpose();
            parts = parts.into_iter().map(as_csr).collect::<Result<_>>()?;
        }
        Ok(parts.iter().any(Option::is_some).then_some(Self { expr, inputs, parts }))
    }

    /// Whether the result, and every derivative of it, is zero wherever nothing is stored.
    ///
    /// The form of the expression comes first, so that a sum with a dense array is dense whatever
    /// that holds. The values come second, since zero times an infinity is NaN.
    pub fn keeps_zero(&self) -> Result<bool> {
        if self.form(|input| self.parts[input].is_some()) == Form::Varies {
            return Ok(false);
        }
        let (mut truth, mut shape) = (self.expr.clone(), Shape::new());
        truth.cast(truth.root(), DType::Bool);
        for (input, _) in self.inputs.iter().zip(&self.parts).filter(|(_, parts)| parts.is_none()) {
            broadcast_into(&mut shape, input.shape())?;
        }
        check_fits("a dense function", &shape, DType::Bool)?;
        match self.at_zeros(&truth, &shape)?.all_members() {
            Some(is_nonzero) => Ok(!is_nonzero.any(..)?.item::<bool>()?),
            None => Ok(false),
        }
    }

    /// The result wherever any sparse input has an entry.
    pub fn at_entries(&self) -> Result<Parts> {
        let stored: Vec<_> = self.parts.iter().flatten().collect();
        let is_shared = stored.iter().all(|parts| parts.pattern.is(&stored[0].pattern));
        if !is_shared && let Some((function, [a, b])) = self.as_arithmetic() {
            let room = (a.pattern.indptr() + b.pattern.indptr())?;
            return pair::run(Sparse::Elementwise(function), [a, b], &room);
        }
        let (pattern, values) = match is_shared {
            true => {
                (stored[0].pattern.clone(), stored.iter().map(|it| it.values.clone()).collect())
            }
            false => union(&stored)?,
        };
        let mut values = values.into_iter();
        let entries = |(input, parts): (&&Array, &Option<Parts>)| {
            parts.as_ref().and_then(|_| values.next()).map_or_else(|| pattern.sample(input), Ok)
        };
        let inputs =
            self.inputs.iter().zip(&self.parts).map(entries).collect::<Result<Vec<_>>>()?;
        let values = map(self.expr, &inputs.iter().collect::<Vec<_>>(), &pattern.values_shape())?;
        let result = Parts::new(pattern, values);
        let is_product =
            |input: usize| self.parts[input].is_some() && self.form(|at| at == input) == Form::Zero;
        if !is_shared && (0..self.inputs.len()).any(is_product) {
            result.pruned()
        } else {
            Ok(result)
        }
    }

    /// The function and its operands, if the whole expression is one that a kernel has.
    fn as_arithmetic(&self) -> Option<(Binary, [&Parts; 2])> {
        use Binary::{Add, Multiply, Subtract};
        let Op::Binary(function @ (Add | Subtract | Multiply), a, b) =
            self.expr[self.expr.root()].op
        else {
            return None;
        };
        let parts = |id: NodeId| match self.expr[id].op {
            Op::Input(at) => self.parts[usize::from(at)].as_ref(),
            _ => None,
        };
        let operands = [parts(a)?, parts(b)?];
        pair::suits(operands).then_some((function, operands))
    }

    /// An expression of the same inputs, with zero for each sparse one.
    fn at_zeros(&self, expr: &Expr, shape: &[usize]) -> Result<Array> {
        let zeroed = |(&input, parts): (&&Array, &Option<Parts>)| match parts {
            Some(_) => Array::from_scalar(0.into(), input.dtype(), Device::Cpu),
            None => Ok(input.clone()),
        };
        let inputs = self.inputs.iter().zip(&self.parts).map(zeroed).collect::<Result<Vec<_>>>()?;
        map(expr, &inputs.iter().collect::<Vec<_>>(), shape)
    }

    /// What the result is where some inputs are zero, if all the others are finite.
    fn form(&self, is_zero: impl Fn(usize) -> bool) -> Form {
        use {Binary::*, Unary::*};
        let mut forms: Vec<Form> = Vec::new();
        for node in self.expr.nodes() {
            let form = |id: NodeId| forms[id.index()];
            let vanishes = |id| form(id) == Form::Zero;
            forms.push(match node.op {
                Op::Input(at) if is_zero(at.into()) => Form::Zero,
                Op::Input(at) => match self.inputs[usize::from(at)] {
                    input if input.size() == 1 && !input.is_transformed() => Form::Constant,
                    _ => Form::Varies,
                },
                Op::Cast(a) | Op::Unary(Negative | Abs | Conjugate | Real | Imag, a) => form(a),
                Op::Binary(Multiply | And, a, b) if vanishes(a) || vanishes(b) => Form::Zero,
                Op::Binary(Divide | FloorDivide, a, _) if vanishes(a) => Form::Zero,
                Op::Binary(Add | Subtract, a, b) if vanishes(a) && vanishes(b) => Form::Zero,
                op => op.operands().map(form).fold(Form::Constant, Form::max),
            });
        }
        forms[self.expr.root().index()]
    }
}

/// What can be said of a value without computing it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Zero,
    /// It is the same for every element, and has no derivative.
    Constant,
    Varies,
}

/// The pattern with the entries of all, and the values of each at those.
fn union(all: &[&Parts]) -> Result<(Pattern, Vec<Array>)> {
    let (mut pattern, mut slots) = (all[0].pattern.clone(), Vec::new());
    for parts in &all[1..] {
        let (grown, [moved, own]) = pattern.union(&parts.pattern)?;
        slots = match slots.is_empty() {
            true => vec![moved],
            false => slots.iter().map(|earlier| pick(&moved, earlier)).collect::<Result<_>>()?,
        };
        slots.push(own);
        pattern = grown;
    }
    let count = pattern.len();
    let widened = |(parts, own): (&&Parts, &Array)| match own.size() == count {
        true => Ok(parts.values.clone()),
        false => spread(&parts.values, own, count),
    };
    let values = all.iter().zip(&slots).map(widened).collect::<Result<_>>()?;
    let complete = all.iter().find(|parts| parts.pattern.len() == count);
    Ok((complete.map_or(pattern, |parts| parts.pattern.clone()), values))
}
