//! The mathematics of single elements.

pub(crate) mod complex;
pub(crate) mod float;
pub(crate) mod integer;

pub(crate) use float::Float;
pub(crate) use integer::Integer;
