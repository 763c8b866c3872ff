//! Running a branch that may not be the one taken, so that its result can be selected afterwards.
//!
//! Selecting gives such a branch a gradient of zero, but zero times its infinities is NaN. So each
//! outside array that it reads is selected too, which stops whatever flows back to it.

use super::level::{self, Kind, Level, Scope};
use crate::{
    Array, Result,
    dispatch::observe::{self, Observer},
    ensure,
};

/// Runs `branch`, whose result counts only where `is_taken`.
pub(crate) fn gated<R>(is_taken: &Array, branch: impl FnOnce() -> Result<R>) -> Result<R> {
    let (_observer, _scope) = (Observer::new(), Scope::gate(is_taken)?);
    branch()
}

/// The inputs of an operation, as the levels outside the gate should see them.
pub(crate) fn pass(level: &Level, inputs: &[&Array]) -> Result<Vec<Array>> {
    let is_recording = level::active().iter().any(|outer| outer.kind() == Kind::Reverse);
    let is_recorded =
        |x: &Array| is_recording && x.dtype().is_inexact() && !x.owner().cell().is_empty();
    let through = |&input: &&Array| match level.condition() {
        Some(is_taken) if input.storage().born < level.began() && is_recorded(input) => {
            crate::where_(is_taken, input, input.detach())
        }
        _ => Ok(input.clone()),
    };
    inputs.iter().map(through).collect()
}

/// Indices, or a mask of faults, with zeros wherever the running branch is not taken. It is often
/// the condition that keeps them in range.
#[inline]
pub(crate) fn harmless(values: &Array) -> Result<Array> {
    if !observe::any() {
        return Ok(values.clone());
    }
    level::active().iter().filter_map(Level::condition).try_fold(values.clone(), |values, taken| {
        crate::where_(
            taken,
            &values,
            Array::from_scalar(0.into(), values.dtype(), values.device())?,
        )
    })
}

/// A write to an outside array could not be taken back.
#[inline]
pub(crate) fn check_write(target: &Array) -> Result<()> {
    let is_outside =
        |level: &Level| level.kind() == Kind::Gate && target.storage().born < level.began();
    ensure!(
        !observe::any() || !level::active().iter().any(is_outside),
        Runtime,
        "a branch or a loop whose condition is batched, or is differentiated under jit, cannot \
         write to an array from outside it{}; return the new values instead",
        observe::location()
    );
    Ok(())
}
