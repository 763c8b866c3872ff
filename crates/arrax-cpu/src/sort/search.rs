//! Binary searches without branches, many at a time so that their cache misses overlap.

use std::hint::select_unpredictable;

use arrax_base::Result;

use super::{
    key::{Bits, Coding, Key},
    lane::Lane,
};
use crate::{
    Operand,
    driver::{Space, Tiling, Walk, work},
    memory::Scratch,
};

/// The searches that advance together.
const BATCH: usize = 16;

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

    let search_batch = |targets: &[T::Key; BATCH], places: &[*mut i64]| {
        // A key is at most a target just if it is below the next one, which the greatest key lacks.
        let bounds = if right { targets.map(Key::next) } else { *targets };
        // SAFETY: both closures are asked only for indices below `len`.
        let counts = unsafe {
            match keys {
                Some(keys) => count_below(len, &bounds, |index| *keys.get_unchecked(index)),
                None => std::array::from_fn(|search| match search < places.len() {
                    true => {
                        count_below(len, &[bounds[search]], |index| lane.read(index).rank(coding))
                            [0]
                    }
                    false => 0,
                }),
            }
        };
        for ((&place, count), &target) in places.iter().zip(counts).zip(targets) {
            let count = if right && target == T::Key::MAX { len } else { count };
            // SAFETY: the place is that of an element of the output, which this task alone has.
            unsafe { place.write(count as i64) };
        }
    };
    let tiling = Tiling::in_order(&space, TILE);
    let walk = Walk::new(&space, tiling, space.axes());
    work::share(walk.len(), size.saturating_mul(SEARCH_WORK), &|tiles| {
        let (mut targets, mut places, mut pending) =
            ([T::Key::MIN; BATCH], [std::ptr::null_mut(); BATCH], 0);
        walk.visit(tiles, |starts, tile| {
            let [from, to] =
                operands.map(|operand| space.pitch(operand, &tiling).at(starts[operand]));
            for row in 0..tile.rows {
                for col in 0..tile.cols {
                    // SAFETY: the tile lies within the values.
                    targets[pending] = unsafe { from.element::<T>(row, col).read() }.rank(coding);
                    places[pending] = to.element(row, col);
                    pending = (pending + 1) % BATCH;
                    if pending == 0 {
                        search_batch(&targets, &places);
                    }
                }
            }
        });
        search_batch(&targets, &places[..pending]);
        Ok(())
    })
}

/// For each bound, how many of `len` sorted keys are below it.
#[inline(always)]
fn count_below<K: Key, const N: usize>(
    len: usize,
    bounds: &[K; N],
    key: impl Fn(usize) -> K,
) -> [usize; N] {
    // Each count is one of the `choices` from its entry here on.
    let (mut counts, mut choices) = ([0; N], len + 1);
    while choices > 1 {
        let half = choices / 2;
        for (count, &bound) in counts.iter_mut().zip(bounds) {
            *count = select_unpredictable(key(*count + half - 1) < bound, *count + half, *count);
        }
        choices -= half;
    }
    counts
}
