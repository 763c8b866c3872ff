//! The transforms, on functions of lists of arrays.

use std::sync::Arc;

use crate::{
    Array, Arrays, Result, Scalar, op,
    table::{Function, Value},
    transform::{self, Forward, control, derivative},
};

type Pair = (Vec<Array>, Vec<Array>);

/// Calls a function that another operator gave.
#[op(table_only)]
fn call(function: &Function, arguments: Arrays) -> Result<Vec<Array>> {
    function.on_arrays(&arguments)
}

/// The outputs, and the function from gradients of the first few to those of the inputs.
#[op(table_only)]
fn vjp(function: &Function, primals: Arrays) -> Result<(Vec<Array>, Function)> {
    let (outputs, graph) = derivative::vjp(&|inputs| function.on_arrays(inputs), &primals)?;
    Ok((outputs, Function::of_arrays(move |seeds| graph.pull(seeds))))
}

/// The outputs, and the gradient of the first.
#[op(table_only)]
fn value_and_grad(function: &Function, primals: Arrays) -> Result<Pair> {
    derivative::value_and_grad(&|inputs| function.on_arrays(inputs), &primals)
}

/// The outputs and their tangents.
#[op(table_only)]
fn jvp(function: &Function, primals: Arrays, tangents: Arrays) -> Result<Pair> {
    derivative::jvp(&|inputs| function.on_arrays(inputs), &primals, &tangents)
}

/// The outputs, and the derivatives of each by each input. The last output is not one: its length
/// is the number of outputs that are to be differentiated.
#[op(table_only)]
fn jacobian(function: &Function, primals: Arrays) -> Result<Pair> {
    let count = std::cell::Cell::new(0);
    let without_count = |inputs: &[Array]| {
        let mut outputs = function.on_arrays(inputs)?;
        count.set(outputs.pop().map_or(0, |marker| marker.size()));
        Ok(outputs)
    };
    derivative::jacobian(&without_count, &primals, |all| count.get().min(all))
}

/// The stacked outputs, and unstacked those that all members share.
#[op(table_only)]
fn vmap(function: &Function, inputs: Arrays) -> Result<(Vec<Array>, Vec<Option<Array>>)> {
    transform::vmap::with_shared(&|members| function.on_arrays(members), &inputs)
}

/// Calls a function of no arguments, and keeps nothing of it for a backward pass.
#[op(table_only)]
fn checkpoint(function: &Function) -> Result<Vec<Array>> {
    transform::checkpoint::recomputable(|| function.on_arrays(&[]))
}

/// The outputs again, with a gradient that `backward` finds from `numbers`, what was saved, and
/// the outputs' gradients. A trace follows the numbers from one size to the next.
#[op(table_only)]
fn custom(
    backward: &Function,
    inputs: Arrays,
    numbers: Vec<Scalar>,
    saved: Arrays,
    outputs: Arrays,
) -> Result<Vec<Array>> {
    let (backward, forward) = (backward.clone(), Forward { outputs: outputs.0, saved: saved.0 });
    let numbers: Vec<_> = numbers.into_iter().map(Value::Scalar).collect();
    let rule = move |arrays: &[Array]| {
        backward.to_arrays(&[&numbers[..], &Value::of_arrays(arrays)].concat())
    };
    transform::custom::with_gradient(&inputs, forward, Arc::new(rule))
}

/// The results of one of two functions of no arguments.
#[op(table_only)]
fn cond(condition: &Array, then: &Function, otherwise: &Function) -> Result<Vec<Array>> {
    control::cond(condition, &|none| then.on_arrays(none), &|none| otherwise.on_arrays(none))
}

/// The last state and then the stacked outputs.
#[op(table_only)]
fn while_loop(
    test: &Function,
    step: &Function,
    initial: Arrays,
    max_iterations: Option<usize>,
) -> Result<Vec<Array>> {
    control::while_loop(
        &|state| test.on_arrays(state),
        &|state| step.on_arrays(state),
        &initial,
        max_iterations,
    )
}

/// The last state and then the stacked outputs.
#[op(table_only)]
fn foreach(step: &Function, initial: Arrays, data: Arrays) -> Result<Vec<Array>> {
    control::foreach(&|arguments| step.on_arrays(arguments), &initial, &data)
}
