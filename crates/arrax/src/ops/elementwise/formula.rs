use std::cell::RefCell;

use arrax_base::{
    Shape,
    kernel::{Expr, Kernel, Op},
    layout::broadcast_into,
};
use smallvec::SmallVec;

use super::{Map, Term};
use crate::{
    Array, DType, Device, Operand, Result, Scalar,
    array::Meta,
    dispatch::{self, Primitive},
    sparse,
};

/// An expression that is being built, with the arrays that it reads.
#[derive(Default)]
pub(crate) struct Formula<'a> {
    expr: RefCell<Expr>,
    inputs: RefCell<SmallVec<[&'a Array; 4]>>,
}

impl<'a> Formula<'a> {
    /// An array's elements in their own dtype, which for a 16-bit float must be cast before use.
    #[inline(always)]
    pub fn stored(&self, array: &'a Array) -> Term<'_> {
        let mut inputs = self.inputs.borrow_mut();
        inputs.push(array);
        Term::build(&self.expr, |expr| expr.input(inputs.len() - 1, array.dtype()))
    }

    /// An array's elements, ready for arithmetic.
    #[inline]
    pub fn input(&self, array: &'a Array) -> Term<'_> {
        self.stored(array).cast(array.dtype())
    }

    /// An operand converted to `dtype`, which a number must fit.
    #[inline(always)]
    pub fn operand(&self, operand: &'a Operand<'_>, dtype: DType) -> Result<Term<'_>> {
        match operand {
            Operand::Array(array) => Ok(self.stored(array).cast(dtype)),
            Operand::Scalar(value) => {
                value.check_fits(dtype)?;
                Ok(self.constant(*value, dtype))
            }
        }
    }

    /// A number rounded to `dtype`.
    #[inline]
    pub fn constant(&self, value: impl Into<Scalar>, dtype: DType) -> Term<'_> {
        let mut value = value.into();
        if dtype != dtype.computed() {
            value = Scalar::from_bytes(&value.to_bytes(dtype), dtype);
        }
        Term::build(&self.expr, |expr| expr.constant(value, dtype.computed()))
    }

    /// The `int64` index along the axis that lies `from_end` before the last.
    pub fn index(&self, from_end: usize) -> Term<'_> {
        Term::build(&self.expr, |expr| expr.push(Op::Index(from_end as u8), DType::Int64))
    }

    /// The expression for `result`.
    #[inline]
    pub fn expr(&self, result: Term<'_>) -> Expr {
        let expr = self.expr.take();
        if expr.root() == result.id { expr } else { expr.pruned(result.id) }
    }

    /// The arrays that the expression reads, in order.
    #[inline]
    pub fn inputs(&self) -> SmallVec<[&'a Array; 4]> {
        self.inputs.take()
    }

    /// Evaluates `result` over what the inputs broadcast to, into a new array.
    #[inline]
    pub fn evaluate(&self, result: Term<'_>) -> Result<Array> {
        self.evaluate_over(result, &[], Device::default())
    }

    /// As [`Self::evaluate`], with `shape` taking part in the broadcast. `device` counts only if
    /// the formula reads no array.
    pub fn evaluate_over(
        &self,
        result: Term<'_>,
        shape: &[usize],
        device: Device,
    ) -> Result<Array> {
        let inputs = self.inputs.borrow();
        let device = inputs.first().map_or(device, |input| input.device());
        // Most often one input has the whole shape already, and there is none to build.
        let mut broadcast;
        let mut shape = shape;
        for input in inputs.iter().filter(|input| input.ndim() > 0) {
            if shape.is_empty() {
                shape = input.shape();
            } else if !shape.iter().eq(input.shape()) {
                broadcast = Shape::from_slice(shape);
                broadcast_into(&mut broadcast, input.shape())?;
                shape = &broadcast;
            }
        }
        let expr = self.expr.borrow();
        if expr.root() == result.id && !dispatch::is_transformed(&inputs) {
            let output = Meta::like(&inputs, shape, expr.dtype(), device)?;
            return dispatch::compute(Kernel::Map(&expr), &inputs, output);
        }
        if sparse::any(&inputs) {
            return sparse::elementwise::evaluate(&expr.pruned(result.id), &inputs, shape);
        }
        Map { expr: expr.pruned(result.id), shape: shape.into(), device }.apply(&inputs)
    }

    /// Evaluates `result` into an existing array, which the inputs must broadcast to.
    pub fn evaluate_into(&self, result: Term<'_>, target: &'a Array) -> Result<()> {
        target.check_writable()?;
        let result = result.stored_as(target.dtype());
        let inputs = self.inputs.borrow();
        inputs.iter().try_for_each(|input| input.layout().check_broadcasts_to(target.shape()))?;
        if dispatch::is_transformed(&inputs) || dispatch::is_transformed(&[target]) {
            let _claim = dispatch::Claim::on(target);
            if target.is_sparse() || sparse::any(&inputs) {
                let expr = self.expr.borrow().pruned(result.id);
                return sparse::elementwise::evaluate_into(&expr, &inputs, target);
            }
            return target.assign(self.evaluate_over(result, target.shape(), target.device())?);
        }
        match self.expr.borrow() {
            expr if expr.root() == result.id => {
                dispatch::launch_into(Kernel::Map(&expr), &inputs, target)
            }
            expr => dispatch::launch_into(Kernel::Map(&expr.pruned(result.id)), &inputs, target),
        }
    }
}

/// The expression for a function of one input of `dtype`.
pub(crate) fn expression(dtype: DType, body: impl for<'e> FnOnce(Term<'e>) -> Term<'e>) -> Expr {
    let formula = Formula::default();
    formula.expr(body(Term::build(&formula.expr, |expr| expr.input(0, dtype))))
}

/// Evaluates a formula of some arrays, each in its own dtype, into a new array of `dtype`.
pub(crate) fn map<const N: usize>(
    arrays: [&Array; N],
    dtype: DType,
    body: impl for<'e> FnOnce([Term<'e>; N]) -> Term<'e>,
) -> Result<Array> {
    let formula = Formula::default();
    formula.evaluate(body(arrays.map(|array| formula.input(array))).stored_as(dtype))
}

/// As [`map`], into an existing array.
pub(crate) fn map_into<const N: usize>(
    target: &Array,
    arrays: [&Array; N],
    body: impl for<'e> FnOnce([Term<'e>; N]) -> Term<'e>,
) -> Result<()> {
    let formula = Formula::default();
    formula.evaluate_into(body(arrays.map(|array| formula.input(array))), target)
}
