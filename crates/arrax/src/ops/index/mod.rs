//! Indexing with NumPy's rules: integers and slices give views, and arrays give copies.

mod basic;
mod bounds;
mod choose;
mod coordinates;
mod gather;
mod key;
mod mask;
mod put;
mod selection;
mod take;

pub use self::basic::BasicIndex;
pub(crate) use self::{
    bounds::check_range,
    gather::{Picks, scatter_add},
};

pub(super) mod functions {
    pub use super::{
        bounds::OutOfRange, choose::*, coordinates::*, key::Index, mask::*, put::*, take::*,
    };
}
