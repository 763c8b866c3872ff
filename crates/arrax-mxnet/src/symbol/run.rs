//! Finds each node's operator, and runs the graph.

use std::collections::{BTreeSet, HashMap, HashSet};

use arrax::{Array, Device, Error, ErrorKind, Result};
use arrax_base::{Tuple, ensure};

use super::{
    Symbol,
    node::{Entry, Node},
};
use crate::{
    Attributes, dialect,
    operators::{self, Input, MAX_RESULTS, Operator},
};

/// The most bytes in the names of all results, each of which repeats its node's.
const MAX_NAME_BYTES: usize = 1 << 26;

/// Operators that treat each member of a batch by itself, apart from arithmetic.
const BY_MEMBER: [&str; 10] = [
    "Activation",
    "BlockGrad",
    "Convolution",
    "Dropout",
    "FullyConnected",
    "SliceChannel",
    "_copy",
    "identity",
    "ones_like",
    "zeros_like",
];

/// How a node is computed.
pub(super) struct Step {
    pub operator: &'static Operator,
    pub attributes: Attributes,
    /// What the operator calls its inputs.
    pub roles: Vec<Input>,
    pub output_count: usize,
    /// Whether its results lack a batch size. The first state of a recurrent layer is saved so, for
    /// MXNet to infer backwards. Here it has one member, and broadcasts when it meets the others.
    pub is_open: bool,
    /// The entries that no later node reads.
    spent: Vec<Entry>,
}

pub(super) fn plan(nodes: &[Node], heads: &[Entry], is_numpy: bool) -> Result<Vec<Option<Step>>> {
    let find = |name: &str| operators::find(name).filter(|operator| !operator.is_native);
    let names = nodes.iter().filter_map(|node| node.operator.as_deref());
    let unknown: BTreeSet<_> = names.filter(|name| find(name).is_none()).collect();
    ensure!(
        unknown.is_empty(),
        Value,
        "the graph has operators that are not supported: {}",
        unknown.iter().map(|name| format!("{name:.100}")).collect::<Vec<_>>().join(", ")
    );

    let (mut steps, mut results, mut name_bytes) = (Vec::new(), 0_usize, 0);
    for node in nodes {
        let bind = |operator| Step::new(node, operator, &steps, is_numpy);
        let step = node.operator.as_deref().and_then(find).map(bind).transpose();
        let step = step.map_err(|fault| in_node(node, ErrorKind::Value, &fault))?;
        let count = step.as_ref().map_or(1, |step| step.output_count);
        results = results.saturating_add(count);
        ensure!(results <= MAX_RESULTS, Value, "the graph has more than {MAX_RESULTS} results");
        name_bytes += count * node.name.len();
        ensure!(
            name_bytes <= MAX_NAME_BYTES,
            Value,
            "the results' names have more than {MAX_NAME_BYTES} bytes"
        );
        steps.push(step);
    }
    for entry in nodes.iter().flat_map(|node| &node.inputs).chain(heads) {
        let count = steps[entry.node].as_ref().map_or(1, |step| step.output_count);
        let (node, output) = (&nodes[entry.node], entry.output);
        ensure!(output < count, Value, "{} has no output {output}, of {count}", node.describe());
    }

    let mut is_needed: HashSet<_> = heads.iter().copied().collect();
    for (at, step) in steps.iter_mut().enumerate().rev() {
        let Some(step) = step else { continue };
        let outputs = (0..step.output_count).map(|output| Entry { node: at, output });
        let touched = outputs.chain(nodes[at].inputs.iter().copied());
        step.spent = touched.filter(|&entry| is_needed.insert(entry)).collect();
    }
    Ok(steps)
}

pub(super) fn in_node(node: &Node, kind: ErrorKind, fault: &Error) -> Error {
    if arrax::Interruption::is_cause_of(fault) {
        return fault.clone();
    }
    Error::new(kind, format_args!("{}: {fault}", node.describe()))
}

impl Step {
    fn new(
        node: &Node,
        operator: &'static Operator,
        earlier: &[Option<Self>],
        is_numpy: bool,
    ) -> Result<Self> {
        let mut attributes = node.attributes.clone();
        // New arrays go where the inputs are, whatever device the graph was built on.
        attributes.remove("ctx");
        // A weight's own gradient buffer says how it is stored.
        attributes.remove("sparse_grad");
        let (roles, name) = (operator.inputs_for(&attributes)?, operator.name);
        let (fixed, given) =
            (roles.iter().filter(|role| !role.is_variadic).count(), node.inputs.len());
        ensure!(
            if fixed < roles.len() { given > fixed } else { given == fixed },
            Value,
            "{name} takes the inputs {:?}, but it is given {given}",
            roles.iter().map(|role| role.name).collect::<Vec<_>>()
        );
        let stated = attributes.get::<usize>("num_args")?.filter(|_| name != "UpSampling");
        let stated = stated.unwrap_or(given);
        ensure!(stated == given, Value, "{name} is given {given} inputs, but states {stated}");

        let is_open = |input: &Entry| earlier[input.node].as_ref().is_some_and(|step| step.is_open);
        let is_open = if given == 0 {
            close_shape(&mut attributes, if is_numpy { -1 } else { 0 })
        } else if name.starts_with("elemwise_") || matches!(name, "RNN" | "where") {
            node.inputs.iter().all(is_open)
        } else {
            let is_open = node.inputs.iter().any(is_open);
            let is_by_member = BY_MEMBER.contains(&name) || name.ends_with("_scalar");
            ensure!(
                !is_open || is_by_member,
                Value,
                "the shape of an input to {name} is not known"
            );
            is_open
        };
        let output_count = operator.output_count(&attributes)?;
        Ok(Self { operator, attributes, roles, output_count, is_open, spent: Vec::new() })
    }

    pub fn invoke(
        &self,
        symbol: &Symbol,
        node: &Node,
        mut inputs: Vec<Array>,
    ) -> Result<Vec<Array>> {
        let mut invoke = || {
            let is_open =
                |at: &usize| symbol.step(node.inputs[*at].node).is_some_and(|own| own.is_open);
            let is_batched = matches!(self.operator.name, "RNN" | "where");
            for at in (1..inputs.len()).filter(|_| is_batched).filter(is_open) {
                let axis = usize::from(self.operator.name == "RNN");
                inputs[at] = arrax::npx::broadcast_like(&inputs[at], &inputs[0], axis, axis)?;
            }
            let results = self.operator.invoke(&inputs, &self.attributes)?;
            let (made, due) = (results.len(), self.output_count);
            ensure!(made == due, Value, "there are {made} results, not {due}");
            Ok(results)
        };
        invoke().map_err(|fault: Error| in_node(node, fault.kind(), &fault))
    }
}

/// Puts 1 for each `unknown` extent of a new array, and says whether there was any.
fn close_shape(attributes: &mut Attributes, unknown: isize) -> bool {
    let shape = attributes.get::<Vec<isize>>("shape").ok().flatten();
    let Some(shape) = shape.filter(|shape| shape.contains(&unknown)) else { return false };
    let closed: Vec<_> =
        shape.iter().map(|&extent| if extent == unknown { 1 } else { extent }).collect();
    attributes.insert("shape", Tuple(&closed).to_string());
    true
}

/// What a graph runs under: a device for its new arrays, and classic operators' own shapes.
pub(super) struct Setting {
    numpy_shape: Option<bool>,
    _device: arrax::DeviceScope,
}

impl Setting {
    pub fn enter(device: Device) -> Self {
        Self { numpy_shape: dialect::set_numpy_shape_here(Some(false)), _device: device.enter() }
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        dialect::set_numpy_shape_here(self.numpy_shape);
    }
}

impl Symbol {
    /// Computes the outputs from an array for each of the [inputs](Self::inputs).
    ///
    /// It is recorded, traced or transformed as any code is, and in training mode it updates the
    /// auxiliary states. Each intermediate result is dropped after its last use. No output shares
    /// memory with an input.
    pub fn run(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        let variables = self.variables().map(|(at, _)| Entry::of(at));
        let (count, given) = (self.variables().count(), inputs.len());
        ensure!(count == given, Type, "the graph has {count} inputs, but is given {given} arrays");
        let mut values: HashMap<_, _> = variables.zip(inputs.iter().cloned()).collect();

        // What shares memory with an input. To compare each output with each input would be quadratic.
        let mut borrowed: HashSet<_> = values.keys().copied().collect();

        let _setting = Setting::enter(inputs.first().map(Array::device).unwrap_or_default());
        for (at, node) in self.nodes().iter().enumerate() {
            let Some(step) = self.step(at) else { continue };
            let arguments = node.inputs.iter().map(|input| values[input].clone()).collect();
            for (output, result) in step.invoke(self, node, arguments)?.into_iter().enumerate() {
                let entry = Entry { node: at, output };
                let lenders = node.inputs.iter().filter(|input| borrowed.contains(input));
                if dialect::shares_memory(&result, lenders.map(|input| &values[input]))? {
                    borrowed.insert(entry);
                }
                values.insert(entry, result);
            }
            step.spent.iter().for_each(|entry| _ = values.remove(entry));
        }
        let output = |head: &Entry| {
            let is_open = self.step(head.node).is_some_and(|step| step.is_open);
            ensure!(!is_open, Value, "the batch size of `{}` is not known", self.name_of(*head));
            let value = &values[head];
            if borrowed.contains(head) || !value.is_writable() {
                value.copy()
            } else {
                Ok(value.clone())
            }
        };
        self.heads().iter().map(output).collect()
    }
}
