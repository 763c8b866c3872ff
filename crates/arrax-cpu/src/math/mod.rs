//! The mathematics of single elements.
//!
//! The real functions take the token of [`vectorized!`](crate::isa::vectorized), are always
//! inlined and have no branches, so a loop that calls them vectorises. Each serves `f32` and `f64`
//! and follows C99 on special values. The error given is the worst measured on any instruction
//! set, in units in the last place (ULP); the tests hold every function within 4. The polynomials
//! are minimax fits for the relative error of the result.

mod arithmetic;
pub(crate) mod complex;
pub(crate) mod complex_elementary;
pub(crate) mod erf;
pub(crate) mod exponential;
pub(crate) mod float;
pub(crate) mod hyperbolic;
pub(crate) mod integer;
pub(crate) mod logarithm;
pub(crate) mod power;
pub(crate) mod special;
mod term;
pub(crate) mod trigonometric;

pub(crate) use arithmetic::Arithmetic;
pub(crate) use exponential::exp;
pub(crate) use float::Float;
pub(crate) use integer::Integer;
pub(crate) use logarithm::log;
pub(crate) use term::Term;
