//! Handles are serial numbers, never addresses, so one that is stale, made up or of another kind is
//! an error, and a thread may free what another is still using.

use std::{
    collections::BTreeMap,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use arrax::{Error, Result};
use arrax_base::error;
use parking_lot::Mutex;

use crate::arguments::Argument;

/// Smaller numbers are those of operators.
const FIRST_SERIAL: usize = 1 << 16;

/// What C sees as a `void *`.
#[repr(transparent)]
pub struct Handle<T>(pub usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}
impl<T> Argument for Handle<T> {}

pub type Table<T> = Mutex<BTreeMap<usize, Arc<T>>>;

/// What a caller can hold by a handle, and must free.
pub trait Held: Sized + 'static {
    /// The type of its handles in C.
    const HANDLE: &str;

    fn table() -> &'static Table<Self>;
}

macro_rules! held {
    ($type:ty as $handle:literal) => {
        impl $crate::handles::Held for $type {
            const HANDLE: &str = $handle;

            fn table() -> &'static $crate::handles::Table<Self> {
                static TABLE: $crate::handles::Table<$type> =
                    parking_lot::Mutex::new(std::collections::BTreeMap::new());
                &TABLE
            }
        }
    };
}
pub(crate) use held;

impl<T> Handle<T> {
    pub const NULL: Self = Self::numbered(0);

    pub const fn numbered(number: usize) -> Self {
        Self(number, PhantomData)
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Held> Handle<T> {
    pub fn new(object: impl Into<T>) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(FIRST_SERIAL);
        let (serial, object) = (NEXT.fetch_add(1, Relaxed), Arc::new(object.into()));
        T::table().lock().insert(serial, object);
        Self::numbered(serial)
    }

    pub fn get(self) -> Result<Arc<T>> {
        T::table().lock().get(&self.0).cloned().ok_or_else(|| self.unknown())
    }

    /// Freeing null does nothing, as in C.
    pub fn free(self) -> Result<()> {
        // The object is dropped after the lock is, since that can take long.
        let object = T::table().lock().remove(&self.0);
        if object.is_some() || self.is_null() { Ok(()) } else { Err(self.unknown()) }
    }

    fn unknown(self) -> Error {
        error!(Value, "{:#x} is not a live {}", self.0, T::HANDLE)
    }
}
