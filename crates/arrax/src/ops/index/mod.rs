//! Indexing with NumPy's rules: integers and slices give views, and arrays give copies.

mod gather;
mod key;
mod mask;
mod selection;
mod take;

pub(crate) use self::gather::{Picks, scatter_add};

pub(super) mod functions {
    pub use super::{key::Index, mask::*, take::*};
}
