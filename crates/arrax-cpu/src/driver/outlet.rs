//! Writes large results past the caches.
//!
//! An ordinary store first reads its cache line from memory, only to overwrite it. A streaming store
//! does not, but it is fast only for whole lines.

use std::{mem::MaybeUninit, ptr};

use fearless_simd::Simd;

use super::CACHE_LINE;
use crate::{isa::vectorized, memory::prefetch};

/// Whether streaming stores pay. Other processors notice by themselves when whole lines are written.
pub(crate) const HAS_STREAMING_STORES: bool = cfg!(target_arch = "x86_64");

/// The inputs that are asked for while an outlet writes, so that memory reads and writes at once.
///
/// A fixed number of places keeps that to a few instructions. With more for each line, the
/// processor would have fewer lines under way.
#[derive(Clone, Copy)]
pub(crate) struct Ahead {
    /// An address, and how far it moves for each line that is written.
    places: [(*const u8, usize); 4],
}

impl Ahead {
    /// Takes the address and the step of each input, for results of `size` bytes each.
    #[inline(always)]
    pub(crate) fn new(inputs: impl Iterator<Item = (*mut u8, usize)>, size: usize) -> Self {
        static IDLE: u8 = 0;
        let mut places = [(&raw const IDLE, 0); 4];
        let mut vacant = places.iter_mut();
        for (start, step) in inputs {
            let stride = (CACHE_LINE * step) >> size.ilog2();
            for (line, place) in (0..stride.div_ceil(CACHE_LINE)).zip(&mut vacant) {
                *place = (start.wrapping_add(line * CACHE_LINE), stride);
            }
        }
        Self { places }
    }

    #[inline(always)]
    fn fetch(&mut self) {
        for (address, stride) in &mut self.places {
            prefetch(*address);
            *address = address.wrapping_add(*stride);
        }
    }
}

/// Takes runs of bytes to memory, and joins those that follow one another into whole lines.
///
/// The bytes are in place only once it has been dropped.
pub(crate) struct Outlet {
    /// The last line's worth of the latest run, and room for the first of the next.
    seam: MaybeUninit<[[u8; CACHE_LINE]; 2]>,
    /// Where the latest run ended. Its bytes from the start of that line are held back in the seam.
    end: *mut u8,
}

impl Outlet {
    pub(crate) fn new() -> Self {
        Self { seam: MaybeUninit::uninit(), end: ptr::null_mut() }
    }

    /// Copies a run, and fetches what lies `ahead` as it goes.
    ///
    /// # Safety
    ///
    /// Both ends must be valid and disjoint. Nothing else may touch the target, which must stay
    /// valid, until the outlet is dropped.
    #[inline(always)]
    pub(crate) unsafe fn write(
        &mut self,
        from: *const u8,
        to: *mut u8,
        bytes: usize,
        ahead: &mut Ahead,
    ) {
        // SAFETY: the contract is the same.
        vectorized!(move simd => unsafe { self.write_with(simd, from, to, bytes, ahead) })
    }

    #[inline(always)]
    unsafe fn write_with(
        &mut self,
        simd: impl Simd,
        from: *const u8,
        to: *mut u8,
        bytes: usize,
        ahead: &mut Ahead,
    ) {
        let (seam, head) =
            (self.seam.as_mut_ptr().cast::<u8>(), to.addr().wrapping_neg() % CACHE_LINE);
        // SAFETY: the run holds a line at least where one is read, and a line that starts before
        // it is completed by the bytes that were held back for that very place.
        unsafe {
            if bytes < CACHE_LINE {
                return to.copy_from_nonoverlapping(from, bytes);
            } else if to != self.end {
                self.flush();
                to.copy_from_nonoverlapping(from, head);
            } else if head > 0 {
                seam.add(CACHE_LINE).copy_from_nonoverlapping(from, CACHE_LINE);
                stream_line(simd, seam.add(head), to.wrapping_add(head).wrapping_sub(CACHE_LINE));
            }
            // A copy stays in registers.
            let mut later = *ahead;
            for at in (0..(bytes - head) / CACHE_LINE).map(|line| head + line * CACHE_LINE) {
                later.fetch();
                stream_line(simd, from.add(at), to.add(at));
            }
            if head > 0 {
                later.fetch();
            }
            *ahead = later;
            seam.copy_from_nonoverlapping(from.add(bytes - CACHE_LINE), CACHE_LINE);
            self.end = to.add(bytes);
        }
    }

    /// Writes the bytes that are held back.
    fn flush(&mut self) {
        if let held @ 1.. = self.end.addr() % CACHE_LINE {
            // SAFETY: they are the end of a run whose target the caller of `write` vouched for.
            unsafe {
                let from = self.seam.as_ptr().cast::<u8>().add(CACHE_LINE - held);
                self.end.sub(held).copy_from_nonoverlapping(from, held);
            }
        }
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.flush();
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has the instruction. Nothing else orders streaming stores.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

/// Copies a valid line's worth of bytes to a valid cache line. A fence must follow before it is used.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
unsafe fn stream_line(simd: impl Simd, from: *const u8, to: *mut u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller vouches for both, a cache line is aligned for the stores, and every level
    // above the baseline has AVX.
    unsafe {
        use std::arch::x86_64::*;
        if matches!(simd.level(), fearless_simd::Level::Sse2(_)) {
            for at in [0, 16, 32, 48] {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        } else {
            for at in [0, 32] {
                _mm256_stream_si256(to.add(at).cast(), _mm256_loadu_si256(from.add(at).cast()));
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller vouches for both.
    unsafe {
        to.copy_from_nonoverlapping(from, CACHE_LINE);
    }
}
