//! Reads and writes single elements of host memory, for which a kernel would be mostly overhead.

use super::{Array, storage::Storage};
use crate::{Layout, dispatch};

/// An element of any dtype, padded with zeros.
type Bytes = [u8; 16];

impl Array {
    /// Whether the values are in host memory, and no transform or observer has a stake in them.
    #[inline(always)]
    pub(crate) fn is_ordinary(&self) -> bool {
        self.storage().is_on_host() && self.owner().cell().is_empty() && !dispatch::observe::any()
    }

    /// A scalar with a copy of the element at a position in host storage.
    pub(crate) fn element_at(&self, position: usize) -> Self {
        let storage = Storage::holding(self.load(position), self.dtype().size(), self.device());
        let layout = Layout::new(Default::default(), Default::default(), 0);
        Self::owning(storage, layout, self.dtype(), true).into_scalar()
    }

    /// The element at a position in host storage.
    #[inline]
    pub(crate) fn load(&self, position: usize) -> Bytes {
        let (source, mut bytes) = (self.address_of(position), Bytes::default());
        // SAFETY: the element lies in the storage, which is locked, and fits in `bytes`.
        dispatch::with_locks(&[self], &[], || unsafe {
            copy_element(source, bytes.as_mut_ptr(), self.dtype().size());
        });
        bytes
    }

    /// Replaces the element at a position in storage, unless the write needs more than that.
    #[inline]
    pub(crate) fn try_store(&self, position: usize, bytes: Bytes) -> Option<()> {
        let is_plain =
            self.is_ordinary() && self.is_writable() && !self.storage().watchers.is_watched();
        is_plain.then(|| {
            let target = self.address_of(position);
            self.storage().note_write();
            // SAFETY: the element lies in the storage, which is writable and locked.
            dispatch::with_locks(&[], std::slice::from_ref(self), || unsafe {
                copy_element(bytes.as_ptr(), target, self.dtype().size());
            });
        })
    }

    #[inline]
    fn address_of(&self, position: usize) -> *mut u8 {
        let (storage, size) = (self.storage(), self.dtype().size());
        assert!(storage.is_on_host() && (position + 1) * size <= storage.bytes);
        storage.pointer().wrapping_add(position * size)
    }
}

/// Copies `size` bytes, which must be valid at both addresses. A known size needs no call.
#[inline(always)]
unsafe fn copy_element(source: *const u8, target: *mut u8, size: usize) {
    // SAFETY: the caller vouches for both ends.
    unsafe {
        match size {
            4 => target.copy_from_nonoverlapping(source, 4),
            8 => target.copy_from_nonoverlapping(source, 8),
            _ => target.copy_from_nonoverlapping(source, size),
        }
    }
}
