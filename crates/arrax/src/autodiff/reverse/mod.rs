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
    if outputs.iter().any(|output| output.dtype().is_inexact()) {
        let wanted: SmallVec<[_; 4]> = edges.iter().map(Option::is_some).collect();
        let call = primitive.reverse_rule(&wanted).record(inputs, &outputs)?;
        let frames = outputs.iter().map(Meta::of).collect();
        let sources = Source::new_node(Step::Call { edges, call }, frames);
        for (output, source) in outputs.iter().zip(sources) {
            if output.dtype().is_inexact() {
                output.cell().set(level, Some(Value::Source(source)));
            }
        }
    }
    Ok(outputs)
}

/// Records a write as a new value of the target's owner.
pub(crate) fn record_write(
    level: &Level,
    write: &Write,
    target: &Array,
    inputs: &[&Array],
) -> Result<()> {
    if !target.dtype().is_inexact() {
        return write.apply(target, inputs);
    }
    let owner = target.owner();
    let (frame, region) = (Meta::of(owner), Meta::of(target));
    let replaces_all = matches!(write, Write::Assign) && cotangent::covers(&region, &frame);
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
