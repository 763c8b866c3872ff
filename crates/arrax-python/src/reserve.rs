//! Turns the exhaustion of memory into `MemoryError`, where Rust would end the process.
//!
//! Elements are allocated in a way that can fail, but handles, shapes and messages are not. When
//! the system refuses one of those, some address space that was set aside is given up for it.
//! Calls then fail at their next array or kernel, until that space can be set aside again.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ptr::null_mut,
    sync::atomic::{
        AtomicBool, AtomicPtr,
        Ordering::{AcqRel, Acquire, Relaxed},
    },
};

use pyo3::{exceptions::PyMemoryError, prelude::*};

const PIECE: Layout = Layout::new::<[u8; 2 << 20]>();

/// A larger request is for elements, whose owner is ready for a refusal.
const LARGEST_SERVED: usize = 4 * PIECE.size();

/// They are never touched, so they take no physical memory.
static PIECES: [AtomicPtr<u8>; 12] = [const { AtomicPtr::new(null_mut()) }; _];
static IS_SHORT: AtomicBool = AtomicBool::new(false);

/// Sets the space aside.
pub fn start(py: Python<'_>) -> PyResult<()> {
    // PyO3 makes this class when it first fetches an exception, which may be for want of memory.
    py.get_type::<pyo3::panic::PanicException>();
    refill()
}

/// Raises `MemoryError` if the reserve has been drawn on and cannot be made good.
#[inline]
pub fn check() -> PyResult<()> {
    if IS_SHORT.load(Relaxed) { refill() } else { Ok(()) }
}

#[cold]
fn refill() -> PyResult<()> {
    arrax::empty_host_cache();
    IS_SHORT.store(false, Relaxed);
    for slot in PIECES.iter().filter(|slot| slot.load(Acquire).is_null()) {
        // SAFETY: the layout's size is not zero.
        let piece = unsafe { System.alloc(PIECE) };
        if piece.is_null() {
            IS_SHORT.store(true, Relaxed);
            return Err(PyMemoryError::new_err("the process has no memory left"));
        }
        // SAFETY: what the swap takes out is a piece that nothing else holds, or null.
        unsafe { release(slot.swap(piece, AcqRel)) };
    }
    Ok(())
}

/// Frees a piece, and says whether there was one.
///
/// # Safety
///
/// The pointer must be null, or be a piece that has been taken out of its slot.
unsafe fn release(piece: *mut u8) -> bool {
    if !piece.is_null() {
        // SAFETY: pieces come from `System` with this layout, and this one has no other holder.
        unsafe { System.dealloc(piece, PIECE) };
    }
    !piece.is_null()
}

/// Makes a request, and again after each piece that it gives up for it.
#[inline(always)]
fn insist(bytes: usize, request: impl Fn() -> *mut u8) -> *mut u8 {
    let granted = request();
    if granted.is_null() { draw_on_reserve(bytes, request) } else { granted }
}

#[cold]
#[inline(never)]
fn draw_on_reserve(bytes: usize, request: impl Fn() -> *mut u8) -> *mut u8 {
    if bytes > LARGEST_SERVED {
        return null_mut();
    }
    // The last two are left for the small requests that it takes to report the failure.
    let spared = if bytes > 64 << 10 { 2 } else { 0 };
    for slot in &PIECES[spared..] {
        // SAFETY: what the swap takes out is a piece that nothing else holds, or null.
        if unsafe { release(slot.swap(null_mut(), AcqRel)) } {
            IS_SHORT.store(true, Relaxed);
            let granted = request();
            if !granted.is_null() {
                return granted;
            }
        }
    }
    null_mut()
}

struct WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

// SAFETY: every block comes from `System` and goes back to it. A request is repeated only after
// it has failed, which leaves an old block as it was.
unsafe impl GlobalAlloc for WithReserve {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        insist(layout.size(), move || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        insist(layout.size(), move || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        insist(bytes, move || unsafe { System.realloc(block, layout, bytes) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}
