//! Rotation by any angle.

use arrax_base::Tuple;

use super::{batch_shape, draw_each, tensor_extents};
use crate::{
    Array, DType, Operand, Result, ensure, op,
    ops::{create::positions, elementwise::map},
    random::Generator,
    take_along_axis,
};

/// A tensor of floats, whose channels come first, turned anticlockwise about its middle.
///
/// There is one angle, or one for each member of a batch. Pixels are bilinear, and zero outside.
/// `zoom_in` enlarges until none of those zeros shows, and `zoom_out` shrinks until all fits.
#[op]
pub fn imrotate(
    src: &Array,
    rotation_degrees: Operand<'_>,
    #[option(false)] zoom_in: bool,
    #[option(false)] zoom_out: bool,
) -> Result<Array> {
    let ([channels, height, width], dtype) = (tensor_extents(src)?, src.dtype());
    ensure!(dtype.is_float(), Type, "expected floats, as `to_tensor` gives, not {dtype}");
    ensure!(!(zoom_in && zoom_out), Value, "`zoom_in` and `zoom_out` exclude each other");
    let angles = rotation_degrees.shape();
    ensure!(
        angles.is_empty() || angles == batch_shape(src, &[]),
        Value,
        "angles of shape {} are not one for each tensor in shape {}",
        Tuple(angles),
        Tuple(src.shape())
    );
    if src.size() == 0 {
        return src.copy();
    }

    let (working, device) = (dtype.computed(), src.device());
    let degrees = rotation_degrees.to_array(working, device)?.to_device(device)?;
    let degrees = degrees.reshape([angles, &[1, 1, 1]].concat())?.with_rank(src.ndim());
    let [columns, rows] = origins(&degrees, [width, height], zoom_in, zoom_out)?;

    let pixels = src.reshape(batch_shape(src, &[channels, height * width]))?;
    let corner = |right: f64, below: f64| {
        let index = map([&columns, &rows], DType::Int64, |[x, y]| {
            let [x, y] = [(x, right, width), (y, below, height)].map(|(at, step, extent)| {
                let at = (at.floor() + step).unless(at.is_nan(), 0);
                at.max(0).min(extent - 1).cast(DType::Int64)
            });
            y * width + x
        })?;
        let index = index.reshape(batch_shape(&index, &[1, height * width]))?;
        let levels = take_along_axis(&pixels, &index, -1)?.reshape(src.shape())?;
        map([&levels, &columns, &rows], working, |[level, x, y]| {
            let (column, row) = (x.floor() + right, y.floor() + below);
            let is_outside = column.lt(0) | column.ge(width) | row.lt(0) | row.ge(height);
            let [across, down] = [(x, right), (y, below)].map(|(at, step)| {
                if step == 0.0 { 1.0 - (at - at.floor()) } else { at - at.floor() }
            });
            (level * across * down).unless(is_outside, 0)
        })
    };
    let corners = [corner(0.0, 0.0)?, corner(1.0, 0.0)?, corner(0.0, 1.0)?, corner(1.0, 1.0)?];
    map(corners.each_ref(), dtype, |[a, b, c, d]| a + b + c + d)
}

/// [`imrotate`] by an angle between the `angle_limits`, drawn for each member of a batch.
#[op]
pub fn random_rotate(
    src: &Array,
    angle_limits: (f64, f64),
    #[option(false)] zoom_in: bool,
    #[option(false)] zoom_out: bool,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    tensor_extents(src)?;
    let degrees = draw_each(src, angle_limits, generator)?.reshape(batch_shape(src, &[]))?;
    imrotate_with(src, degrees).zoom_in(zoom_in).zoom_out(zoom_out).run()
}

/// The column and the row from which each pixel of the result comes.
fn origins(degrees: &Array, size: [usize; 2], zoom_in: bool, zoom_out: bool) -> Result<[Array; 2]> {
    let (dtype, device) = (degrees.dtype(), degrees.device());
    let [width, height] = size.map(|side| side as f64);
    let step = |is_sine: bool| {
        map([degrees], dtype, |[degrees]| {
            let radians = degrees * 1_f64.to_radians();
            let (sin, cos) = (radians.sin(), radians.cos());
            // How much larger than the image the box around it is, once it is turned.
            let growth = cos.abs() + sin.abs() * (width / height).max(height / width);
            let step = if is_sine { sin } else { cos };
            match (zoom_in, zoom_out) {
                (true, _) => step / growth,
                (_, true) => step * growth,
                _ => step,
            }
        })
    };
    let (x, y) = (positions(size[0], device)?, positions(size[1], device)?.insert_axis(1));
    let (sin, cos, middle) = (step(true)?, step(false)?, [width, height].map(|n| (n - 1.0) / 2.0));
    let origin = |axis: usize| {
        map([&x, &y, &sin, &cos], dtype, |[x, y, sin, cos]| {
            let (x, y) = (x.cast(dtype) - middle[0], y.cast(dtype) - middle[1]);
            [x * cos - y * sin, x * sin + y * cos][axis] + middle[axis]
        })
    };
    Ok([origin(0)?, origin(1)?])
}
