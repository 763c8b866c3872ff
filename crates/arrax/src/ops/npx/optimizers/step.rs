//! What the updates share: checks, the prepared gradient, and one pass over memory.

use arrax_base::Tuple;

use crate::{
    Array, DType, Destination, Operand, Result,
    array::Meta,
    dispatch::Claim,
    ensure,
    jit::fuse,
    ops::elementwise::{Formula, Rule, Term},
    s,
    sparse::SType,
};

/// One update of one weight.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub weight: &'a Array,
    pub grad: &'a Array,
    pub lr: &'a Operand<'a>,
    pub wd: &'a Operand<'a>,
    pub rescale_grad: &'a Operand<'a>,
    /// Negative for none.
    pub clip_gradient: f64,
    /// Whether a row-sparse gradient leaves the other rows as they are.
    pub is_lazy: bool,
    pub out: Option<&'a Array>,
}

impl<'a> Step<'a> {
    /// Has `rule` write the new states, and then the new weight to its last argument.
    pub fn take<const N: usize>(
        self,
        states: [Destination<'a>; N],
        rule: impl Fn(&Step<'_>, [&Array; N], &Array) -> Result<()>,
    ) -> Result<Array> {
        let (weight, states) = (self.weight, states.map(|state| state.0));
        let written = || states.into_iter().chain(self.out);
        for array in [weight, self.grad].into_iter().chain(written()) {
            Rule::FLOAT.check(array.dtype())?;
            ensure!(
                array.shape() == weight.shape() && array.device() == weight.device(),
                Value,
                "an array of shape {} on {} does not match the weight, of shape {} on {}",
                Tuple(array.shape()),
                array.device(),
                Tuple(weight.shape()),
                weight.device()
            );
        }
        written().try_for_each(Array::check_writable)?;
        for rate in [self.lr, self.wd, self.rescale_grad] {
            Rule::FLOAT.resolve(&[rate.into()])?;
            let shape = rate.shape();
            ensure!(shape.is_empty(), Value, "a rate is one number, not of shape {}", Tuple(shape));
        }

        let new = || {
            Array::uninit(Meta::like(&[weight], weight.shape(), weight.dtype(), weight.device())?)
        };
        let out = self.out.cloned().map_or_else(new, Ok)?;
        let _claim = self.out.map(Claim::on);
        if !(self.is_lazy && self.grad.stype() == SType::RowSparse) {
            let grad = &self.grad.to_dense()?;
            return Step { grad, ..self }.apply(states, &out, &rule).map(|()| out);
        }

        let (rows, grad) = (self.grad.indices()?, &self.grad.data()?);
        let pick = |array: &Array| crate::take(array, &rows, 0)?.to_dense();
        let (picked, parts) =
            (pick(weight)?, states.into_iter().map(pick).collect::<Result<Vec<_>>>()?);
        Step { weight: &picked, grad, ..self }.apply(
            std::array::from_fn(|at| &parts[at]),
            &picked,
            &rule,
        )?;
        if !out.is(weight) {
            out.assign(weight)?;
        }
        for (whole, part) in states.into_iter().zip(&parts).chain([(&out, &picked)]) {
            whole.set(s![&rows], part)?;
        }
        Ok(out)
    }

    fn apply<const N: usize>(
        &self,
        states: [&Array; N],
        out: &Array,
        rule: &impl Fn(&Step<'_>, [&Array; N], &Array) -> Result<()>,
    ) -> Result<()> {
        let rates = [self.lr, self.wd, self.rescale_grad].into_iter().filter_map(Operand::array);
        let arrays: Vec<_> =
            [self.weight, self.grad, out].into_iter().chain(states).chain(rates).collect();
        fuse(&arrays, || rule(self, states, out).map(|()| Vec::new())).map(drop)
    }

    /// Evaluates a formula into an array.
    pub fn write<'b>(
        self,
        target: &'b Array,
        body: impl for<'e> FnOnce(&Terms<'e, 'b>) -> Term<'e>,
    ) -> Result<()>
    where
        'a: 'b,
    {
        let formula = Formula::default();
        let dtype = self.weight.dtype().computed();
        formula.evaluate_into(body(&Terms { step: self, formula: &formula, dtype }), target)
    }
}

/// The ingredients of a formula, all in the dtype that the weight is computed in.
pub(super) struct Terms<'e, 'a> {
    step: Step<'a>,
    formula: &'e Formula<'a>,
    dtype: DType,
}

impl<'e, 'a> Terms<'e, 'a> {
    pub fn of(&self, array: &'a Array) -> Term<'e> {
        self.formula.stored(array).cast(self.dtype)
    }

    fn rate(&self, rate: &'a Operand<'_>) -> Term<'e> {
        match rate {
            Operand::Array(array) => self.of(array),
            Operand::Scalar(value) => self.formula.constant(*value, self.dtype),
        }
    }

    pub fn weight(&self) -> Term<'e> {
        self.of(self.step.weight)
    }

    pub fn lr(&self) -> Term<'e> {
        self.rate(self.step.lr)
    }

    /// The gradient, rescaled.
    pub fn grad(&self) -> Term<'e> {
        let (grad, factor) = (self.of(self.step.grad), self.step.rescale_grad);
        if is(factor, 1.0) { grad } else { grad * self.rate(factor) }
    }

    pub fn clipped(&self, grad: Term<'e>) -> Term<'e> {
        super::limited(grad, self.step.clip_gradient)
    }

    /// `change + wd * weight`.
    pub fn decayed(&self, change: Term<'e>) -> Term<'e> {
        if is(self.step.wd, 0.0) {
            change
        } else {
            self.weight() * self.rate(self.step.wd) + change
        }
    }
}

fn is(rate: &Operand<'_>, value: f64) -> bool {
    rate.scalar().is_some_and(|rate| rate.to_f64() == value)
}
