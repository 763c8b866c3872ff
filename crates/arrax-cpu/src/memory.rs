//! Host memory. Large freed blocks are kept for reuse, since page faults cost more than an add.

use std::{
    alloc::{self, Layout},
    collections::VecDeque,
    marker::PhantomData,
    mem::MaybeUninit,
    ptr::NonNull,
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use arrax_base::{Result, error};

/// Blocks of this size or more start on a cache line. Smaller ones are not worth the padding.
const ALIGNED_FROM: usize = 512;
pub(crate) const CACHE_LINE: usize = 64;
/// What the system allocator gives without a slower call, and enough for any element.
const NATURAL_ALIGNMENT: usize = 16;

/// Blocks in this range of sizes are cached, up to a total and a count.
const CACHED_SIZES: std::ops::RangeInclusive<usize> = 32 << 10..=128 << 20;
const CACHE_BLOCKS: usize = 256;

/// A process that tells `malloc` to keep little freed memory means us too. Dask's workers do: they
/// spill until their size falls, and pause if it does not.
static CACHE_BYTES: LazyLock<usize> = LazyLock::new(|| {
    let threshold = std::env::var("MALLOC_TRIM_THRESHOLD_").unwrap_or_default();
    threshold.parse().unwrap_or(usize::MAX).min(256 << 20)
});

/// The cache may take the process past the most that it has needed by a quarter, or by this much.
const LEAST_SLACK: usize = 8 << 20;

/// Set once a request that the machine could have met is refused. The process then has a cap, and
/// what lay in the cache would be denied to other libraries.
static IS_CAPPED: AtomicBool = AtomicBool::new(false);

/// The bytes in all blocks from the least cached size up, whether in use or in the cache.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// Fresh zeroed pages of this size or more are left untouched, so that they cost nothing until used.
const LAZY_ZEROS_FROM: usize = 4 << 20;

/// An owned block of bytes that never moves.
#[derive(Debug)]
pub struct Allocation {
    block: Block,
}

impl Allocation {
    /// Allocates bytes whose contents are unspecified.
    #[inline]
    pub fn uninit(bytes: usize) -> Result<Self> {
        let capacity = capacity_for(bytes);
        let cached = CACHED_SIZES.contains(&capacity).then(|| Cache::take(capacity)).flatten();
        Ok(Self { block: cached.map_or_else(|| Block::new(capacity, false), Ok)? })
    }

    /// Allocates bytes that are all zero.
    pub fn zeroed(bytes: usize) -> Result<Self> {
        if bytes >= LAZY_ZEROS_FROM {
            return Ok(Self { block: Block::new(capacity_for(bytes), true)? });
        }
        let allocation = Self::uninit(bytes)?;
        // SAFETY: the block holds at least `bytes` from that address.
        unsafe { allocation.as_ptr().write_bytes(0, bytes) };
        Ok(allocation)
    }

    /// The address of the first byte, aligned for any element.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        let start = self.block.start.as_ptr();
        let padded = self.block.capacity >= ALIGNED_FROM;
        start.wrapping_add(if padded { start.addr().wrapping_neg() % CACHE_LINE } else { 0 })
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        let block = Block { ..self.block };
        if CACHED_SIZES.contains(&block.capacity) { Cache::keep(block) } else { block.free() }
    }
}

/// Checks that so much memory can be had, before code that would abort without it.
///
/// Less than a megabyte is not looked for, as it is not for a handle or a shape.
pub fn check_room(bytes: usize) -> Result<()> {
    if bytes >= 1 << 20 {
        std::hint::black_box(Block::new(bytes, false)?).free();
    }
    Ok(())
}

/// Frees the blocks that are kept for reuse.
pub fn empty_host_cache() {
    Cache::clear();
}

/// The bytes of memory that the machine has, or that the process's container allows if fewer.
pub fn memory_size() -> usize {
    static SIZE: LazyLock<usize> = LazyLock::new(|| {
        let allowed = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
        installed_memory().min(allowed.trim().parse().unwrap_or(usize::MAX))
    });
    *SIZE
}

/// The bytes of the last cache that a kernel can count on. Many cores share a very large one.
pub(crate) fn cache_size() -> usize {
    static SIZE: LazyLock<usize> = LazyLock::new(|| {
        let size = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size");
        let kilobytes = size.ok().and_then(|size| size.trim().strip_suffix('K')?.parse().ok());
        kilobytes.unwrap_or(32_usize << 10).clamp(8 << 10, 48 << 10) << 10
    });
    *SIZE
}

#[cfg(unix)]
fn installed_memory() -> usize {
    // SAFETY: the call only reads a setting.
    let setting = |name| unsafe { libc::sysconf(name) } as usize;
    setting(libc::_SC_PHYS_PAGES).saturating_mul(setting(libc::_SC_PAGESIZE))
}

#[cfg(not(unix))]
fn installed_memory() -> usize {
    usize::MAX
}

/// Working memory for a kernel: `len` elements whose contents start unspecified.
pub(crate) struct Scratch<T> {
    allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Copy> Scratch<T> {
    pub(crate) fn new(len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= NATURAL_ALIGNMENT) };
        let allocation = Allocation::uninit(len.saturating_mul(size_of::<T>()))?;
        Ok(Self { allocation, len, element: PhantomData })
    }

    pub(crate) fn as_ptr(&self) -> *mut T {
        self.allocation.as_ptr().cast()
    }

    pub(crate) fn as_uninit(&mut self) -> &mut [MaybeUninit<T>] {
        // SAFETY: the allocation holds `len` aligned elements, and is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.as_ptr().cast(), self.len) }
    }
}

/// Asks for the cache line at an address, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    let _ = address;
}

/// Cached sizes are rounded up by an eighth at most, so that near sizes share blocks.
#[inline]
fn capacity_for(bytes: usize) -> usize {
    if CACHED_SIZES.contains(&bytes) {
        bytes.next_multiple_of(1 << (bytes.ilog2() - 3))
    } else {
        bytes.max(1)
    }
}

/// Memory from the global allocator, which whoever holds the block must free.
#[derive(Debug)]
struct Block {
    start: NonNull<u8>,
    capacity: usize,
}

// SAFETY: a block is plain bytes with one owner.
unsafe impl Send for Block {}
// SAFETY: a shared block only hands out its address.
unsafe impl Sync for Block {}

impl Block {
    /// Padding, not the allocator, finds the cache line: an aligned request for zeroed memory
    /// would write every page.
    #[inline]
    fn layout(capacity: usize) -> Option<Layout> {
        let padding = if capacity >= ALIGNED_FROM { CACHE_LINE } else { 0 };
        let size = capacity.checked_add(padding)?.max(NATURAL_ALIGNMENT);
        Layout::from_size_align(size, NATURAL_ALIGNMENT).ok()
    }

    #[inline]
    fn new(capacity: usize, zeroed: bool) -> Result<Self> {
        let is_counted = capacity >= *CACHED_SIZES.start();
        if is_counted {
            Cache::make_room(capacity);
        }
        let request = || {
            let layout = Self::layout(capacity)?;
            // SAFETY: the layout's size is not zero.
            NonNull::new(unsafe {
                if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) }
            })
        };
        let retry = || {
            if capacity < memory_size() {
                IS_CAPPED.store(true, Relaxed);
            }
            Cache::clear();
            request()
        };
        let start = request().or_else(retry);
        let start = start.ok_or_else(|| error!(Memory, "cannot allocate {capacity} bytes"))?;
        if is_counted {
            HELD.fetch_add(capacity, Relaxed);
            advise_huge_pages(start, capacity);
        }
        Ok(Self { start, capacity })
    }

    #[inline]
    fn free(self) {
        let layout = Self::layout(self.capacity).expect("the block was allocated with this layout");
        if self.capacity >= *CACHED_SIZES.start() {
            HELD.fetch_sub(self.capacity, Relaxed);
        }
        // SAFETY: the block came from the global allocator with this layout, and is consumed.
        unsafe { alloc::dealloc(self.start.as_ptr(), layout) };
    }
}

/// Huge pages spare a large array most of its page faults and TLB misses.
#[cfg(target_os = "linux")]
#[inline]
fn advise_huge_pages(start: NonNull<u8>, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
        // SAFETY: the range starts on a page inside the block, and the advice changes no contents.
        unsafe {
            libc::madvise(start.as_ptr().add(skipped).cast(), bytes - skipped, libc::MADV_HUGEPAGE)
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: NonNull<u8>, _: usize) {}

/// Freed blocks, the oldest first.
struct Cache {
    blocks: VecDeque<Block>,
    bytes: usize,
    /// The most bytes that have been in use at once.
    peak: usize,
}

/// Only ever tried, never waited for: a child forked while it was held goes on without a cache.
static CACHE: Mutex<Cache> = Mutex::new(Cache { blocks: VecDeque::new(), bytes: 0, peak: 0 });

impl Cache {
    /// The least block with that capacity and under twice as much. Of equal ones the newest is the
    /// likeliest to be in the processor's cache.
    fn take(capacity: usize) -> Option<Block> {
        let mut cache = CACHE.try_lock().ok()?;
        let sizes = || cache.blocks.iter().map(|block| block.capacity);
        let position = sizes().rposition(|size| size == capacity).or_else(|| {
            let least = sizes().filter(|size| (capacity..2 * capacity).contains(size)).min()?;
            sizes().rposition(|size| size == least)
        })?;
        let block = cache.blocks.remove(position)?;
        cache.bytes -= block.capacity;
        Some(block)
    }

    /// Frees what would otherwise raise the process's peak, once `capacity` more bytes are in use.
    fn make_room(capacity: usize) {
        let Ok(mut cache) = CACHE.try_lock() else { return };
        let needed = cache.note_use().saturating_add(capacity);
        let peak = cache.peak.max(needed);
        cache.shrink_to(peak - needed + LEAST_SLACK.max(peak / 4));
    }

    /// The bytes in use.
    fn note_use(&mut self) -> usize {
        let used = HELD.load(Relaxed).saturating_sub(self.bytes);
        self.peak = self.peak.max(used);
        used
    }

    fn keep(block: Block) {
        let Ok(mut cache) = CACHE.try_lock() else { return block.free() };
        cache.note_use();
        cache.bytes += block.capacity;
        cache.blocks.push_back(block);
        let is_capped = IS_CAPPED.load(Relaxed);
        cache.shrink_to(if is_capped { LEAST_SLACK.min(*CACHE_BYTES) } else { *CACHE_BYTES });
    }

    #[cold]
    fn clear() {
        if let Ok(mut cache) = CACHE.try_lock() {
            cache.shrink_to(0);
        }
    }

    fn shrink_to(&mut self, bytes: usize) {
        while (self.bytes > bytes || self.blocks.len() > CACHE_BLOCKS)
            && let Some(oldest) = self.blocks.pop_front()
        {
            self.bytes -= oldest.capacity;
            oldest.free();
        }
    }
}

#[cfg(test)]
mod tests {
    use arrax_base::ErrorKind;

    use super::*;

    #[test]
    fn a_reused_block_is_zeroed_and_aligned() {
        for bytes in [0, 7, 600, 40_000, 5 << 20] {
            // SAFETY: the allocation holds `bytes`.
            unsafe { Allocation::uninit(bytes).unwrap().as_ptr().write_bytes(0xff, bytes) };
            let zeros = Allocation::zeroed(bytes).unwrap();
            assert_eq!(zeros.as_ptr().addr() % if bytes < ALIGNED_FROM { 16 } else { 64 }, 0);
            // SAFETY: the allocation holds `bytes`, all initialised.
            let contents = unsafe { std::slice::from_raw_parts(zeros.as_ptr(), bytes) };
            assert!(contents.iter().all(|&byte| byte == 0));
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for bytes in [1 << 60, usize::MAX] {
            assert_eq!(Allocation::uninit(bytes).unwrap_err().kind(), ErrorKind::Memory);
            assert_eq!(Allocation::zeroed(bytes).unwrap_err().kind(), ErrorKind::Memory);
        }
    }
}
