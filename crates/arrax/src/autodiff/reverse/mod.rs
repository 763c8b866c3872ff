//! Reverse mode: operations are recorded as a graph, which gradients then flow back through.

mod backward;
mod cotangent;
mod graph;
mod rule;

use smallvec::SmallVec;

pub(crate) use self::{
    backward::Pass,
    graph::{Edge, Source, Step},
    rule::{Backward, Gradient, Gradients, Pullback},
};
use super::{cell::Value, level::Level, saved::Saved};
use crate::{
    Array, Result,
    array::Meta,
    bail,
    dispatch::{self, Operation, Outputs, Write},
    jit::recorder,
};

pub(crate) fn record(
    level: &Level,
    primitive: &dyn Operation,
    inputs: &[&Array],
) -> Result<Outputs<Array>> {
    let edges: SmallVec<[_; 2]> = inputs.iter().map(|input| Edge::of(input, level)).collect();
    let outputs = dispatch::apply(primitive, inputs)?;
    let has_integers = edges.iter().any(is_of_integers);
    let is_followed = |output: &Array| has_integers || output.dtype().is_inexact();
    if outputs.iter().any(is_followed) {
        let wanted: SmallVec<[_; 4]> = edges.iter().map(Option::is_some).collect();
        let mut rule = primitive.reverse_rule(&wanted);
        if has_integers && !rule.takes_integers {
            rule = Pullback::joint(|_| {
                bail!(Type, "the gradient reaches an operator that has none for integers")
            });
        }
        let call = rule.record(inputs, &outputs)?;
        let frames = outputs.iter().map(Meta::of).collect();
        let sources = Source::new_node(Step::Call { edges, call }, frames);
        for (output, source) in outputs.iter().zip(sources) {
            if is_followed(output) {
                output.cell().set(level, Some(Value::Source(source)));
            }
        }
    }
    Ok(outputs)
}

/// Integers are followed only if they come from a variable that holds integers itself.
fn is_of_integers(edge: &Option<Edge>) -> bool {
    edge.as_ref().is_some_and(|edge| !edge.meta().dtype.is_inexact())
}

/// Records a write as a new value of the target's owner.
pub(crate) fn record_write(
    level: &Level,
    write: &Write,
    target: &Array,
    inputs: &[&Array],
) -> Result<()> {
    let has_integers = || [target, inputs[0]].iter().any(|x| is_of_integers(&Edge::of(x, level)));
    if !target.dtype().is_inexact() && !has_integers() {
        return write.apply(target, inputs);
    }
    let owner = target.owner();
    let (frame, region) = (Meta::of(owner), Meta::of(target));
    let replaces_all =
        matches!(write, Write::Assign) && owner.size() > 0 && cotangent::covers(&region, &frame);
    let edges = [Edge::of(inputs[0], level), Edge::of(owner, level).filter(|_| !replaces_all)];
    let indices = inputs[1..].iter().map(|index| Saved::new(index)).collect::<Result<_>>()?;
    write.apply(target, inputs)?;

    let is_constant = edges.iter().all(Option::is_none) && owner.cell().variable().is_none();
    let step = Step::Write { edges, write: write.clone(), region, indices };
    let source = Source::new_node(step, [frame].into()).next().filter(|_| !is_constant);
    recorder::protect(owner);
    owner.cell().set(level, source.map(Value::Source));
    Ok(())
}
