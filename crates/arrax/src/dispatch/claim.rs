//! Keeps other threads from writing to a storage during an update that takes several kernels.
//!
//! A storage's lock lasts for one kernel. An update that reads with one and writes with another
//! would undo what was written in between, so it holds a claim as well. That stops only writers,
//! and they wait through the blocking hook, so its holder is free to use that hook too.

use std::{
    sync::atomic::{
        AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
    time::Duration,
};

use super::{blocking, fork};
use crate::Array;

/// The thread that has claimed a storage, or zero.
#[derive(Default)]
pub(crate) struct Claimant(AtomicU64);

/// This thread's serial number, beneath the generation of its process.
fn this_thread() -> u64 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    thread_local!(static SERIAL: u32 = THREADS.fetch_add(1, Relaxed));
    u64::from(fork::generation()) << 32 | u64::from(SERIAL.with(|serial| *serial))
}

/// Whether a claimant is of this process. A forked child has none of its parent's other threads.
fn is_alive(claimant: u64) -> bool {
    claimant >> 32 == u64::from(fork::generation())
}

impl Claimant {
    /// Whether this thread must not write. The answer holds while the storage is locked, since a
    /// new claimant has yet to read it.
    #[inline]
    pub(super) fn is_another_thread(&self) -> bool {
        let claimant = self.0.load(Relaxed);
        claimant != 0 && is_alive(claimant) && claimant != this_thread()
    }

    fn try_take(&self, thread: u64) -> bool {
        let take = |claimant| (!is_alive(claimant)).then_some(thread);
        self.0.fetch_update(Acquire, Relaxed, take).is_ok()
    }
}

/// The sole right to write to a storage. Claims of one thread may nest.
#[must_use = "the claim lasts only as long as this value"]
pub(crate) struct Claim<'a>(Option<&'a Claimant>);

impl<'a> Claim<'a> {
    /// Waits for the right to write to an array. No storage may be locked meanwhile.
    pub fn on(target: &'a Array) -> Self {
        let (claimant, thread) = (&target.storage().claimant, this_thread());
        if claimant.0.load(Relaxed) == thread {
            return Self(None);
        }
        if !claimant.try_take(thread) {
            blocking(|| {
                while !claimant.try_take(thread) {
                    std::thread::sleep(Duration::from_micros(20));
                }
            });
        }
        Self(Some(claimant))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if let Some(claimant) = self.0 {
            claimant.0.store(0, Release);
        }
    }
}
