//! Boolean masks, whose results have a shape that depends on the data.

use arrax_base::{Shape, kernel::Kernel};

use super::Picks;
use crate::{Array, Arrays, DType, Result, array::Meta, dispatch, ensure, op};

/// For each axis, the indices of the elements that are not zero, in row-major order.
#[op(method)]
pub fn nonzero(a: &Array) -> Result<Arrays> {
    ensure!(a.ndim() > 0, Value, "an array without axes has no indices");
    true_indices(&a.cast(DType::Bool)?).map(Arrays)
}

pub(super) fn true_indices(mask: &Array) -> Result<Vec<Array>> {
    let meta = Meta::new(&[mask.ndim(), count_true(mask)?], DType::Int64, mask.device())?;
    let indices = dispatch::compute(Kernel::Nonzero, &[mask], meta)?;
    Ok((0..mask.ndim()).map(|axis| indices.select(0, axis)).collect())
}

/// The subarrays that a mask over the leading axes selects.
pub(super) fn compress(source: &Array, mask: &Array) -> Result<Array> {
    if dispatch::is_transformed(&[source]) {
        return Picks { axes: (0..mask.ndim()).collect(), place: 0 }
            .gather(source, &true_indices(mask)?);
    }
    let mut shape = Shape::from_slice(&source.shape()[mask.ndim()..]);
    shape.insert(0, count_true(mask)?);
    dispatch::compute(
        Kernel::Compress,
        &[source, mask],
        Meta::new(&shape, source.dtype(), source.device())?,
    )
}

fn count_true(mask: &Array) -> Result<usize> {
    Ok(mask.sum(..)?.item::<u64>()? as usize)
}
