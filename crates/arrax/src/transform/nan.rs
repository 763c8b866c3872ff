//! Finding where a NaN first appears.

use std::{cell::RefCell, marker::PhantomData, sync::Arc};

use arrax_base::kernel::Kernel;

use super::context;
use crate::{
    Array, Result, bail,
    dispatch::observe::{self, Observer},
};

#[derive(Clone, Default)]
struct Search {
    /// The call whose gradient is being found.
    differentiating: Option<Arc<str>>,
}

thread_local!(static SEARCH: RefCell<Option<Search>> = const { RefCell::new(None) });

/// While it lives, the first kernel on this thread that makes a NaN out of numbers is an error.
///
/// The error names the operator, and in a backward pass the one being differentiated. A jitted
/// function then runs operator by operator.
#[must_use = "the search lasts only as long as this value"]
pub struct DetectNan {
    earlier: Option<Search>,
    _observer: Observer,
    thread: PhantomData<*const ()>,
}

impl DetectNan {
    /// Starts the search.
    pub fn start() -> Self {
        Self::set(Some(Search::default()))
    }

    fn set(search: Option<Search>) -> Self {
        Self { earlier: SEARCH.replace(search), _observer: Observer::new(), thread: PhantomData }
    }
}

impl Drop for DetectNan {
    fn drop(&mut self) {
        SEARCH.set(self.earlier.take());
    }
}

/// Whether this thread is searching for NaN.
pub fn is_detecting() -> bool {
    observe::any() && SEARCH.with_borrow(Option::is_some)
}

/// The operator that is running and the user's line, if there is a search.
pub(crate) fn current_call() -> Option<Arc<str>> {
    is_detecting().then(|| {
        format!("`{}`{}", context::operator().unwrap_or("an operator"), observe::location()).into()
    })
}

/// Blames `call` for what goes wrong until the result is dropped.
pub(crate) fn differentiating(call: Option<&Arc<str>>) -> Option<DetectNan> {
    is_detecting().then(|| DetectNan::set(Some(Search { differentiating: call.cloned() })))
}

/// Runs a kernel, and objects if it has a NaN among its outputs but none among its inputs.
pub(crate) fn watch(
    kernel: Kernel<'_>,
    inputs: &[&Array],
    outputs: &[Array],
    run: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let Some(search) = SEARCH.with_borrow(Clone::clone) else { return run() };
    let updated = outputs.iter().filter(|_| matches!(kernel, Kernel::Scatter { .. }));
    let had_nan = has_nan(inputs.iter().copied().chain(updated))?;
    run()?;
    if had_nan || !has_nan(outputs.iter())? {
        return Ok(());
    }
    match search.differentiating {
        Some(call) => bail!(FloatingPoint, "NaN first appears in the gradient of {call}"),
        None => bail!(FloatingPoint, "NaN first appears in {}", current_call().unwrap_or_default()),
    }
}

fn has_nan<'a>(arrays: impl Iterator<Item = &'a Array>) -> Result<bool> {
    let _off = DetectNan::set(None);
    for array in arrays.filter(|array| array.dtype().is_inexact()).map(Array::untracked) {
        if crate::not_equal(&array, &array)?.any(..)?.item()? {
            return Ok(true);
        }
    }
    Ok(false)
}
