//! Each library's way to do each workload.

mod arrax;
mod candle;
mod ndarray;

use anyhow::Result;
use clap::ValueEnum;

use crate::{
    measure::Measurement,
    workloads::{Inputs, Operator},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Library {
    Ndarray,
    /// ndarray's parallel iterators, which a user chooses call by call.
    NdarrayRayon,
    Candle,
    Arrax,
}

impl Library {
    /// Times a workload, unless the library has nothing for it.
    pub fn run(self, operator: Operator, inputs: &Inputs) -> Result<Option<Measurement>> {
        // From inside rayon's pool, parallel work is not first handed to another thread.
        let in_pool = |run: fn(Operator, &Inputs) -> _| {
            candle_core::utils::with_threadpool(|| run(operator, inputs))
        };
        match self {
            Self::Ndarray => ndarray::run(operator, inputs),
            Self::NdarrayRayon => in_pool(ndarray::run_parallel),
            Self::Candle => in_pool(candle::run),
            Self::Arrax => arrax::run(operator, inputs),
        }
    }
}
