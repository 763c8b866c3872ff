//! Boolean masks, whose results have a shape that depends on the data.

use arrax_base::{Shape, Tuple, kernel::Kernel};

use super::Picks;
use crate::{Array, Arrays, Axis, DType, Result, array::Meta, dispatch, ensure, op, ops::deliver};

/// For each axis, the indices of the elements that are not zero, in row-major order.
#[op(method)]
pub fn nonzero(a: &Array) -> Result<Arrays> {
    ensure!(a.ndim() > 0, Value, "an array without axes has no indices");
    true_indices(&a.cast(DType::Bool)?).map(Arrays)
}

/// The positions, in the flattened array, of the elements that are not zero.
#[op]
pub fn flatnonzero(a: &Array) -> Result<Array> {
    true_positions(&a.cast(DType::Bool)?.reshape(-1)?)
}

/// A row of indices for each element that is not zero, in row-major order.
#[op]
pub fn argwhere(a: &Array) -> Result<Array> {
    Ok(index_table(&a.cast(DType::Bool)?.with_rank(1))?.narrow(0, 0, a.ndim()).t())
}

/// The layers along an axis, or the elements of the flattened array, for which the vector
/// `condition` is true. It counts as false past its end.
#[op]
pub fn compress(
    condition: &Array,
    a: &Array,
    #[default] axis: Axis,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let shape = Tuple(condition.shape());
    ensure!(condition.ndim() == 1, Value, "the condition must have one axis, not shape {shape}");
    let ((source, axis), mask) = (axis.resolve(a)?, condition.cast(DType::Bool)?);
    let kept = match axis == 0 && mask.size() <= source.shape()[0] && mask.device() == a.device() {
        true => selected(&source.narrow(0, 0, mask.size()), &mask)?,
        false => source.take(&flatnonzero(&mask)?, axis)?,
    };
    deliver(kept, out)
}

/// The elements of the flattened array for which the flattened `condition` is true.
#[op]
pub fn extract(condition: &Array, arr: &Array) -> Result<Array> {
    compress(&condition.reshape(-1)?, arr, ..)
}

/// The indices of the true elements, in a row for each axis.
fn index_table(mask: &Array) -> Result<Array> {
    let meta = Meta::new(&[mask.ndim(), count_true(mask)?], DType::Int64, mask.device())?;
    dispatch::compute(Kernel::Nonzero, &[mask], meta)
}

/// The indices of the true elements of a vector.
fn true_positions(mask: &Array) -> Result<Array> {
    let table = index_table(mask)?;
    let row = table.layout().clone().select(0, 0);
    Ok(table.into_layout(row))
}

pub(super) fn true_indices(mask: &Array) -> Result<Vec<Array>> {
    if mask.ndim() == 1 {
        return Ok(vec![true_positions(mask)?]);
    }
    let indices = index_table(mask)?;
    Ok((0..mask.ndim()).map(|axis| indices.select(0, axis)).collect())
}

/// The subarrays that a mask over the leading axes selects.
pub(super) fn selected(source: &Array, mask: &Array) -> Result<Array> {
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
    /// Up to this many bytes are counted in less time than a reduction takes to set up.
    const SHORT: usize = 1 << 13;
    if mask.size() > SHORT || !mask.is_ordinary() {
        return Ok(mask.sum(..)?.item::<u64>()? as usize);
    }
    // Counts that fit a byte fill vectors best.
    let count = |run: &[u8]| run.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>();
    mask.read_contiguous(|bytes| Ok(bytes.chunks(128).map(count).map(usize::from).sum()))
}
