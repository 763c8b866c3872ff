//! Functions that take a function and give another: derivatives, batching, and more.
//!
//! They nest in any order, mix with [`autograd::record`](crate::autograd::record) and
//! [`jit`](fn@crate::jit), and see through views and writes. A function takes and gives a [`Tree`]
//! of arrays, and what it captures is a constant.
//!
//! ```
//! # use arrax::prelude::*;
//! let cube = |x: &Array| power(x, 3);
//! let curvature = vmap(grad(grad(cube)));
//! assert_eq!(curvature(&array![1.0, 2.0])?, array![6.0, 12.0]);
//! # Ok::<(), arrax::Error>(())
//! ```

pub(crate) mod checkpoint;
pub(crate) mod context;
pub(crate) mod control;
pub(crate) mod custom;
pub(crate) mod derivative;
pub(crate) mod nan;
mod tree;
pub(crate) mod vmap;

use std::cell::RefCell;

pub use self::{
    custom::{CustomOp, Forward, custom},
    tree::Tree,
};
use crate::{Array, Result, ensure, error};

/// A function of a list of arrays, which is what the transforms work on.
pub(crate) type Flat<'a> = dyn Fn(&[Array]) -> Result<Vec<Array>> + 'a;

/// Hands `transform` the function and its input as lists, and notes how its output was nested.
fn flattened<I: Tree, O: Tree, R>(
    function: &impl Fn(&I) -> Result<O>,
    input: &I,
    transform: impl FnOnce(&Flat<'_>, &[Array]) -> Result<R>,
) -> Result<(R, O)> {
    let nesting = RefCell::new(None);
    let flat = |leaves: &[Array]| {
        Ok(nesting.borrow_mut().insert(function(&input.with_leaves(leaves.to_vec()))?).leaves())
    };
    let result = transform(&flat, &input.leaves())?;
    Ok((
        result,
        nesting.into_inner().ok_or_else(|| error!(Runtime, "the function was never called"))?,
    ))
}

/// The gradient of a function whose result is one real number.
pub fn grad<I: Tree>(function: impl Fn(&I) -> Result<Array>) -> impl Fn(&I) -> Result<I> {
    let both = value_and_grad(function);
    move |input| Ok(both(input)?.1)
}

/// A function's result, which is one real number, and its gradient.
pub fn value_and_grad<I: Tree>(
    function: impl Fn(&I) -> Result<Array>,
) -> impl Fn(&I) -> Result<(Array, I)> {
    move |input| {
        let ((value, gradients), nesting) =
            flattened(&function, input, derivative::value_and_grad)?;
        Ok((nesting.with_leaves(value), input.with_leaves(gradients)))
    }
}

/// A function's output, and the map from gradients of that to gradients of its input.
pub fn vjp<I: Tree, O: Tree, F: Fn(&I) -> Result<O>>(
    function: F,
    input: &I,
) -> Result<(O, impl Fn(&O) -> Result<I> + use<I, O, F>)> {
    let ((outputs, graph), nesting) = flattened(&function, input, derivative::vjp)?;
    let input = input.with_leaves(input.leaves());
    Ok((nesting.with_leaves(outputs), move |seeds: &O| {
        Ok(input.with_leaves(graph.pull(&seeds.leaves())?))
    }))
}

/// A function's output, and how fast that changes as its input moves along `tangent`.
pub fn jvp<I: Tree, O: Tree>(
    function: impl Fn(&I) -> Result<O>,
    input: &I,
    tangent: &I,
) -> Result<(O, O)> {
    let push =
        |flat: &Flat<'_>, primals: &[Array]| derivative::jvp(flat, primals, &tangent.leaves());
    let ((outputs, tangents), nesting) = flattened(&function, input, push)?;
    Ok((nesting.with_leaves(outputs), nesting.with_leaves(tangents)))
}

/// For each real input, the derivative of every element of the result by every one of its own:
/// an array with the result's axes and then the input's.
pub fn jacobian<I: Tree>(function: impl Fn(&I) -> Result<Array>) -> impl Fn(&I) -> Result<I> {
    move |input| {
        let all = |flat: &Flat<'_>, primals: &[Array]| derivative::jacobian(flat, primals, |_| 1);
        Ok(input.with_leaves(flattened(&function, input, all)?.0.1))
    }
}

/// The second derivatives of a function of one real array.
pub fn hessian(function: impl Fn(&Array) -> Result<Array>) -> impl Fn(&Array) -> Result<Array> {
    jacobian(jacobian(function))
}

/// Applies a function to each subarray along the first axis of its input, all at once, and stacks
/// the outputs.
pub fn vmap<I: Tree, O: Tree>(function: impl Fn(&I) -> Result<O>) -> impl Fn(&I) -> Result<O> {
    move |input| {
        let (outputs, nesting) = flattened(&function, input, vmap::vmap)?;
        Ok(nesting.with_leaves(outputs))
    }
}

/// The same function, whose intermediate values a backward pass computes again instead of keeping.
pub fn checkpoint<I, O>(function: impl Fn(&I) -> Result<O>) -> impl Fn(&I) -> Result<O> {
    move |input| checkpoint::recomputable(|| function(input))
}

/// `if condition { then() } else { otherwise() }`, which also works where the condition's value is
/// not known: under `jit` and `vmap`. Both must then give arrays of the same shapes and dtypes.
pub fn cond<O: Tree>(
    condition: &Array,
    then: impl Fn() -> Result<O>,
    otherwise: impl Fn() -> Result<O>,
) -> Result<O> {
    let nesting = RefCell::new(None);
    let flat = |output: O| nesting.borrow_mut().insert(output).leaves();
    let outputs = control::cond(condition, &|_| then().map(flat), &|_| otherwise().map(flat))?;
    nesting
        .into_inner()
        .map(|nesting| nesting.with_leaves(outputs))
        .ok_or_else(|| error!(Runtime, "neither branch was called"))
}

/// Applies `step` to a state for as long as `condition` holds, and at most `limit` times.
///
/// Under `jit`, a loop that is also differentiated or batched needs a limit.
pub fn while_loop<S: Tree>(
    condition: impl Fn(&S) -> Result<Array>,
    step: impl Fn(&S) -> Result<S>,
    initial: &S,
    limit: Option<usize>,
) -> Result<S> {
    let state = |leaves: &[Array]| initial.with_leaves(leaves.to_vec());
    let test = |leaves: &[Array]| Ok(vec![condition(&state(leaves))?]);
    let last = control::while_loop(
        &test,
        &|leaves| Ok(step(&state(leaves))?.leaves()),
        &initial.leaves(),
        limit,
    )?;
    Ok(initial.with_leaves(last))
}

/// Carries a state along the first axis of `data`. `step` takes a row and the state, and gives the
/// next state and an output. The result is the last state and the stacked outputs.
pub fn foreach<D: Tree, S: Tree, O: Tree>(
    step: impl Fn(&(S, D)) -> Result<(S, O)>,
    initial: S,
    data: D,
) -> Result<(S, O)> {
    let carried = initial.leaves().len();
    let scan = |flat: &Flat<'_>, leaves: &[Array]| {
        control::foreach(flat, &leaves[..carried], &leaves[carried..])
    };
    let checked = |input: &(S, D)| {
        let (state, output) = step(input)?;
        let given = state.leaves().len();
        ensure!(
            given == carried,
            Type,
            "a step takes {carried} arrays of state, but gives {given}"
        );
        Ok((state, output))
    };
    let (outputs, nesting) = flattened(&checked, &(initial, data), scan)?;
    Ok(nesting.with_leaves(outputs))
}
