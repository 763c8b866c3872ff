//! What a thread is in the middle of: an operator, and a dynamic front's `with` blocks.

use std::{
    cell::{Cell, RefCell},
    mem::ManuallyDrop,
};

use arrax_base::kernel::Kernel;

use super::nan::DetectNan;
use crate::{
    DeviceScope,
    autodiff::tape::{Recording, Training},
    dispatch::observe,
    jit::kernel_name,
    profile::{self, Span, Task},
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

/// Names the running operator, and counts its time in any profile, until it is dropped.
pub(crate) struct Operating {
    earlier: Option<&'static str>,
    _span: Option<Span>,
}

impl Operating {
    /// An operator that another one calls goes by that one's name.
    #[inline(always)]
    pub fn enter(name: &'static str) -> Option<Self> {
        if observe::any() { Self::unless_inside(name, Task::Operator) } else { None }
    }

    /// A step of a plan, unless that is part of an operator.
    #[inline]
    pub fn step(kernel: Kernel<'_>) -> Option<Self> {
        profile::is_active()
            .then(|| Self::unless_inside(kernel_name(kernel), Task::Fused))
            .flatten()
    }

    /// The step of a backward pass that belongs to an operator.
    #[inline]
    pub fn gradient(name: Option<&'static str>) -> Option<Self> {
        let name = name.unwrap_or("an operator");
        profile::is_active().then(|| Self {
            earlier: OPERATOR.replace(OPERATOR.get().or(Some(name))),
            _span: Span::open(Task::Gradient(name)),
        })
    }

    /// An operator calls back into the user's code.
    pub fn leave() -> Self {
        Self { earlier: OPERATOR.take(), _span: None }
    }

    #[inline(never)]
    fn unless_inside(name: &'static str, task: fn(&'static str) -> Task) -> Option<Self> {
        let start =
            || Self { earlier: OPERATOR.replace(Some(name)), _span: Span::open(task(name)) };
        OPERATOR.get().is_none().then(start)
    }
}

impl Drop for Operating {
    #[inline(never)]
    fn drop(&mut self) {
        OPERATOR.set(self.earlier);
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
