//! Makes a fork wait for running kernels, so that the child inherits no held lock.

use std::{
    sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst},
    thread,
};

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);
static GENERATION: AtomicU32 = AtomicU32::new(1);

/// A number above zero that changes in a forked child, and costs less than the process ID.
pub(crate) fn generation() -> u32 {
    install_handlers();
    GENERATION.load(SeqCst)
}

/// Proof that no fork is under way.
pub(super) struct Running(());

impl Running {
    #[inline]
    pub fn enter() -> Self {
        install_handlers();
        loop {
            RUNNING.fetch_add(1, SeqCst);
            if FORKING.load(SeqCst) == 0 {
                return Self(());
            }
            RUNNING.fetch_sub(1, SeqCst);
            wait_for_zero(&FORKING);
        }
    }
}

impl Drop for Running {
    #[inline]
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

#[cold]
fn wait_for_zero(counter: &AtomicUsize) {
    while counter.load(SeqCst) != 0 {
        thread::sleep(std::time::Duration::from_micros(100));
    }
}

#[cfg(not(unix))]
pub(super) fn install_handlers() {}

#[cfg(unix)]
#[inline]
pub(super) fn install_handlers() {
    extern "C" fn before() {
        FORKING.fetch_add(1, SeqCst);
        wait_for_zero(&RUNNING);
    }
    extern "C" fn in_parent() {
        FORKING.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        RUNNING.store(0, SeqCst);
        FORKING.store(0, SeqCst);
        GENERATION.fetch_add(1, SeqCst);
    }
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    INSTALLED.call_once(|| {
        // Some C libraries block new handlers during a fork, and the pool must not be the one to
        // find that out from inside a kernel that the fork is waiting for.
        arrax_cpu::prepare_for_forks();
        // SAFETY: the handlers touch only atomics and sleep, which is allowed around a fork.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    });
}
