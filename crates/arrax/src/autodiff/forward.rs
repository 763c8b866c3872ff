//! Forward mode: each array carries its tangent along.

use smallvec::SmallVec;

use super::{cell::Value, companion, level::Level};
use crate::{
    Array, Result,
    array::Meta,
    dispatch::{self, Operation, Outputs, Primitive, Write},
};

/// A call whose forward-mode rule is wanted.
pub(crate) struct Tangents<'a> {
    pub inputs: &'a [&'a Array],
    pub outputs: &'a [Array],
    /// The tangent of each input, where it is not zero. At least one is there.
    pub tangents: &'a [Option<Array>],
}

impl Tangents<'_> {
    /// The rule of a primitive that is linear in each input that has a tangent: the sum of the
    /// results with one such input replaced by its tangent.
    pub fn multilinear(&self, primitive: &impl Primitive) -> Result<Outputs<Option<Array>>> {
        let mut total: Option<Array> = None;
        for (position, tangent) in self.tangents.iter().enumerate() {
            let Some(tangent) = tangent else { continue };
            let mut inputs = self.inputs.to_vec();
            inputs[position] = tangent;
            let term = primitive.apply(&inputs)?;
            total = Some(if let Some(total) = total { (total + term)? } else { term });
        }
        Ok([total].into())
    }
}

pub(crate) fn apply(
    level: &Level,
    primitive: &dyn Operation,
    inputs: &[&Array],
) -> Result<Outputs<Array>> {
    let outputs = dispatch::apply(primitive, inputs)?;
    if outputs.iter().any(|output| output.dtype().is_inexact()) {
        let tangents: SmallVec<[_; 3]> = inputs.iter().map(|x| companion::of(x, level)).collect();
        let call = Tangents { inputs, outputs: &outputs, tangents: &tangents };
        for (output, tangent) in outputs.iter().zip(primitive.forward_rule(&call)?) {
            if let Some(tangent) = tangent {
                attach(level, output, tangent)?;
            }
        }
    }
    Ok(outputs)
}

/// Gives an owner its tangent, which later writes to the owner will change.
pub(crate) fn attach(level: &Level, owner: &Array, tangent: Array) -> Result<()> {
    let frame = Meta::of(owner);
    let fits = companion::fits(&frame, &tangent) && tangent.is_writable();
    let tangent = if fits { tangent } else { companion::copy(&frame, &tangent)? };
    owner.cell().set(level, Some(Value::Companion(tangent)));
    Ok(())
}

/// A write is linear, so the tangents undergo the same one.
pub(crate) fn write(level: &Level, write: &Write, target: &Array, inputs: &[&Array]) -> Result<()> {
    let mut inputs = inputs.to_vec();
    // Indices that lie in the target must outlast the first of the two writes.
    let indices = inputs[1..].iter().map(|index| index.copy()).collect::<Result<Vec<_>>>()?;
    write.apply(target, &inputs)?;
    if !target.dtype().is_inexact() {
        return Ok(());
    }
    let owner = target.owner();
    if !owner.cell().has(level) {
        owner.cell().set(level, Some(Value::Companion(companion::zeros(&Meta::of(owner))?)));
    }
    let zero = || Array::from_scalar(0.into(), target.dtype(), target.device());
    let values = companion::of(inputs[0], level).map_or_else(zero, Ok)?;
    inputs = std::iter::once(&values).chain(&indices).collect();
    companion::of(target, level).map_or(Ok(()), |tangent| write.apply(&tangent, &inputs))
}
