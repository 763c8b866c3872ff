//! Operators with a gradient of their own.

use std::sync::Arc;

use super::{
    derivative::{self, check_shape},
    vmap::vmap,
};
use crate::{
    Array, Result,
    autodiff::{Batch, Gradient, Pullback, Tangents},
    dispatch::{self, Operation, Outputs},
    ensure,
};

/// An operator that states its own gradient.
///
/// Both methods are written with ordinary operators, from which forward mode, higher orders,
/// `vmap` and `jit` follow.
///
/// ```
/// # use arrax::{Result, prelude::*, transform::{CustomOp, Forward, custom}};
/// /// Rounds, and lets the gradient through as if it had not.
/// struct StraightThrough;
///
/// impl CustomOp for StraightThrough {
///     fn forward(&self, inputs: &[Array]) -> Result<Forward> {
///         Ok(Forward { outputs: vec![rint(&inputs[0])?], saved: vec![] })
///     }
///
///     fn backward(&self, _saved: &[Array], grads: &[Array]) -> Result<Vec<Array>> {
///         Ok(grads.to_vec())
///     }
/// }
///
/// let total = |x: &Array| custom(StraightThrough, &[x.clone()])?[0].sum(..);
/// assert_eq!(grad(total)(&array![0.3, 1.8])?, array![1.0, 1.0]);
/// # Ok::<(), arrax::Error>(())
/// ```
pub trait CustomOp: Send + Sync + 'static {
    /// Computes the outputs, and names what the gradient will need.
    fn forward(&self, inputs: &[Array]) -> Result<Forward>;

    /// Gives a gradient for each input, from one for each output.
    fn backward(&self, saved: &[Array], grads: &[Array]) -> Result<Vec<Array>>;
}

/// What [`CustomOp::forward`] gives.
pub struct Forward {
    /// The operator's results.
    pub outputs: Vec<Array>,
    /// Arrays for the backward pass, which gets them as they are now.
    pub saved: Vec<Array>,
}

/// Applies a custom operator.
pub fn custom(operator: impl CustomOp, inputs: &[Array]) -> Result<Vec<Array>> {
    let forward = operator.forward(inputs)?;
    let saved_count = forward.saved.len();
    with_gradient(
        inputs,
        forward,
        Arc::new(move |arrays| operator.backward(&arrays[..saved_count], &arrays[saved_count..])),
    )
}

/// Takes the saved arrays and then the outputs' gradients.
type Backward = Arc<dyn Fn(&[Array]) -> Result<Vec<Array>> + Send + Sync>;

/// The outputs again, with `backward` as their only tie to the inputs.
pub(crate) fn with_gradient(
    inputs: &[Array],
    Forward { outputs, saved }: Forward,
    backward: Backward,
) -> Result<Vec<Array>> {
    let is_output =
        saved.iter().map(|array| outputs.iter().position(|output| output.is(array))).collect();
    let operation = Override { backward, input_count: inputs.len(), is_output };
    let constants: Vec<_> = outputs.iter().map(Array::detach).collect();
    let operands: Vec<_> = inputs.iter().chain(&saved).chain(&constants).collect();
    Ok(if operands.iter().any(|operand| operand.is_transformed()) {
        dispatch::apply(&operation, &operands)?.into_vec()
    } else {
        outputs
    })
}

/// Copies the last of `[inputs.., saved.., outputs..]`.
///
/// The saved arrays keep the derivatives of the code that made them, which higher orders need.
#[derive(Clone)]
struct Override {
    backward: Backward,
    input_count: usize,
    /// For each saved array, which output it is, if any. It then has that output's derivative.
    is_output: Vec<Option<usize>>,
}

impl Override {
    fn first_output(&self) -> usize {
        self.input_count + self.is_output.len()
    }

    fn saved(
        &self,
        input: impl Fn(usize) -> Result<Array>,
        output: impl Fn(usize) -> Result<Array>,
    ) -> Result<Vec<Array>> {
        let array = |(at, is_output): (usize, &Option<usize>)| {
            is_output.map_or_else(|| input(self.input_count + at), &output)
        };
        self.is_output.iter().enumerate().map(array).collect()
    }

    fn gradients(&self, saved: &[Array], grads: &[Array]) -> Result<Vec<Array>> {
        let gradients = (self.backward)(&[saved, grads].concat())?;
        let (given, wanted) = (gradients.len(), self.input_count);
        ensure!(
            given == wanted,
            Value,
            "a custom operator gave {given} gradients for {wanted} inputs"
        );
        Ok(gradients)
    }
}

impl Operation for Override {
    fn evaluate(&self, inputs: &[&Array]) -> Result<Outputs<Array>> {
        inputs[self.first_output()..].iter().map(|output| output.astype(output.dtype())).collect()
    }

    fn reverse_rule(&self, _: &[bool]) -> Pullback {
        let operation = self.clone();
        Pullback::joint(move |back| {
            // The rule is the user's, and may write to what it is given.
            let saved = operation
                .saved(|input| back.input(input)?.copy(), |output| back.output(output)?.copy())?;
            let gradients = operation.gradients(&saved, &back.own_grads()?)?;
            let checked = |(input, gradient): (usize, Array)| match back.wants(input) {
                true => check_shape("a custom gradient", &gradient, back.meta(input).shape())
                    .map(|()| gradient.into()),
                false => Ok(Gradient::Zero),
            };
            gradients.into_iter().enumerate().map(checked).collect()
        })
        .reading(self.input_count..self.first_output())
        .reading_outputs(self.is_output.iter().any(Option::is_some))
    }

    /// The backward rule is linear in the gradients, so pulling back through it pushes forward.
    fn forward_rule(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let saved =
            self.saved(|input| call.inputs[input].copy(), |output| call.outputs[output].copy())?;
        let zeros = |x: &Array| crate::zeros_like_with(x).dtype(x.dtype().quotient()).run();
        let grads = call.outputs.iter().map(zeros).collect::<Result<Vec<_>>>()?;
        let (_, graph) = derivative::vjp(&|grads| self.gradients(&saved, grads), &grads)?;
        let seed = |input: usize| {
            call.tangents[input].clone().map_or_else(|| zeros(call.inputs[input]), Ok)
        };
        let tangents = graph.pull(&(0..self.input_count).map(seed).collect::<Result<Vec<_>>>()?)?;
        Ok(tangents
            .into_iter()
            .zip(call.outputs)
            .map(|(tangent, output)| output.dtype().is_inexact().then_some(tangent))
            .collect())
    }

    fn batch_rule(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let backward = self.backward.clone();
        let operation =
            Self { backward: Arc::new(move |arrays| vmap(&*backward, arrays)), ..self.clone() };
        let operands =
            (0..batch.inputs.len()).map(|input| batch.full(input)).collect::<Result<Vec<_>>>()?;
        dispatch::apply(&operation, &operands.iter().collect::<Vec<_>>())
    }
}
