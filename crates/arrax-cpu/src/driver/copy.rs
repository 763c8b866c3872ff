//! Copies a tile between any two planes, by element width.

use std::ptr;

use super::{Plane, Tile, transpose::transpose};
use crate::isa::vectorized;

/// Copies a tile of elements of `size` bytes.
///
/// # Safety
///
/// The planes must be valid for the tile, which is not empty. They are the same or disjoint.
pub(crate) unsafe fn copy(size: usize, mut from: Plane, mut to: Plane, mut tile: Tile) {
    let unit = size as isize;
    if tile.cols == 1 || (tile.rows > 1 && to.pitch.col != unit && to.pitch.row == unit) {
        (from, to, tile) = (from.transposed(), to.transposed(), tile.transposed());
    }
    if from.pitch.is_flat(tile.cols) && to.pitch.is_flat(tile.cols) {
        tile = Tile::row(tile.len());
    }
    // SAFETY: the same elements are named as the caller vouched for.
    unsafe {
        match size {
            _ if from.pitch.col == unit && to.pitch.col == unit => {
                copy_rows(from, to, tile.rows, tile.cols * size);
            }
            1 => copy_elements::<u8>(from, to, tile),
            2 => copy_elements::<u16>(from, to, tile),
            4 => copy_elements::<u32>(from, to, tile),
            8 => copy_elements::<u64>(from, to, tile),
            _ => copy_elements::<u128>(from, to, tile),
        }
    }
}

/// Copies contiguous rows of `bytes` each, under the contract of [`copy`].
unsafe fn copy_rows(from: Plane, to: Plane, rows: usize, bytes: usize) {
    // SAFETY: every copy stays inside the rows.
    unsafe {
        if from.pitch.row == 0 && to.pitch.row == bytes as isize && bytes < 256 {
            return repeat(from.start, to.start, bytes, rows * bytes);
        }
        match bytes {
            2..4 => copy_short_rows::<2>(from, to, rows, bytes),
            4..8 => copy_short_rows::<4>(from, to, rows, bytes),
            8..16 => copy_short_rows::<8>(from, to, rows, bytes),
            16..32 => copy_short_rows::<16>(from, to, rows, bytes),
            32..=64 => copy_short_rows::<32>(from, to, rows, bytes),
            _ => (0..rows).for_each(|row| ptr::copy(from.row(row), to.row(row), bytes)),
        }
    }
}

/// Fills `total` bytes with copies of a pattern, doubling what is written so far.
unsafe fn repeat(pattern: *const u8, to: *mut u8, bytes: usize, total: usize) {
    // SAFETY: the caller vouches for both ranges, and each copy reads only what is done.
    unsafe {
        ptr::copy(pattern, to, bytes);
        let (mut done, mut piece) = (bytes, bytes);
        while done < total {
            ptr::copy_nonoverlapping(to, to.add(done), piece.min(total - done));
            done += piece;
            if done <= super::WIDE_BLOCK_BYTES {
                piece = done;
            }
        }
    }
}

/// Copies rows of `N` to `2 * N` bytes as two pieces that overlap.
unsafe fn copy_short_rows<const N: usize>(from: Plane, to: Plane, rows: usize, bytes: usize) {
    for row in 0..rows {
        for at in [0, bytes - N] {
            // SAFETY: both pieces lie inside the row.
            unsafe { *to.row(row).add(at).cast() = *from.row(row).add(at).cast::<[u8; N]>() };
        }
    }
}

/// Picks the loop for planes whose rows are not both contiguous, under the contract of [`copy`].
unsafe fn copy_elements<T: Copy>(from: Plane, to: Plane, tile: Tile) {
    let unit = size_of::<T>() as isize;
    // SAFETY: each loop is given the pitches that it assumes.
    unsafe {
        match from.pitch.col {
            _ if to.pitch.col != unit => copy_strided::<T>(from, to, tile),
            0 if size_of::<T>() <= 4 && from.pitch.row == unit && to.pitch.is_flat(tile.cols) => {
                match tile.cols {
                    2 => spread::<T, 2>(from, to, tile.rows),
                    3 => spread::<T, 3>(from, to, tile.rows),
                    4 => spread::<T, 4>(from, to, tile.rows),
                    _ => fill::<T>(from, to, tile),
                }
            }
            0 => fill::<T>(from, to, tile),
            _ if from.pitch.row == unit && tile.rows > 1 => transpose::<T>(from, to, tile),
            _ if tile.cols < 16 => copy_strided::<T>(from, to, tile),
            col if col == -unit => copy_stepped::<T, -1>(from, to, tile),
            #[cfg(target_arch = "x86_64")]
            _ if size_of::<T>() <= 4 && super::spaced::copy::<T>(from, to, tile) => {}
            col if col == 2 * unit => copy_stepped::<T, 2>(from, to, tile),
            #[cfg(not(target_arch = "x86_64"))]
            col if col == 3 * unit && unit <= 4 => copy_stepped::<T, 3>(from, to, tile),
            #[cfg(not(target_arch = "x86_64"))]
            col if col == 4 * unit && unit <= 2 => copy_stepped::<T, 4>(from, to, tile),
            _ => copy_strided::<T>(from, to, tile),
        }
    }
}

/// Writes each of `len` contiguous elements `COPIES` times, which the compiler does by shuffles.
unsafe fn spread<T: Copy, const COPIES: usize>(from: Plane, to: Plane, len: usize) {
    let (from, to) = (from.start.cast::<T>(), to.start.cast::<T>());
    vectorized!(move _ => for at in 0..len {
        // SAFETY: the caller vouches for the elements, and for the room.
        unsafe {
            let value = from.add(at).read_unaligned();
            (0..COPIES).for_each(|copy| to.add(at * COPIES + copy).write_unaligned(value));
        }
    });
}

/// Fills each contiguous row of `to` with the first element of that row of `from`.
unsafe fn fill<T: Copy>(from: Plane, to: Plane, tile: Tile) {
    let bytes = tile.cols * size_of::<T>();
    // SAFETY: the caller vouches for the rows, and spilling is only asked of flat planes.
    unsafe {
        vectorized!(move _ => {
            let done = match bytes {
                _ if !to.pitch.is_flat(tile.cols) => 0,
                ..=16 => fill_spilling::<T, 16>(from, to, tile),
                17..=64 => fill_spilling::<T, 64>(from, to, tile),
                65..=128 => fill_spilling::<T, 128>(from, to, tile),
                _ => 0,
            };
            for row in done..tile.rows {
                let (value, out) = (from.row(row).cast::<T>().read_unaligned(), to.row(row));
                for col in 0..tile.cols {
                    out.cast::<T>().add(col).write_unaligned(value);
                }
            }
        });
    }
}

/// Fills short rows with `BYTES` each, spilling into the next rows, which are filled later.
/// Stops before that would pass the end of the tile, and gives the number of rows done.
#[inline(always)]
unsafe fn fill_spilling<T: Copy, const BYTES: usize>(from: Plane, to: Plane, tile: Tile) -> usize {
    let rows = tile.rows.saturating_sub(BYTES / (tile.cols * size_of::<T>()));
    for row in 0..rows {
        // SAFETY: the plane is flat, and at least `BYTES` of it lie after the start of this row.
        unsafe {
            let value = from.row(row).cast::<T>().read_unaligned();
            for col in 0..BYTES / size_of::<T>() {
                to.row(row).cast::<T>().add(col).write_unaligned(value);
            }
        }
    }
    rows
}

/// Copies into contiguous rows from a step that the compiler knows, and so can vectorise.
unsafe fn copy_stepped<T: Copy, const STEP: isize>(from: Plane, to: Plane, tile: Tile) {
    vectorized!(move _ => for row in 0..tile.rows {
        let (from, to) = (from.row(row).cast::<T>(), to.row(row).cast::<T>());
        for col in 0..tile.cols {
            // SAFETY: the caller vouches for the tile at these pitches.
            unsafe { to.add(col).write_unaligned(from.offset(col as isize * STEP).read_unaligned()) };
        }
    });
}

/// Copies element by element, under the contract of [`copy`].
pub(super) unsafe fn copy_strided<T: Copy>(mut from: Plane, mut to: Plane, mut tile: Tile) {
    if tile.cols < tile.rows.min(8) {
        (from, to, tile) = (from.transposed(), to.transposed(), tile.transposed());
    }
    for row in 0..tile.rows {
        // SAFETY: the caller vouches for every element of the tile.
        let copy = |col| unsafe {
            to.element::<T>(row, col).write_unaligned(from.element::<T>(row, col).read_unaligned());
        };
        for group in 0..tile.cols / 4 {
            (0..4).for_each(|col| copy(group * 4 + col));
        }
        (tile.cols / 4 * 4..tile.cols).for_each(copy);
    }
}

/// Writes a counter's values to contiguous rows of `int64`, which must be valid for the tile.
pub(super) unsafe fn count(counter: Plane, out: Plane, tile: Tile) {
    vectorized!(move _ => for row in 0..tile.rows {
        let (mut value, out) = (counter.row(row).addr() as i64, out.row(row).cast::<i64>());
        for col in 0..tile.cols {
            // SAFETY: the caller vouches for the row.
            unsafe { out.add(col).write(value) };
            value += counter.pitch.col as i64;
        }
    });
}
