//! Reading, resizing and augmenting images, under the names that MXNet gave that.
//!
//! An image has the shape `(height, width, channels)`, and a tensor `(channels, height, width)`.
//! Any axes in front of those are a batch. A size is a number, or the width and then the height.
//! Every result is a new array.
//!
//! ```no_run
//! use arrax::image::{self, Interpolation};
//!
//! let photo = image::imread("cat.jpg")?;
//! let (square, _window) = image::center_crop(&photo, 224, Interpolation::Area)?;
//! let input = image::to_tensor(&square)?;
//! assert_eq!(input.shape(), [3, 224, 224]);
//! # Ok::<(), arrax::Error>(())
//! ```

mod color;
mod crop;
mod decode;
mod flip;
mod resize;
mod rotate;
mod tensor;

use arrax_base::{Tuple, kernel::Unary};

pub use self::{color::*, crop::*, decode::*, flip::*, resize::*, rotate::*, tensor::*};
use super::elementwise::Term;
use crate::{
    Array, DType, Device, Result, ensure, error,
    random::{self, Generator},
};

/// The last three extents of real numbers that are laid out as `axes` says.
fn extents(data: &Array, axes: &str) -> Result<[usize; 3]> {
    ensure!(!data.dtype().is_complex(), Type, "an image cannot be {}", data.dtype());
    data.shape().last_chunk().copied().ok_or_else(|| {
        error!(Value, "expected the axes ({axes}) or a batch, not shape {}", Tuple(data.shape()))
    })
}

/// The height, the width and the number of channels of an image.
fn image_extents(data: &Array) -> Result<[usize; 3]> {
    extents(data, "height, width, channels")
}

/// The number of channels, the height and the width of a tensor.
fn tensor_extents(data: &Array) -> Result<[usize; 3]> {
    extents(data, "channels, height, width")
}

/// The shape of the batch, followed by `last`.
fn batch_shape(data: &Array, last: &[usize]) -> Vec<usize> {
    [&data.shape()[..data.ndim() - 3], last].concat()
}

/// The float in which levels of `dtype` are computed.
fn working_dtype(dtype: DType) -> DType {
    match dtype {
        _ if dtype.is_float() => dtype.computed(),
        _ if dtype.size() <= 2 => DType::Float32,
        _ => DType::Float64,
    }
}

/// A level as `dtype` holds it: for integers the nearest one, which does not wrap around.
fn saturated(level: Term<'_>, dtype: DType) -> Term<'_> {
    if dtype.is_float() {
        return level.stored_as(dtype);
    }
    let bits = if dtype.is_bool() { 1 } else { 8 * dtype.size() as i32 };
    let (low, end) = match dtype.kind() == crate::Kind::Signed {
        true => (-2_f64.powi(bits - 1), 2_f64.powi(bits - 1)),
        false => (0.0, 2_f64.powi(bits)),
    };
    level.unary(Unary::Rint).max(low).min(end.next_down().floor()).stored_as(dtype)
}

/// A uniform number from an interval for each image, in an array that broadcasts to `data`.
fn draw_each(
    data: &Array,
    (low, high): (f64, f64),
    generator: Option<&Generator>,
) -> Result<Array> {
    ensure!(low <= high, Value, "expected an interval, not {low} to {high}");
    random::uniform_with(low, high, batch_shape(data, &[1, 1, 1]))
        .dtype(working_dtype(data.dtype()))
        .device(data.device())
        .maybe_generator(generator)
        .run()
}

/// Uniform numbers from 0 up to 1, for choices that decide a shape or a kernel.
fn draw_on_host(count: usize, generator: Option<&Generator>) -> Result<Vec<f64>> {
    random::random_with(count).device(Device::Cpu).maybe_generator(generator).run()?.to_vec()
}
