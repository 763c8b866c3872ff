//! Picks narrow elements that lie a few apart, as the channels of an image do.

use std::arch::{asm, x86_64::*};

use super::{Plane, Tile};
use crate::isa::Isa;

/// The bytes that are written at a time.
const LEAST_BYTES: usize = 32;

/// Copies a tile into contiguous rows, and says whether there was a loop for it.
///
/// # Safety
///
/// The planes must be disjoint and valid for the tile.
#[inline(always)]
pub(super) unsafe fn copy<T>(from: Plane, to: Plane, tile: Tile) -> bool {
    let pick = match from.pitch.col / size_of::<T>() as isize {
        _ if matches!(Isa::current(), Isa::Baseline(_)) => return false,
        _ if tile.cols * size_of::<T>() < LEAST_BYTES => return false,
        2 => pick::<T, 2>,
        3 => pick::<T, 3>,
        4 => pick::<T, 4>,
        _ => return false,
    };
    // SAFETY: the processor has AVX2, and the caller vouches for the planes.
    unsafe { pick(from, to, tile) };
    true
}

/// Takes every `STEP`th element, in rows of [`LEAST_BYTES`] or more.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn pick<T, const STEP: usize>(from: Plane, to: Plane, tile: Tile) {
    let (bytes, parts) = (tile.cols * size_of::<T>(), const { parts::<STEP>(size_of::<T>()) });
    for row in 0..tile.rows {
        // The last piece overlaps the one before.
        for at in (0..bytes).step_by(LEAST_BYTES).map(|at| at.min(bytes - LEAST_BYTES)) {
            let mut picked = _mm256_setzero_si256();
            for (start, order) in &parts {
                let halves: __m256i;
                // SAFETY: both loads lie between elements of the row. Rust may not read what lies
                // in the gaps, which another thread could be writing, but an instruction may.
                let order = unsafe {
                    asm!(
                        "vmovdqu {0:x}, [{1}]",
                        "vinserti128 {0}, {0}, [{1} + {2}], 1",
                        out(ymm_reg) halves,
                        in(reg) from.row(row).add(at * STEP + start),
                        const 16 * STEP,
                        options(pure, readonly, nostack, preserves_flags),
                    );
                    _mm256_broadcastsi128_si256(_mm_loadu_si128(order.as_ptr().cast()))
                };
                picked = _mm256_or_si256(picked, _mm256_shuffle_epi8(halves, order));
            }
            // SAFETY: the piece lies inside the row.
            unsafe { _mm256_storeu_si256(to.row(row).add(at).cast(), picked) };
        }
    }
}

/// For 16 bytes of results: where each load starts, and which of its bytes goes to each place.
const fn parts<const STEP: usize>(size: usize) -> [(usize, [u8; 16]); STEP] {
    let (mut parts, mut place) = ([(0, [u8::MAX; 16]); STEP], 0);
    while place < 16 {
        let source = place / size * size * STEP + place % size;
        let part = source / 16;
        // The last load ends with the last element.
        parts[part].0 = 16 * part - if part == STEP - 1 { (STEP - 1) * size } else { 0 };
        parts[part].1[place] = (source - parts[part].0) as u8;
        place += 1;
    }
    parts
}
