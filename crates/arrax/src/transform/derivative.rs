//! Derivatives of functions, each at a level of its own.

use arrax_base::Tuple;

use super::{Flat, vmap::vmap};
use crate::{
    Array, Result,
    array::Meta,
    autodiff::{
        argument::Argument,
        companion, forward,
        level::{Kind, Level, Scope},
        reverse::{Edge, Pass},
        tape::own_gradient,
    },
    ensure,
    sparse::{
        Pattern,
        gradient::{Carrier, followable, with_pattern},
    },
};

/// Calls a function at a new level. `enter` gives each argument its value there, and `leave`
/// takes that of each output.
fn at_new_level<T>(
    kind: Kind,
    function: &Flat<'_>,
    primals: &[Array],
    mut enter: impl FnMut(&Level, usize, &Carrier) -> Result<()>,
    leave: impl Fn(&Level, &Array) -> T,
) -> Result<(Level, Vec<Array>, Vec<T>)> {
    for (position, dtype) in primals.iter().map(Array::dtype).enumerate() {
        ensure!(
            dtype.is_inexact(),
            Type,
            "input {position} is of {dtype}, which has no derivative"
        );
    }
    let mut inner = primals.iter().map(Carrier::of).collect::<Result<Vec<_>>>()?;
    let enter_alias = |carrier: &mut Carrier| {
        Argument::alias(&carrier.values).inspect(|argument| carrier.values = argument.inner.clone())
    };
    let arguments = inner.iter_mut().map(enter_alias).collect::<Result<Vec<_>>>()?;
    let scope = Scope::enter(kind)?;
    let level = scope.level.clone();
    inner
        .iter()
        .enumerate()
        .try_for_each(|(position, carrier)| enter(&level, position, carrier))?;
    let outputs =
        followable(function(&inner.iter().map(Carrier::array).collect::<Result<Vec<_>>>()?)?)?;
    let values = outputs.iter().map(|output| leave(&level, output)).collect();
    drop(scope);
    outputs
        .iter()
        .chain(inner.iter().map(|carrier| &carrier.values))
        .for_each(|array| array.owner().cell().set(&level, None));
    arguments.iter().try_for_each(Argument::write_back)?;
    Ok((level, outputs, values))
}

/// The recorded way from a function's inputs to its outputs.
pub(crate) struct Graph {
    level: Level,
    inputs: Vec<Edge>,
    /// Of each input that is sparse.
    patterns: Vec<Option<Pattern>>,
    outputs: Vec<(Option<Edge>, Meta)>,
}

pub(crate) fn vjp(function: &Flat<'_>, primals: &[Array]) -> Result<(Vec<Array>, Graph)> {
    let (mut inputs, mut patterns) = (Vec::new(), Vec::new());
    let enter = |level: &Level, _, input: &Carrier| {
        inputs.push(Edge::start(&input.values, level));
        patterns.push(input.pattern.clone());
        Ok(())
    };
    let leave = |level: &Level, output: &Array| (Edge::of(output, level), Meta::of(output));
    let (level, results, outputs) = at_new_level(Kind::Reverse, function, primals, enter, leave)?;
    Ok((results, Graph { level, inputs, patterns, outputs }))
}

impl Graph {
    /// The gradients of the inputs, given those of the first outputs.
    pub fn pull(&self, seeds: &[Array]) -> Result<Vec<Array>> {
        self.pull_from(0, seeds, true)
    }

    fn pull_from(&self, first: usize, seeds: &[Array], retains_graph: bool) -> Result<Vec<Array>> {
        let outputs = &self.outputs[first..];
        ensure!(
            seeds.len() <= outputs.len(),
            Value,
            "there are {} gradients for {} outputs",
            seeds.len(),
            outputs.len()
        );
        let mut pass = Pass::new(&self.level, retains_graph);
        for (seed, (edge, meta)) in seeds.iter().zip(outputs) {
            check_shape("a gradient", seed, meta.shape())?;
            edge.as_ref().map_or(Ok(()), |edge| pass.seed(edge, seed.to_dense()?.into()))?;
        }
        let gradients = pass.run_to_targets(&self.inputs)?.into_iter().zip(&self.inputs);
        let own = gradients.map(|(gradient, input)| own_gradient(gradient, input.meta()));
        own.zip(&self.patterns).map(|(own, pattern)| with_pattern(pattern.as_ref(), own?)).collect()
    }
}

pub(crate) fn check_shape(what: &str, array: &Array, shape: &[usize]) -> Result<()> {
    ensure!(
        array.shape() == shape,
        Value,
        "{what} of shape {} does not fit an array of shape {}",
        Tuple(array.shape()),
        Tuple(shape)
    );
    Ok(())
}

/// All outputs, and the gradient of the first.
pub(crate) fn value_and_grad(
    function: &Flat<'_>,
    primals: &[Array],
) -> Result<(Vec<Array>, Vec<Array>)> {
    let (outputs, graph) = vjp(function, primals)?;
    ensure!(!outputs.is_empty(), Type, "the function gives no array to take the gradient of");
    let (shape, dtype) = (outputs[0].shape(), outputs[0].dtype());
    ensure!(
        shape.is_empty() && dtype.is_float(),
        Type,
        "a gradient is of one real number, not of {dtype} with shape {}; sum it, or use vjp or jacobian",
        Tuple(shape)
    );
    let gradients =
        graph.pull_from(0, &[Array::from_scalar(1.into(), dtype, outputs[0].device())?], false)?;
    Ok((outputs, gradients))
}

pub(crate) fn jvp(
    function: &Flat<'_>,
    primals: &[Array],
    tangents: &[Array],
) -> Result<(Vec<Array>, Vec<Array>)> {
    ensure!(
        tangents.len() == primals.len(),
        Value,
        "there are {} tangents for {} inputs",
        tangents.len(),
        primals.len()
    );
    let enter = |level: &Level, position: usize, input: &Carrier| {
        check_shape("a tangent", &tangents[position], primals[position].shape())?;
        let _beneath = level.beneath();
        let tangent = input.restrict(&tangents[position])?;
        forward::attach(level, &input.values, companion::copy(&Meta::of(&input.values), &tangent)?)
    };
    let leave = |level: &Level, output: &Array| companion::of(output, level);
    let (_, outputs, tangents) = at_new_level(Kind::Forward, function, primals, enter, leave)?;
    let own = |(tangent, output)| own_gradient(tangent, &Meta::of(output));
    let tangents = tangents.into_iter().zip(&outputs).map(own).collect::<Result<_>>()?;
    Ok((outputs, tangents))
}

/// All outputs, and for each of the first few its derivatives by each input. `count` says how
/// many, given the number of outputs.
pub(crate) fn jacobian(
    function: &Flat<'_>,
    primals: &[Array],
    count: impl Fn(usize) -> usize,
) -> Result<(Vec<Array>, Vec<Array>)> {
    let (outputs, graph) = vjp(function, primals)?;
    let differentiated = &outputs[..count(outputs.len())];
    for dtype in primals.iter().chain(differentiated).map(Array::dtype) {
        ensure!(dtype.is_float(), Type, "a Jacobian is of real floats, not of {dtype}");
    }
    let mut blocks = Vec::new();
    for (position, output) in differentiated.iter().enumerate() {
        let basis =
            crate::identity_with(output.size(), output.dtype()).device(output.device()).run()?;
        let basis = basis.reshape([&[output.size()], output.shape()].concat())?;
        for (rows, input) in
            vmap(&|seed| graph.pull_from(position, seed, true), &[basis])?.iter().zip(primals)
        {
            blocks.push(rows.reshape([output.shape(), input.shape()].concat())?);
        }
    }
    Ok((outputs, blocks))
}
