//! Gradients by recording: mark variables, compute inside [`record`], then call `backward`.
//!
//! ```
//! # use arrax::prelude::*;
//! let x = array![1.0, 2.0, 3.0];
//! x.attach_grad(GradReq::Write)?;
//! let y = autograd::record(|| (&x * &x)?.sum(..))?;
//! y.backward()?;
//! assert_eq!(x.grad(), Some(array![2.0, 4.0, 6.0]));
//! # Ok::<(), arrax::Error>(())
//! ```

use std::{cell::Cell, marker::PhantomData};

use arrax_base::Tuple;

use super::{
    cell::{Restore, Variable},
    freshness,
    level::{self, Level},
    reverse::{Edge, Pass, Source, Step},
};
use crate::{
    Array, Result,
    array::Meta,
    ensure, error,
    jit::recorder,
    sparse::{
        self, Parts, SType,
        gradient::{Carrier, with_pattern},
    },
    table::keywords,
    table::named,
    transform::derivative::check_shape,
};

keywords! {
    /// What a backward pass does with a variable's gradient buffer.
    pub enum GradReq {
        /// Overwrites it.
        Write = "write",
        /// Adds to it.
        Add = "add",
        /// Nothing: the array is a constant and has no buffer.
        Null = "null",
    }
}

/// Switches recording on or off for this thread until it is dropped.
#[must_use = "the switch lasts only as long as this value"]
pub struct Recording {
    earlier: Option<bool>,
    thread: PhantomData<*const ()>,
}

impl Recording {
    /// Starts or pauses recording. [`record`] and [`pause`] do so around a closure.
    pub fn set(is_on: bool) -> Self {
        Self { earlier: Level::tape().set_paused(Some(!is_on)), thread: PhantomData }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        Level::tape().set_paused(self.earlier);
    }
}

thread_local!(static IS_TRAINING: Cell<bool> = const { Cell::new(false) });

/// Switches training mode on or off for this thread until it is dropped.
#[must_use = "the switch lasts only as long as this value"]
pub struct Training {
    earlier: bool,
    thread: PhantomData<*const ()>,
}

impl Training {
    /// Sets the mode, which layers such as dropout go by.
    pub fn set(is_on: bool) -> Self {
        Self { earlier: IS_TRAINING.replace(is_on), thread: PhantomData }
    }
}

impl Drop for Training {
    fn drop(&mut self) {
        IS_TRAINING.set(self.earlier);
    }
}

/// Whether this thread is in training mode.
pub fn is_training() -> bool {
    IS_TRAINING.get()
}

/// Records the operations that `work` does on this thread, in training mode.
pub fn record<R>(work: impl FnOnce() -> R) -> R {
    let _modes = (Recording::set(true), Training::set(true));
    work()
}

/// Runs `work` unrecorded and out of training mode: its results are constants, and its writes are
/// not differentiated.
pub fn pause<R>(work: impl FnOnce() -> R) -> R {
    let _modes = (Recording::set(false), Training::set(false));
    work()
}

/// Whether this thread is recording.
pub fn is_recording() -> bool {
    Level::tape().is_paused() == Some(false)
}

/// A recorded result, and the gradient to seed it with. Without one it is seeded with ones.
pub type Head<'a> = (&'a Array, Option<&'a Array>);

/// Finds the gradients of recorded results, and stores them in the variables' buffers.
///
/// The graph is freed on the way unless `retain_graph` is set.
pub fn backward(heads: &[Head<'_>], retain_graph: bool) -> Result<()> {
    named("backward", || {
        let _paused = Recording::set(false);
        let mut due = seeded_pass(heads, retain_graph)?.run_to_variables()?;
        // A seed can be handed through unchanged, and may itself be a buffer that is due.
        for (_, _, gradient) in &mut due {
            let shares = |seed: &Array| std::ptr::eq(seed.storage(), gradient.storage());
            if heads.iter().filter_map(|head| head.1).any(shares) {
                *gradient = gradient.copy()?;
            }
        }
        freshness::note(due.iter().map(|(buffer, ..)| buffer))?;
        due.into_iter().try_for_each(|(buffer, request, gradient)| match request {
            GradReq::Add => buffer.add_assign(gradient),
            _ => buffer.assign(gradient),
        })
    })
}

/// Gives the gradients of recorded results with respect to `inputs`, and touches no buffer.
///
/// With `create_graph` the gradients are themselves recorded, for derivatives of higher order.
pub fn grad(
    heads: &[Head<'_>],
    inputs: &[&Array],
    retain_graph: bool,
    create_graph: bool,
) -> Result<Vec<Array>> {
    named("grad", || {
        let _recording = Recording::set(create_graph);
        let inputs = pause(|| inputs.iter().map(|x| Carrier::of(x)).collect::<Result<Vec<_>>>())?;
        let edge = |(position, input): (_, &Carrier)| {
            Edge::of(&input.values, Level::tape()).ok_or_else(|| {
                error!(
                    Runtime,
                    "input {position} is a constant; call attach_grad on it before recording"
                )
            })
        };
        let targets = inputs.iter().enumerate().map(edge).collect::<Result<Vec<_>>>()?;
        let gradients = seeded_pass(heads, retain_graph)?.run_to_targets(&targets)?;
        inputs
            .iter()
            .zip(gradients)
            .map(|(input, gradient)| {
                with_pattern(
                    input.pattern.as_ref(),
                    own_gradient(gradient, &Meta::of(&input.values))?,
                )
            })
            .collect()
    })
}

/// A gradient as an array that shares its memory with nothing else.
pub(crate) fn own_gradient(gradient: Option<Array>, input: &Meta) -> Result<Array> {
    match gradient {
        Some(gradient) => gradient.into_exclusive(),
        None => Array::zeroed(Meta::new(input.shape(), input.dtype, input.device)?),
    }
}

fn seeded_pass(heads: &[Head<'_>], retain_graph: bool) -> Result<Pass<'static>> {
    // What was saved beneath such a transform lacks its part of the derivative.
    ensure!(
        Level::tape().is_innermost(),
        Runtime,
        "a recording that began outside a transform cannot be differentiated inside it; use \
         arrax.grad or arrax.vjp there"
    );
    let mut pass = Pass::new(Level::tape(), retain_graph);
    for &(head, seed) in heads {
        let carrier = record(|| Carrier::of(head))?;
        let edge = Edge::of(&carrier.values, Level::tape()).ok_or_else(|| {
            error!(
                Runtime,
                "the {} array of shape {} was not recorded; compute it inside autograd.record() \
                 from an array that attach_grad was called on",
                head.dtype(),
                Tuple(head.shape())
            )
        })?;
        let seed = match seed {
            Some(seed) => seed.clone(),
            None => Array::from_scalar(1.into(), head.dtype(), head.device())?,
        };
        ensure!(
            seed.shape() == head.shape() || seed.ndim() == 0,
            Value,
            "a gradient of shape {} cannot seed an array of shape {}",
            Tuple(seed.shape()),
            Tuple(head.shape())
        );
        pass.seed(&edge, carrier.restrict(&seed)?.into())?;
    }
    Ok(pass)
}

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
