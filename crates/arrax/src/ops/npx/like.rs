//! Shapes taken from other arrays.

use arrax_base::{Shape, Tuple, kernel::Binary};

use crate::{
    Array, Axes, Axis, DType, Device, Result, Scalar, array::normalize_axis, ensure, op,
    ops::elementwise::Formula,
};

/// A read-only view of `lhs` that repeats its axes of extent 1 to the extents of `rhs`.
///
/// Each of `lhs_axes` takes the extent of its partner in `rhs_axes`, and the other axes stay as
/// they are. With no axes, or empty lists, the result has the shape of `rhs`.
///
/// ```
/// # use arrax::prelude::*;
/// let (lhs, rhs) = (zeros([1, 2, 1, 3], None)?, zeros([5, 6, 7, 8], None)?);
/// assert_eq!(npx::broadcast_like(&lhs, &rhs, [0, 2], [1, 3])?.shape(), [6, 2, 8, 3]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn broadcast_like(
    lhs: &Array,
    rhs: &Array,
    #[default] lhs_axes: Axes,
    #[default] rhs_axes: Axes,
) -> Result<Array> {
    let (own, partners) = (lhs_axes.0.unwrap_or_default(), rhs_axes.0.unwrap_or_default());
    ensure!(
        own.len() == partners.len(),
        Value,
        "axes {} and {} do not pair up",
        Tuple(&own),
        Tuple(&partners)
    );
    let mut shape = Shape::from_slice(if own.is_empty() { rhs } else { lhs }.shape());
    for (axis, &partner) in own.to_axes(lhs.ndim())?.into_iter().zip(partners.iter()) {
        shape[axis] = rhs.shape()[rhs.axis(partner)?];
    }
    crate::broadcast_to(lhs, shape)
}

/// `lhs` with its axes from `lhs_begin` to `lhs_end` replaced by those of `rhs` from `rhs_begin` to
/// `rhs_end`. Negative bounds count from the end, and by default all axes are meant.
#[op]
pub fn reshape_like(
    lhs: &Array,
    rhs: &Array,
    #[option] lhs_begin: Option<isize>,
    #[option] lhs_end: Option<isize>,
    #[option] rhs_begin: Option<isize>,
    #[option] rhs_end: Option<isize>,
) -> Result<Array> {
    let (own, taken) = (axis_range(lhs, lhs_begin, lhs_end)?, axis_range(rhs, rhs_begin, rhs_end)?);
    lhs.reshape([&lhs.shape()[..own.start], &rhs.shape()[taken], &lhs.shape()[own.end..]].concat())
}

fn axis_range(
    x: &Array,
    begin: Option<isize>,
    end: Option<isize>,
) -> Result<std::ops::Range<usize>> {
    let rank = x.ndim() as isize;
    let (begin, end) = (begin.unwrap_or(0), end.unwrap_or(rank));
    let [first, last] = [begin, end].map(|bound| if bound < 0 { bound + rank } else { bound });
    ensure!(
        0 <= first && first <= last && last <= rank,
        Axis,
        "shape {} has no axes from {begin} to {end}",
        Tuple(x.shape())
    );
    Ok(first as usize..last as usize)
}

/// The array as a matrix, with all axes but the first merged.
#[op]
pub fn batch_flatten(x: &Array) -> Result<Array> {
    let (&rows, rest) = x.shape().split_first().unwrap_or((&1, &[]));
    x.reshape([rows, rest.iter().product()])
}

/// The array with its axes from `start_axis` to `end_axis`, both included, merged into one.
#[op]
pub fn flatten(
    data: &Array,
    #[default(0_isize)]
    #[alias("start_dim")]
    start_axis: isize,
    #[default(-1_isize)]
    #[alias("end_dim")]
    end_axis: isize,
) -> Result<Array> {
    let shape = if data.ndim() == 0 { &[1] } else { data.shape() };
    let (first, last) =
        (normalize_axis(start_axis, shape.len())?, normalize_axis(end_axis, shape.len())?);
    ensure!(first <= last, Value, "axis {start_axis} comes after axis {end_axis}");
    data.reshape(
        [&shape[..first], &[shape[first..=last].iter().product()], &shape[last + 1..]].concat(),
    )
}

/// The extents of an array, as an `int64` vector.
#[op]
pub fn shape_array(data: &Array) -> Result<Array> {
    let extents: Vec<_> = data.shape().iter().map(|&extent| extent as i64).collect();
    Array::from_slice(&extents, &[data.ndim()])?.to_device(data.device())
}

/// Numbers from `start`, `step` apart and each `repeat` times, in the shape and the dtype of
/// `data`. With an `axis` they are a vector as long as that axis.
#[op]
pub fn arange_like(
    data: &Array,
    #[option(0_i64)] start: Scalar,
    #[option(1_i64)] step: Scalar,
    #[option(1_usize)] repeat: usize,
    #[option] device: Option<Device>,
    #[option] axis: Axis,
) -> Result<Array> {
    ensure!(repeat > 0, Value, "`repeat` must be at least 1");
    let shape = match axis.0 {
        Some(axis) => std::slice::from_ref(&data.shape()[data.axis(axis)?]),
        None => data.shape(),
    };
    let working = start.promote(step.promote(DType::Int64));
    start.check_fits(data.dtype()).and(step.check_fits(working))?;
    let formula = Formula::default();
    let steps = formula.index(0).binary(Binary::FloorDivide, repeat).cast(working);
    let values = (steps * step + start).stored_as(data.dtype());
    let device = device.unwrap_or(data.device());
    formula.evaluate_over(values, &[shape.iter().product()], device)?.reshape(shape)
}
