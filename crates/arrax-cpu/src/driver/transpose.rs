//! Copies a tile from contiguous columns to contiguous rows.

use std::array;

use fearless_simd::{Simd, SimdBase, u8x16, u16x8, u32x4, u64x2};

use super::{CACHE_LINE, Pitch, Plane, Tile, copy::copy_strided};
use crate::{isa::vectorized, memory::prefetch};

/// The width that every instruction set shuffles quickly.
const VECTOR_BYTES: usize = 16;

/// Copies a tile whose columns are contiguous in `from` and whose rows are contiguous in `to`.
///
/// # Safety
///
/// The planes must be disjoint and valid for the tile.
pub(super) unsafe fn transpose<T: Copy>(from: Plane, to: Plane, tile: Tile) {
    let size = size_of::<T>();
    let square_fits = tile.rows.min(tile.cols) >= VECTOR_BYTES / size;
    let packed_rows = if from.pitch.transposed().is_flat(tile.rows) { tile.rows } else { 0 };
    let packed_cols = if to.pitch.is_flat(tile.cols) { tile.cols } else { 0 };
    // SAFETY: each loop is given the extents and pitches that it assumes.
    unsafe {
        match (packed_rows, packed_cols) {
            _ if size == VECTOR_BYTES => copy_strided::<T>(from, to, tile),
            _ if square_fits => vectorized!(move simd => match size_of::<T>() {
                1 => by_squares::<_, u8x16<_>, 16>(simd, from, to, tile),
                2 => by_squares::<_, u16x8<_>, 8>(simd, from, to, tile),
                4 => by_squares::<_, u32x4<_>, 4>(simd, from, to, tile),
                _ => by_squares::<_, u64x2<_>, 2>(simd, from, to, tile),
            }),
            (2, _) if size < 8 => deinterleave::<T, 2>(from.start.cast(), to, tile.cols),
            (3, _) if size < 8 => deinterleave::<T, 3>(from.start.cast(), to, tile.cols),
            (4, _) if size < 4 => deinterleave::<T, 4>(from.start.cast(), to, tile.cols),
            (_, 2) if size < 8 => interleave::<T, 2>(from, to.start.cast(), tile.rows),
            (_, 3) if size < 8 => interleave::<T, 3>(from, to.start.cast(), tile.rows),
            (_, 4) if size < 4 => interleave::<T, 4>(from, to.start.cast(), tile.rows),
            _ => copy_strided::<T>(from, to, tile),
        }
    }
}

/// Transposes squares of `N` vectors in registers. The tile must hold one square at least.
#[inline(always)]
unsafe fn by_squares<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    from: Plane,
    to: Plane,
    tile: Tile,
) {
    // The last piece along each axis overlaps the one before.
    let covering =
        |len: usize, step| (0..len.div_ceil(step)).map(move |i| (i * step).min(len - step));
    let (size, band) = (VECTOR_BYTES / N, CACHE_LINE / VECTOR_BYTES * N);
    let from = Pitch { row: size as isize, ..from.pitch }.at(from.start);
    let to = Pitch { col: size as isize, ..to.pitch }.at(to.start);
    // SAFETY: every square lies inside the tile.
    unsafe {
        if tile.cols < band {
            for col in covering(tile.cols, N) {
                for row in covering(tile.rows, N) {
                    square::<S, V, N>(simd, from.offset(row, col), to.offset(row, col));
                }
            }
            return;
        }
        // Going down a band of columns finishes each cache line of `to` at once. Neither side is
        // read in an order that the processor foresees, so both are fetched ahead.
        for col in covering(tile.cols, band) {
            for row in covering(tile.rows, N) {
                let (mut source, mut target) = (from.offset(row, col), to.offset(row, col));
                let ahead = from.offset(row / band * band, col + 2 * band + row % band);
                for i in 0..N {
                    prefetch(ahead.element(0, i));
                    prefetch(target.element(i, 2 * band));
                }
                for _ in 0..band / N {
                    square::<S, V, N>(simd, source, target);
                    (source, target) = (source.offset(0, N), target.offset(0, N));
                }
            }
        }
    }
}

/// Transposes the square at the start of two planes, which must be valid for it.
#[inline(always)]
unsafe fn square<S: Simd, V: SimdBase<S>, const N: usize>(simd: S, from: Plane, to: Plane) {
    let mut vectors = [V::splat(simd, Default::default()); N];
    for (col, vector) in vectors.iter_mut().enumerate() {
        // SAFETY: the caller vouches for the square.
        *vector = V::load_array(simd, unsafe { from.element::<V::Array>(0, col).read_unaligned() });
    }
    for _ in 0..N.ilog2() {
        let before = vectors;
        for i in 0..N / 2 {
            (vectors[2 * i], vectors[2 * i + 1]) = before[i].interleave(before[i + N / 2]);
        }
    }
    for (row, vector) in vectors.iter().enumerate() {
        // SAFETY: the caller vouches for the square.
        unsafe { to.row(row).cast::<V::Array>().write_unaligned(vector.to_array()) };
    }
}

/// Deals groups of `N` neighbours out to `N` rows.
unsafe fn deinterleave<T: Copy, const N: usize>(from: *const T, to: Plane, cols: usize) {
    let rows: [*mut T; N] = array::from_fn(|row| to.row(row).cast());
    vectorized!(move _ => for col in 0..cols {
        for (row, out) in rows.into_iter().enumerate() {
            // SAFETY: the caller vouches for `N` rows of `cols` elements.
            unsafe { out.add(col).write_unaligned(from.add(col * N + row).read_unaligned()) };
        }
    });
}

/// Gathers `N` columns into groups of `N` neighbours.
unsafe fn interleave<T: Copy, const N: usize>(from: Plane, to: *mut T, rows: usize) {
    let columns: [*mut T; N] = array::from_fn(|col| from.element(0, col));
    vectorized!(move _ => for row in 0..rows {
        for (col, column) in columns.into_iter().enumerate() {
            // SAFETY: the caller vouches for `rows` rows of `N` elements.
            unsafe { to.add(row * N + col).write_unaligned(column.add(row).read_unaligned()) };
        }
    });
}
