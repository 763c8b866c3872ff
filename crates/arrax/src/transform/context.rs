//! What a thread is in the middle of: an operator, and a dynamic front's `with` blocks.

use std::{
    cell::{Cell, RefCell},
    mem::ManuallyDrop,
};

use super::nan::DetectNan;
use crate::{
    DeviceScope,
    autodiff::tape::{Recording, Training},
    dispatch::observe,
};

/// The switches that one block has thrown.
pub(crate) type Block =
    (Option<Recording>, Option<Training>, Option<DetectNan>, Option<DeviceScope>);

thread_local! {
    static OPERATOR: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// A thread that ends inside a block has nothing left to switch back.
    static BLOCKS: RefCell<Vec<ManuallyDrop<Block>>> = const { RefCell::new(Vec::new()) };
}

/// The operator that the user called. It is known only while there is an observer.
pub(crate) fn operator() -> Option<&'static str> {
    OPERATOR.get()
}

/// Names the running operator until it is dropped.
pub(crate) struct Operating(Option<Option<&'static str>>);

impl Operating {
    /// An operator that another one calls goes by that one's name.
    #[inline]
    pub fn enter(name: &'static str) -> Self {
        Self(observe::any().then(|| OPERATOR.replace(OPERATOR.get().or(Some(name)))))
    }

    /// An operator calls back into the user's code.
    pub fn leave() -> Self {
        Self(Some(OPERATOR.take()))
    }
}

impl Drop for Operating {
    #[inline]
    fn drop(&mut self) {
        if let Some(earlier) = self.0 {
            OPERATOR.set(earlier);
        }
    }
}

pub(crate) fn enter_block(block: Block) {
    BLOCKS.with_borrow_mut(|blocks| blocks.push(ManuallyDrop::new(block)));
}

pub(crate) fn exit_block() {
    BLOCKS.with_borrow_mut(Vec::pop).map(ManuallyDrop::into_inner);
}

/// When dropped, leaves the blocks that were entered since it was made, as an exception would.
pub(crate) struct Unwinding(usize);

impl Unwinding {
    pub fn new() -> Self {
        Self(BLOCKS.with_borrow(Vec::len))
    }
}

impl Drop for Unwinding {
    fn drop(&mut self) {
        while BLOCKS.with_borrow(Vec::len) > self.0 {
            exit_block();
        }
    }
}
