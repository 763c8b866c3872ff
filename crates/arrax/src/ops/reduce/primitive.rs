//! The reduction that transforms see: of one array as it is, keeping the reduced axes.

use arrax_base::{
    Shape,
    kernel::{self, Binary, Expr, Kernel, Reduction, Unary},
    layout::AxisList,
};

use super::over::kept_shape;
use crate::{
    Array, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ops::{elementwise::map, scan::scan},
};

#[derive(Clone)]
pub(super) struct Reduce {
    shape: Shape,
    terms: Expr,
    axes: AxisList,
    reduction: Reduction,
}

const SUM: Reduction = Reduction::Fold(Binary::Add);

impl Reduce {
    pub fn new(terms: &Array, axes: &[usize], reduction: Reduction) -> Self {
        let identity = Expr::conversion(terms.dtype(), terms.dtype());
        Self { shape: terms.shape().into(), terms: identity, axes: axes.into(), reduction }
    }

    fn sum(&self, terms: &Array) -> Result<Array> {
        terms.sum_with(&self.axes[..]).keepdims(true).run()
    }

    /// How fast the result `y` changes with each term of `x`. A sum needs no such weights.
    fn weights(&self, x: &Array, y: &Array) -> Result<Array> {
        let dtype = x.dtype();
        match self.reduction {
            Reduction::Fold(Binary::Multiply) => product_of_others(x, &self.axes),
            Reduction::Fold(Binary::Hypot) => map([x, y], dtype, |[x, y]| x / y.unless(y.eq(0), 1)),
            Reduction::Fold(Binary::LogAddExp) => map([x, y], dtype, |[x, y]| (x - y).exp()),
            Reduction::Fold(Binary::LogAddExp2) => {
                map([x, y], dtype, |[x, y]| (x - y).unary(Unary::Exp2))
            }
            Reduction::Spread => {
                let mean = x.mean_with(&self.axes[..]).keepdims(true).run()?;
                map([x, &mean], dtype, |[x, mean]| (x - mean).conj() * 2)
            }
            // The terms that tie for an extreme share its gradient.
            _ => {
                let is_extreme =
                    map([x, y], DType::Bool, |[x, y]| x.eq(y) | (x.is_nan() & y.is_nan()))?;
                let ties = self.sum(&is_extreme)?;
                map([&is_extreme, &ties], dtype, |[is_extreme, ties]| {
                    is_extreme.cast(dtype) / ties.cast(dtype)
                })
            }
        }
    }
}

impl Primitive for Reduce {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let dtype = self.reduction.result(inputs[0].dtype());
        Ok([Meta::like(inputs, &kept_shape(&self.shape, &self.axes), dtype, inputs[0].device())?]
            .into())
    }

    fn kernel(&self) -> Kernel<'_> {
        let Self { shape, terms, reduction, .. } = self;
        Kernel::Reduce(kernel::Reduce { shape, terms, reduction: *reduction, finish: None })
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        if self.reduction == SUM {
            return Pullback::each(|back, _| back.grad().expand(back.meta(0).shape()))
                .taking_integers();
        }
        let reduce = self.clone();
        Pullback::each(move |back, _| {
            let weights = reduce.weights(&back.input(0)?, &back.output(0)?)?;
            let dtype = weights.dtype();
            map([back.grad(), &weights], dtype, |[grad, weight]| grad.cast(dtype) * weight.conj())
        })
        .reading([0])
        .reading_outputs(true)
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let (Some(tangent), y) = (&call.tangents[0], &call.outputs[0]) else {
            return Ok([None].into());
        };
        let terms = match self.reduction {
            SUM => tangent.clone(),
            _ => (tangent * self.weights(call.inputs[0], y)?)?,
        };
        Ok([Some(self.sum(&terms)?.cast(y.dtype())?)].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let (members, axes): (_, AxisList) =
            (batch.full(0)?, self.axes.iter().map(|axis| axis + 1).collect());
        if batch.size == 0 {
            let meta = Self::new(&members, &axes, self.reduction).infer(&[&members])?.remove(0);
            return Ok([Array::zeroed(meta)?].into());
        }
        Ok([Self::new(&members, &axes, self.reduction).apply(&[&members])?].into())
    }
}

/// For each element, the product of all the others that it is reduced with. Nothing is divided,
/// so zeros do no harm at any order.
fn product_of_others(x: &Array, axes: &[usize]) -> Result<Array> {
    let kept = (0..x.ndim()).filter(|axis| !axes.contains(axis));
    let order: AxisList = kept.chain(axes.iter().copied()).collect();
    let (moved, count) =
        (x.permute(order.clone()), axes.iter().map(|&axis| x.shape()[axis]).product::<usize>());
    let before = |lanes: &Array| {
        let products = crate::ones_like(lanes)?;
        products.narrow(1, 1, count - 1).assign(scan(
            &lanes.narrow(1, 0, count - 1),
            Binary::Multiply,
            1,
            x.dtype(),
        )?)?;
        Ok(products)
    };
    let lanes = moved.reshape([x.size() / count, count])?;
    let after: Result<Array> = before(&crate::flip(&lanes, 1)?);
    let others = (before(&lanes)? * crate::flip(&after?, 1)?)?.reshape(moved.shape())?;
    Ok(others.permute((0..x.ndim()).filter_map(|axis| order.iter().position(|&own| own == axis))))
}
