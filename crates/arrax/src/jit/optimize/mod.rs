//! Rewrites a graph to do the same with less work and less traffic to memory.

mod group;
mod inline;
mod integers;
mod pieces;
mod prune;
mod region;
mod remap;
mod sequence;
mod substitute;

pub(super) use self::sequence::on_host as host_sequences;
use super::step::Graph;

pub(super) fn all(graph: &mut Graph) {
    prune::dead_steps(graph);
    prune::repeated_steps(graph);
    inline::producers(graph);
    prune::dead_steps(graph);
    pieces::inline(graph);
    integers::cheapen(graph);
    group::by_rows(graph);
    sequence::on_gpus(graph);
}

/// Appends an item, and gives its position.
fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
