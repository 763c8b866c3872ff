//! What transforms know about arrays, and what each does with an operation.
//!
//! Every running transform is a [level](level::Level). An array that owns its memory has a
//! [`Cell`] with its current value at each level: a node of a graph, a tangent, or a batch. A view
//! shares its owner's cell, and its layout says which part of that value is its own.

pub(crate) mod argument;
pub(crate) mod batch;
mod cell;
mod checks;
pub(crate) mod companion;
pub(crate) mod forward;
pub(crate) mod freshness;
pub(crate) mod gate;
pub(crate) mod level;
pub(crate) mod reverse;
mod saved;
pub(crate) mod tape;
mod variable;

pub(crate) use self::{
    batch::Batch,
    cell::{Cell, Restore},
    forward::Tangents,
    reverse::{Backward, Gradient, Gradients, Pullback},
};
