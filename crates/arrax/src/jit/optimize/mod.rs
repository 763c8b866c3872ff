//! Rewrites a graph to do the same with less work and less traffic to memory.

mod group;
mod inline;
mod prune;
mod remap;
mod sequence;

use super::step::Graph;

pub(super) fn all(graph: &mut Graph) {
    prune::dead_steps(graph);
    prune::repeated_steps(graph);
    inline::producers(graph);
    prune::dead_steps(graph);
    group::by_rows(graph);
    sequence::on_gpus(graph);
}

/// Appends an item, and gives its position.
fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
