//! Picking along one axis.

use arrax_base::Tuple;

use super::Picks;
use crate::{Array, Axis, Result, ensure, op, ops::create::positions};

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
