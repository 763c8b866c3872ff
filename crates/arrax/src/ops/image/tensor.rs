//! From images to what a network takes.

use arrax_base::Tuple;

use super::{image_extents, tensor_extents};
use crate::{
    Array, Bound, DType, Operand, Result, array::Meta, ensure, op, ops::elementwise::Formula,
};

/// An image with levels from 0 to 255 as a `float32` tensor from 0 to 1, with the channels first.
#[op]
pub fn to_tensor(data: &Array) -> Result<Array> {
    image_extents(data)?;
    let planes = data.move_axis(data.ndim() - 1, data.ndim() - 3);
    // A result of the formula's own would be laid out like the image, with the channels last.
    let tensor = Array::uninit(Meta::new(planes.shape(), DType::Float32, data.device())?)?;
    let formula = Formula::default();
    formula.evaluate_into(formula.stored(&planes).cast(DType::Float32) / 255.0, &tensor)?;
    Ok(tensor.clone())
}

/// `(data - mean) / std` for a tensor, whose channels come first.
///
/// Each of `mean` and `std` is a number, or one for each channel. Integers give `float32`.
#[op]
pub fn normalize(
    data: &Array,
    #[default(0.0)] mean: Operand<'_>,
    #[default(1.0)] std: Operand<'_>,
) -> Result<Array> {
    let [channels, _, _] = tensor_extents(data)?;
    let by_channel = |name: &str, values: &Operand<'_>| {
        let Some(array) = values.array() else { return Ok(None) };
        ensure!(
            array.size() == 1 || array.size() == channels,
            Value,
            "`{name}` has {} values, but shape {} has {channels} channels in front of its rows",
            array.size(),
            Tuple(data.shape())
        );
        array.reshape([array.size(), 1, 1]).map(|array| Some(Operand::from(array)))
    };
    let (means, stds) = (by_channel("mean", &mean)?, by_channel("std", &std)?);
    standardized(data, means.as_ref().unwrap_or(&mean), stds.as_ref().unwrap_or(&std))
}

/// `(src - mean) / std` for an image, whose channels come last. Integers give `float32`.
#[op]
pub fn color_normalize(src: &Array, mean: Bound<'_>, #[default] std: Bound<'_>) -> Result<Array> {
    image_extents(src)?;
    standardized(src, &mean.0.unwrap_or(0.0.into()), &std.0.unwrap_or(1.0.into()))
}

fn standardized(data: &Array, mean: &Operand<'_>, std: &Operand<'_>) -> Result<Array> {
    let dtype = if data.dtype().is_float() { data.dtype() } else { DType::Float32 };
    let beside_data = |values: &Operand<'_>| {
        ensure!(!values.dtype().is_complex(), Type, "`mean` and `std` must be real");
        values.to_array(dtype.computed(), data.device())?.to_device(data.device())
    };
    let (mean, std, formula) = (beside_data(mean)?, beside_data(std)?, Formula::default());
    let level = formula.stored(data).cast(dtype);
    formula.evaluate(((level - formula.input(&mean)) / formula.input(&std)).stored_as(dtype))
}
