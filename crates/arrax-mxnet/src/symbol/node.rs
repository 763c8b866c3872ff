//! A graph's nodes, as its file has them.

use std::collections::HashMap;

use arrax::DType;

use crate::Attributes;

/// The dtypes that an annotation can state, in the order of MXNet's codes.
const DTYPES: [DType; 8] = {
    use DType::*;
    [Float32, Float64, Float16, UInt8, Int32, Int8, Int64, Bool]
};

/// One result of a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    pub node: usize,
    pub output: usize,
}

impl Entry {
    /// The first result.
    pub fn of(node: usize) -> Self {
        Self { node, output: 0 }
    }
}

#[derive(Clone, Default)]
pub(super) struct Node {
    pub name: String,
    /// A variable has none.
    pub operator: Option<String>,
    pub attributes: Attributes,
    pub inputs: Vec<Entry>,
}

impl Node {
    pub fn variable(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The same node with each input replaced.
    pub fn reading(&self, replace: impl FnMut(&Entry) -> Entry) -> Self {
        Self { inputs: self.inputs.iter().map(replace).collect(), ..self.clone() }
    }

    /// The node, for messages.
    pub fn describe(&self) -> String {
        format!("node `{:.100}`", self.name)
    }

    /// Whether MXNet's graphs can hold a dtype.
    pub fn supports(dtype: DType) -> bool {
        DTYPES.contains(&dtype)
    }

    pub fn dtype(&self) -> Option<DType> {
        DTYPES.get(self.attributes.get::<usize>("__dtype__").ok()??).copied()
    }

    pub fn with_dtype(mut self, dtype: DType) -> Self {
        self.attributes.remove("__dtype__");
        if let Some(code) = DTYPES.iter().position(|&known| known == dtype) {
            self.attributes.insert("__dtype__", code.to_string());
        }
        self
    }
}

/// The nodes that `heads` depend on, each after its inputs, in the order that MXNet visits them.
pub(super) fn depth_first(nodes: &[Node], heads: &[Entry]) -> Vec<usize> {
    let (mut is_seen, mut order) = (vec![false; nodes.len()], Vec::new());
    let mut path = vec![(None, heads.iter())];
    while let Some((node, inputs)) = path.last_mut() {
        match inputs.find(|input| !is_seen[input.node]) {
            Some(input) => {
                is_seen[input.node] = true;
                path.push((Some(input.node), nodes[input.node].inputs.iter()));
            }
            None => {
                order.extend(*node);
                path.pop();
            }
        }
    }
    order
}

/// Puts nodes in [that order](depth_first), without the unused, and merges variables by name.
pub(super) fn normalize(nodes: Vec<Node>, heads: Vec<Entry>) -> (Vec<Node>, Vec<Entry>) {
    let (mut places, mut kept) = (vec![0; nodes.len()], Vec::new());
    let mut variables = HashMap::new();
    let moved = |entry: &Entry, places: &[usize]| Entry { node: places[entry.node], ..*entry };
    for at in depth_first(&nodes, &heads) {
        places[at] = match nodes[at].operator {
            None => *variables.entry(&nodes[at].name).or_insert(kept.len()),
            Some(_) => kept.len(),
        };
        if places[at] == kept.len() {
            kept.push(nodes[at].reading(|input| moved(input, &places)));
        }
    }
    (kept, heads.iter().map(|head| moved(head, &places)).collect())
}
