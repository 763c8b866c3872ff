//! Binary searches without branches, many at a time so that their cache misses overlap.

use std::{hint::select_unpredictable, mem::MaybeUninit};

use arrax_base::Result;

use super::{
    key::{Bits, Bounds, Coding, Key},
    lane::Lane,
};
use crate::{
    Operand,
    driver::{Plane, Space, Tile, Tiling, Walk, work},
    isa::vectorized,
    memory::Scratch,
};

/// The searches that advance together.
const BATCH: usize = 16;

/// Up to this many keys are faster to compare with every target, in vectors, than to search.
const MOST_COMPARED: usize = 16;

/// The searches in one tile.
const TILE: usize = 256;

/// The [work] of one search.
const SEARCH_WORK: usize = 512;

/// Turning the sorted elements into keys beforehand pays if there is a search for this many.
const ELEMENTS_PER_SEARCH: usize = 16;

/// # Safety
///
/// As for [`run`](crate::run), where `T` has the bits of the inputs' elements.
pub(super) unsafe fn search<T: Bits>(
    right: bool,
    sorted: Operand<'_>,
    values: Operand<'_>,
    out: Operand<'_>,
) -> Result<()> {
    let (len, stride) = (sorted.layout.shape()[0], sorted.layout.strides()[0]);
    let (lane, coding) =
        (Lane { first: sorted.first().cast::<T>(), stride, len }, Coding::new(sorted.dtype, false));
    let (size, mut space) = (out.layout.size(), Space::new(out.layout.shape()));
    if size == 0 {
        return Ok(());
    }
    let operands = [values, out].map(|operand| space.add(&operand));
    space.simplify(0..operands.len());
    let mut room =
        (size >= BATCH.max(len / ELEMENTS_PER_SEARCH)).then(|| Scratch::new(len)).transpose()?;
    // SAFETY: the caller vouches for the sorted operand.
    let keys =
        room.as_mut().map(|room| &*unsafe { super::rank_keys(lane, coding, room.as_uninit()) }.0);

    let tiling = Tiling::in_order(&space, TILE);
    let walk = Walk::new(&space, tiling, space.axes());
    work::share(walk.len(), size.saturating_mul(SEARCH_WORK), &|tiles| {
        let (mut room, mut counts) = ([MaybeUninit::uninit(); TILE], [0; TILE]);
        walk.visit(tiles, |starts, tile| {
            let [from, to] =
                operands.map(|operand| space.pitch(operand, &tiling).at(starts[operand]));
            for row in 0..tile.rows {
                let (values, out) = (lane_of::<T>(from, row, tile), lane_of::<i64>(to, row, tile));
                // SAFETY: the tile lies within the values and the output, and this task alone has
                // it. The caller vouches for the sorted operand.
                unsafe {
                    let (targets, bounds) = super::rank_keys(values, coding, &mut room);
                    let Some(keys) = keys else {
                        for (col, &target) in targets.iter().enumerate() {
                            let key = |index| lane.read(index).rank(coding);
                            let [count] = count_before(len, &[target], right, key);
                            out.write(col, count as i64);
                        }
                        continue;
                    };
                    let counts = &mut counts[..targets.len()];
                    count_each(keys, targets, bounds, right, counts);
                    out.fill(counts, |count, _| count);
                }
            }
        });
        Ok(())
    })
}

fn lane_of<T>(plane: Plane, row: usize, tile: Tile) -> Lane<T> {
    let stride = plane.pitch.col / size_of::<T>() as isize;
    Lane { first: plane.element(row, 0), stride, len: tile.cols }
}

/// [`count_before`] for targets within `bounds`. Only the keys between those are looked at, and
/// they are few if the targets are in order themselves.
fn count_each<K: Key>(
    keys: &[K],
    targets: &[K],
    bounds: Bounds<K>,
    right: bool,
    counts: &mut [i64],
) {
    let [start, end] = count_before(keys.len(), &[bounds.low, bounds.high], right, |at| keys[at]);
    let keys = &keys[start..end.max(start)];
    if keys.len() <= MOST_COMPARED {
        return vectorized!(_ => compare_all(keys, targets, right, start as i64, counts));
    }
    // SAFETY: only indices below the length are asked for.
    let key = |index| unsafe { *keys.get_unchecked(index) };
    let ((batches, rest), (rooms, last)) = (targets.as_chunks(), counts.as_chunks_mut::<BATCH>());
    for (batch, room) in batches.iter().zip(rooms) {
        *room = count_before(keys.len(), batch, right, key).map(|count| (start + count) as i64);
    }
    for (&target, count) in rest.iter().zip(last) {
        *count = (start + count_before(keys.len(), &[target], right, key)[0]) as i64;
    }
}

#[inline(always)]
fn compare_all<K: Key>(keys: &[K], targets: &[K], right: bool, start: i64, counts: &mut [i64]) {
    counts.fill(start);
    for &key in keys {
        for (count, &target) in counts.iter_mut().zip(targets) {
            *count += i64::from(if right { key <= target } else { key < target });
        }
    }
}

/// For each target, how many of `len` sorted keys are below it, or with `right` not above it.
#[inline(always)]
fn count_before<K: Key, const N: usize>(
    len: usize,
    targets: &[K; N],
    right: bool,
    key: impl Fn(usize) -> K,
) -> [usize; N] {
    // Each count is one of the `choices` from its entry here on.
    let (mut counts, mut choices) = ([0; N], len + 1);
    while choices > 1 {
        let half = choices / 2;
        for (count, &target) in counts.iter_mut().zip(targets) {
            let key = key(*count + half - 1);
            let is_before = if right { key <= target } else { key < target };
            *count = select_unpredictable(is_before, *count + half, *count);
        }
        choices -= half;
    }
    counts
}
