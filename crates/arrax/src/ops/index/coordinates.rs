//! Between positions in a flattened array and indices along each axis.

use arrax_base::{Layout, Tuple, kernel::Binary, layout::byte_count};

use super::bounds::{OutOfRange, check_range};
use crate::{
    Array, Arrays, DType, Ints, Order, Result, ensure, error, op,
    ops::elementwise::map,
    table::{FromValue, Value},
};

/// What to do with indices that are out of range: one choice for all axes, or one for each.
#[derive(Clone, Debug)]
pub struct OutOfRangeByAxis(pub Vec<OutOfRange>);

impl From<OutOfRange> for OutOfRangeByAxis {
    fn from(mode: OutOfRange) -> Self {
        Self(vec![mode])
    }
}

impl FromValue<'_> for OutOfRangeByAxis {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value.items() {
            Some(_) => Vec::from_value(value).map(Self),
            None => OutOfRange::from_value(value).map(Self::from),
        }
    }

    fn hint() -> String {
        "str | Sequence[str]".into()
    }
}

/// The layout whose positions are those of the flattened array.
fn flat_layout(shape: &Ints, order: Order) -> Result<Layout> {
    ensure!(matches!(order, Order::C | Order::F), Value, "the order must be C or F, not {order:?}");
    let shape = shape.to_shape()?;
    byte_count(&shape, DType::Bool)?;
    let axes = order.axes(shape.len(), &[]);
    Ok(Layout::dense(shape, axes.into_iter()))
}

/// The positions, in a flattened array of shape `dims`, that one array of indices for each axis
/// names. A negative index is out of range.
#[op]
pub fn ravel_multi_index(
    multi_index: Arrays,
    dims: Ints,
    #[option(OutOfRange::Raise)] mode: OutOfRangeByAxis,
    #[option(Order::C)] order: Order,
) -> Result<Array> {
    let (layout, modes, dims) = (flat_layout(&dims, order)?, mode.0, Tuple(&dims));
    let (count, rank) = (multi_index.len(), layout.rank());
    ensure!(count == rank, Value, "{count} arrays of indices do not match shape {dims}");
    ensure!(
        [1, rank].contains(&modes.len()),
        Value,
        "{} modes do not match shape {dims}",
        modes.len()
    );
    let device = multi_index.first().map(Array::device).unwrap_or_default();
    let mut total = Array::from_scalar(0.into(), DType::Int64, device)?;
    for (axis, (extent, stride)) in layout.axes().enumerate() {
        let index = modes[axis % modes.len()].confine(&multi_index[axis], extent)?;
        let dims = dims.to_string();
        check_range(&index, 0, extent, move |stray| {
            error!(Value, "index {stray} is out of bounds for axis {axis} of shape {dims}")
        })?;
        total = map([&total, &index], DType::Int64, |[total, index]| total + index * stride)?;
    }
    Ok(total.into_scalar())
}

/// For each axis of `shape`, the indices of some positions in the flattened array.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(unravel_index(&array![1, 5], [2, 3])?[..], [array![0_i64, 1], array![1_i64, 2]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn unravel_index(
    indices: &Array,
    shape: Ints,
    #[option(Order::C)] order: Order,
) -> Result<Arrays> {
    let (layout, positions) = (flat_layout(&shape, order)?, indices.to_indices()?);
    let has_axes = layout.rank() > 0 || positions.ndim() == 0;
    ensure!(has_axes, Value, "a shape without axes takes one position, not an array of them");
    check_range(&positions, 0, layout.size(), move |stray| {
        error!(Value, "position {stray} is out of bounds for shape {}", Tuple(&shape))
    })?;
    let along = |(extent, stride): (usize, isize)| {
        map([&positions], DType::Int64, |[position]| {
            // The fastest axis needs no quotient, and the slowest no remainder.
            let steps =
                if stride == 1 { position } else { position.binary(Binary::FloorDivide, stride) };
            let is_slowest = extent * stride.unsigned_abs() == layout.size();
            if is_slowest { steps } else { steps.binary(Binary::Remainder, extent) }
        })
        .map(Array::into_scalar)
    };
    layout.axes().map(along).collect::<Result<_>>().map(Arrays)
}
