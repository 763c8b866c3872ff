//! Memory on a GPU, and pinned memory on the host. Both are slow to get, so freed blocks are kept.
//!
//! A GPU has one stream, so a block can be handed out again at once: whatever its next owner does
//! is queued behind what its last one did.

mod pool;

use std::ops::Range;

use arrax_base::{ErrorKind, Result, error};
use parking_lot::Mutex;

use self::pool::{Block, Pool};
use crate::{Gpu, api::driver::call, is_forked, session::Session};

/// The free blocks of one kind of memory.
pub(crate) struct Heap {
    pool: Mutex<Pool>,
    is_pinned: bool,
}

static PINNED: Heap = Heap { pool: Mutex::new(Pool::new()), is_pinned: true };

/// A block of memory, which goes back to its cache when it is dropped.
pub struct Allocation {
    heap: &'static Heap,
    block: Block,
}

impl Allocation {
    /// Memory on a GPU, with any contents.
    pub fn uninit(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        gpu.heap.take(bytes).map_or_else(|| gpu.heap.allocate(&gpu.session()?, bytes), Ok)
    }

    /// Memory on a GPU that holds zeros.
    pub fn zeroed(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        let session = gpu.session()?;
        let memory = gpu.heap.allocate(&session, bytes)?;
        // SAFETY: the block has that many bytes.
        unsafe { call!(gpu.driver, cuMemsetD8Async(memory.address(), 0, bytes, session.stream)) }?;
        Ok(memory)
    }

    /// Page-locked host memory, with any contents unless it `is_zeroed`.
    pub fn pinned(bytes: usize, is_zeroed: bool) -> Result<Self> {
        let gpu = Gpu::any()?;
        let memory =
            PINNED.take(bytes).map_or_else(|| PINNED.allocate(&gpu.session()?, bytes), Ok)?;
        if is_zeroed {
            let first = std::ptr::with_exposed_provenance_mut::<u8>(memory.address() as usize);
            // SAFETY: the block is host memory of that many bytes, and has no other owner.
            unsafe { first.write_bytes(0, bytes) };
        }
        Ok(memory)
    }

    /// The first byte.
    pub fn address(&self) -> u64 {
        self.block.start
    }

    pub(crate) fn bytes(&self) -> Range<u64> {
        self.block.start..self.block.start + self.block.size
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if !is_forked() {
            self.heap.pool.lock().give_back(self.block);
        }
    }
}

impl Heap {
    pub fn on_gpu() -> Self {
        Self { pool: Mutex::default(), is_pinned: false }
    }

    pub fn are_free(&self, ranges: &[Range<u64>]) -> bool {
        let pool = self.pool.lock();
        ranges.iter().all(|bytes| pool.is_free(bytes))
    }

    fn take(&'static self, bytes: usize) -> Option<Allocation> {
        self.pool.lock().take(bytes).map(|block| Allocation { heap: self, block })
    }

    pub fn allocate(&'static self, session: &Session, bytes: usize) -> Result<Allocation> {
        if let Some(cached) = self.take(bytes) {
            return Ok(cached);
        }
        let [best, least] = Pool::segment_sizes(bytes);
        let grow = |size| {
            let start = self.new_segment(session, size)?;
            Ok(Allocation { heap: self, block: self.pool.lock().take_from_new(start, size, bytes) })
        };
        let mut outcome: Result<_> = grow(best);
        let is_full = |outcome: &Result<_>| {
            outcome.as_ref().is_err_and(|fault| fault.kind() == ErrorKind::Memory)
        };
        if is_full(&outcome) && !session.is_capturing() {
            self.release(session)?;
            outcome = grow(least);
        }
        if is_full(&outcome) { Err(self.shortage(session, bytes)?) } else { outcome }
    }

    fn new_segment(&self, session: &Session, size: usize) -> Result<u64> {
        let (driver, mut address, mut pointer) = (session.driver(), 0, std::ptr::null_mut());
        // SAFETY: the pointers are to live variables.
        unsafe {
            if self.is_pinned {
                let flags = crate::api::driver::HOST_ALLOC_PORTABLE;
                call!(driver, cuMemHostAlloc(&raw mut pointer, size, flags))?;
                return Ok(pointer.expose_provenance() as u64);
            }
            call!(driver, cuMemAlloc_v2(&raw mut address, size))?;
        }
        Ok(address)
    }

    /// Hands the segments that are not in use back to the driver.
    pub fn release(&self, session: &Session) -> Result<()> {
        session.wait()?;
        let (driver, idle) = (session.driver(), self.pool.lock().take_idle_segments());
        // SAFETY: no block of these segments has an owner, and no queued work is left to use one.
        idle.into_iter().try_for_each(|start| unsafe {
            match self.is_pinned {
                true => call!(driver, cuMemFreeHost(start as _)),
                false => call!(driver, cuMemFree_v2(start)),
            }
        })
    }

    fn shortage(&self, session: &Session, bytes: usize) -> Result<arrax_base::Error> {
        if self.is_pinned {
            return Ok(error!(Memory, "cannot pin {bytes} bytes of host memory"));
        }
        let (number, (free, total)) = (session.gpu.number, session.memory_info()?);
        Ok(error!(
            Memory,
            "cannot allocate {bytes} bytes on cuda:{number}, which has {free} of {total} free"
        ))
    }

    /// Hands back what a GPU and the host have cached.
    pub fn release_all(session: &Session) -> Result<()> {
        session.gpu.heap.release(session)?;
        PINNED.release(session)
    }

    pub fn pinned() -> &'static Self {
        &PINNED
    }
}
