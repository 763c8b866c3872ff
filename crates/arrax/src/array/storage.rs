//! The memory that an array and its views share.

use std::{
    cell::UnsafeCell,
    mem::MaybeUninit,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
};

use arrax_cpu::Allocation;
use parking_lot::{Mutex, RwLock};

use super::{shared, snapshot::Watchers};
use crate::{
    Device, Error, Result,
    autodiff::{freshness::Freshness, level},
    dispatch::Claimant,
    error,
    jit::recorder,
    profile::Charge,
    sparse::Parts,
};

/// Counts the times that any array has become or ceased to be a variable, or read-only.
static REDEFINITIONS: AtomicU64 = AtomicU64::new(0);

/// A point in the series of redefinitions.
#[derive(Clone, Copy)]
pub(crate) struct Epoch(u64);

impl Epoch {
    pub fn now() -> Self {
        Self(REDEFINITIONS.load(Relaxed))
    }
}

pub(crate) struct Storage {
    pointer: Pointer,
    memory: Memory,
    pub bytes: usize,
    device: Device,
    origin: Origin,
    /// Set once something other than a kernel may have written to it.
    has_outside_values: AtomicBool,
    /// Set once a `vmap` holds the values, one set for each member of its batch.
    is_superseded: AtomicBool,
    writes: AtomicU32,
    last_redefinition: AtomicU64,
    /// Tells the transforms that began before this storage was made from those that began after.
    pub born: level::Moment,
    /// Held by each kernel for as long as it reads or writes.
    pub lock: RwLock<()>,
    pub claimant: Claimant,
    pub watchers: Watchers,
    pub freshness: Freshness,
    _charge: Option<Box<Charge>>,
    inline: Inline,
}

/// Room for a few elements within the storage, which spares them an allocation.
#[repr(align(16))]
struct Inline(UnsafeCell<MaybeUninit<[u8; 64]>>);

// SAFETY: accesses are ordered by the storage's lock.
unsafe impl Sync for Inline {}

enum Memory {
    Inline,
    Host {
        _allocation: Allocation,
    },
    /// On a GPU, or pinned. A forked process does not inherit it.
    Cuda {
        _allocation: Box<arrax_cuda::Allocation>,
    },
    Foreign {
        _owner: Box<dyn Send + Sync>,
    },
    /// Memory that each call of a plan will have.
    Traced,
    /// Some of the elements, with their places. The others are zero.
    Sparse(Box<Mutex<Parts>>),
    Absent,
}

/// Where a storage's contents come from, apart from kernels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Unset,
    Zeros,
    /// Values that were copied in.
    Values,
    /// Another library, which may change them at any time.
    Foreign,
}

/// The first byte of a storage's memory, or null if there is none or it is inline.
#[derive(Clone, Copy)]
struct Pointer(*mut u8);

// SAFETY: any thread may use our own memory, and whoever lends theirs promises the same.
unsafe impl Send for Pointer {}
// SAFETY: as above; accesses are ordered by the storage's lock.
unsafe impl Sync for Pointer {}

impl Storage {
    /// New memory. While kernels are being recorded there is none, unless values are to go in it.
    #[inline(always)]
    pub fn allocate(device: Device, bytes: usize, origin: Origin) -> Result<Arc<Self>> {
        if device == Device::Meta || (origin != Origin::Values && recorder::is_active()) {
            return Ok(Self::traced(device, bytes, origin));
        }
        if device != Device::Cpu
            && let Some(storage) = Self::from_cuda(device, bytes, origin)?
        {
            return Ok(storage);
        }
        if bytes <= size_of::<Inline>() {
            let storage = Self::new(Memory::Inline, std::ptr::null_mut(), bytes, device, origin);
            if origin == Origin::Zeros {
                // SAFETY: the storage is new, so nothing else sees it.
                unsafe { storage.inline.0.get().write(MaybeUninit::zeroed()) };
            }
            return Ok(storage);
        }
        let allocation = if origin == Origin::Zeros {
            Allocation::zeroed(bytes)?
        } else {
            Allocation::uninit(bytes)?
        };
        let pointer = allocation.as_ptr();
        Ok(Self::new(Memory::Host { _allocation: allocation }, pointer, bytes, device, origin))
    }

    /// New host memory with one element, which is the first `size` of some bytes.
    #[inline(always)]
    pub fn holding(element: [u8; 16], size: usize, device: Device) -> Arc<Self> {
        let storage = Self::new(Memory::Inline, std::ptr::null_mut(), size, device, Origin::Values);
        // SAFETY: the storage is new, so nothing else sees it, and it has room for more.
        unsafe { storage.inline.0.get().cast::<[u8; 16]>().write(element) };
        storage
    }

    /// New memory from NVIDIA's driver, unless ordinary memory serves the device.
    #[inline(never)]
    fn from_cuda(device: Device, bytes: usize, origin: Origin) -> Result<Option<Arc<Self>>> {
        device.note_use();
        let allocation = match device.gpu()? {
            Some(gpu) if origin == Origin::Zeros => arrax_cuda::Allocation::zeroed(gpu, bytes),
            Some(gpu) => arrax_cuda::Allocation::uninit(gpu, bytes),
            None if device == Device::Pinned && arrax_cuda::count() > 0 => {
                arrax_cuda::Allocation::pinned(bytes, origin == Origin::Zeros)
            }
            None => return Ok(None),
        }?;
        let pointer = std::ptr::with_exposed_provenance_mut(allocation.address() as usize);
        let memory = Memory::Cuda { _allocation: Box::new(allocation) };
        Ok(Some(Self::new(memory, pointer, bytes, device, origin)))
    }

    pub fn traced(device: Device, bytes: usize, origin: Origin) -> Arc<Self> {
        let memory = if device == Device::Meta { Memory::Absent } else { Memory::Traced };
        Self::new(memory, std::ptr::null_mut(), bytes, device, origin)
    }

    pub fn absent(device: Device) -> Arc<Self> {
        Self::new(Memory::Absent, std::ptr::null_mut(), 0, device, Origin::Unset)
    }

    /// What stands for `bytes` of row-major memory, of which only `parts` are stored.
    pub fn sparse(parts: Parts, bytes: usize) -> Arc<Self> {
        let memory = Memory::Sparse(Box::new(Mutex::new(parts)));
        Self::new(memory, std::ptr::null_mut(), bytes, Device::Cpu, Origin::Values)
    }

    /// Memory that stays valid for as long as `owner` lives, and that others may write to.
    pub fn foreign(
        device: Device,
        data: *mut u8,
        bytes: usize,
        owner: Box<dyn Send + Sync>,
    ) -> Arc<Self> {
        device.note_use();
        let storage =
            Self::new(Memory::Foreign { _owner: owner }, data, bytes, device, Origin::Foreign);
        storage.watchers.start_loan();
        storage
    }

    #[inline(always)]
    fn new(
        memory: Memory,
        pointer: *mut u8,
        bytes: usize,
        device: Device,
        origin: Origin,
    ) -> Arc<Self> {
        let is_own = matches!(memory, Memory::Inline | Memory::Host { .. } | Memory::Cuda { .. });
        let charge = if is_own { Charge::of(bytes) } else { None };
        shared(|| Self {
            pointer: Pointer(pointer),
            memory,
            bytes,
            device,
            origin,
            has_outside_values: AtomicBool::new(false),
            is_superseded: AtomicBool::new(false),
            writes: AtomicU32::new(0),
            last_redefinition: AtomicU64::new(0),
            born: level::Moment::now(),
            lock: RwLock::new(()),
            claimant: Claimant::default(),
            watchers: Watchers::default(),
            freshness: Freshness::default(),
            _charge: charge,
            inline: Inline(UnsafeCell::new(MaybeUninit::uninit())),
        })
    }

    #[inline]
    pub fn device(&self) -> Device {
        self.device
    }

    /// What sparse storage holds.
    #[inline]
    pub fn parts(&self) -> Option<&Mutex<Parts>> {
        if let Memory::Sparse(parts) = &self.memory { Some(parts) } else { None }
    }

    pub fn origin(&self) -> Origin {
        match self.origin {
            Origin::Unset | Origin::Zeros if self.has_outside_values.load(Relaxed) => {
                Origin::Values
            }
            origin => origin,
        }
    }

    /// Says that the contents can no longer be had by running kernels again.
    pub fn note_outside_values(&self) {
        self.has_outside_values.store(true, Relaxed);
    }

    /// Outdates the plans that captured this memory. What a recorded function does is part of its plan.
    pub fn note_redefinition(&self) {
        if !recorder::is_active() {
            self.last_redefinition.store(REDEFINITIONS.fetch_add(1, Relaxed) + 1, Relaxed);
        }
    }

    pub fn is_redefined_since(&self, epoch: Epoch) -> bool {
        self.last_redefinition.load(Relaxed) > epoch.0
    }

    /// A count that changes with each write.
    pub fn writes(&self) -> u32 {
        self.writes.load(Relaxed)
    }

    #[inline]
    pub fn note_write(&self) {
        self.writes.store(self.writes().wrapping_add(1), Relaxed);
    }

    /// The first byte, or an error that says why there are no values to read.
    #[inline]
    pub fn data(&self) -> Result<*mut u8> {
        if self.has_data() { Ok(self.pointer()) } else { Err(self.absence()) }
    }

    #[inline]
    pub fn has_data(&self) -> bool {
        let is_there = match self.memory {
            Memory::Inline | Memory::Host { .. } | Memory::Foreign { .. } => true,
            Memory::Cuda { .. } => !arrax_cuda::is_forked(),
            _ => false,
        };
        is_there && !self.is_superseded.load(Relaxed)
    }

    /// Whether it has data that the CPU can reach.
    #[inline(always)]
    pub fn is_on_host(&self) -> bool {
        match self.memory {
            Memory::Inline | Memory::Host { .. } => !self.is_superseded.load(Relaxed),
            _ => self.device.is_host() && self.has_data(),
        }
    }

    /// Whether it has data, or will have when a plan runs.
    #[inline]
    pub fn holds_values(&self) -> bool {
        !matches!(self.memory, Memory::Absent) && !self.is_superseded.load(Relaxed)
    }

    /// The first byte, or null if there is no memory.
    #[inline(always)]
    pub fn pointer(&self) -> *mut u8 {
        if let Memory::Inline = self.memory { self.inline.0.get().cast() } else { self.pointer.0 }
    }

    pub fn supersede(&self) {
        self.is_superseded.store(true, Relaxed);
    }

    #[cold]
    fn absence(&self) -> Error {
        match self.device {
            Device::Meta => error!(Runtime, "an array on the meta device has no values"),
            device if matches!(self.memory, Memory::Cuda { .. }) && arrax_cuda::is_forked() => {
                error!(
                    Runtime,
                    "an array on {device} has no values in a forked process; start that by \"spawn\""
                )
            }
            _ if self.parts().is_some() => error!(
                Type,
                "a sparse array, or a view of one, has no memory to share; tostype(\"default\") \
                 makes a dense copy"
            ),
            _ if self.holds_values() => {
                error!(Runtime, "an array from inside a jitted function has no values outside it")
            }
            _ => error!(
                Runtime,
                "the array stands for a whole batch of vmap, so it has no single value to read, \
                 branch on or take a shape from; use npx.cond or where, or return it"
            ),
        }
    }
}
