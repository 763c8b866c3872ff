//! Taking each element from one of several arrays.

use super::bounds::{OutOfRange, check_range};
use crate::{
    Array, Arrays, Operand, Result, ensure, error, op,
    ops::{broadcast_arrays, deliver, stack, take_along_axis, where_},
    table::{FromValue, Value},
};

/// A list of arrays and numbers.
#[derive(Clone, Debug)]
pub struct Choices<'a>(pub Vec<Operand<'a>>);

impl<'a, T: IntoIterator<Item: Into<Operand<'a>>>> From<T> for Choices<'a> {
    fn from(choices: T) -> Self {
        Self(choices.into_iter().map(Into::into).collect())
    }
}

impl<'a> FromValue<'a> for Choices<'a> {
    fn from_value(value: &'a mut Value) -> Result<Self> {
        match value {
            Value::Array(_) => Ok(Arrays::from_value(value)?.0.into()),
            _ => Vec::from_value(value).map(Self),
        }
    }

    fn hint() -> String {
        Arrays::hint()
    }
}

/// At each position, the element of the choice that `a` names there. All of them broadcast
/// together, and a negative index is out of range.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(choose(&array![1, 0], [array![1, 2], array![10, 20]])?, array![10, 2]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op(method)]
pub fn choose(
    a: &Array,
    choices: Choices<'_>,
    #[option] out: Option<&Array>,
    #[option(OutOfRange::Raise)] mode: OutOfRange,
) -> Result<Array> {
    let (choices, count) = (&choices.0, choices.0.len());
    ensure!(count > 0, Value, "there must be at least one choice");
    let indices = mode.confine(a, count)?;
    check_range(&indices, 0, count, move |stray| {
        error!(Value, "index {stray} is out of range for {count} choices")
    })?;
    let dtype = Operand::common_dtype(choices);
    let arrays = choices.iter().map(|choice| choice.to_array(dtype, a.device()));
    let arrays = broadcast_arrays(arrays.collect::<Result<Vec<_>>>()?)?;
    let rank = crate::broadcast_shapes([a.shape().into(), arrays[0].shape().into()])?.len();
    let table = stack(arrays.iter().map(|choice| choice.clone().with_rank(rank)), 0)?;
    let chosen = take_along_axis(&table, &indices.with_rank(rank + 1), 0)?;
    let layout = chosen.layout().clone().select(0, 0);
    deliver(chosen.into_layout(layout), out)
}

/// At each position, the element of the first choice whose condition is true there, or else
/// `default`. All of them broadcast together.
#[op]
pub fn select(
    condlist: Arrays,
    choicelist: Choices<'_>,
    #[default(0)] default: Operand<'_>,
) -> Result<Array> {
    let (mut choices, count) = (choicelist.0, condlist.len());
    ensure!(
        choices.len() == count,
        Value,
        "{} choices do not match {count} conditions",
        choices.len()
    );
    ensure!(count > 0, Value, "there must be at least one condition");
    choices.push(default);
    let mut chosen =
        choices[count].to_array(Operand::common_dtype(&choices), condlist[0].device())?;
    for (condition, choice) in condlist.iter().zip(&choices).rev() {
        let dtype = condition.dtype();
        ensure!(dtype.is_bool(), Type, "the conditions must be boolean, not {dtype}");
        chosen = where_(condition, choice, chosen)?;
    }
    Ok(chosen)
}
