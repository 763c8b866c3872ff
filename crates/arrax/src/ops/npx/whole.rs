//! Layers that the CPU runs as one kernel.

use arrax_base::kernel::{Kernel, Layer};

use crate::{Array, Result, array::Meta, dispatch};

/// Whether a layer may go to its kernel, which has no rules, and not through its composition.
pub(super) fn suits(inputs: &[Array]) -> bool {
    inputs.iter().all(|input| input.size() > 0) && dispatch::needs_no_rules(&Vec::from_iter(inputs))
}

/// Runs the kernel into new arrays of these shapes.
pub(super) fn run(layer: Layer, inputs: &[Array], shapes: &[&[usize]]) -> Result<Vec<Array>> {
    let room =
        |shape: &&[usize]| Array::uninit(Meta::new(shape, inputs[0].dtype(), inputs[0].device())?);
    let outputs = shapes.iter().map(room).collect::<Result<Vec<_>>>()?;
    dispatch::launch(Kernel::Layer(layer), &Vec::from_iter(inputs), &outputs)?;
    Ok(outputs)
}
