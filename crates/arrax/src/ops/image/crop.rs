//! Cutting windows out of images. All images of a batch share the window.

use super::{Interpolation, draw_on_host, image_extents, imresize, resize::sides};
use crate::{
    Array, Ints, Result, ensure, op,
    random::Generator,
    table::{FromValue, Value},
};

/// The left column, the top row, the width and the height of a part of an image.
pub type Window = (usize, usize, usize, usize);

/// How often [`random_size_crop`] looks for a window that fits.
const ATTEMPTS: usize = 10;

/// The least and the greatest share of an image's area. One number is the least, up to all of it.
#[derive(Clone, Copy, Debug)]
pub struct Shares(pub f64, pub f64);

impl From<f64> for Shares {
    fn from(least: f64) -> Self {
        Self(least, 1.0)
    }
}

impl From<(f64, f64)> for Shares {
    fn from((least, greatest): (f64, f64)) -> Self {
        Self(least, greatest)
    }
}

impl FromValue<'_> for Shares {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value {
            Value::Scalar(_) => f64::from_value(value).map(Self::from),
            _ => <(f64, f64)>::from_value(value).map(Self::from),
        }
    }

    fn hint() -> String {
        "float | tuple[float, float]".into()
    }
}

/// The part of an image that starts at column `x` and row `y`. It must lie within the image.
#[op]
pub fn crop(data: &Array, x: usize, y: usize, width: usize, height: usize) -> Result<Array> {
    view(data, (x, y, width, height))?.copy()
}

/// As [`crop`], and then resized to `size` if that is given. `interp` is as for [`imresize`].
#[op]
pub fn fixed_crop(
    src: &Array,
    x0: usize,
    y0: usize,
    w: usize,
    h: usize,
    #[option] size: Option<Ints>,
    #[option(Interpolation::Cubic)] interp: Interpolation,
) -> Result<Array> {
    let part = view(src, (x0, y0, w, h))?;
    let Some(size) = size else { return part.copy() };
    let (width, height) = sides(&size)?;
    imresize(&part, width, height, interp)
}

/// The middle of an image with this `size`, and the window `(x, y, width, height)` that it had.
///
/// If the image is too small, the largest window of that shape is enlarged with `interp`.
#[op]
pub fn center_crop(
    src: &Array,
    size: Ints,
    #[default(Interpolation::Cubic)] interp: Interpolation,
) -> Result<(Array, Window)> {
    let [height, width, _] = image_extents(src)?;
    let (w, h) = scale_down((width, height), sides(&size)?)?;
    cut(src, ((width - w) / 2, (height - h) / 2, w, h), size, interp)
}

/// As [`center_crop`], at a random place.
#[op]
pub fn random_crop(
    src: &Array,
    size: Ints,
    #[default(Interpolation::Cubic)] interp: Interpolation,
    #[option] generator: Option<&Generator>,
) -> Result<(Array, Window)> {
    let [height, width, _] = image_extents(src)?;
    let (w, h) = scale_down((width, height), sides(&size)?)?;
    cut(src, placed((width, height), (w, h), &draw_on_host(2, generator)?), size, interp)
}

/// A random window resized to `size`, and that window as `(x, y, width, height)`.
///
/// `area` bounds its share of the image, and `ratio` its width over its height. If none of ten
/// such windows fits, the result is that of [`center_crop`].
#[op]
pub fn random_size_crop(
    src: &Array,
    size: Ints,
    area: Shares,
    ratio: (f64, f64),
    #[default(Interpolation::Cubic)] interp: Interpolation,
    #[option] generator: Option<&Generator>,
) -> Result<(Array, Window)> {
    let ([height, width, _], Shares(least, most)) = (image_extents(src)?, area);
    let (tallest, widest) = ratio;
    ensure!(
        0.0 <= least && least <= most && 0.0 < tallest && tallest <= widest,
        Value,
        "`area` and `ratio` must be positive intervals, not ({least}, {most}) and {ratio:?}"
    );
    let draws = draw_on_host(2 + 2 * ATTEMPTS, generator)?;
    let (place, shapes) = draws.split_at(2);
    let mut candidates = shapes.chunks(2).map(|draws| {
        let pixels = (least + (most - least) * draws[0]) * width as f64 * height as f64;
        let ratio = tallest * (widest / tallest).powf(draws[1]);
        ((pixels * ratio).sqrt().round() as usize, (pixels / ratio).sqrt().round() as usize)
    });
    match candidates.find(|(w, h)| (1..=width).contains(w) && (1..=height).contains(h)) {
        Some(shape) => cut(src, placed((width, height), shape, place), size, interp),
        None => center_crop(src, size, interp),
    }
}

/// `size`, shrunk in proportion as far as it takes to fit `src_size`. Widths come first.
#[op]
pub fn scale_down(src_size: (usize, usize), size: (usize, usize)) -> Result<(usize, usize)> {
    let [room_across, room_down, w, h] =
        [src_size.0, src_size.1, size.0, size.1].map(|n| n as u128);
    ensure!(
        room_across.min(room_down).min(w).min(h) > 0,
        Value,
        "sizes must be positive, not {src_size:?} and {size:?}"
    );
    Ok(if w <= room_across && h <= room_down {
        size
    } else if w * room_down <= h * room_across {
        ((w * room_down / h).max(1) as usize, src_size.1)
    } else {
        (src_size.0, (h * room_across / w).max(1) as usize)
    })
}

fn view(data: &Array, window @ (x, y, w, h): Window) -> Result<Array> {
    let [height, width, _] = image_extents(data)?;
    ensure!(
        w > 0 && h > 0 && x.saturating_add(w) <= width && y.saturating_add(h) <= height,
        Value,
        "the window (x, y, width, height) = {window:?} is not a part of {width} by {height} pixels"
    );
    Ok(data.narrow(data.ndim() - 3, y, h).narrow(data.ndim() - 2, x, w))
}

/// A window at the place in an image that two uniform draws choose.
fn placed((width, height): (usize, usize), (w, h): (usize, usize), draws: &[f64]) -> Window {
    let offset = |slack: usize, draw: f64| (((slack + 1) as f64 * draw) as usize).min(slack);
    (offset(width - w, draws[0]), offset(height - h, draws[1]), w, h)
}

fn cut(
    src: &Array,
    window @ (x, y, w, h): Window,
    size: Ints,
    interp: Interpolation,
) -> Result<(Array, Window)> {
    Ok((fixed_crop_with(src, x, y, w, h).size(size).interp(interp).run()?, window))
}
