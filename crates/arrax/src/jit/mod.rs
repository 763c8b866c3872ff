//! Fusion: a function is recorded once for each layout of its arguments, and replayed as a plan.
//!
//! The recorder collects kernels, the optimiser fuses them, and a [`Plan`] runs them. No compiler
//! is called, so there is no pause. A front whose functions are slow to run, as Python's are, first
//! [traces](trace) one into a list of operator calls that serves every size.

mod cache;
mod explain;
mod fuse;
mod listing;
pub(crate) mod nested;
mod optimize;
mod plan;
mod program;
pub(crate) mod recorder;
mod results;
mod scoped;
mod step;
pub mod trace;
mod traced;

use self::cache::{Compiled, Found, Plans};
pub(crate) use self::{explain::kernel_name, fuse::fuse, program::mismatch};
pub use self::{
    listing::{Call, Listing},
    plan::Plan,
};
use crate::{Result, transform::Tree};

/// A function with its plans: what [`jit`](fn@jit) gives.
pub struct Jitted<F, I, O> {
    function: F,
    /// Each with the input and the output that it was recorded with, which hold no data.
    plans: Plans<(I, O)>,
}

/// Makes a function run as fused kernels.
///
/// The function is called once for each layout of its input, on arrays without data, so it cannot
/// branch on values but through [`cond`](crate::transform::cond). Arrays that it captures are
/// held by reference, its writes are replayed, and it draws fresh random numbers in each call.
///
/// ```
/// # use arrax::prelude::*;
/// let norm = jit(|x: &Array| sqrt((x * x)?.sum(..)?));
/// assert_eq!(norm.call(&array![3.0, 4.0])?.item::<f64>()?, 5.0);
/// assert!(norm.explain(&array![3.0, 4.0])?.starts_with("1 kernel"));
/// # Ok::<(), arrax::Error>(())
/// ```
pub fn jit<I: Tree, O: Tree, F: Fn(&I) -> Result<O>>(function: F) -> Jitted<F, I, O> {
    Jitted { function, plans: Plans::default() }
}

impl<I: Tree, O: Tree, F: Fn(&I) -> Result<O>> Jitted<F, I, O> {
    /// Gives what the function would, within rounding.
    pub fn call(&self, input: &I) -> Result<O> {
        let Some(compiled) = self.compiled(input)? else { return (self.function)(input) };
        match compiled.try_run(&input.leaves()) {
            Some(results) => Ok(compiled.extra.1.with_leaves(results?)),
            None => (self.function)(input),
        }
    }

    /// The plan for an input, as text.
    pub fn explain(&self, input: &I) -> Result<String> {
        self.compiled(input).map(cache::explain)
    }

    fn compiled(&self, input: &I) -> Result<Found<(I, O)>> {
        let arguments = input.leaves();
        let suits = |(recorded, _): &(I, O)| recorded.is_like(input);
        self.plans.get(&arguments, suits, |signature| {
            Compiled::new(&arguments, signature, &|stand_ins| {
                let input = input.with_leaves(stand_ins.to_vec());
                let output = (self.function)(&input)?;
                Ok((output.leaves(), (input, output)))
            })
        })
    }
}
