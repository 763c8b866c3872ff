//! Whether a backward pass has filled a gradient buffer since an optimizer last used it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{Array, Result, jit::recorder};

/// What a storage knows of this. Only a watched buffer costs a plan a step.
#[derive(Default)]
pub(crate) struct Freshness {
    is_watched: AtomicBool,
    is_fresh: AtomicBool,
}

/// Notes that a backward pass fills these buffers: now, or in each call of the plan being recorded.
pub(super) fn note<'a>(buffers: impl Iterator<Item = &'a Array>) -> Result<()> {
    let watched = buffers.filter(|buffer| buffer.storage().freshness.is_watched.load(Relaxed));
    let freshen = |buffer: &Array| buffer.storage().freshness.is_fresh.store(true, Relaxed);
    if !recorder::is_active() {
        watched.for_each(freshen);
        return Ok(());
    }
    let watched: Vec<_> = watched.cloned().collect();
    if watched.is_empty() {
        return Ok(());
    }
    let replay = move |_: &[Array], _: &[Array]| note(watched.iter());
    recorder::defer("mark gradients as fresh".into(), &[], &[], Arc::new(replay))
}

impl Array {
    /// Has [`is_grad_fresh`](Self::is_grad_fresh) deny until the next backward pass that reaches
    /// this variable.
    pub fn mark_grad_stale(&self) {
        if let Some(buffer) = self.grad() {
            let freshness = &buffer.storage().freshness;
            freshness.is_watched.store(true, Relaxed);
            freshness.is_fresh.store(false, Relaxed);
        }
    }

    /// Whether a backward pass has reached this variable since
    /// [`mark_grad_stale`](Self::mark_grad_stale). Other writes to its buffer do not count.
    pub fn is_grad_fresh(&self) -> bool {
        self.grad().is_some_and(|buffer| buffer.storage().freshness.is_fresh.load(Relaxed))
    }
}
