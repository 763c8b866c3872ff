//! The one path from operators to devices.
//!
//! An operator checks, promotes and broadcasts, and then either [applies](Primitive::apply) a
//! primitive to get new arrays or [writes](Write::apply) into an existing one. Each active
//! transform level, the innermost first, sees the call and passes it on. What comes out at the
//! bottom is [launched](launch()) as a kernel. A sparse array that comes this far is replaced
//! by a dense copy, which transforms follow back to its values.

mod claim;
mod composite;
pub(crate) mod fork;
mod gpu;
pub(crate) mod interrupt;
mod launch;
pub(crate) mod observe;
mod one_pass;
mod shortcut;
mod write;

use arrax_base::kernel::Kernel;
use smallvec::SmallVec;

pub use self::launch::{Blocking, set_blocking_hook};
pub(crate) use self::{
    claim::{Claim, Claimant},
    composite::{Composite, Pulled},
    launch::{blocking, duplicate, launch, launch_into, launch_unchecked, with_locks},
    one_pass::{in_one_pass, needs_no_rules},
    shortcut::{Shortcut, shortcut},
    write::Write,
};
use crate::{
    Array, Result,
    array::Meta,
    autodiff::{
        Batch, Pullback, Tangents, batch, forward, gate,
        level::{self, Kind},
        reverse,
    },
    sparse,
};

/// One item for each output of a primitive.
pub(crate) type Outputs<T> = SmallVec<[T; 1]>;

/// A kernel with its rules. The rules are written with ordinary operators, so transforms nest.
pub(crate) trait Primitive {
    /// The shape rule. The kernel's safety rests on it, so it checks what the operator has not.
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>>;

    /// What the device is asked to do.
    fn kernel(&self) -> Kernel<'_>;

    /// The reverse-mode rule, for the inputs that are `wanted`.
    fn pullback(&self, wanted: &[bool]) -> Pullback;

    /// The forward-mode rule: a new array, or `None` for zero, for each output.
    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>>;

    /// The batching rule: each output with a leading batch axis.
    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>>;

    /// Runs a primitive that has one output.
    #[inline]
    fn apply(&self, inputs: &[&Array]) -> Result<Array>
    where
        Self: Sized,
    {
        Ok(apply(self, inputs)?.swap_remove(0))
    }
}

/// What the levels need of a call. A primitive is one, and so is a user's custom operator.
pub(crate) trait Operation {
    fn evaluate(&self, inputs: &[&Array]) -> Result<Outputs<Array>>;
    fn reverse_rule(&self, wanted: &[bool]) -> Pullback;
    fn forward_rule(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>>;
    fn batch_rule(&self, batch: &Batch<'_>) -> Result<Outputs<Array>>;
}

impl<P: Primitive> Operation for P {
    fn evaluate(&self, inputs: &[&Array]) -> Result<Outputs<Array>> {
        allocate_and_launch(self.kernel(), inputs, &mut self.infer(inputs)?)
    }

    fn reverse_rule(&self, wanted: &[bool]) -> Pullback {
        self.pullback(wanted)
    }

    fn forward_rule(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        self.pushforward(call)
    }

    fn batch_rule(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        self.infer(batch.inputs)?;
        self.batch(batch)
    }
}

fn allocate_and_launch(
    kernel: Kernel<'_>,
    inputs: &[&Array],
    metas: &mut Outputs<Meta>,
) -> Result<Outputs<Array>> {
    let mut outputs = Outputs::new();
    for meta in metas.drain(..) {
        outputs.push(Array::uninit(meta)?);
    }
    launch(kernel, inputs, &outputs)?;
    Ok(outputs)
}

/// Runs an operation through every level that has a stake in its inputs.
#[inline]
pub(crate) fn apply(primitive: &dyn Operation, inputs: &[&Array]) -> Result<Outputs<Array>> {
    if sparse::any(inputs) {
        return sparse::with_dense(inputs, &|inputs| apply(primitive, inputs));
    }
    let Some(level) = level::innermost(inputs) else { return primitive.evaluate(inputs) };
    let _beneath = level.beneath();
    match level.kind() {
        Kind::Reverse => reverse::record(&level, primitive, inputs),
        Kind::Gate => apply(primitive, &gate::pass(&level, inputs)?.iter().collect::<Vec<_>>()),
        Kind::Forward => forward::apply(&level, primitive, inputs),
        Kind::Batch { size } => batch::apply(&level, size, primitive, inputs),
    }
}

/// Whether a transform would see an operation on these arrays, or one of them is sparse.
///
/// An operator may launch a kernel that has no rules when this is false, and otherwise composes.
#[inline]
pub(crate) fn is_transformed(arrays: &[&Array]) -> bool {
    sparse::any(arrays) || level::innermost(arrays).is_some()
}

/// Runs a kernel that has no rules into a new array. No input may be [transformed](is_transformed).
#[inline(always)]
pub(crate) fn compute(kernel: Kernel<'_>, inputs: &[&Array], output: Meta) -> Result<Array> {
    let outputs = [Array::uninit(output)?];
    launch(kernel, inputs, &outputs)?;
    let [output] = outputs;
    Ok(output)
}
