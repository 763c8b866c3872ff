//! What a primitive's reverse-mode rule is given, and what it gives back.

use smallvec::SmallVec;

use super::{Edge, Source, graph::Node};
use crate::{
    Array, Result,
    array::Meta,
    autodiff::{level::Level, saved::Saved},
    error,
    ops::index::Picks,
};

/// The gradient for one input. It is summed over broadcast axes and cast to the input's dtype.
pub(crate) enum Gradient {
    Zero,
    Dense(Array),
    /// Values to add at some indices, which costs no more than the values do.
    Scattered {
        picks: Picks,
        values: Array,
        indices: Vec<Array>,
    },
}

impl From<Array> for Gradient {
    fn from(array: Array) -> Self {
        Self::Dense(array)
    }
}

/// A gradient for each input, in order. Those left off the end are zero.
pub(crate) type Gradients = SmallVec<[Gradient; 2]>;

type Rule = dyn Fn(&Backward<'_>) -> Result<Gradients> + Send + Sync;

/// A reverse-mode rule, with the inputs and outputs that must be saved for it.
pub(crate) struct Pullback {
    rule: Box<Rule>,
    inputs: SmallVec<[usize; 4]>,
    /// The first output that is saved, with all after it.
    outputs: Option<usize>,
    /// Whether it holds for inputs that come from a variable of integers.
    pub(super) takes_integers: bool,
}

impl Pullback {
    /// A rule that finds all gradients at once, to share work between them.
    pub fn joint(
        rule: impl Fn(&Backward<'_>) -> Result<Gradients> + Send + Sync + 'static,
    ) -> Self {
        Self { rule: Box::new(rule), inputs: SmallVec::new(), outputs: None, takes_integers: false }
    }

    /// A rule that is called with the position of each input whose gradient is wanted.
    pub fn each<G: Into<Gradient>>(
        rule: impl Fn(&Backward<'_>, usize) -> Result<G> + Send + Sync + 'static,
    ) -> Self {
        Self::joint(move |back| {
            let gradient = |input| match back.wants(input) {
                true => rule(back, input).map(Into::into),
                false => Ok(Gradient::Zero),
            };
            (0..back.wanted.len()).map(gradient).collect()
        })
    }

    /// The rule of a primitive whose outputs do not vary smoothly with its inputs.
    pub fn zero() -> Self {
        Self::joint(|_| Ok(Gradients::new())).taking_integers()
    }

    /// Says that the rule holds for integers too.
    pub fn taking_integers(self) -> Self {
        Self { takes_integers: true, ..self }
    }

    /// Saves these inputs for [`Backward::input`].
    pub fn reading(mut self, inputs: impl IntoIterator<Item = usize>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    /// Saves the outputs for [`Backward::output`], if `is_needed`.
    pub fn reading_outputs(self, is_needed: bool) -> Self {
        if is_needed { self.reading_outputs_from(0) } else { self }
    }

    /// Saves the outputs from this one on.
    pub fn reading_outputs_from(self, first: usize) -> Self {
        Self { outputs: Some(first), ..self }
    }

    pub(super) fn record(self, inputs: &[&Array], outputs: &[Array]) -> Result<Call> {
        let save = |(at, input)| self.inputs.contains(&at).then(|| Saved::new(input)).transpose();
        let count = self.inputs.iter().max().map_or(0, |last| last + 1);
        let inputs =
            inputs.iter().copied().take(count).enumerate().map(save).collect::<Result<_>>()?;
        let first_output = self.outputs.unwrap_or(outputs.len());
        let outputs = outputs[first_output..].iter().map(Saved::new).collect::<Result<_>>()?;
        Ok(Call { rule: self.rule, inputs, first_output, outputs })
    }
}

/// A rule with the values that were saved for it.
pub(crate) struct Call {
    pub(super) rule: Box<Rule>,
    inputs: Vec<Option<Saved>>,
    first_output: usize,
    outputs: Vec<Saved>,
}

/// A recorded call that gradients have reached.
pub(crate) struct Backward<'a> {
    pub(super) node: &'a std::sync::Arc<Node>,
    pub(super) call: &'a Call,
    pub(super) edges: &'a [Option<Edge>],
    pub(super) wanted: &'a [bool],
    pub(super) grads: &'a [Option<Array>],
    /// The graph's own level, if this pass is being recorded there too.
    pub(super) level: Option<&'a Level>,
}

impl Backward<'_> {
    /// The gradient of a primitive's only output.
    pub fn grad(&self) -> &Array {
        self.grads[0].as_ref().expect("a rule runs only once a gradient has reached it")
    }

    /// The gradient of one of several outputs, if any has reached it.
    pub fn grad_of(&self, output: usize) -> Option<&Array> {
        self.grads.get(output)?.as_ref()
    }

    /// A new array with the gradient of each output, which is zero where none has arrived.
    pub fn own_grads(&self) -> Result<Vec<Array>> {
        let zeros =
            |frame: &Meta| Array::zeroed(Meta::new(frame.shape(), frame.dtype, frame.device)?);
        self.grads
            .iter()
            .zip(&self.node.frames)
            .map(|(grad, frame)| grad.as_ref().map_or_else(|| zeros(frame), Array::copy))
            .collect()
    }

    /// Whether the gradient of an input is wanted.
    pub fn wants(&self, input: usize) -> bool {
        self.wanted[input]
    }

    /// The number of inputs and of outputs.
    pub fn arity(&self) -> (usize, usize) {
        (self.edges.len(), self.grads.len())
    }

    /// The layout and dtype of an input whose gradient is wanted.
    pub fn meta(&self, input: usize) -> &Meta {
        self.edges[input].as_ref().expect("a wanted input has an edge").meta()
    }

    /// An input as it was when the call ran.
    pub fn input(&self, input: usize) -> Result<Array> {
        let saved = self.call.inputs.get(input).and_then(Option::as_ref);
        let saved = saved.ok_or_else(|| error!(Runtime, "input {input} was not saved"))?;
        saved.restore(self.level.zip(self.edges[input].as_ref()))
    }

    /// An output as it was when the call ran.
    pub fn output(&self, output: usize) -> Result<Array> {
        let saved =
            output.checked_sub(self.call.first_output).and_then(|at| self.call.outputs.get(at));
        let saved = saved.ok_or_else(|| error!(Runtime, "output {output} was not saved"))?;
        let edge = Edge::from(Source { node: self.node.clone(), output });
        saved.restore(
            self.level.filter(|_| edge.meta().dtype.is_inexact()).map(|level| (level, &edge)),
        )
    }
}
