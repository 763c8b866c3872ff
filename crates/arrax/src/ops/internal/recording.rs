//! Gradients by recording.

use crate::{
    Array, Arrays, Device, Result,
    autograd::{self, DetectNan, GradReq, Head, Recording, Training},
    ensure, op,
    sparse::SType,
    transform::context,
};

/// Enters a block in which recording and training are as given, or stay as they are.
#[op(table_only)]
fn enter_block(
    is_recording: Option<bool>,
    is_training: Option<bool>,
    detects_nan: bool,
) -> Result<()> {
    context::enter_block((
        is_recording.map(Recording::set),
        is_training.map(Training::set),
        detects_nan.then(DetectNan::start),
        None,
    ));
    Ok(())
}

/// Enters a block in which new arrays go to a device.
#[op(table_only)]
fn enter_device(device: Device) -> Result<()> {
    context::enter_block((None, None, None, Some(device.enter())));
    Ok(())
}

/// Leaves the innermost block.
#[op(table_only)]
fn exit_block() -> Result<()> {
    context::exit_block();
    Ok(())
}

/// Makes an array a variable, whose gradients go to `grad` or else to a new buffer of `stype`.
#[op(table_only)]
fn attach_grad(
    a: &Array,
    grad_req: GradReq,
    #[default] grad: Option<&Array>,
    #[default] stype: Option<SType>,
) -> Result<()> {
    let stype = stype.unwrap_or_else(|| a.stype());
    grad.map_or_else(|| a.attach_grad_as(grad_req, stype), |grad| a.use_grad(grad, grad_req))
}

/// The gradient buffer of a variable.
#[op(table_only)]
fn grad_buffer(a: &Array) -> Result<Option<Array>> {
    Ok(a.grad())
}

/// The same memory as a constant.
#[op(table_only)]
fn detach(a: &Array) -> Result<Array> {
    Ok(a.detach())
}

fn paired<'a>(heads: &'a Arrays, seeds: &[Option<&'a Array>]) -> Result<Vec<Head<'a>>> {
    ensure!(
        heads.len() == seeds.len(),
        Value,
        "there are {} heads, but {} gradients for them",
        heads.len(),
        seeds.len()
    );
    Ok(heads.iter().zip(seeds.iter().copied()).collect())
}

/// Finds gradients, and stores them in the variables' buffers.
#[op(table_only)]
fn backward(heads: Arrays, head_grads: Vec<Option<&Array>>, retain_graph: bool) -> Result<()> {
    autograd::backward(&paired(&heads, &head_grads)?, retain_graph)
}

/// Finds gradients, and returns them.
#[op(table_only)]
fn grad(
    heads: Arrays,
    head_grads: Vec<Option<&Array>>,
    variables: Arrays,
    retain_graph: bool,
    create_graph: bool,
) -> Result<Vec<Array>> {
    autograd::grad(&paired(&heads, &head_grads)?, &variables.refs(), retain_graph, create_graph)
}
