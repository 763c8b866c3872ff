//! Making arrays variables, whose gradients a backward pass puts in a buffer.

use arrax_base::Tuple;

use super::{
    cell::{Restore, Variable},
    level::{self, Level},
    reverse::{Source, Step},
    tape::{GradReq, backward},
};
use crate::{
    Array, Result,
    array::Meta,
    ensure,
    jit::recorder,
    sparse::{self, Parts, SType},
    table::named,
    transform::derivative::check_shape,
};

impl Array {
    /// Makes the array a variable with a gradient buffer of zeros, and forgets how it was computed.
    ///
    /// The buffer has the array's own storage type. A sparse array's gradient is for the elements
    /// that it stores.
    pub fn attach_grad(&self, request: GradReq) -> Result<()> {
        self.attach_grad_as(request, self.stype())
    }

    /// As [`Self::attach_grad`], with a buffer of some storage type. One that is row-sparse costs
    /// only the rows that are picked, or that a CSR matrix multiplies.
    pub fn attach_grad_as(&self, request: GradReq, stype: SType) -> Result<()> {
        named("attach_grad", || {
            let (shape, dtype, device) = (self.shape(), self.dtype(), self.device());
            let buffer = match stype {
                _ if request == GradReq::Null => return self.use_grad(self, request),
                SType::Default => Self::zeroed(Meta::like(&[self], shape, dtype, device)?)?,
                _ => sparse::zeros_with(stype, shape).dtype(dtype).device(device).run()?,
            };
            self.use_grad(&buffer, request)
        })
    }

    /// Makes the array a variable whose gradients go to `grad`.
    pub fn use_grad(&self, grad: &Self, request: GradReq) -> Result<()> {
        let dtype = self.dtype();
        ensure!(
            dtype.is_inexact() || request == GradReq::Null,
            Type,
            "only floating-point and complex arrays have gradients, not {dtype}"
        );
        self.use_any_grad(grad, request)
    }

    /// As [`Self::use_grad`], but integers and booleans may be variables too, as they may in MXNet.
    ///
    /// Their gradients are in their own dtype. They flow through arithmetic, sums, products of
    /// matrices and whatever moves elements, and it is an error if one reaches any other operator.
    pub fn use_any_grad(&self, grad: &Self, request: GradReq) -> Result<()> {
        if request == GradReq::Null {
            self.set_variable(None);
            return Ok(());
        }
        let dtype = self.dtype();
        check_shape("a gradient buffer", grad, self.shape())?;
        ensure!(
            grad.dtype() == dtype,
            Type,
            "the gradient of {dtype} cannot be kept in {}",
            grad.dtype()
        );
        grad.check_writable()?;
        ensure!(
            !recorder::is_captured(self),
            Runtime,
            "an array from outside a jitted function cannot be made a variable inside it"
        );
        ensure!(
            !self.layout().may_repeat_elements(),
            Value,
            "the array of shape {} repeats its elements, as a broadcast does; copy it first",
            Tuple(self.shape())
        );
        ensure!(
            self.stored().is_none_or(|whole| whole.is_all_of(self)),
            Value,
            "a view of a sparse array cannot be a variable; copy it first"
        );
        self.become_variable(grad, request, None);
        Ok(())
    }

    /// If this sparse array is a variable, makes its values one that fills the same buffer.
    pub(crate) fn pass_variable_on(&self, parts: &Parts) {
        if let Some((grad, request)) = self.grad().zip(self.grad_request()) {
            let _written = Restore::new(&parts.values);
            parts.values.become_variable(&grad, request, Some(parts.pattern.clone()));
        }
    }

    fn become_variable(&self, grad: &Self, request: GradReq, pattern: Option<sparse::Pattern>) {
        let step = Step::Variable { grad: grad.downgrade(), request, pattern };
        self.set_variable(Some(Variable {
            source: Source::of_step(step, self),
            grad: grad.clone(),
        }));
    }

    /// A view leaves its base's cell here, and takes along what the other levels know about it.
    fn set_variable(&self, variable: Option<Variable>) {
        if !self.owner().is(self) {
            level::active()
                .iter()
                .filter(|&level| level != Level::tape())
                .for_each(|level| self.inherit(self, level));
        }
        self.storage().note_redefinition();
        self.grad().inspect(|replaced| replaced.storage().note_redefinition());
        let stored = self.stored();
        self.cell().set_variable(variable);
        if let Some(Parts { pattern, values, .. }) = stored {
            let values = values.view(values.layout().clone());
            values.set_variable(None);
            self.follow(Parts::new(pattern, values));
        }
    }

    /// What a backward pass does with the gradient buffer, if the array is a variable.
    pub fn grad_request(&self) -> Option<GradReq> {
        self.cell().variable()?.source.request()
    }

    /// The gradient buffer of a variable. It is the same array after every backward pass.
    pub fn grad(&self) -> Option<Self> {
        self.cell().variable().map(|variable| variable.grad)
    }

    /// Finds the gradients of this recorded array, seeded with ones, and frees its graph.
    /// [`autograd::backward`](backward) has more choices.
    pub fn backward(&self) -> Result<()> {
        backward(&[(self, None)], false)
    }
}
