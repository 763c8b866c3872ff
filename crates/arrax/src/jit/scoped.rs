//! State of a thread that is set for the length of a call.

use std::{cell::RefCell, thread::LocalKey};

type Slot<T> = &'static LocalKey<RefCell<Option<T>>>;

/// Runs `work` with another state in the slot, or none, and gives that back.
pub(super) fn replacing<T, R>(
    slot: Slot<T>,
    state: Option<T>,
    work: impl FnOnce() -> R,
) -> (R, Option<T>) {
    struct Earlier<T: 'static>(Slot<T>, Option<T>);
    impl<T> Drop for Earlier<T> {
        fn drop(&mut self) {
            drop(self.0.replace(self.1.take()));
        }
    }
    let _earlier = Earlier(slot, slot.replace(state));
    (work(), slot.take())
}
