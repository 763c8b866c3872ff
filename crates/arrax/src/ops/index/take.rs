//! Picking along one axis.

use arrax_base::Tuple;

use super::{Picks, bounds::OutOfRange, gather::looked_up};
use crate::{
    Array, Axis, Result, ensure, op,
    ops::{create::positions, deliver},
};

/// The layers at `indices` along an axis, or those elements of the flattened array. The shape of
/// the indices takes the place of the axis.
///
/// Negative indices count from the end, unless `mode` clips them.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(array![[1, 2], [3, 4]].take(&array![-1], 1)?, array![[2], [4]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op(method)]
pub fn take(
    a: &Array,
    indices: &Array,
    #[default] axis: Axis,
    #[option] out: Option<&Array>,
    #[option(OutOfRange::Raise)] mode: OutOfRange,
) -> Result<Array> {
    let (source, axis) = axis.resolve(a)?;
    if (axis, mode) == (0, OutOfRange::Raise)
        && let Some(rows) = looked_up(&source, indices)?
    {
        return deliver(rows, out);
    }
    let indices = mode.confine(indices, source.shape()[axis])?.to_device(a.device())?;
    deliver(Picks::along(axis).gather(&source, &[indices])?, out)
}

/// The elements at `indices` along an axis, lane by lane, as [`argsort`](crate::argsort) gives
/// them. The other axes of the two arrays broadcast.
#[op]
pub fn take_along_axis(arr: &Array, indices: &Array, #[default(-1)] axis: Axis) -> Result<Array> {
    let (source, axis) = axis.resolve(arr)?;
    let (picks, indices) = Picks::along_lanes(source.shape(), indices, axis)?;
    picks.gather(&source, &indices)
}

impl Picks {
    /// Picks, from each lane along `axis`, the elements that the same lane of `indices` names.
    pub fn along_lanes(
        shape: &[usize],
        indices: &Array,
        axis: usize,
    ) -> Result<(Self, Vec<Array>)> {
        let rank = shape.len();
        ensure!(
            indices.ndim() == rank,
            Value,
            "indices of shape {} need as many axes as shape {}",
            Tuple(indices.shape()),
            Tuple(shape)
        );
        ensure!(
            indices.dtype().is_integer(),
            Index,
            "indices must be integers, not {}",
            indices.dtype()
        );
        let index = |other| match other == axis {
            true => indices.to_indices(),
            false => Ok(positions(shape[other], indices.device())?.along(other, rank)),
        };
        Ok((
            Self { axes: (0..rank).collect(), place: 0 },
            (0..rank).map(index).collect::<Result<_>>()?,
        ))
    }
}
