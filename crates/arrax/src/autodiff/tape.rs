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
    freshness,
    level::Level,
    reverse::{Edge, Pass},
};
use crate::{
    Array, Result,
    array::Meta,
    ensure, error,
    sparse::gradient::{Carrier, with_pattern},
    table::{keywords, named},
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
