//! Operators that take class labels, which may be stored as floats.

use arrax_base::{Shape, Tuple, kernel::Binary};

use crate::{
    Array, Axis, DType, OutOfRange, Result, Scalar, bail, ensure, error, op,
    ops::{
        elementwise::{Formula, Rule, map},
        index::check_range,
    },
};

/// For each label, a new last axis of `depth` elements with `on_value` at the label's position.
/// A label that is negative, or not below `depth`, is an error.
#[op]
pub fn one_hot(
    data: &Array,
    depth: usize,
    #[option(1.0)] on_value: Scalar,
    #[option(0.0)] off_value: Scalar,
    #[option(DType::Float32)] dtype: DType,
) -> Result<Array> {
    on_value.check_fits(dtype).and(off_value.check_fits(dtype))?;
    let labels = class_indices(data, depth, OutOfRange::Raise)?.insert_axis(data.ndim());
    let formula = Formula::default();
    let is_on = formula.input(&labels).eq(formula.index(0));
    let values =
        is_on.select(formula.constant(on_value, dtype), formula.constant(off_value, dtype));
    formula.evaluate_over(values.stored_as(dtype), &[depth], data.device())
}

/// From each lane along an axis, the element that `index` names.
///
/// `index` has the shape of the other axes. One that is negative or too large is an error unless
/// `mode` says otherwise. `keepdims` leaves the axis in the result, with extent 1.
#[op]
pub fn pick(
    data: &Array,
    index: &Array,
    #[default(-1)] axis: Axis,
    #[option(OutOfRange::Raise)] mode: OutOfRange,
    #[option(false)] keepdims: bool,
) -> Result<Array> {
    let (data, axis) = axis.resolve(data)?;
    let mut lanes = Shape::from_slice(data.shape());
    let extent = std::mem::replace(&mut lanes[axis], 1);
    let others = [&lanes[..axis], &lanes[axis + 1..]].concat();
    ensure!(
        index.shape() == others || index.shape() == &lanes[..],
        Value,
        "an index of shape {} does not match shape {} without axis {axis}",
        Tuple(index.shape()),
        Tuple(data.shape())
    );
    let picked =
        crate::take_along_axis(&data, &class_indices(index, extent, mode)?.reshape(lanes)?, axis)?;
    if keepdims { Ok(picked) } else { Ok(picked.reshape(others)?.into_scalar()) }
}

/// The row of `weight` for each token, along a new last axis. A token that is negative, or past the
/// last row, is an error.
///
/// `input_dim`, `output_dim` and `dtype` follow from `weight`, and are checked if given. The
/// gradient costs only the rows that were used if `weight` has a row-sparse gradient buffer. That
/// alone decides, so `sparse_grad` is a hint that changes nothing.
#[op]
pub fn embedding(
    data: &Array,
    weight: &Array,
    #[option] input_dim: Option<usize>,
    #[option] output_dim: Option<usize>,
    #[option] dtype: Option<DType>,
    #[option(false)] sparse_grad: bool,
) -> Result<Array> {
    let &[tokens, width] = weight.shape() else {
        bail!(Value, "the weights must be a matrix, not of shape {}", Tuple(weight.shape()))
    };
    let stated = [input_dim.unwrap_or(tokens), output_dim.unwrap_or(width)];
    ensure!(
        stated == [tokens, width],
        Value,
        "the weights have shape {}, not {}",
        Tuple(weight.shape()),
        Tuple(&stated)
    );
    let dtype = dtype.unwrap_or(weight.dtype());
    ensure!(dtype == weight.dtype(), Type, "the weights are of {}, not {dtype}", weight.dtype());
    _ = sparse_grad;
    crate::take(weight, &class_indices(data, tokens, OutOfRange::Raise)?, 0)
}

/// Labels as `int64` indices below `count`. Floats are truncated.
pub(crate) fn class_indices(labels: &Array, count: usize, mode: OutOfRange) -> Result<Array> {
    Rule::Within(arrax_base::Kinds::REAL.or(arrax_base::Kinds::BOOL)).check(labels.dtype())?;
    let labels = labels.detach();
    match mode {
        OutOfRange::Wrap if count > 0 => mode.confine(&labels.cast(DType::Int64)?, count),
        OutOfRange::Clip if count > 0 => map([&labels], DType::Int64, |[label]| {
            label.cast(DType::Float64).binary(Binary::Fmax, 0).min(count - 1)
        }),
        _ => {
            check_range(&labels, 0, count, move |stray| {
                error!(Index, "label {stray} is out of range for {count} classes")
            })?;
            labels.cast(DType::Int64)
        }
    }
}
