use arrax_base::Tuple;

use super::batch_flatten;
use crate::{Array, Result, ensure, matmul, matrix_transpose, op};

/// A dense layer: `x @ weight.T + bias`, where `weight` has a row for each output.
///
/// With `flatten` all axes of `x` but the first are its inputs; without, only the last is.
/// `num_hidden` and `no_bias` follow from the arrays, and are checked if given.
#[op]
pub fn fully_connected(
    #[alias("data")] x: &Array,
    weight: &Array,
    #[default] bias: Option<&Array>,
    #[option] num_hidden: Option<usize>,
    #[option] no_bias: Option<bool>,
    #[option(true)] flatten: bool,
) -> Result<Array> {
    let inputs = if flatten && x.ndim() != 2 { batch_flatten(x)? } else { x.clone() };
    let outputs = num_hidden.or(weight.shape().first().copied());
    ensure!(
        weight.ndim() == 2
            && outputs == Some(weight.shape()[0])
            && inputs.shape().last() == weight.shape().last(),
        Value,
        "weights of shape {} do not map inputs of shape {} to {} outputs",
        Tuple(weight.shape()),
        Tuple(inputs.shape()),
        outputs.unwrap_or(1)
    );
    let bias = chosen_bias(bias, no_bias)?;
    let product = matmul(&inputs, &weight.t())?;
    let Some(bias) = bias else { return Ok(product) };
    ensure!(
        bias.shape() == &weight.shape()[..1],
        Value,
        "a bias of shape {} does not match weights of shape {}",
        Tuple(bias.shape()),
        Tuple(weight.shape())
    );
    product + bias
}

/// The bias that a layer adds, given MXNet's `no_bias`.
pub(super) fn chosen_bias(bias: Option<&Array>, no_bias: Option<bool>) -> Result<Option<&Array>> {
    ensure!(
        no_bias != Some(false) || bias.is_some(),
        Value,
        "`no_bias` is false, but there is no bias"
    );
    Ok(bias.filter(|_| no_bias != Some(true)))
}

/// The matrix product of each pair from two stacks, either of which may be transposed first.
#[op]
pub fn batch_dot(
    #[alias("lhs")] a: &Array,
    #[alias("rhs")] b: &Array,
    #[option(false)] transpose_a: bool,
    #[option(false)] transpose_b: bool,
) -> Result<Array> {
    ensure!(
        a.ndim() >= 3
            && a.ndim() == b.ndim()
            && a.shape()[..a.ndim() - 2] == b.shape()[..b.ndim() - 2],
        Value,
        "shapes {} and {} are not two stacks of as many matrices",
        Tuple(a.shape()),
        Tuple(b.shape())
    );
    let oriented =
        |x: &Array, transpose| if transpose { matrix_transpose(x) } else { Ok(x.clone()) };
    matmul(&oriented(a, transpose_a)?, &oriented(b, transpose_b)?)
}
