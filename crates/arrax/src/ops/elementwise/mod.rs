//! Elementwise operators. Each is a [`Formula`], and runs as one kernel with no temporary array.

mod arithmetic;

mod compare;

mod derivative;

mod formula;

mod logic;

mod map;

mod rounding;

mod select;

mod term;

mod transcendental;

mod ufunc;

pub(crate) use self::{
    formula::{Formula, expression, map},
    map::Map,
    term::Term,
    ufunc::{Rule, Ufunc, ufuncs},
};

pub(super) mod functions {
    pub use super::arithmetic::*;

    pub use super::compare::*;

    pub use super::logic::*;

    pub use super::rounding::*;

    pub use super::select::*;

    pub use super::transcendental::*;
}
