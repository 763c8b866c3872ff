//! Operations that are composed of others, but whose gradient has a shorter way.

use super::{Operation, Outputs};
use crate::{
    Array, Result,
    autodiff::{Backward, Batch, Gradient, Gradients, Pullback, Tangents, level},
    transform::{derivative, vmap::vmap},
};

/// A composition that a recording sees as one step, and so keeps none of its intermediate values.
///
/// Only the first derivative in reverse mode is stated. All others go through the composition, so
/// a device needs no kernel for it, though [`Self::compute`] may use one where it is not followed.
pub(crate) trait Composite: Clone + Send + Sync + 'static {
    /// The first of the outputs that [`Self::gradients`] reads.
    const FIRST_SAVED: usize;

    /// New arrays: the results, and then whatever else the gradient needs.
    fn compute(&self, inputs: &[Array]) -> Result<Vec<Array>>;

    /// A gradient for each input that is wanted. It may have the input's broadcast shape.
    fn gradients(&self, call: &Pulled) -> Result<Vec<Option<Array>>>;

    /// The outputs for inputs that each have a leading batch axis.
    fn batch(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        vmap(&|members| self.compute(members), inputs)
    }

    /// Runs it through every level that has a stake in the inputs.
    fn apply(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        let inputs: Vec<_> = inputs.iter().collect();
        super::apply(&Composed(self.clone()), &inputs).map(Outputs::into_vec)
    }
}

/// A recorded call of a [`Composite`] that gradients have reached.
pub(crate) struct Pulled {
    pub inputs: Vec<Array>,
    /// The outputs from [`Composite::FIRST_SAVED`] on.
    pub saved: Vec<Array>,
    /// The gradient of each output, where one has arrived.
    pub grads: Vec<Option<Array>>,
    pub wanted: Vec<bool>,
}

impl Pulled {
    /// An output's gradient, which is a broadcast zero if none has arrived.
    pub fn grad(&self, output: usize, like: &Array) -> Result<Array> {
        match &self.grads[output] {
            Some(grad) => Ok(grad.clone()),
            None => Array::from_scalar(0.into(), like.dtype(), like.device())?.expand(like.shape()),
        }
    }

    /// What `find` gives, if the gradient of this input is wanted.
    pub fn if_wanted(
        &self,
        input: usize,
        find: impl FnOnce() -> Result<Array>,
    ) -> Result<Option<Array>> {
        self.wanted[input].then(find).transpose()
    }
}

struct Composed<C>(C);

impl<C: Composite> Operation for Composed<C> {
    fn evaluate(&self, inputs: &[&Array]) -> Result<Outputs<Array>> {
        // Levels attach their values to owners, and an output may be a view of a new array.
        Ok(self.0.compute(&owned(inputs))?.iter().map(Array::untracked).collect())
    }

    fn reverse_rule(&self, wanted: &[bool]) -> Pullback {
        let composite = self.0.clone();
        Pullback::joint(move |back| pull(&composite, back))
            .reading(0..wanted.len())
            .reading_outputs_from(C::FIRST_SAVED)
    }

    fn forward_rule(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let (inputs, varies) = (owned(call.inputs), |at: usize| call.tangents[at].is_some());
        let (primals, function) = restricted(&self.0, &inputs, &varies);
        let tangents: Vec<_> = call.tangents.iter().flatten().cloned().collect();
        Ok(derivative::jvp(&function, &primals, &tangents)?.1.into_iter().map(Some).collect())
    }

    fn batch_rule(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let inputs = (0..batch.inputs.len()).map(|input| batch.full(input));
        self.0.batch(&inputs.collect::<Result<Vec<_>>>()?).map(Outputs::from)
    }
}

fn pull<C: Composite>(composite: &C, back: &Backward<'_>) -> Result<Gradients> {
    let (input_count, output_count) = back.arity();
    let inputs = (0..input_count).map(|input| back.input(input)).collect::<Result<Vec<_>>>()?;
    let grads: Vec<_> = (0..output_count).map(|output| back.grad_of(output).cloned()).collect();
    let is_wanted = |input| back.wants(input);
    let gradients = if level::is_differentiated(inputs.iter().chain(grads.iter().flatten())) {
        let (primals, function) = restricted(composite, &inputs, &is_wanted);
        let (_, graph) = derivative::vjp(&function, &primals)?;
        let mut found = graph.pull(&back.own_grads()?)?.into_iter();
        (0..input_count).map(|input| is_wanted(input).then(|| found.next()).flatten()).collect()
    } else {
        let saved = (C::FIRST_SAVED..output_count).map(|output| back.output(output));
        let (saved, wanted) = (saved.collect::<Result<_>>()?, (0..input_count).map(is_wanted));
        composite.gradients(&Pulled { inputs, saved, grads, wanted: wanted.collect() })?
    };
    Ok(gradients.into_iter().map(|gradient| gradient.map_or(Gradient::Zero, Into::into)).collect())
}

/// The inputs that vary, and the composition as a function of those alone.
fn restricted<'a>(
    composite: &'a impl Composite,
    inputs: &'a [Array],
    varies: &dyn Fn(usize) -> bool,
) -> (Vec<Array>, impl Fn(&[Array]) -> Result<Vec<Array>> + 'a) {
    let positions: Vec<_> = (0..inputs.len()).filter(|&at| varies(at)).collect();
    let primals = positions.iter().map(|&at| inputs[at].clone()).collect();
    (primals, move |varied: &[Array]| {
        let mut inputs = inputs.to_vec();
        positions.iter().zip(varied).for_each(|(&at, input)| inputs[at] = input.clone());
        composite.compute(&inputs)
    })
}

fn owned(arrays: &[&Array]) -> Vec<Array> {
    arrays.iter().copied().cloned().collect()
}
