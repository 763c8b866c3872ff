//! What can watch or intercept kernels: tracing, checkpoints and the search for NaN.
//!
//! Each belongs to a thread. One global count lets the common case skip them all.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

static OBSERVERS: AtomicUsize = AtomicUsize::new(0);

/// Whether any thread has an observer, so that this one might.
#[inline]
pub(crate) fn any() -> bool {
    OBSERVERS.load(Relaxed) != 0
}

/// Counts as an observer for as long as it lives.
pub(crate) struct Observer(());

impl Observer {
    pub fn new() -> Self {
        OBSERVERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        OBSERVERS.fetch_sub(1, Relaxed);
    }
}

static LOCATOR: OnceLock<fn() -> Option<String>> = OnceLock::new();

/// Sets, once, how an interpreter names the line of the user's program that is running.
pub fn set_locator(locator: fn() -> Option<String>) {
    LOCATOR.get_or_init(|| locator);
}

/// " at file:line" for a message, or nothing if that is not known.
pub(crate) fn location() -> String {
    LOCATOR
        .get()
        .and_then(|locator| locator())
        .map(|line| format!(" at {line}"))
        .unwrap_or_default()
}
