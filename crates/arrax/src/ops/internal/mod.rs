//! Syntax, recording and transforms as entries of the table, so that a trace sees them too.
//!
//! Dynamic fronts build their own interface on these. Rust has no need of them.

mod members;
mod numbers;
mod recording;
mod transforms;
