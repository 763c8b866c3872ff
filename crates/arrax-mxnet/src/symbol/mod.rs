//! Symbol graphs: the `-symbol.json` files that hold MXNet's exported models.
//!
//! A [`Symbol`] is a graph alone, a [`Model`] is one with its weights, and [`export`] makes both
//! from a traced function.

mod export;
mod json;
mod model;
mod node;
mod run;
mod shapes;
mod training;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use arrax::{DType, Result};
use arrax_base::{ensure, error};

pub use self::{
    export::{Exported, export},
    model::{Model, save_model},
    shapes::Shapes,
};
use self::{
    node::{Entry, Node},
    run::Step,
};

/// A graph of operators, with some of their results as its outputs. Clones share the graph.
///
/// ```
/// use arrax::array;
/// use arrax_mxnet::symbol::Symbol;
///
/// let symbol = Symbol::from_json(
///     r#"{"heads": [[2, 0]], "nodes": [
///         {"op": "null", "name": "data", "inputs": []},
///         {"op": "null", "name": "weight", "inputs": []},
///         {"op": "FullyConnected", "name": "dense", "inputs": [[0, 0], [1, 0]],
///          "attrs": {"num_hidden": "1", "no_bias": "True"}}
///     ]}"#,
/// )?;
/// assert_eq!(symbol.outputs(), ["dense_output"]);
/// assert_eq!(symbol.infer_shapes([("data", &[8, 2][..])])?.inputs[1], Some(vec![1, 2]));
/// assert_eq!(symbol.run(&[array![[1.0, 2.0]], array![[3.0, 4.0]]])?, [array![[11.0]]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[derive(Clone)]
pub struct Symbol(Arc<Graph>);

struct Graph {
    /// Those that the heads depend on, depth first, with one variable for each name.
    nodes: Vec<Node>,
    /// For each node that is not a variable.
    steps: Vec<Option<Step>>,
    heads: Vec<Entry>,
    /// Whether it was saved in NumPy mode, where an unknown extent is -1 and not 0.
    is_numpy: bool,
}

impl Symbol {
    /// Checks nodes that have no cycle, and whose inputs are among them.
    fn assemble(nodes: Vec<Node>, heads: Vec<Entry>, is_numpy: bool) -> Result<Self> {
        ensure!(!heads.is_empty(), Value, "the graph has no outputs");
        let (nodes, heads) = node::normalize(nodes, heads);
        let steps = run::plan(&nodes, &heads, is_numpy)?;
        Ok(Self(Arc::new(Graph { nodes, steps, heads, is_numpy })))
    }

    /// The outputs of several symbols as one. Variables of the same name are the same.
    pub fn group(symbols: &[Self]) -> Result<Self> {
        let is_numpy = symbols.first().is_some_and(Self::is_numpy);
        let are_alike = symbols.iter().all(|symbol| symbol.is_numpy() == is_numpy);
        ensure!(are_alike, Value, "graphs from MXNet's two modes cannot be grouped");
        let (mut nodes, mut heads) = (Vec::new(), Vec::new());
        for symbol in symbols {
            let start = nodes.len();
            let moved = |entry: &Entry| Entry { node: start + entry.node, ..*entry };
            nodes.extend(symbol.nodes().iter().map(|node| node.reading(moved)));
            heads.extend(symbol.heads().iter().map(moved));
        }
        Self::assemble(nodes, heads, is_numpy)
    }

    /// Whether MXNet saved it after `npx.set_np()`.
    pub fn is_numpy(&self) -> bool {
        self.0.is_numpy
    }

    /// The names of all variables, depth first from the outputs: what [`run`](Self::run) takes.
    pub fn inputs(&self) -> Vec<&str> {
        self.variable_names(|_| true)
    }

    /// The variables that no operator changes: data, labels and weights.
    pub fn arguments(&self) -> Vec<&str> {
        let states = self.state_nodes();
        self.variable_names(|at| !states.contains(&at))
    }

    /// The variables that operators change in training, such as the statistics of `BatchNorm`.
    pub fn auxiliary_states(&self) -> Vec<&str> {
        let states = self.state_nodes();
        self.variable_names(|at| states.contains(&at))
    }

    /// The dtype that the graph states for each of its [inputs](Self::inputs), where it does.
    pub fn input_dtypes(&self) -> Vec<Option<DType>> {
        self.variables().map(|(_, node)| node.dtype()).collect()
    }

    /// The names of the outputs: a variable's own, or one such as `dense0_output`.
    pub fn outputs(&self) -> Vec<String> {
        self.heads().iter().map(|&head| self.name_of(head)).collect()
    }

    /// The same graph with every variable and every result as an output.
    pub fn internals(&self) -> Result<Self> {
        self.with_heads(self.entries().collect())
    }

    /// The part of the graph that gives the output at this position.
    pub fn output(&self, position: usize) -> Result<Self> {
        let count = self.heads().len();
        let head = self.heads().get(position);
        let head = head.ok_or_else(|| error!(Index, "there is no output {position} of {count}"))?;
        self.with_heads(vec![*head])
    }

    /// The part of the graph that gives the [internals](Self::internals) with these names. A
    /// node's own name stands for its first result.
    pub fn select(&self, names: &[&str]) -> Result<Self> {
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        self.entries().for_each(|entry| known.entry(self.name_of(entry)).or_default().push(entry));
        let find = |&name: &&str| {
            let spellings = ["", "_output", "_output0"].map(|suffix| format!("{name}{suffix}"));
            match spellings.iter().find_map(|name| known.get(name)).map(Vec::as_slice) {
                Some([entry]) => Ok(*entry),
                Some(all) => Err(error!(Value, "{} results are named {name:?}", all.len())),
                None => {
                    let results = self.entries().filter(|entry| self.step(entry.node).is_some());
                    let last: Vec<_> = results.rev().take(5).map(|own| self.name_of(own)).collect();
                    Err(error!(
                        Value,
                        "no result is named {name:?}; from the last, they are {last:?}"
                    ))
                }
            }
        };
        self.with_heads(names.iter().map(find).collect::<Result<_>>()?)
    }

    fn with_heads(&self, heads: Vec<Entry>) -> Result<Self> {
        Self::assemble(self.nodes().to_vec(), heads, self.is_numpy())
    }

    fn nodes(&self) -> &[Node] {
        &self.0.nodes
    }

    fn heads(&self) -> &[Entry] {
        &self.0.heads
    }

    fn step(&self, node: usize) -> Option<&Step> {
        self.0.steps[node].as_ref()
    }

    fn output_count(&self, node: usize) -> usize {
        self.step(node).map_or(1, |step| step.output_count)
    }

    fn entries(&self) -> impl DoubleEndedIterator<Item = Entry> {
        let of_node = |node| (0..self.output_count(node)).map(move |output| Entry { node, output });
        (0..self.nodes().len()).flat_map(of_node)
    }

    fn name_of(&self, Entry { node, output }: Entry) -> String {
        let name = &self.nodes()[node].name;
        match (self.step(node).map(|step| step.operator.name), self.output_count(node)) {
            (None, _) => name.clone(),
            (Some("RNN"), _) => format!("{name}_{}", ["output", "state", "state_cell"][output]),
            (Some("BatchNorm"), _) => format!("{name}_{}", ["output", "mean", "var"][output]),
            (_, 1) => format!("{name}_output"),
            _ => format!("{name}_output{output}"),
        }
    }

    fn variables(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes().iter().enumerate().filter(|(_, node)| node.operator.is_none())
    }

    fn variable_names(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<&str> {
        self.variables().filter(|&(at, _)| is_wanted(at)).map(|(_, node)| &node.name[..]).collect()
    }

    fn state_nodes(&self) -> HashSet<usize> {
        let states = |(node, step): (&'_ Node, &'_ Option<Step>)| {
            let roles = step.iter().flat_map(|step| &step.roles);
            let states = node.inputs.iter().zip(roles).filter(|(_, role)| role.is_auxiliary);
            states.map(|(input, _)| input.node).collect::<Vec<_>>()
        };
        self.nodes().iter().zip(&self.0.steps).flat_map(states).collect()
    }
}

impl std::fmt::Debug for Symbol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<Symbol {}>", self.outputs().join(", "))
    }
}
