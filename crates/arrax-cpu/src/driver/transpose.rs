//! Copies a tile from contiguous columns to contiguous rows.

use std::array;

use fearless_simd::{Simd, SimdBase, u8x16, u16x8, u32x4, u64x2};

use super::{Plane, Tile, copy::copy_strided};
use crate::isa::vectorized;

/// Copies a tile whose columns are contiguous in `from` and whose rows are contiguous in `to`.
///
/// # Safety
///
/// The planes must be disjoint and valid for the tile.
pub(super) unsafe fn transpose<T: Copy>(from: Plane, to: Plane, tile: Tile) {
    let size = size_of::<T>();
    let square_fits = size < 16 && tile.rows.min(tile.cols) >= 16 / size;
    let packed_rows = if from.pitch.transposed().is_flat(tile.rows) { tile.rows } else { 0 };
    let packed_cols = if to.pitch.is_flat(tile.cols) { tile.cols } else { 0 };
    // SAFETY: each loop is given the extents and pitches that it assumes.
    unsafe {
        match (packed_rows, packed_cols) {
            _ if size == 16 => copy_strided::<T>(from, to, tile),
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

/// Transposes squares of `N` vectors in registers. The last square along each axis overlaps the
/// one before, so the tile must hold one square at least.
#[inline(always)]
unsafe fn by_squares<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    from: Plane,
    to: Plane,
    tile: Tile,
) {
    // Going down a cache line of columns at a time finishes each line of `to` at once.
    for band in (0..tile.cols).step_by(4 * N) {
        for row in (0..tile.rows.div_ceil(N)).map(|square| (square * N).min(tile.rows - N)) {
            for square in 0..4 {
                let col = (band + square * N).min(tile.cols - N);
                let source = from.pitch.at(from.start.wrapping_add(row * 16 / N));
                let mut vectors = [V::splat(simd, Default::default()); N];
                for (i, vector) in vectors.iter_mut().enumerate() {
                    // SAFETY: the square lies inside the tile.
                    let column = unsafe { source.element::<V::Array>(0, col + i).read_unaligned() };
                    *vector = V::load_array(simd, column);
                }
                for _ in 0..N.ilog2() {
                    let before = vectors;
                    for i in 0..N / 2 {
                        (vectors[2 * i], vectors[2 * i + 1]) =
                            before[i].interleave(before[i + N / 2]);
                    }
                }
                for (i, vector) in vectors.iter().enumerate() {
                    let out = to.row(row + i).wrapping_add(col * 16 / N).cast::<V::Array>();
                    // SAFETY: the square lies inside the tile.
                    unsafe { out.write_unaligned(vector.to_array()) };
                }
                if col + N == tile.cols {
                    break;
                }
            }
        }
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
