//! How an array holds its parts.
//!
//! Sparse storage stands for row-major memory that is never allocated, so a view of it is a layout
//! like any other. It has the parts as constants, and a write may replace them. Each owner over it
//! keeps the same parts in its cell, as transforms know them, until that happens.

use super::Parts;
use crate::{Array, Device, Result, array::Meta, jit::recorder};

impl Parts {
    /// A sparse array of these parts, whose values nothing else may write to.
    pub fn into_array(self) -> Result<Array> {
        recorder::decline_sparse()?;
        let meta = Meta::new(self.shape(), self.values.dtype(), Device::Cpu)?;
        let array = Array::over_parts(meta, self.as_constants());
        array.follow(self);
        Ok(array)
    }

    fn as_constants(&self) -> Self {
        Self::new(self.pattern.clone(), self.values.untracked())
    }

    fn shares_all_with(&self, other: &Self) -> bool {
        self.pattern.is(&other.pattern)
            && std::ptr::eq(self.values.storage(), other.values.storage())
    }
}

impl Array {
    /// Whether the elements are in sparse storage, and so have no address. That holds for every
    /// view of a sparse array, whatever its own [`stype`](Self::stype) is.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.storage().parts().is_some()
    }

    /// The parts of the whole storage, if that is sparse.
    pub(crate) fn stored(&self) -> Option<Parts> {
        let (current, owner) = (self.storage().parts()?.lock().clone(), self.owner());
        let known = owner.cell().parts().filter(|known| known.shares_all_with(&current));
        Some(known.unwrap_or_else(|| owner.follow(current.as_constants())))
    }

    /// As [`Self::stored`], for an operator that is about to work on the parts.
    pub(super) fn stored_for_work(&self) -> Result<Option<Parts>> {
        self.stored().map(|parts| recorder::decline_sparse().map(|()| parts)).transpose()
    }

    /// Makes `parts`, which are those of the storage, what transforms know of an owner.
    pub(crate) fn follow(&self, parts: Parts) -> Parts {
        self.pass_variable_on(&parts);
        self.cell().set_parts(parts.clone());
        parts
    }

    /// Puts new parts in the place of `old`, unless another thread has replaced those meanwhile.
    pub(super) fn try_replace(&self, old: &Parts, new: Parts) -> bool {
        let Some(parts) = self.storage().parts() else { return false };
        let mut current = parts.lock();
        let is_unchanged = current.shares_all_with(old);
        if is_unchanged {
            *current = new.as_constants();
            drop(current);
            self.owner().follow(new);
        }
        is_unchanged
    }
}
