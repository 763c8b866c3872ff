//! Resizing.

use arrax_base::{
    Tuple,
    kernel::{Filter, Kernel, Resample},
};

use super::{batch_shape, draw_on_host, image_extents, saturated, working_dtype};
use crate::{
    Array, DType, Ints, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    bail,
    dispatch::{Outputs, Primitive},
    ensure, error, op,
    ops::elementwise::map,
    table::{FromValue, IntoValue, Value},
};

/// The longest side that is resized, or resized to. The weights take memory in proportion.
const MAX_SIDE: usize = 1 << 20;

/// A way to resize. Dynamic fronts give its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The nearest pixel.
    Nearest = 0,
    /// Bilinear, over 2 by 2 pixels.
    Linear = 1,
    /// Bicubic, over 4 by 4 pixels.
    Cubic = 2,
    /// The mean over each new pixel's area, which is the best for shrinking.
    Area = 3,
    /// Lanczos, over 8 by 8 pixels.
    Lanczos = 4,
    /// `Cubic` if both sides grow, `Area` if both shrink, and otherwise `Linear`.
    Auto = 9,
    /// One of the first five, at random.
    Random = 10,
}

impl FromValue<'_> for Interpolation {
    fn from_value(value: &mut Value) -> Result<Self> {
        use Interpolation::*;
        let number = isize::from_value(value)?;
        let mut all = [Nearest, Linear, Cubic, Area, Lanczos, Auto, Random].into_iter();
        all.find(|&way| way as isize == number)
            .ok_or_else(|| error!(Value, "expected 0 to 4, 9 or 10, not {number}"))
    }

    fn hint() -> String {
        "int".into()
    }
}

impl IntoValue for Interpolation {
    fn into_value(self) -> Value {
        (self as isize).into_value()
    }

    fn hint() -> String {
        "int".into()
    }
}

impl Interpolation {
    fn filter(self, from: [usize; 2], to: [usize; 2]) -> Result<Filter> {
        use Filter::*;
        const BY_NUMBER: [Filter; 5] = [Nearest, Linear, Cubic, Area, Lanczos];
        Ok(match self {
            Self::Auto if to[0] > from[0] && to[1] > from[1] => Cubic,
            Self::Auto if to[0] < from[0] && to[1] < from[1] => Area,
            Self::Auto => Linear,
            Self::Random => BY_NUMBER[(draw_on_host(1, None)?[0] * 5.0) as usize],
            fixed => BY_NUMBER[fixed as usize],
        })
    }
}

/// The width and the height that a size stands for.
pub(super) fn sides(size: &Ints) -> Result<(usize, usize)> {
    match size[..] {
        [side] if side > 0 => Ok((side as usize, side as usize)),
        [width, height] if width > 0 && height > 0 => Ok((width as usize, height as usize)),
        _ => bail!(Value, "a size is one or two positive numbers, not {}", Tuple(size)),
    }
}

/// An image resized to the width `w` and the height `h`, as OpenCV does it.
///
/// `interp` is 0 for the nearest pixel, 1 for bilinear, 2 for bicubic, 3 for the mean over the area
/// and 4 for Lanczos. 9 is bicubic to enlarge, the area to shrink and otherwise bilinear, and 10 is
/// any at random. Integers are computed as floats, and then rounded and clipped to their dtype.
///
/// ```
/// # use arrax::{array, image::{self, Interpolation}};
/// let halved = image::imresize(&array![[[10_u8], [20], [30], [50]]], 2, 1, Interpolation::Area)?;
/// assert_eq!(halved, array![[[15_u8], [40]]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn imresize(
    src: &Array,
    w: usize,
    h: usize,
    #[default(Interpolation::Linear)] interp: Interpolation,
) -> Result<Array> {
    let ([height, width, _], dtype) = (image_extents(src)?, src.dtype());
    ensure!(
        [width, height, w, h].iter().all(|side| (1..=MAX_SIDE).contains(side)),
        Value,
        "cannot resize {width} by {height} pixels to {w} by {h}: a side is from 1 to {MAX_SIDE}"
    );
    if [height, width] == [h, w] {
        return src.copy();
    }
    let how = Resample { filter: interp.filter([height, width], [h, w])?, transposed: false };
    let resizing = Resizing { how, height: h, width: w };
    if matches!(dtype, DType::UInt8 | DType::Float32 | DType::Float64) {
        return resizing.apply(&[src]);
    }
    let resized = resizing.apply(&[&src.cast(working_dtype(dtype))?])?;
    map([&resized], dtype, |[level]| saturated(level, dtype))
}

/// An image resized so that its shorter side is `size`. `interp` is as for [`imresize`].
#[op]
pub fn resize_short(
    src: &Array,
    size: usize,
    #[default(Interpolation::Cubic)] interp: Interpolation,
) -> Result<Array> {
    let [height, width, _] = image_extents(src)?;
    let scaled = |side: usize| size.saturating_mul(side) / height.min(width).max(1);
    imresize(src, scaled(width), scaled(height), interp)
}

/// An image resized to `size`. `interp` is as for [`imresize`].
///
/// One number is both sides, or with `keep_ratio` the shorter. Two are the width and the height.
#[op]
pub fn resize(
    data: &Array,
    size: Ints,
    #[option(false)] keep_ratio: bool,
    #[option(Interpolation::Linear)] interp: Interpolation,
) -> Result<Array> {
    let (width, height) = sides(&size)?;
    match keep_ratio && size.len() == 1 {
        true => resize_short(data, width, interp),
        false => imresize(data, width, height, interp),
    }
}

/// [`Kernel::Resample`] to a size.
#[derive(Clone, Copy)]
struct Resizing {
    how: Resample,
    height: usize,
    width: usize,
}

impl Primitive for Resizing {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let [_, _, channels] = image_extents(inputs[0])?;
        let shape = batch_shape(inputs[0], &[self.height, self.width, channels]);
        Ok([Meta::new(&shape, inputs[0].dtype(), inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Resample(self.how)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        let how = Resample { transposed: !self.how.transposed, ..self.how };
        Pullback::each(move |back, input| {
            let shape = back.meta(input).shape();
            let (height, width) = (shape[shape.len() - 3], shape[shape.len() - 2]);
            Self { how, height, width }.apply(&[back.grad()])
        })
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        Ok([self.apply(&[&batch.full(0)?])?].into())
    }
}
