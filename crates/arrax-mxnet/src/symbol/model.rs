//! A graph with its weights.

use std::{
    collections::HashSet,
    io::Write,
    path::{Path, PathBuf},
};

use arrax::{
    Array, Result,
    io::{self, Format, Named, Replacement},
    jit::Jitted,
};
use arrax_base::{ensure, error};

use super::Symbol;

type Run = Box<dyn Fn(&Vec<Array>) -> Result<Vec<Array>> + Send + Sync>;

/// An exported model, which runs as fused kernels and can be fine-tuned.
///
/// ```
/// use arrax::prelude::*;
/// use arrax_mxnet::symbol::Model;
///
/// # let prefix = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/mxnet/mlp");
/// let model = Model::load(prefix, 0)?; // mlp-symbol.json and mlp-0000.params
/// let (x, labels) = (ones([2, 20], DType::Float32)?, array![3, 3]);
/// let loss = || -> arrax::Result<Array> {
///     negative(log(npx::pick(&model.forward(&x)?, &labels, -1)?)?)?.mean(..)
/// };
///
/// let before = loss()?.item::<f32>()?;
/// model.trainable().try_for_each(|(_, weight)| weight.attach_grad(GradReq::Write))?;
/// for _ in 0..20 {
///     autograd::record(loss)?.backward()?;
///     for (_, weight) in model.trainable() {
///         weight.sub_assign((weight.grad().unwrap() * 0.02)?)?;
///     }
/// }
/// assert!(loss()?.item::<f32>()? < before);
/// # Ok::<(), arrax::Error>(())
/// ```
pub struct Model {
    symbol: Symbol,
    parameters: Named,
    inputs: Vec<String>,
    fused: Jitted<Run, Vec<Array>, Vec<Array>>,
}

impl Model {
    /// Reads `{prefix}-symbol.json` and the weights of an epoch, such as `{prefix}-0000.params`.
    pub fn load(prefix: impl AsRef<Path>, epoch: u32) -> Result<Self> {
        let [graph, weights] = paths(prefix.as_ref(), epoch);
        Self::new(&Symbol::load(graph)?, io::load(weights)?.into_named())
    }

    /// Gives variables the arrays of their names, which may start with `arg:` or `aux:`. The other
    /// variables are the model's inputs, but for [labels](Symbol::without_missing_labels).
    pub fn new(symbol: &Symbol, arrays: Named) -> Result<Self> {
        let untagged = |(name, array): (String, Array)| match name.split_once(':') {
            Some(("arg" | "aux", rest)) => (rest.to_owned(), array),
            _ => (name, array),
        };
        let arrays: Named = arrays.into_iter().map(untagged).collect();
        let symbol = symbol.without_missing_labels(|name| arrays.contains_key(name))?;

        let (mut parameters, mut inputs, mut slots) = (Named::default(), Vec::new(), Vec::new());
        for name in symbol.inputs() {
            slots.push(arrays.get(name).cloned());
            match arrays.get(name) {
                Some(array) => _ = parameters.insert(name.into(), array.clone()),
                None => inputs.push(name.into()),
            }
        }
        let graph = symbol.clone();
        let run = move |inputs: &Vec<Array>| {
            let mut inputs = inputs.iter();
            let fill = |slot: &Option<Array>| slot.as_ref().or_else(|| inputs.next()).cloned();
            graph.run(&slots.iter().filter_map(fill).collect::<Vec<_>>())
        };
        Ok(Self { symbol, parameters, inputs, fused: arrax::jit(Box::new(run)) })
    }

    /// The graph.
    pub fn symbol(&self) -> &Symbol {
        &self.symbol
    }

    /// The names of the arrays that a call takes.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The weights and the states. Writing to them changes the model.
    pub fn parameters(&self) -> &Named {
        &self.parameters
    }

    /// The parameters that a backward pass finds gradients for.
    pub fn trainable(&self) -> impl Iterator<Item = (&str, &Array)> {
        let named = self.symbol.differentiable().into_iter();
        let arrays = named.filter_map(|name| Some((name, self.parameters.get(name)?)));
        arrays.filter(|(_, array)| array.dtype().is_float())
    }

    /// Computes the outputs from the inputs, given by name.
    pub fn run(&self, inputs: &[(&str, &Array)]) -> Result<Vec<Array>> {
        let find = |name: &String| Some(inputs.iter().find(|(own, _)| own == name)?.1.clone());
        let arrays = self.inputs.iter().map(find).collect::<Option<Vec<_>>>();
        let arrays = arrays.filter(|arrays| arrays.len() == inputs.len()).ok_or_else(|| {
            let given: Vec<_> = inputs.iter().map(|(name, _)| name).collect();
            error!(Type, "the model's inputs are {:?}, not {given:?}", self.inputs)
        })?;
        self.fused.call(&arrays)
    }

    /// The first output of a model that has one input.
    pub fn forward(&self, input: &Array) -> Result<Array> {
        ensure!(self.inputs.len() == 1, Type, "the model's inputs are {:?}", self.inputs);
        Ok(self.fused.call(&vec![input.clone()])?.swap_remove(0))
    }

    /// The part that gives [some inner results](Symbol::select). It shares this one's parameters.
    pub fn cut(&self, outputs: &[&str]) -> Result<Self> {
        Self::new(&self.symbol.select(outputs)?, self.parameters.clone())
    }

    /// Writes the two files that [`load`](Self::load) reads, for the graph's own mode of MXNet.
    pub fn save(&self, prefix: impl AsRef<Path>, epoch: u32) -> Result<[PathBuf; 2]> {
        save_model(prefix, epoch, &self.symbol, &self.parameters, self.symbol.is_numpy())
    }
}

/// Writes a graph and its weights under the names that MXNet gives them, and returns those.
///
/// MXNet reads the weights only after `npx.set_np()` if `for_numpy_mode`, and else only without.
/// Neither file is replaced before both are written.
pub fn save_model(
    prefix: impl AsRef<Path>,
    epoch: u32,
    symbol: &Symbol,
    parameters: &Named,
    for_numpy_mode: bool,
) -> Result<[PathBuf; 2]> {
    let states: HashSet<_> = symbol.auxiliary_states().into_iter().collect();
    let tagged = |(name, array): (&String, &Array)| {
        (
            format!("{}:{name}", if states.contains(&name[..]) { "aux" } else { "arg" }),
            array.detach(),
        )
    };
    let arrays: Named = parameters.iter().map(tagged).collect();
    let format = if for_numpy_mode { Format::MxNetNumpy } else { Format::MxNet };

    let [graph, weights] = paths(prefix.as_ref(), epoch);
    let draft = Replacement::new(&graph)?;
    let written = draft.file().write_all(symbol.to_json().as_bytes());
    written.map_err(|fault| arrax::Error::from(fault).in_file(&graph))?;
    io::save_as(&weights, arrays, format)?;
    draft.commit().map(|()| [graph, weights])
}

fn paths(prefix: &Path, epoch: u32) -> [PathBuf; 2] {
    ["-symbol.json".into(), format!("-{epoch:04}.params")].map(|ending| {
        let mut path = prefix.as_os_str().to_owned();
        path.push(ending);
        path.into()
    })
}
