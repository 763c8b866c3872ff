//! Calling a function once for a whole batch.

use arrax_base::{Shape, Tuple};

use super::Flat;
use crate::{
    Array, Result,
    autodiff::{
        argument::Argument,
        batch, companion,
        level::{Kind, Scope},
    },
    ensure, error,
    sparse::gradient::followable,
};

/// Maps a function over the first axis of every input.
pub(crate) fn vmap(function: &Flat<'_>, inputs: &[Array]) -> Result<Vec<Array>> {
    Ok(with_shared(function, inputs)?.0)
}

/// As [`vmap`], and gives unstacked as well each output that all members share.
pub(crate) fn with_shared(
    function: &Flat<'_>,
    inputs: &[Array],
) -> Result<(Vec<Array>, Vec<Option<Array>>)> {
    let first = inputs.first().ok_or_else(|| error!(Value, "there is no array to map over"))?;
    for input in inputs {
        ensure!(
            input.ndim() > 0 && input.shape().first() == first.shape().first(),
            Value,
            "shapes {} and {} have no mapped axis in common",
            Tuple(first.shape()),
            Tuple(input.shape())
        );
    }
    let size = first.shape()[0];
    let arguments = inputs.iter().map(Argument::batch).collect::<Result<Vec<_>>>()?;
    let scope = Scope::enter(Kind::Batch { size })?;
    let members =
        arguments.iter().map(|argument| batch::wrap(&scope.level, argument.inner.clone()));
    let outputs = followable(function(&members.collect::<Result<Vec<_>>>()?)?)?;
    let batches: Vec<_> =
        outputs.iter().map(|output| companion::of(output, &scope.level)).collect();
    drop(scope);
    arguments.iter().try_for_each(Argument::write_back)?;

    let shared =
        outputs.iter().zip(&batches).map(|(x, batch)| batch.is_none().then(|| x.clone())).collect();
    let repeated = |output: &Array| {
        output
            .expand(&[size].into_iter().chain(output.shape().iter().copied()).collect::<Shape>())?
            .copy()
    };
    let stacked = outputs
        .iter()
        .zip(batches)
        .map(|(output, batch)| batch.map_or_else(|| repeated(output), Ok));
    Ok((stacked.collect::<Result<_>>()?, shared))
}
