//! Piecewise linear interpolation.

use std::mem::MaybeUninit;

use arrax_base::Result;

use crate::{driver::work, isa::vectorized, sort::Knots};

/// The [work] of one point.
const POINT_WORK: usize = 400;

/// The points whose knots are fetched at a time, for arithmetic on vectors.
const BATCH: usize = 32;

pub(super) fn run(
    points: &[f64],
    xp: &[f64],
    fp: &[f64],
    [left, right]: [f64; 2],
    out: &mut [MaybeUninit<f64>],
) -> Result<()> {
    let (last, fp) = (xp.len() - 1, &fp[..xp.len()]);
    // Without the first knot, a count is the knot at or before a point, or else the first.
    let (knots, end) = (Knots::new(&xp[1..], points.len())?, xp[last]);
    work::share_slice(out, 1, POINT_WORK, &|first, out| {
        knots.for_each_tile(&points[first..][..out.len()], &mut |first, points, counts| {
            let batches = points.chunks(BATCH).zip(counts.chunks(BATCH));
            let [mut x0, mut x1, mut y0, mut y1] = [[0.0; BATCH]; 4];
            vectorized!(_ => for ((points, counts), out) in batches.zip(out[first..].chunks_mut(BATCH)) {
                for (at, &count) in (0..BATCH).zip(counts) {
                    let (knot, next) = (count as usize, last.min(count as usize + 1));
                    (x0[at], x1[at], y0[at], y1[at]) = (xp[knot], xp[next], fp[knot], fp[next]);
                }
                for at in 0..BATCH.min(points.len()).min(out.len()) {
                    let x = points[at];
                    let inside = on_line(x - x0[at], [x0[at], x1[at]], [y0[at], y1[at]]);
                    let value = if x < x0[at] { left } else { inside };
                    out[at].write(if x > end { right } else { value });
                }
            });
        });
        Ok(())
    })
}

/// The slope is 0 after the last knot, and after an infinite value. A knot has its own value,
/// whatever the slope after it.
#[inline(always)]
fn on_line(offset: f64, [x0, x1]: [f64; 2], [y0, y1]: [f64; 2]) -> f64 {
    let is_level = (x0 == x1) | (y0.is_infinite() & !(y0 + y1).is_nan());
    let slope = (y1 - y0) / (x1 - x0);
    let value = if is_level { 0.0 } else { slope } * offset + y0;
    if value.is_nan() & (offset == 0.0) { y0 } else { value }
}
