//! How an array enters a transform.

use super::{
    cell::Value,
    companion,
    level::{self, Kind, Level},
    reverse::Edge,
};
use crate::{Array, Result, sparse::SType};

/// An argument, and the array that the transformed function is given for it.
///
/// The two must differ, since the function may capture the argument as well, as a constant. What
/// it writes to its own array reaches the argument all the same.
pub(crate) struct Argument {
    outer: Array,
    pub inner: Array,
    writes: u32,
}

impl Argument {
    /// The same memory under a new identity, where that can serve as a frame.
    pub fn alias(outer: &Array) -> Result<Self> {
        if outer.layout().may_repeat_elements() {
            return Ok(Self::new(outer, outer.copy()?));
        }
        let inner = outer.untracked().flagged_like(outer);
        level::active().iter().for_each(|level| inner.inherit(outer, level));
        Ok(Self::new(outer, inner))
    }

    /// The array itself, or a copy if its subarrays along the first axis are not dense.
    pub fn batch(outer: &Array) -> Result<Self> {
        let is_dense = companion::is_dense(&outer.layout().permute(1..outer.ndim()));
        Ok(Self::new(
            outer,
            if is_dense && !outer.is_sparse() {
                outer.clone()
            } else {
                outer.tostype(SType::Default)?
            },
        ))
    }

    fn new(outer: &Array, inner: Array) -> Self {
        Self { outer: outer.clone(), writes: inner.storage().writes(), inner }
    }

    /// Tells the argument, and the levels outside, of whatever the function wrote.
    pub fn write_back(&self) -> Result<()> {
        let is_changed =
            self.inner.storage().writes() != self.writes && !self.inner.is(&self.outer);
        if is_changed && self.outer.is_writable() { self.outer.assign(&self.inner) } else { Ok(()) }
    }
}

impl Array {
    /// Gives this array's own cell the value that `source`, the same elements, has at a level.
    pub(super) fn inherit(&self, source: &Self, level: &Level) {
        if level.kind() == Kind::Reverse {
            Edge::of(source, level).inspect(|edge| edge.continue_in(self, level));
        } else if let Some(companion) = companion::of(source, level) {
            self.cell().set(level, Some(Value::Companion(companion)));
        }
    }
}
