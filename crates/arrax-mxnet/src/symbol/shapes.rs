//! Shape inference: the graph runs on arrays without data, and layers say what weights they need.

use std::collections::{HashMap, hash_map::Entry::Vacant};

use arrax::{Array, Device, Ints, Result, autograd, jit::trace::outside_transforms};
use arrax_base::{Tuple, ensure, error};

use super::{
    Symbol,
    node::{Entry, Node},
    run::{Setting, Step, in_node},
};
use crate::dialect::FLOAT;

type Shape = Vec<usize>;

/// The shapes of a graph's arrays, with `None` for each that does not follow from what was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shapes {
    /// In the order of [`Symbol::inputs`].
    pub inputs: Vec<Option<Shape>>,
    /// In the order of [`Symbol::arguments`].
    pub arguments: Vec<Option<Shape>>,
    /// In the order of [`Symbol::auxiliary_states`].
    pub auxiliary_states: Vec<Option<Shape>>,
    /// In the order of [`Symbol::outputs`].
    pub outputs: Vec<Option<Shape>>,
}

impl Shapes {
    /// Whether every shape is known.
    pub fn is_complete(&self) -> bool {
        self.inputs.iter().chain(&self.outputs).all(Option::is_some)
    }
}

impl Symbol {
    /// Finds what shapes follow from those of some variables, and from the graph's annotations.
    /// Shapes that contradict each other are an error.
    pub fn infer_shapes<'a>(
        &self,
        known: impl IntoIterator<Item = (&'a str, &'a [usize])>,
    ) -> Result<Shapes> {
        outside_transforms(|| autograd::pause(|| self.infer(known.into_iter().collect())))
    }

    fn infer(&self, known: Vec<(&str, &[usize])>) -> Result<Shapes> {
        let _setting = Setting::enter(Device::Meta);
        let mut inference = Inference { symbol: self, values: HashMap::new() };
        let places: HashMap<_, _> =
            self.variables().map(|(at, node)| (&node.name[..], at)).collect();
        for (name, shape) in known {
            let at =
                places.get(name).ok_or_else(|| error!(Value, "the graph has no input `{name}`"))?;
            inference.assume(Entry::of(*at), shape)?;
        }
        for (at, node) in self.variables() {
            let stated = node.attributes.get::<Shape>("__shape__").ok().flatten();
            let is_whole =
                |shape: &Shape| self.is_numpy() || !(shape.is_empty() || shape.contains(&0));
            if let Some(shape) = stated.filter(is_whole) {
                inference.assume(Entry::of(at), &shape)?;
            }
        }
        // The second sweep reaches what lies between a weight and the layer that deduced it.
        inference.sweep()?;
        inference.sweep()?;

        let shape = |entry: &Entry| {
            let is_open = self.step(entry.node).is_some_and(|step| step.is_open);
            inference.values.get(entry).filter(|_| !is_open).map(|array| array.shape().to_vec())
        };
        let of =
            |names: Vec<&str>| names.iter().map(|name| shape(&Entry::of(places[name]))).collect();
        Ok(Shapes {
            inputs: of(self.inputs()),
            arguments: of(self.arguments()),
            auxiliary_states: of(self.auxiliary_states()),
            outputs: self.heads().iter().map(shape).collect(),
        })
    }
}

struct Inference<'a> {
    symbol: &'a Symbol,
    values: HashMap<Entry, Array>,
}

impl Inference<'_> {
    /// Gives a shape to an entry that has none yet.
    fn assume(&mut self, entry: Entry, shape: &[usize]) -> Result<()> {
        let dtype = self.symbol.nodes()[entry.node].dtype().unwrap_or(FLOAT);
        if let Vacant(place) = self.values.entry(entry) {
            place.insert(arrax::empty(shape, dtype)?);
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<()> {
        for (at, node) in self.symbol.nodes().iter().enumerate() {
            let is_due = |_: &&Step| !self.values.contains_key(&Entry::of(at));
            let Some(step) = self.symbol.step(at).filter(is_due) else { continue };
            self.deduce(node, step).map_err(|fault| in_node(node, fault.kind(), &fault))?;
            let inputs = node.inputs.iter().map(|input| self.values.get(input).cloned());
            if let Some(inputs) = inputs.collect() {
                let entries = (0..).map(|output| Entry { node: at, output });
                self.values.extend(entries.zip(self.invoke(node, step, inputs)?));
            }
        }
        Ok(())
    }

    /// A recurrent layer takes time for each step even without data, so it is given only one.
    fn invoke(&self, node: &Node, step: &Step, mut inputs: Vec<Array>) -> Result<Vec<Array>> {
        let ("RNN", Some(&[length @ (2..), _, _])) =
            (step.operator.name, inputs.first().map(Array::shape))
        else {
            return step.invoke(self.symbol, node, inputs);
        };
        inputs[0] = inputs[0].get(arrax::s![..1])?;
        let mut results = step.invoke(self.symbol, node, inputs)?;
        results[0] =
            arrax::empty([&[length], &results[0].shape()[1..]].concat(), results[0].dtype())?;
        Ok(results)
    }

    /// Gives shapes to the inputs of a node that lack them, from the first one that has.
    fn deduce(&mut self, node: &Node, step: &Step) -> Result<()> {
        let is_known = |input: &Entry| self.values.contains_key(input);
        let Some(first) = node.inputs.iter().position(is_known) else { return Ok(()) };
        let data = self.values[&node.inputs[first]].clone();
        let is_symmetric =
            step.operator.name.starts_with("elemwise_") || step.operator.name == "add_n";
        let is_open = self.symbol.step(node.inputs[first].node).is_some_and(|own| own.is_open);
        let layer = Layer { step, data: &data };
        for (at, &input) in node.inputs.iter().enumerate() {
            if self.values.contains_key(&input) {
                continue;
            }
            let shape = match step.roles.get(at).map(|role| role.name) {
                _ if is_symmetric => (!is_open).then(|| data.shape().to_vec()),
                _ if first > 0 => None,
                Some("parameters") => Some(self.deduce_recurrent(input, &layer)?),
                role => layer.shape_of(role.unwrap_or_default())?,
            };
            // A result that is not known has to come from its own inputs, but for the joined weights.
            let can_take =
                self.symbol.step(input.node).is_none() || step.operator.name == "RNN" && at == 1;
            shape.filter(|_| can_take).map_or(Ok(()), |shape| self.assume(input, &shape))?;
        }
        Ok(())
    }

    /// The shape of a recurrent layer's one vector. Gluon joins that from flattened variables.
    fn deduce_recurrent(&mut self, joined: Entry, layer: &Layer<'_>) -> Result<Shape> {
        let (nodes, shapes) = (self.symbol.nodes(), layer.recurrent_weights()?);
        let parts = &nodes[joined.node].inputs;
        for (part, shape) in parts.iter().zip(&shapes).filter(|_| parts.len() == shapes.len()) {
            if let [variable] = nodes[part.node].inputs[..]
                && nodes[variable.node].operator.is_none()
            {
                self.assume(variable, shape)?;
            }
        }
        Ok(vec![shapes.iter().map(|shape| product(shape)).fold(0, usize::saturating_add)])
    }
}

/// A size that is too large is refused when an array is given it.
fn product(extents: &[usize]) -> usize {
    extents.iter().copied().fold(1, usize::saturating_mul)
}

/// An operator, with its first input.
struct Layer<'a> {
    step: &'a Step,
    data: &'a Array,
}

impl Layer<'_> {
    fn count(&self, key: &str) -> Result<usize> {
        self.step
            .attributes
            .get(key)?
            .ok_or_else(|| error!(Value, "the parameter `{key}` is missing"))
    }

    fn or<T: for<'v> arrax::table::FromValue<'v>>(&self, key: &str, default: T) -> Result<T> {
        Ok(self.step.attributes.get(key)?.unwrap_or(default))
    }

    fn extent(&self, axis: isize) -> Result<usize> {
        Ok(self.data.shape()[self.data.axis(axis)?])
    }

    fn shape_of(&self, role: &str) -> Result<Option<Shape>> {
        let (name, shape) = (self.step.operator.name, self.data.shape());
        Ok(Some(match (name, role) {
            ("FullyConnected", "weight") if self.or("flatten", true)? => {
                vec![self.count("num_hidden")?, product(shape.get(1..).unwrap_or_default())]
            }
            ("FullyConnected", "weight") => vec![self.count("num_hidden")?, self.extent(-1)?],
            ("FullyConnected", _) => vec![self.count("num_hidden")?],
            ("Convolution" | "Deconvolution", "weight") => self.filters()?,
            ("Convolution" | "Deconvolution", _) => vec![self.count("num_filter")?],
            ("Embedding", _) => vec![self.count("input_dim")?, self.count("output_dim")?],
            ("BatchNorm" | "_contrib_BatchNormWithReLU", _) => {
                vec![self.extent(self.or("axis", 1)?)?]
            }
            ("LayerNorm", _) => vec![self.extent(self.or("axis", -1)?)?],
            ("GroupNorm", _) => vec![self.or("num_groups", 1)?],
            ("LeakyReLU", _) if shape.len() < 2 => vec![1],
            ("InstanceNorm" | "LeakyReLU", _) => vec![self.extent(1)?],
            ("RNN", "sequence_length") => vec![self.extent(1)?],
            ("RNN", _) => {
                let size = self.count("state_size")?;
                let size = if role == "state" { self.or("projection_size", size)? } else { size };
                vec![
                    self.count("num_layers")?.saturating_mul(self.directions()?),
                    self.extent(1)?,
                    size,
                ]
            }
            ("SoftmaxOutput", _) => {
                let mut shape = shape.to_vec();
                let axis = if self.or("multi_output", false)? { 1 } else { -1 };
                shape.remove(self.data.axis(axis)?);
                shape
            }
            _ if name.ends_with("RegressionOutput") => shape.to_vec(),
            _ => return Ok(None),
        }))
    }

    fn filters(&self) -> Result<Shape> {
        let is_last =
            self.step.attributes.text("layout").is_some_and(|layout| layout.ends_with('C'));
        let (channels, filters) =
            (self.extent(if is_last { -1 } else { 1 })?, self.count("num_filter")?);
        let is_transposed = self.step.operator.name == "Deconvolution";
        let (whole, shared) = if is_transposed { (channels, filters) } else { (filters, channels) };
        let (groups, kernel) =
            (self.or("num_group", 1_usize)?, self.or("kernel", Ints::default())?);
        ensure!(groups > 0, Value, "`num_group` must be positive");
        ensure!(kernel.iter().all(|&extent| extent > 0), Value, "{} is no kernel", Tuple(&kernel));
        let mut shape: Shape =
            [whole].into_iter().chain(kernel.iter().map(|&own| own as usize)).collect();
        shape.insert(if is_last { shape.len() } else { 1 }, shared / groups);
        Ok(shape)
    }

    fn directions(&self) -> Result<usize> {
        Ok(1 + usize::from(self.or("bidirectional", false)?))
    }

    /// The weights of each layer and direction, and then their biases.
    fn recurrent_weights(&self) -> Result<Vec<Shape>> {
        const MAX_LAYERS: usize = 1 << 12;
        let (size, layers, directions) =
            (self.count("state_size")?, self.count("num_layers")?, self.directions()?);
        ensure!(layers <= MAX_LAYERS, Value, "{layers} layers are more than {MAX_LAYERS}");
        let projection = self.step.attributes.get::<usize>("projection_size")?;
        let rows = size.saturating_mul(match self.step.attributes.text("mode") {
            Some("lstm") => 4,
            Some("gru") => 3,
            _ => 1,
        });
        let (width, mut shapes) = (projection.unwrap_or(size), Vec::new());
        for sweep in 0..layers * directions {
            let features =
                if sweep < directions { self.extent(2)? } else { width.saturating_mul(directions) };
            shapes.extend([vec![rows, features], vec![rows, width]]);
            shapes.extend(projection.map(|width| vec![width, size]));
        }
        shapes.extend(std::iter::repeat_n(vec![rows], 2 * layers * directions));
        Ok(shapes)
    }
}
