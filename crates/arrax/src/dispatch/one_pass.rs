use arrax_base::kernel::{Kernel, OnePass};
use smallvec::SmallVec;

use super::{compute, is_transformed, observe};
use crate::{Array, DType, Result, array::Meta, autodiff::level};

/// Whether a kernel of the CPU that has no rules, such as a [`OnePass`], may stand in for a
/// composition on these arrays. In a branch that may not be taken it would raise errors all the same.
#[inline]
pub(crate) fn needs_no_rules(arrays: &[&Array]) -> bool {
    arrays.iter().all(|array| array.device().is_host())
        && !is_transformed(arrays)
        && (!observe::any() || level::active().iter().all(|level| level.condition().is_none()))
}

/// Runs a pass that [is allowed](needs_no_rules), on row-major copies where it needs them.
pub(crate) fn in_one_pass(
    pass: OnePass,
    inputs: &[&Array],
    shape: &[usize],
    dtype: DType,
) -> Result<Array> {
    let row_major = |input: &&Array| match input.layout().is_contiguous() {
        true => Ok((*input).clone()),
        false => crate::ascontiguousarray(*input, None),
    };
    let packed = inputs.iter().map(row_major).collect::<Result<SmallVec<[_; 5]>>>()?;
    let (packed, device): (SmallVec<[_; 5]>, _) = (packed.iter().collect(), inputs[0].device());
    compute(Kernel::OnePass(pass), &packed, Meta::new(shape, dtype, device)?)
}
