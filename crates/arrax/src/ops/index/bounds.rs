//! Indices that may be out of range.

use arrax_base::kernel::Binary;

use crate::{Array, DType, Error, Result, Scalar, ops::elementwise::map, s, table::keywords};

keywords! {
    /// What to do with an index that is out of range.
    pub enum OutOfRange {
        /// Give an error.
        Raise = "raise",
        /// Take it modulo the extent.
        Wrap = "wrap",
        /// Take the nearest index that is in range.
        Clip = "clip",
    }
}

impl OutOfRange {
    /// Integers as `int64` indices, wrapped or clipped if that is asked for and `extent` allows it.
    pub(crate) fn confine(self, indices: &Array, extent: usize) -> Result<Array> {
        let indices = indices.to_indices()?;
        match self {
            Self::Wrap if extent > 0 => {
                map([&indices], DType::Int64, |[index]| index.binary(Binary::Remainder, extent))
            }
            Self::Clip if extent > 0 => {
                map([&indices], DType::Int64, |[index]| index.max(0).min(extent - 1))
            }
            _ => Ok(indices),
        }
    }
}

/// Refuses, with what `refusal` makes of it, the first value that is not from `least` to below
/// `limit`.
pub(crate) fn check_range(
    values: &Array,
    least: isize,
    limit: usize,
    refusal: impl Fn(Scalar) -> Error + Send + Sync + 'static,
) -> Result<()> {
    crate::autodiff::gate::harmless(values)?.check_values(move |values| {
        first_outside(values, least, limit)?.map_or(Ok(()), |stray| Err(refusal(stray)))
    })
}

fn first_outside(values: &Array, least: isize, limit: usize) -> Result<Option<Scalar>> {
    let exact = if values.dtype() == DType::Int64 { DType::Int64 } else { DType::Float64 };
    let is_stray = map([values], DType::Bool, |[value]| {
        let value = value.cast(exact);
        !(value.ge(least) & value.lt(limit))
    })?;
    if !is_stray.any(..)?.item()? {
        return Ok(None);
    }
    values.get(s![is_stray])?.select(0, 0).to_scalar().map(Some)
}
