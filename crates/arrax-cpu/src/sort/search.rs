//! Binary searches without branches, many at a time so that their cache misses overlap.

use std::{hint::select_unpredictable, marker::PhantomData, mem::MaybeUninit, sync::OnceLock};

use arrax_base::{DType, Result};

use super::{
    guide::Guide,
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
const BATCH: usize = 8;

/// Up to this many keys are faster to compare with every target, in vectors, than to search.
const MOST_COMPARED: usize = 12;

/// The searches in one tile.
const TILE: usize = 256;

/// The [work] of one search.
const SEARCH_WORK: usize = 384;

/// Turning the sorted elements into keys pays if there is a search for this many, and making a
/// guide to those if there is one for this many.
const ELEMENTS_PER_SEARCH: usize = 16;
const GUIDED_PER_SEARCH: usize = 2;

/// # Safety
///
/// As for [`run`](crate::run), where `T` has the bits of the inputs' elements.
pub(super) unsafe fn search<T: Bits>(
    right: bool,
    sorted: Operand<'_>,
    values: Operand<'_>,
    out: Operand<'_>,
) -> Result<()> {
    let (size, mut space) = (out.layout.size(), Space::new(out.layout.shape()));
    if size == 0 {
        return Ok(());
    }
    let (len, stride) = (sorted.layout.shape()[0], sorted.layout.strides()[0]);
    let lane = Lane { first: sorted.first().cast::<T>(), stride, len };
    // SAFETY: the caller vouches for the sorted operand until this returns.
    let sorted = unsafe { Sorted::new(lane, sorted.dtype, size)? };
    let operands = [values, out].map(|operand| space.add(&operand));
    space.simplify(0..operands.len());
    let tiling = Tiling::in_order(&space, TILE);
    let walk = Walk::new(&space, tiling, space.axes());
    work::share(walk.len(), size.saturating_mul(SEARCH_WORK), &|tiles| {
        let mut counts = [0; TILE];
        walk.visit(tiles, |starts, tile| {
            let [from, to] =
                operands.map(|operand| space.pitch(operand, &tiling).at(starts[operand]));
            for row in 0..tile.rows {
                // SAFETY: the tile lies within the values and the output, and is this task's alone.
                unsafe {
                    sorted.count(lane_of(from, row, tile), right, &mut counts[..tile.cols]);
                    lane_of::<i64>(to, row, tile).fill(&counts, |count, _| count);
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

/// Sorted `float64` numbers, for kernels that do more than search them.
pub(crate) struct Knots<'a>(Sorted<i64>, PhantomData<&'a [f64]>);

impl<'a> Knots<'a> {
    pub(crate) fn new(sorted: &'a [f64], searches: usize) -> Result<Self> {
        // SAFETY: the slice stays borrowed.
        Ok(Self(unsafe { Sorted::new(Self::lane(sorted), DType::Float64, searches)? }, PhantomData))
    }

    /// Visits the values in tiles, each with the position of its first and with how many knots
    /// are not above each value.
    pub(crate) fn for_each_tile(&self, values: &[f64], visit: &mut TileVisit<'_>) {
        let mut counts = [0; TILE];
        for (tile, values) in values.chunks(TILE).enumerate() {
            let counts = &mut counts[..values.len()];
            // SAFETY: the lane is a slice.
            unsafe { self.0.count(Self::lane(values), true, counts) };
            visit(tile * TILE, values, counts);
        }
    }

    fn lane(numbers: &[f64]) -> Lane<i64> {
        Lane { first: numbers.as_ptr().cast_mut().cast(), stride: 1, len: numbers.len() }
    }
}

type TileVisit<'a> = dyn FnMut(usize, &[f64], &[i64]) + 'a;

/// Sorted elements, with as much made ready as the number of searches pays for.
struct Sorted<T: Bits> {
    lane: Lane<T>,
    dtype: DType,
    keys: Option<Scratch<T::Key>>,
    /// Made when first needed, since values that are in order themselves may never need it.
    guide: OnceLock<Option<Guide<T::Key>>>,
}

impl<T: Bits> Sorted<T> {
    /// # Safety
    ///
    /// The lane must be readable while the result lives.
    unsafe fn new(lane: Lane<T>, dtype: DType, searches: usize) -> Result<Self> {
        let has_keys = searches >= BATCH.max(lane.len / ELEMENTS_PER_SEARCH);
        let mut keys = has_keys.then(|| Scratch::new(lane.len)).transpose()?;
        if let Some(keys) = &mut keys {
            // SAFETY: as the caller promises.
            unsafe { super::rank_keys(lane, Coding::new(dtype, false), keys.as_uninit()) };
        }
        let has_guide = searches >= (2 * TILE).max(lane.len / GUIDED_PER_SEARCH);
        let guide = if has_guide { OnceLock::new() } else { OnceLock::from(None) };
        Ok(Self { lane, dtype, keys, guide })
    }

    /// For each of up to [`TILE`] values, counts the elements that are below it, or with `right`
    /// not above it.
    ///
    /// # Safety
    ///
    /// The values must be readable.
    unsafe fn count(&self, values: Lane<T>, right: bool, counts: &mut [i64]) {
        let (coding, mut room) = (Coding::new(self.dtype, false), [MaybeUninit::uninit(); TILE]);
        // SAFETY: as the caller promises.
        let (targets, bounds) = unsafe { super::rank_keys(values, coding, &mut room) };
        if let Some(keys) = &self.keys {
            // SAFETY: `new` wrote a key for each element.
            let keys = unsafe { std::slice::from_raw_parts(keys.as_ptr(), self.lane.len) };
            let guide = || self.guide.get_or_init(|| Guide::new(keys, self.dtype)).as_ref();
            return count_keys(keys, &guide, targets, bounds, right, counts);
        }
        // SAFETY: the lane is readable, and only indices below its length are asked for.
        let key = |index| unsafe { self.lane.read(index) }.rank(coding);
        for (count, &target) in counts.iter_mut().zip(&*targets) {
            *count = count_before([0], self.lane.len, &[target], right, key)[0] as i64;
        }
    }
}

/// [`count_before`] for targets within `bounds`. Only the keys between those are looked at, and
/// they are few if the targets are in order themselves.
fn count_keys<'a, K: Key>(
    keys: &[K],
    guide: &dyn Fn() -> Option<&'a Guide<K>>,
    targets: &[K],
    Bounds { low, high }: Bounds<K>,
    right: bool,
    counts: &mut [i64],
) {
    let [start, end] = count_before([0; 2], keys.len(), &[low, high], right, |at| keys[at]);
    let (mut len, mut offsets, mut origin) = (end.saturating_sub(start), [0; TILE], start);
    if len <= MOST_COMPARED {
        let keys = &keys[start..][..len];
        return vectorized!(_ => compare_all(keys, targets, right, start as i64, counts));
    }
    if let Some(guide) = guide() {
        (origin, len) = (0, guide.windows(targets, &mut offsets));
    }
    let keys = &keys[origin..];
    assert!(offsets.iter().max().is_some_and(|&last| last as usize + len <= keys.len()));
    // SAFETY: only indices within the windows are asked for, and those lie within the keys.
    let key = |index| unsafe { *keys.get_unchecked(index) };
    // Without a branch on `right` inside, the batch stays in registers.
    let mut search = |right| {
        let ((batches, rest), (rooms, last)) =
            (targets.as_chunks(), counts.as_chunks_mut::<BATCH>());
        for ((batch, room), starts) in batches.iter().zip(rooms).zip(offsets.as_chunks().0) {
            let found = count_before(starts.map(|start| start as usize), len, batch, right, key);
            *room = found.map(|count| (origin + count) as i64);
        }
        for ((&target, count), &start) in
            rest.iter().zip(last).zip(&offsets[batches.len() * BATCH..])
        {
            *count =
                (origin + count_before([start as usize], len, &[target], right, key)[0]) as i64;
        }
    };
    if right { search(true) } else { search(false) }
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

/// Adds to each target's count how many of the `len` sorted keys from there on are below it, or
/// with `right` not above it.
#[inline(always)]
fn count_before<K: Key, const N: usize>(
    mut counts: [usize; N],
    len: usize,
    targets: &[K; N],
    right: bool,
    key: impl Fn(usize) -> K,
) -> [usize; N] {
    // Each count is one of the `choices` from its entry here on.
    let mut choices = len + 1;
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
