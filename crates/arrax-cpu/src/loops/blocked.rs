//! Turns a long formula into a vector loop.
//!
//! Unrolling a chunk of such a formula would be slow to build, so these loops are plain ones over
//! a block. Where the output is an input, the block's results wait in a buffer.

use std::{marker::PhantomData, mem::MaybeUninit};

use fearless_simd::Simd;

use super::{BinaryLoop, Paired, Pairing, UnaryLoop, chunked::Source};
use crate::isa::vectorized;

const BLOCK: usize = 1024;

/// How a formula shares its work with a quicker form that holds for ordinary operands.
#[derive(PartialEq)]
pub(super) enum Shortcut {
    None,
    /// The two forms agree bit for bit, and the general one takes over at the first block that
    /// needs it.
    SameBits,
    /// The general form does not vectorise, and replaces only the results that need it.
    Patched,
}

/// A function of `N` elements. [`formula!`] writes these.
pub(super) trait Formula<T, const N: usize> {
    const SHORTCUT: Shortcut = Shortcut::None;

    fn general(simd: impl Simd, operands: [T; N]) -> T;

    #[inline(always)]
    fn is_ordinary(_: impl Simd, _: [T; N]) -> bool {
        true
    }

    #[inline(always)]
    fn quick(simd: impl Simd, operands: [T; N]) -> T {
        Self::general(simd, operands)
    }
}

/// A [`Formula`] for every type with a bound. A closure will not do, as it cannot be generic over
/// the instruction set.
macro_rules! formula {
    (
        $Bound:ident, $N:literal, |$simd:ident, $($x:ident),+| $general:expr
        $(, $shortcut:ident if $ordinary:expr => $quick:expr)?
    ) => {{
        use fearless_simd::Simd;
        struct This;
        #[allow(unused_variables)]
        impl<T: $Bound> $crate::loops::blocked::Formula<T, $N> for This {
            #[inline(always)]
            fn general($simd: impl Simd, [$($x),+]: [T; $N]) -> T {
                $general
            }

            formula!(@shortcut $N, $simd, [$($x),+] $(, $shortcut, $ordinary, $quick)?);
        }
        This
    }};
    (@shortcut $N:literal, $simd:ident, $operands:pat) => {};
    (@shortcut $N:literal, $simd:ident, $operands:pat, $shortcut:ident, $ordinary:expr, $quick:expr) => {
        const SHORTCUT: $crate::loops::blocked::Shortcut = $crate::loops::blocked::Shortcut::$shortcut;

        #[inline(always)]
        fn is_ordinary($simd: impl Simd, $operands: [T; $N]) -> bool {
            $ordinary
        }

        #[inline(always)]
        fn quick($simd: impl Simd, $operands: [T; $N]) -> T {
            $quick
        }
    };
}
pub(super) use formula;

pub(super) fn map_blocks<T: Copy, F: Formula<T, 1>>(_: F) -> UnaryLoop {
    // SAFETY: the caller keeps the contract of a `UnaryLoop`.
    |x, out, len| unsafe { fill::<T, F, 1>([Source::run(x)], out.cast(), len) }
}

pub(super) fn zip_blocks<T: Copy, F: Formula<T, 2>>(pairing: Pairing, _: F) -> BinaryLoop {
    ZipBlocks::<T, F>::bind(pairing)
}

struct ZipBlocks<T, F>(PhantomData<(T, F)>);

impl<T: Copy, F: Formula<T, 2>> Paired for ZipBlocks<T, F> {
    #[inline(never)]
    unsafe fn run(a: *const u8, b: *const u8, out: *mut u8, len: usize, pairing: Pairing) {
        let mut room = [MaybeUninit::uninit(); BLOCK];
        // SAFETY: the caller keeps the contract, and the room holds the longest block.
        unsafe {
            if let Some(sources) = Source::pair(a, b, len, pairing, &mut room[..len.min(BLOCK)]) {
                fill::<T, F, 2>(sources, out.cast(), len);
            }
        }
    }
}

#[inline(always)]
unsafe fn fill<T: Copy, F: Formula<T, N>, const N: usize>(
    sources: [Source<T>; N],
    out: *mut T,
    len: usize,
) {
    let mut buffer = MaybeUninit::<[T; BLOCK]>::uninit();
    let in_place = sources.iter().any(|source| source.chunk(0) == out);
    let (mut at, mut general_only) = (0, false);
    while at < len {
        let block = Block {
            inputs: sources.map(|source| source.chunk(at)),
            results: if in_place { buffer.as_mut_ptr().cast() } else { out.wrapping_add(at) },
            len: BLOCK.min(len - at),
        };
        // SAFETY: the sources, the output and the buffer all hold the block, and no input is
        // overwritten before the last statement.
        unsafe {
            if const { matches!(F::SHORTCUT, Shortcut::None) }
                || general_only
                || !block.quick::<F>()
            {
                block.general::<F>();
                general_only = F::SHORTCUT == Shortcut::SameBits;
            }
            if in_place {
                out.add(at).copy_from_nonoverlapping(block.results, block.len);
            }
        }
        at += block.len;
    }
}

/// Runs of `len` elements, of which the results overlap no other.
#[derive(Clone, Copy)]
struct Block<T, const N: usize> {
    inputs: [*const T; N],
    results: *mut T,
    len: usize,
}

// Each pass is dispatched by itself, which leaves it all the registers for its constants.
impl<T: Copy, const N: usize> Block<T, N> {
    #[inline(always)]
    unsafe fn operands(self, i: usize) -> [T; N] {
        // SAFETY: the caller keeps `i` below `len`.
        std::array::from_fn(|operand| unsafe { *self.inputs[operand].add(i) })
    }

    /// Runs the quick form, and says whether every element was ordinary.
    #[inline(always)]
    unsafe fn quick<F: Formula<T, N>>(self) -> bool {
        vectorized!(move simd => {
            // A count as wide as the elements stays in their lanes, as a flag would not.
            let (mut narrow, mut wide) = (0_u32, 0_u64);
            for i in 0..self.len {
                // SAFETY: the caller promises valid runs.
                let x = unsafe { self.operands(i) };
                // SAFETY: as above.
                unsafe { self.results.add(i).write(F::quick(simd, x)) };
                narrow = narrow.wrapping_add(F::is_ordinary(simd, x).into());
                wide = wide.wrapping_add(F::is_ordinary(simd, x).into());
            }
            self.len == if size_of::<T>() == 8 { wide as usize } else { narrow as usize }
        })
    }

    #[inline(always)]
    unsafe fn general<F: Formula<T, N>>(self) {
        vectorized!(move simd => {
            for i in 0..self.len {
                // SAFETY: the caller promises valid runs.
                let x = unsafe { self.operands(i) };
                if F::SHORTCUT != Shortcut::Patched || !F::is_ordinary(simd, x) {
                    // SAFETY: as above.
                    unsafe { self.results.add(i).write(F::general(simd, x)) };
                }
            }
        })
    }
}
