//! Elementwise operators. Each is a [`Formula`], and runs as one kernel with no temporary array.

mod arithmetic;
mod classify;
mod closeness;
mod compare;
mod complex;
mod derivative;
mod float_parts;
mod formula;
mod logic;
mod map;
mod pairs;
mod rounding;
mod select;
mod term;
mod transcendental;
mod ufunc;

pub(crate) use self::{
    float_parts::Format,
    formula::{Formula, expression, map, map_into},
    map::Map,
    term::Term,
    ufunc::{Rule, Ufunc, ufuncs},
};

pub(super) mod functions {
    pub use super::arithmetic::*;
    pub use super::classify::*;
    pub use super::closeness::*;
    pub use super::compare::*;
    pub use super::complex::*;
    pub use super::float_parts::*;
    pub use super::logic::*;
    pub use super::pairs::*;
    pub use super::rounding::*;
    pub use super::select::*;
    pub use super::transcendental::*;
}
