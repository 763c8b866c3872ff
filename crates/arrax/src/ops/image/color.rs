//! Changes of colour, for grey or RGB images. Each image of a batch gets draws of its own.

use arrax_base::Tuple;
use arrax_codecs::LUMA;

use super::{batch_shape, draw_each, image_extents, saturated, working_dtype};
use crate::{
    Array, Result,
    array::Meta,
    ensure, op,
    ops::elementwise::map,
    random::{self, Generator},
};

/// The principal components of the colours in ImageNet, with their eigenvalues for levels up to 255.
const COMPONENTS: [(f64, [f64; 3]); 3] = [
    (55.46, [-0.5675, -0.5808, -0.5836]),
    (4.794, [0.7192, -0.0045, -0.6948]),
    (1.148, [0.4009, -0.8140, 0.4203]),
];

/// An image multiplied by a random factor. Integers are rounded and clipped to their dtype.
#[op]
pub fn random_brightness(
    data: &Array,
    min_factor: f64,
    max_factor: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let factor = factors(data, (min_factor, max_factor), generator)?;
    map([data, &factor], data.dtype(), |[level, factor]| {
        saturated(level.cast(factor.dtype()) * factor, data.dtype())
    })
}

/// An image whose distance from its mean grey is multiplied by a random factor.
#[op]
pub fn random_contrast(
    data: &Array,
    min_factor: f64,
    max_factor: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let factor = factors(data, (min_factor, max_factor), generator)?;
    stretched(data, &grey(data)?.mean_with([-3, -2]).keepdims(true).run()?, &factor)
}

/// An image in which each pixel's distance from its own grey is multiplied by a random factor.
#[op]
pub fn random_saturation(
    data: &Array,
    min_factor: f64,
    max_factor: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let factor = factors(data, (min_factor, max_factor), generator)?;
    stretched(data, &grey(data)?, &factor)
}

/// An image whose hues go round the colour wheel by a random number of turns.
#[op]
pub fn random_hue(
    data: &Array,
    min_factor: f64,
    max_factor: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let planes = planes(data)?;
    let turns = draw_each(data, (min_factor, max_factor), generator)?;
    let Some([r, g, b]) = &planes else { return data.copy() };

    let working = turns.dtype();
    let [r, g, b] = [r.cast(working)?, g.cast(working)?, b.cast(working)?];
    let top = map([&r, &g, &b], working, |[r, g, b]| r.max(g).max(b))?;
    let chroma = map([&r, &g, &b, &top], working, |[r, g, b, top]| top - r.min(g).min(b))?;
    // In sixths of a turn, from red at 0 over green at 2 and blue at 4.
    let hue =
        map([&r, &g, &b, &top, &chroma, &turns], working, |[r, g, b, top, chroma, turns]| {
            let unless_red = top.eq(g).select(b - r + chroma * 2, r - g + chroma * 4);
            top.eq(r).select(g - b, unless_red) / chroma.unless(chroma.eq(0), 1) + turns * 6
        })?;
    let channel = |peak: f64| {
        map([&hue, &top, &chroma], data.dtype(), |[hue, top, chroma]| {
            let offset = hue - peak;
            let distance = (offset - (offset / 6 + 0.5).floor() * 6).abs();
            saturated(top - chroma * (distance - 1).max(0).min(1), data.dtype())
        })
    };
    let colours = Array::uninit(Meta::new(data.shape(), data.dtype(), data.device())?)?;
    for index in 0..3 {
        colours.narrow(data.ndim() - 1, index, 1).assign(channel(2.0 * index as f64)?)?;
    }
    Ok(colours)
}

/// Changes brightness, contrast, saturation and hue at random, in that order.
///
/// Each of the first three is the most by which its factor differs from 1, and `hue` is the most
/// turns in either direction.
#[op]
pub fn random_color_jitter(
    data: &Array,
    brightness: f64,
    contrast: f64,
    saturation: f64,
    hue: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let amounts = [brightness, contrast, saturation, hue];
    ensure!(amounts.iter().all(|&x| x >= 0.0), Value, "amounts cannot be negative: {amounts:?}");
    is_grey(data)?;
    let least = |amount: f64| (1.0 - amount).max(0.0);
    let mut image = data.clone();
    if brightness > 0.0 {
        let change = random_brightness_with(&image, least(brightness), 1.0 + brightness);
        image = change.maybe_generator(generator).run()?;
    }
    if contrast > 0.0 {
        let change = random_contrast_with(&image, least(contrast), 1.0 + contrast);
        image = change.maybe_generator(generator).run()?;
    }
    if saturation > 0.0 {
        let change = random_saturation_with(&image, least(saturation), 1.0 + saturation);
        image = change.maybe_generator(generator).run()?;
    }
    if hue > 0.0 {
        image = random_hue_with(&image, -hue, hue).maybe_generator(generator).run()?;
    }
    if image.is(data) { data.copy() } else { Ok(image) }
}

/// An image moved along the three principal components of ImageNet's colours, as in AlexNet.
///
/// `alpha` has a weight for each, or three for each image of a batch. Levels are taken to run up
/// to 255. A grey image stays as it is.
#[op]
pub fn adjust_lighting(data: &Array, alpha: &Array) -> Result<Array> {
    let is_grey = is_grey(data)?;
    ensure!(
        alpha.shape() == [3] || alpha.shape() == batch_shape(data, &[3]),
        Value,
        "`alpha` must be three weights, or three for each image, not of shape {}",
        Tuple(alpha.shape())
    );
    if is_grey {
        return data.copy();
    }
    let working = working_dtype(data.dtype());
    let rows = COMPONENTS.map(|(value, vector)| vector.map(|part| value * part));
    let rows = Array::from_slice(rows.as_flattened(), &[3, 3])?.cast(working)?;
    let shift = crate::matmul(&alpha.cast(working)?, &rows.to_device(alpha.device())?)?;
    let shift = crate::expand_dims(&shift, [-3, -2])?.to_device(data.device())?;
    map([data, &shift], data.dtype(), |[level, shift]| {
        saturated(level.cast(working) + shift, data.dtype())
    })
}

/// [`adjust_lighting`] with normal weights, whose standard deviation is `alpha_std`.
#[op]
pub fn random_lighting(
    data: &Array,
    #[default(0.05)] alpha_std: f64,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    is_grey(data)?;
    let alpha = random::normal_with(0.0, alpha_std, batch_shape(data, &[3])).device(data.device());
    adjust_lighting(data, &alpha.maybe_generator(generator).run()?)
}

fn is_grey(data: &Array) -> Result<bool> {
    let [_, _, channels] = image_extents(data)?;
    ensure!(
        matches!(channels, 1 | 3),
        Value,
        "expected 1 or 3 channels on the last axis, not shape {}",
        Tuple(data.shape())
    );
    Ok(channels == 1)
}

/// Red, green and blue as images of one channel, unless the image is grey.
fn planes(data: &Array) -> Result<Option<[Array; 3]>> {
    Ok((!is_grey(data)?).then(|| [0, 1, 2].map(|index| data.narrow(data.ndim() - 1, index, 1))))
}

fn grey(data: &Array) -> Result<Array> {
    let working = working_dtype(data.dtype());
    let Some(planes) = planes(data)? else { return data.cast(working) };
    map(planes.each_ref(), working, |levels| {
        let [r, g, b] = levels.map(|level| level.cast(working));
        r * LUMA[0] + g * LUMA[1] + b * LUMA[2]
    })
}

fn factors(data: &Array, interval: (f64, f64), generator: Option<&Generator>) -> Result<Array> {
    image_extents(data)?;
    ensure!(interval.0 >= 0.0, Value, "a factor cannot be negative, as in {interval:?}");
    draw_each(data, interval, generator)
}

/// The levels with their distance from `centre` multiplied by `factor`.
fn stretched(data: &Array, centre: &Array, factor: &Array) -> Result<Array> {
    map([data, centre, factor], data.dtype(), |[level, centre, factor]| {
        saturated((level.cast(factor.dtype()) - centre) * factor + centre, data.dtype())
    })
}
