//! Machine code for fused arithmetic, written at run time in some tens of microseconds.
//!
//! A [`Builder`] collects expressions and folds into a formula. That is expanded to a [`graph`] of
//! vector instructions, which [`schedule`] cuts into loops and [`emit`] writes out for AVX2. What
//! has no such form is left to the precompiled loops, whose elementwise results have the same bits.

mod assembler;
mod builder;
mod elementary;
mod emit;
mod floats;
mod graph;
mod integers;
mod routine;
mod schedule;
mod value;

pub(crate) use self::{
    builder::{Builder, Form},
    routine::Compiled,
};
