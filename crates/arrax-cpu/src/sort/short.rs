//! Sorts many short lanes side by side, by counting the elements that come before each one.

use super::{
    key::{Bits, Coding, Key},
    lane::Lane,
};
use crate::isa::vectorized;

/// The cost of an element grows with the length of its lane, and passes that of a network here.
pub(super) const LONGEST: usize = 20;

/// Fewer lanes than this do not fill a vector.
pub(super) const FEWEST: usize = 16;

/// The lanes that are compared at once.
const WIDTH: usize = 64;

/// Calls `place` with a lane's number, a position in it and that position's place in the stable
/// order, for each element of `count` lanes. They have one length, of [`LONGEST`] at most.
///
/// # Safety
///
/// The lanes must be readable.
#[inline(always)]
pub(super) unsafe fn order<T: Bits>(
    count: usize,
    lane: impl Fn(usize) -> Lane<T>,
    coding: Coding,
    place: impl Fn(usize, usize, usize),
) {
    // Both tables have a row for each position, and a column for each lane.
    let (mut keys, mut places) = ([[T::Key::MIN; WIDTH]; LONGEST], [[0; WIDTH]; LONGEST]);
    let len = lane(0).len;
    for first in (0..count).step_by(WIDTH) {
        let width = WIDTH.min(count - first);
        for (position, row) in keys[..len].iter_mut().enumerate() {
            for (column, key) in row[..width].iter_mut().enumerate() {
                // SAFETY: the position is within the lane.
                *key = unsafe { lane(first + column).read(position) }.rank(coding);
            }
        }
        find_places(&keys[..len], &mut places[..len]);
        for (position, row) in places[..len].iter().enumerate() {
            for (column, &rank) in row[..width].iter().enumerate() {
                place(first + column, position, rank as usize);
            }
        }
    }
}

/// Each key starts at its position, and each pair that is out of order trades one place.
fn find_places<K: Key>(keys: &[[K; WIDTH]], places: &mut [[u32; WIDTH]]) {
    #[inline(always)]
    fn compare<K: Key>(
        keys: [&[K; WIDTH]; 2],
        earlier: &mut [u32; WIDTH],
        later: &mut [u32; WIDTH],
    ) {
        for column in 0..WIDTH {
            let inverted = u32::from(keys[0][column] > keys[1][column]);
            earlier[column] += inverted;
            later[column] -= inverted;
        }
    }

    vectorized!(_ => for later in 0..keys.len() {
        let (before, rest) = places.split_at_mut(later);
        let mut own = [later as u32; WIDTH];
        for (earlier, places) in keys.iter().zip(before) {
            compare([earlier, &keys[later]], places, &mut own);
        }
        rest[0] = own;
    });
}
