//! Turns a closure on elements into a loop.
//!
//! A compiler falls back to scalar code when a loop's output is its input, so the vector loops
//! compute a whole chunk before they store it. A scalar operand is a chunk that never advances.

use std::{marker::PhantomData, mem::MaybeUninit};

use super::{BinaryLoop, Paired, Pairing, SelectLoop, UnaryLoop};
use crate::isa::vectorized;

/// The most elements in a chunk.
const LONGEST: usize = 128;

/// A vector loop for each instruction set. The closure must be small and free of branches.
pub(super) fn map<T: Copy, U: Copy, F: Fn(T) -> U + Copy>(_: F) -> UnaryLoop {
    |x, out, len| {
        // SAFETY: an `F` was given, and the caller keeps the contract of a `UnaryLoop`.
        vectorized!(move _ => unsafe {
            fill::<T, U>(out.cast(), len, |at, i| conjure::<F>()(*x.cast::<T>().add(at + i)))
        })
    }
}

/// As [`map`], for a closure that captures values, under the contract of a [`UnaryLoop`].
#[inline(always)]
pub(super) unsafe fn map_with<T: Copy>(
    x: *const u8,
    out: *mut u8,
    len: usize,
    function: impl Fn(T) -> T + Copy,
) {
    // SAFETY: the caller keeps the contract.
    vectorized!(move _ => unsafe {
        fill::<T, T>(out.cast(), len, |at, i| function(*x.cast::<T>().add(at + i)))
    })
}

/// As [`map`], for a closure that the compiler vectorises well only in a plain loop. That is slow
/// in place, which a result of another size never is.
pub(super) fn map_resizing<T: Copy, U, F: Fn(T) -> U + Copy>(_: F) -> UnaryLoop {
    |x, out, len| {
        vectorized!(move _ => for i in 0..len {
            // SAFETY: an `F` was given, and the caller keeps the contract of a `UnaryLoop`.
            unsafe { out.cast::<U>().add(i).write(conjure::<F>()(*x.cast::<T>().add(i))) };
        })
    }
}

/// One plain loop, for a function that is rare or that vectors would not speed up.
pub(super) fn map_scalar<T: Copy, U, F: Fn(T) -> U + Copy>(_: F) -> UnaryLoop {
    |x, out, len| {
        for i in 0..len {
            // SAFETY: an `F` was given, and the caller keeps the contract of a `UnaryLoop`.
            unsafe { out.cast::<U>().add(i).write(conjure::<F>()(*x.cast::<T>().add(i))) };
        }
    }
}

/// As [`map`], for two operands.
pub(super) fn zip<T: Copy, U: Copy, F: Fn(T, T) -> U + Copy>(pairing: Pairing, _: F) -> BinaryLoop {
    Zip::<T, F>::bind(pairing)
}

/// As [`map_scalar`], for two operands.
pub(super) fn zip_scalar<T: Copy, U, F: Fn(T, T) -> U + Copy>(
    pairing: Pairing,
    _: F,
) -> BinaryLoop {
    ZipScalar::<T, F>::bind(pairing)
}

struct Zip<T, F>(PhantomData<(T, F)>);

impl<T: Copy, U: Copy, F: Fn(T, T) -> U + Copy> Paired for Zip<T, F> {
    #[inline(never)]
    unsafe fn run(a: *const u8, b: *const u8, out: *mut u8, len: usize, pairing: Pairing) {
        vectorized!(move _ => {
            let mut room = [MaybeUninit::uninit(); LONGEST];
            let room = &mut room[..chunk_len::<T, U>()];
            // SAFETY: `zip` was given an `F`, and the caller keeps the contract. `fill` asks for
            // no more than a chunk from each start, which is what `room` holds.
            unsafe {
                let Some([a, b]) = Source::<T>::pair(a, b, len, pairing, room) else { return };
                fill::<T, U>(out.cast(), len, |at, i| conjure::<F>()(a.get(at, i), b.get(at, i)));
            }
        })
    }
}

struct ZipScalar<T, F>(PhantomData<(T, F)>);

impl<T: Copy, U, F: Fn(T, T) -> U + Copy> Paired for ZipScalar<T, F> {
    #[inline(never)]
    unsafe fn run(a: *const u8, b: *const u8, out: *mut u8, len: usize, pairing: Pairing) {
        let mut room = [MaybeUninit::uninit()];
        // SAFETY: `zip_scalar` was given an `F`, and the caller keeps the contract.
        unsafe {
            let Some([a, b]) = Source::<T>::pair(a, b, len, pairing, &mut room) else { return };
            for at in 0..len {
                out.cast::<U>().add(at).write(conjure::<F>()(a.get(at, 0), b.get(at, 0)));
            }
        }
    }
}

/// The loop that picks from `a` where the condition holds, and from `b` elsewhere.
pub(crate) fn select(item_size: usize) -> SelectLoop {
    unsafe fn run<T: Copy>(
        condition: *const u8,
        a: *const u8,
        b: *const u8,
        out: *mut u8,
        len: usize,
    ) {
        let (a, b) = (a.cast::<T>(), b.cast::<T>());
        // SAFETY: the caller keeps the contract. A `T` may be more aligned than the elements.
        vectorized!(move _ => unsafe {
            fill::<T, T>(out.cast(), len, |at, i| {
                let (a, b) = (a.add(at + i).read_unaligned(), b.add(at + i).read_unaligned());
                std::hint::select_unpredictable(*condition.add(at + i) != 0, a, b)
            })
        })
    }
    match item_size {
        1 => run::<u8>,
        2 => run::<u16>,
        4 => run::<u32>,
        8 => run::<u64>,
        16 => run::<u128>,
        _ => unreachable!("no element has {item_size} bytes"),
    }
}

/// An operand that is read in chunks.
#[derive(Clone, Copy)]
pub(super) struct Source<T> {
    start: *const T,
    /// All ones for a run, and zero for a repeated scalar.
    advance: usize,
}

impl<T: Copy> Source<T> {
    #[inline(always)]
    pub(super) fn run(start: *const u8) -> Self {
        Self { start: start.cast(), advance: usize::MAX }
    }

    /// The address of the chunk that starts at element `at`.
    #[inline(always)]
    pub(super) fn chunk(self, at: usize) -> *const T {
        self.start.wrapping_add(at & self.advance)
    }

    /// The operands of a [`BinaryLoop`], with a scalar repeated in `room`; none if `len` is 0.
    #[inline(always)]
    pub(super) unsafe fn pair(
        a: *const u8,
        b: *const u8,
        len: usize,
        pairing: Pairing,
        room: &mut [MaybeUninit<T>],
    ) -> Option<[Self; 2]> {
        let run = Self::run;
        if len == 0 {
            return None;
        } else if pairing == Pairing::Runs {
            return Some([run(a), run(b)]);
        }
        let left = pairing == Pairing::ScalarLeft;
        // SAFETY: the caller promises that the scalar operand points at an element.
        room.fill(MaybeUninit::new(unsafe { *if left { a } else { b }.cast() }));
        let scalar = Self { start: room.as_ptr().cast(), advance: 0 };
        Some(if left { [scalar, run(b)] } else { [run(a), scalar] })
    }

    /// Element `i` of the chunk that starts at element `at`.
    #[inline(always)]
    unsafe fn get(self, at: usize, i: usize) -> T {
        // SAFETY: the caller keeps `at + i` inside a run, and `i` inside a scalar's room.
        unsafe { *self.start.add(at & self.advance).add(i) }
    }
}

/// The elements in 128 bytes of the wider type: enough vectors to hide the loop's own cost.
/// Narrowing more than 32 at once makes the compiler spill.
const fn chunk_len<T, U>() -> usize {
    match size_of::<T>() {
        2 if size_of::<U>() == 1 => 32,
        size if size > size_of::<U>() => LONGEST / size,
        _ => LONGEST / size_of::<U>(),
    }
}

/// Stores `element(at, i)` at `out + at + i`, where `at` is the start of a chunk.
#[inline(always)]
unsafe fn fill<T, U: Copy>(out: *mut U, len: usize, element: impl Fn(usize, usize) -> U) {
    let chunk = const { chunk_len::<T, U>() };
    // SAFETY: the caller promises room for `len` elements.
    unsafe {
        let at = fill_chunks(out, 0, len, chunk, &element);
        let at = fill_chunks(out, at, len, chunk / 4, &element);
        for i in 0..(len - at) % (chunk / 4) {
            out.add(at + i).write_unaligned(element(at, i));
        }
    }
}

/// Fills as many whole chunks as fit between `at` and `len`, and says where they end.
#[inline(always)]
unsafe fn fill_chunks<U: Copy>(
    out: *mut U,
    mut at: usize,
    len: usize,
    chunk: usize,
    element: &impl Fn(usize, usize) -> U,
) -> usize {
    while len - at >= chunk {
        let mut results = [MaybeUninit::<U>::uninit(); LONGEST];
        #[expect(clippy::needless_range_loop, reason = "an iterator here slows the build")]
        for i in 0..chunk {
            results[i] = MaybeUninit::new(element(at, i));
        }
        // SAFETY: `chunk` results are written, and as many elements remain in `out`.
        unsafe {
            out.add(at)
                .cast::<u8>()
                .copy_from_nonoverlapping(results.as_ptr().cast(), chunk * size_of::<U>())
        };
        at += chunk;
    }
    at
}

/// The one value of a closure that captures nothing, since a function pointer cannot carry it.
///
/// # Safety
///
/// A value of `F` must have existed.
#[inline(always)]
unsafe fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the closure captures something") };
    // SAFETY: the type has no bytes, and this is a copy of the value that existed.
    unsafe { std::mem::zeroed() }
}
