use arrax_base::{
    Shape, Tuple,
    kernel::{self, Expr, Kernel, Op, Reduction},
    layout::AxisList,
};

use super::primitive::Reduce;
use crate::{
    Array, Axes, DType, Device, Result, Scalar,
    array::Meta,
    dispatch::{self, Primitive},
    ensure, error,
    ops::elementwise::{Formula, Map, Term, expression},
    sparse,
};

/// The axes of an array that a reduction runs over.
pub(crate) struct Over<'a> {
    shape: &'a [usize],
    device: Device,
    axes: AxisList,
    keepdims: bool,
}

impl<'a> Over<'a> {
    #[inline]
    pub fn new(array: &'a Array, axes: &Axes, keepdims: bool) -> Result<Self> {
        let axes = match axes.0.as_deref() {
            Some([0 | -1]) if array.ndim() == 0 => AxisList::new(),
            _ => axes.resolve(array.ndim())?,
        };
        Ok(Self { shape: array.shape(), device: array.device(), axes, keepdims })
    }

    /// The number of terms in each result.
    pub fn count(&self) -> usize {
        self.axes.iter().map(|&axis| self.shape[axis]).product()
    }

    /// A boolean array that says which terms count, as a term of `formula`.
    pub fn mask<'f, 'm>(&self, formula: &'f Formula<'m>, mask: &'m Array) -> Result<Term<'f>> {
        ensure!(mask.dtype().is_bool(), Type, "`where` must be boolean, not {}", mask.dtype());
        mask.layout().check_broadcasts_to(self.shape)?;
        Ok(formula.input(mask))
    }

    /// Combines `terms`, whose inputs broadcast to the array's shape, and applies `finish`.
    ///
    /// Combining no terms gives `identity`, and is an error without one.
    pub fn reduce(
        &self,
        formula: &Formula<'_>,
        terms: Term<'_>,
        reduction: Reduction,
        identity: Option<Scalar>,
        finish: &dyn for<'e> Fn(Term<'e>) -> Term<'e>,
    ) -> Result<Array> {
        let total_dtype = reduction.result(terms.dtype());
        let (terms, inputs, finish) =
            (formula.expr(terms), formula.inputs(), expression(total_dtype, finish));
        let kept = kept_shape(self.shape, &self.axes);
        let result = if self.shape.contains(&0) && !dispatch::is_transformed(&inputs) {
            self.finished(self.of_nothing(&kept, identity, total_dtype)?, finish)?
        } else if sparse::any(&inputs)
            && let Some(totals) =
                sparse::reduce::totals(&terms, &inputs, self.shape, &self.axes, reduction)?
        {
            self.finished(totals, finish)?
        } else if dispatch::is_transformed(&inputs) {
            let is_plain = terms.nodes().len() == 1 && inputs[0].shape() == self.shape;
            let map = Map { expr: terms, shape: self.shape.into(), device: self.device };
            let terms = if is_plain { inputs[0].clone() } else { map.apply(&inputs)? };
            let totals = match self.shape.contains(&0) {
                true => self.of_nothing(&kept, identity, total_dtype)?.depending_on(&terms)?,
                false => Reduce::new(&terms, &self.axes, reduction).apply(&[&terms])?,
            };
            self.finished(totals, finish)?
        } else {
            let meta = Meta::like(&inputs, &kept, finish.dtype(), self.device)?;
            let finish = (!is_identity(&finish)).then_some(&finish);
            let kernel = Kernel::Reduce(kernel::Reduce {
                shape: self.shape,
                terms: &terms,
                reduction,
                finish,
            });
            dispatch::compute(kernel, &inputs, meta)?
        };
        if self.keepdims {
            return Ok(result);
        }
        let layout =
            result.layout().permute((0..kept.len()).filter(|axis| !self.axes.contains(axis)));
        Ok(result.into_layout(layout))
    }

    fn of_nothing(&self, kept: &[usize], identity: Option<Scalar>, dtype: DType) -> Result<Array> {
        let value = identity.or((self.count() > 0).then_some(0.into())).ok_or_else(|| {
            error!(
                Value,
                "there is no element to give along axes {} of shape {}",
                Tuple(&self.axes),
                Tuple(self.shape)
            )
        })?;
        let formula = Formula::default();
        formula.evaluate_over(formula.constant(value, dtype), kept, self.device)
    }

    fn finished(&self, totals: Array, finish: Expr) -> Result<Array> {
        if is_identity(&finish) {
            return Ok(totals);
        }
        Map { expr: finish, shape: totals.shape().into(), device: self.device }.apply(&[&totals])
    }
}

impl Array {
    /// Ties a new array to one that it takes no element from, so that a backward pass finds a graph
    /// and gives zeros.
    pub(crate) fn depending_on(self, source: &Self) -> Result<Self> {
        if source.is_transformed() {
            self.reshape(-1)?.narrow(0, 0, 0).assign(source.reshape(-1)?.narrow(0, 0, 0))?;
        }
        Ok(self)
    }
}

/// A shape with extent 1 along some axes.
pub(super) fn kept_shape(shape: &[usize], axes: &[usize]) -> Shape {
    let mut kept = Shape::from_slice(shape);
    axes.iter().for_each(|&axis| kept[axis] = 1);
    kept
}

fn is_identity(expr: &Expr) -> bool {
    matches!(expr.nodes(), [node] if node.op == Op::Input(0))
}
