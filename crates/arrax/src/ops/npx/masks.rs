//! Masking sequences and rows.

use arrax_base::{Kinds, Tuple};

use crate::{
    Array, DType, Result, Scalar, ensure, op,
    ops::elementwise::{Formula, Rule},
};

/// A copy of a batch of sequences with `value` at every step past each one's length.
///
/// Steps run along `axis`, which is 0 or 1, and the batch along the other of the two. Nothing is
/// masked without `sequence_length`, or if `use_sequence_length` is false.
///
/// ```
/// # use arrax::prelude::*;
/// let (data, lengths) = (array![[1, 2], [3, 4]], array![1, 2]);
/// assert_eq!(npx::sequence_mask(&data, &lengths)?, array![[1, 2], [0, 4]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn sequence_mask(
    data: &Array,
    #[default] sequence_length: Option<&Array>,
    #[option] use_sequence_length: Option<bool>,
    #[option(0.0)] value: Scalar,
    #[option(0_isize)] axis: isize,
) -> Result<Array> {
    data.check_rank_from(2)?;
    let (steps, rank) = (data.axis(axis)?, data.ndim());
    ensure!(steps < 2, Value, "the steps must run along axis 0 or 1, not {axis}");
    let is_missing = sequence_length.is_none() && use_sequence_length == Some(true);
    ensure!(!is_missing, Value, "`use_sequence_length` needs `sequence_length`");
    let Some(lengths) = sequence_length.filter(|_| use_sequence_length != Some(false)) else {
        return crate::copy(data);
    };
    Rule::Within(Kinds::REAL).check(lengths.dtype())?;
    value.check_fits(data.dtype())?;
    let count = data.shape()[1 - steps];
    let shape = Tuple(lengths.shape());
    ensure!(
        lengths.shape() == [count],
        Value,
        "lengths of shape {shape} do not match {count} sequences"
    );

    // The mask is made apart, since it is small beside the data.
    let (lengths, formula) = (lengths.detach().along(1 - steps, 2), Formula::default());
    let step = formula.index(1 - steps).cast(DType::Float64);
    let is_kept = (step + 1).le(formula.input(&lengths).cast(DType::Float64));
    let is_kept = formula.evaluate_over(is_kept, &data.shape()[..2], data.device())?;
    let is_kept = (2..rank).fold(is_kept, |mask, axis| mask.insert_axis(axis));
    crate::where_(&is_kept, data, Array::from_scalar(value, data.dtype(), data.device())?)
}

/// The layers along an axis for which the vector `index` is not zero.
#[op]
pub fn boolean_mask(data: &Array, index: &Array, #[default(0_isize)] axis: isize) -> Result<Array> {
    let (extent, shape) = (data.shape()[data.axis(axis)?], Tuple(index.shape()));
    ensure!(
        index.shape() == [extent],
        Value,
        "a mask of shape {shape} does not match extent {extent}"
    );
    crate::compress(index, data, axis)
}
