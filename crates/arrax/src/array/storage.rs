//! The memory that an array and its views share.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use arrax_cpu::Allocation;
use parking_lot::RwLock;

use super::snapshot::Watchers;
use crate::{Device, Error, Result, autodiff::level, error};

pub(crate) struct Storage {
    pointer: Pointer,
    _memory: Memory,
    device: Device,
    /// Cleared once a `vmap` holds the values, one set for each member of its batch.
    has_data: AtomicBool,
    /// Tells the transforms that began before this storage was made from those that began after.
    pub born: level::Moment,
    /// Held by each kernel for as long as it reads or writes.
    pub lock: RwLock<()>,
    pub watchers: Watchers,
}

enum Memory {
    Host { _allocation: Allocation },
    Foreign { _owner: Box<dyn Send + Sync> },
    Absent,
}

/// The first byte of a storage's memory, or null.
#[derive(Clone, Copy)]
struct Pointer(*mut u8);

// SAFETY: any thread may use our own memory, and whoever lends theirs promises the same.
unsafe impl Send for Pointer {}
// SAFETY: as above; accesses are ordered by the storage's lock.
unsafe impl Sync for Pointer {}

impl Storage {
    #[inline]
    pub fn uninit(device: Device, bytes: usize) -> Result<Arc<Self>> {
        Self::allocate(device, || Allocation::uninit(bytes))
    }

    pub fn zeroed(device: Device, bytes: usize) -> Result<Arc<Self>> {
        Self::allocate(device, || Allocation::zeroed(bytes))
    }

    pub fn absent(device: Device) -> Arc<Self> {
        Self::new(Memory::Absent, std::ptr::null_mut(), device)
    }

    /// Host memory that stays valid for as long as `owner` lives, and that others may write to.
    pub fn foreign(data: *mut u8, owner: Box<dyn Send + Sync>) -> Arc<Self> {
        let storage = Self::new(Memory::Foreign { _owner: owner }, data, Device::Cpu);
        storage.watchers.start_loan();
        storage
    }

    #[inline]
    fn allocate(device: Device, host: impl FnOnce() -> Result<Allocation>) -> Result<Arc<Self>> {
        if device == Device::Meta {
            return Ok(Self::absent(device));
        }
        let allocation = host()?;
        let pointer = allocation.as_ptr();
        Ok(Self::new(Memory::Host { _allocation: allocation }, pointer, device))
    }

    #[inline(always)]
    fn new(memory: Memory, pointer: *mut u8, device: Device) -> Arc<Self> {
        Arc::new(Self {
            has_data: AtomicBool::new(!matches!(memory, Memory::Absent)),
            pointer: Pointer(pointer),
            _memory: memory,
            device,
            born: level::Moment::now(),
            lock: RwLock::new(()),
            watchers: Watchers::default(),
        })
    }

    #[inline]
    pub fn device(&self) -> Device {
        self.device
    }

    /// The first byte, or an error that says why there are no values to read.
    #[inline]
    pub fn data(&self) -> Result<*mut u8> {
        if self.has_data() { Ok(self.pointer.0) } else { Err(self.absence()) }
    }

    #[inline]
    pub fn has_data(&self) -> bool {
        self.has_data.load(Relaxed)
    }

    /// The first byte, or null if there is no memory.
    #[inline]
    pub fn pointer(&self) -> *mut u8 {
        self.pointer.0
    }

    pub fn supersede(&self) -> Result<()> {
        self.watchers.settle(None)?;
        self.has_data.store(false, Relaxed);
        Ok(())
    }

    #[cold]
    fn absence(&self) -> Error {
        match self.device {
            Device::Meta => error!(Runtime, "an array on the meta device has no values"),
            _ => error!(
                Runtime,
                "the array stands for a whole batch of vmap, so it has no single value to read, \
                 branch on or take a shape from; use `where`, or return it from the function"
            ),
        }
    }
}
