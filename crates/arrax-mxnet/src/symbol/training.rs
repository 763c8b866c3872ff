//! What fine-tuning has to know about a graph.

use arrax::Result;

use super::{
    Symbol,
    node::{Entry, Node},
    run::Step,
};
use crate::Attributes;

/// Operators whose results have no gradient, apart from comparisons.
const CONSTANT: [&str; 12] = [
    "BlockGrad",
    "_contrib_arange_like",
    "_npi_argmax",
    "_npi_argmin",
    "_npi_full_like",
    "argmax",
    "argmin",
    "one_hot",
    "ones_like",
    "shape_array",
    "size_array",
    "zeros_like",
];
const COMPARISONS: [&str; 4] = ["equal", "greater", "less", "logical"];
/// Inputs that only choose among the elements of others.
const CHOOSERS: [&str; 6] =
    ["condition", "index", "indices", "length", "sequence_length", "shape_like"];

impl Symbol {
    /// The variables that the outputs have gradients for. That leaves out states, a `gamma` that
    /// `fix_gamma` ignores, and whatever is read only through the likes of `BlockGrad`.
    pub fn differentiable(&self) -> Vec<&str> {
        let mut is_reached = vec![false; self.nodes().len()];
        self.heads().iter().for_each(|head| is_reached[head.node] = true);
        for (at, node) in self.nodes().iter().enumerate().rev() {
            let Some(step) = self.step(at).filter(|_| is_reached[at]) else { continue };
            for (position, input) in node.inputs.iter().enumerate() {
                is_reached[input.node] |= step.has_gradient(position);
            }
        }
        self.variable_names(|at| is_reached[at])
    }

    /// The graph with a plain prediction in place of each output layer, such as `SoftmaxOutput`,
    /// whose label is a variable that `is_given` does not accept. It has an ordinary gradient.
    pub fn without_missing_labels(&self, is_given: impl Fn(&str) -> bool) -> Result<Self> {
        let mut nodes = self.nodes().to_vec();
        for (at, node) in nodes.iter_mut().enumerate() {
            let (Some(step), &[data, label]) = (self.step(at), &node.inputs[..]) else { continue };
            if self.step(label.node).is_none()
                && !is_given(&self.nodes()[label.node].name)
                && let Some(prediction) = step.prediction(&node.name, data)?
            {
                *node = prediction;
            }
        }
        Self::assemble(nodes, self.heads().to_vec(), self.is_numpy())
    }
}

impl Step {
    fn has_gradient(&self, position: usize) -> bool {
        let name = self.operator.name;
        let Some(role) = self.roles.get(position) else { return true };
        let is_ignored = match role.name {
            "gamma" if name.contains("BatchNorm") => {
                self.attributes.get("fix_gamma").ok().flatten().unwrap_or(true)
            }
            "rhs" => name.ends_with("_like"),
            "data" => name == "Embedding",
            other => CHOOSERS.contains(&other),
        };
        let is_constant =
            CONSTANT.contains(&name) || COMPARISONS.iter().any(|word| name.contains(word));
        !(role.is_auxiliary || is_ignored || is_constant)
    }

    fn prediction(&self, name: &str, data: Entry) -> Result<Option<Node>> {
        let is_set = |key| self.attributes.get(key).map(|flag| flag == Some(true));
        let (operator, attributes) = match self.operator.name {
            "SoftmaxOutput" if is_set("multi_output")? => ("softmax", [("axis", "1")].into()),
            "SoftmaxOutput" if is_set("preserve_shape")? => ("softmax", Attributes::default()),
            "SoftmaxOutput" => ("SoftmaxActivation", Attributes::default()),
            "LogisticRegressionOutput" => ("sigmoid", Attributes::default()),
            "LinearRegressionOutput" | "MAERegressionOutput" => ("_copy", Attributes::default()),
            _ => return Ok(None),
        };
        Ok(Some(Node {
            name: name.into(),
            operator: Some(operator.into()),
            attributes,
            inputs: vec![data],
        }))
    }
}
