//! Mirror images.

use super::{draw_each, image_extents};
use crate::{Array, Result, ensure, flip, op, ops::elementwise::map, random::Generator};

const ROWS: isize = -3;
const COLUMNS: isize = -2;

/// An image with its columns in reverse order.
#[op]
pub fn flip_left_right(data: &Array) -> Result<Array> {
    mirrored(data, COLUMNS)?.copy()
}

/// An image with its rows in reverse order.
#[op]
pub fn flip_top_bottom(data: &Array) -> Result<Array> {
    mirrored(data, ROWS)?.copy()
}

/// [`flip_left_right`] for each image with probability `p`.
#[op]
pub fn random_flip_left_right(
    data: &Array,
    #[option(0.5)] p: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    sometimes_mirrored(data, COLUMNS, p, generator)
}

/// [`flip_top_bottom`] for each image with probability `p`.
#[op]
pub fn random_flip_top_bottom(
    data: &Array,
    #[option(0.5)] p: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    sometimes_mirrored(data, ROWS, p, generator)
}

fn mirrored(data: &Array, axis: isize) -> Result<Array> {
    image_extents(data)?;
    flip(data, axis)
}

fn sometimes_mirrored(
    data: &Array,
    axis: isize,
    p: f64,
    generator: Option<&Generator>,
) -> Result<Array> {
    ensure!((0.0..=1.0).contains(&p), Value, "`p` must be from 0 to 1, not {p}");
    let (mirror, draws) = (mirrored(data, axis)?, draw_each(data, (0.0, 1.0), generator)?);
    map([data, &mirror, &draws], data.dtype(), |[level, mirror, draw]| {
        draw.lt(p).select(mirror, level)
    })
}
