//! Stopping between kernels, when a front asks for that: Ctrl-C, say.

use std::{
    fmt,
    sync::{
        OnceLock,
        atomic::{AtomicU8, Ordering::Relaxed},
    },
};

use crate::{Error, Result};

/// The reason for which a front stops the work that is under way.
///
/// It is the `source` of the error that the work ends with, and no fallback catches that.
#[derive(Debug)]
pub struct Interruption(pub Box<dyn std::error::Error + Send + Sync>);

impl Interruption {
    /// Whether an error is no fault of the work that it ended.
    pub fn is_cause_of(error: &Error) -> bool {
        std::error::Error::source(error).is_some_and(|source| source.is::<Self>())
    }
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Interruption {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.0)
    }
}

impl From<Interruption> for Error {
    fn from(interruption: Interruption) -> Self {
        crate::error!(Runtime, "{interruption}").caused_by(interruption)
    }
}

static HOOK: OnceLock<fn() -> Result<(), Interruption>> = OnceLock::new();

/// Sets, once, a function that can stop a call before its next kernel.
///
/// It is asked before each large kernel and each 256th of all, with no storage locked.
pub fn set_interrupt_hook(hook: fn() -> Result<(), Interruption>) {
    HOOK.get_or_init(|| hook);
}

/// Asks the hook.
#[inline(never)]
pub(super) fn check() -> Result<()> {
    Ok(HOOK.get().map_or(Ok(()), |hook| hook())?)
}

/// Asks the hook now and then. Threads may lose each other's counts, which only delays that.
#[inline(always)]
pub(super) fn count_kernel() -> Result<()> {
    static COUNT: AtomicU8 = AtomicU8::new(0);
    let count = COUNT.load(Relaxed).wrapping_add(1);
    COUNT.store(count, Relaxed);
    if count == 0 { check() } else { Ok(()) }
}
