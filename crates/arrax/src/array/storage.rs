//! The memory that an array and its views share.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use arrax_cpu::Allocation;
use parking_lot::RwLock;

use super::snapshot::Watchers;
use crate::{Device, Result, autodiff::level, bail};

pub(crate) struct Storage {
    memory: Memory,
    device: Device,
    /// Set once a `vmap` holds the values, one set for each member of its batch.
    is_superseded: AtomicBool,
    /// Tells the transforms that began before this storage was made from those that began after.
    pub born: level::Moment,
    /// Held by each kernel for as long as it reads or writes.
    pub lock: RwLock<()>,
    pub watchers: Watchers,
}

enum Memory {
    Host(Allocation),
    Foreign { data: ForeignPointer, _owner: Box<dyn Send + Sync> },
    Absent,
}

struct ForeignPointer(*mut u8);

// SAFETY: whoever lends memory to an array promises that any thread may use it.
unsafe impl Send for ForeignPointer {}
// SAFETY: as above; accesses are ordered by the storage's lock.
unsafe impl Sync for ForeignPointer {}

impl Storage {
    #[inline]
    pub fn uninit(device: Device, bytes: usize) -> Result<Arc<Self>> {
        Self::allocate(device, || Allocation::uninit(bytes))
    }

    pub fn zeroed(device: Device, bytes: usize) -> Result<Arc<Self>> {
        Self::allocate(device, || Allocation::zeroed(bytes))
    }

    pub fn absent(device: Device) -> Arc<Self> {
        Self::new(Memory::Absent, device)
    }

    /// Host memory that stays valid for as long as `owner` lives, and that others may write to.
    pub fn foreign(data: *mut u8, owner: Box<dyn Send + Sync>) -> Arc<Self> {
        let memory = Memory::Foreign { data: ForeignPointer(data), _owner: owner };
        let storage = Self::new(memory, Device::Cpu);
        storage.watchers.start_loan();
        storage
    }

    #[inline]
    fn allocate(device: Device, host: impl FnOnce() -> Result<Allocation>) -> Result<Arc<Self>> {
        let memory = match device {
            Device::Cpu => Memory::Host(host()?),
            Device::Meta => Memory::Absent,
        };
        Ok(Self::new(memory, device))
    }

    #[inline]
    fn new(memory: Memory, device: Device) -> Arc<Self> {
        Arc::new(Self {
            memory,
            device,
            is_superseded: AtomicBool::new(false),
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
        match self.pointer() {
            Some(data) if !self.is_superseded.load(Relaxed) => Ok(data),
            _ if self.device == Device::Meta => {
                bail!(Runtime, "an array on the meta device has no values")
            }
            _ => bail!(
                Runtime,
                "the array stands for a whole batch of vmap, so it has no single value to read, \
                 branch on or take a shape from; use `where`, or return it from the function"
            ),
        }
    }

    #[inline]
    pub fn has_data(&self) -> bool {
        self.pointer().is_some() && !self.is_superseded.load(Relaxed)
    }

    /// Where the bytes lie for the purpose of finding overlap. Those without memory lie at zero.
    #[inline]
    pub fn address(&self) -> usize {
        self.pointer().map_or(0, <*mut u8>::addr)
    }

    pub fn supersede(&self) -> Result<()> {
        self.watchers.settle(None)?;
        self.is_superseded.store(true, Relaxed);
        Ok(())
    }

    #[inline]
    fn pointer(&self) -> Option<*mut u8> {
        match &self.memory {
            Memory::Host(allocation) => Some(allocation.as_ptr()),
            Memory::Foreign { data, .. } => Some(data.0),
            Memory::Absent => None,
        }
    }
}
