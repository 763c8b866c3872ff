//! Translates a trace into a graph of operators that MXNet 1.9.1 runs in either of its modes.
//!
//! Every axis of an input starts out free. A pass through the trace can learn [facts](facts) that
//! bind an axis, and passes are repeated until one learns nothing.

mod build;
mod extent;
mod facts;
mod number;
mod reshape;
mod rules;
mod step;
mod translator;

use arrax::{Array, Result, autograd, io::Named, jit::Listing, table::Function};

use self::{facts::Facts, translator::Translator};
use super::Symbol;

/// A function as a graph.
pub struct Exported {
    /// The graph. Its inputs are named `data`, or `data0`, `data1` and so on.
    pub symbol: Symbol,
    /// The array for each other variable.
    pub parameters: Named,
    /// In words, each axis that the graph holds to one extent because the function needed that
    /// as a plain number. At any other extent the graph fails.
    pub fixed_axes: Vec<String>,
}

/// Writes down what a function of a dynamic front does to arrays like `examples`, in prediction.
///
/// Arrays that it captures become variables: under their names if they are among `parameters`, and
/// otherwise as constants. The error lists everything that MXNet's operators cannot say.
pub fn export(function: &Function, examples: &[Array], parameters: &Named) -> Result<Exported> {
    autograd::pause(|| {
        let listing = Listing::of(function, examples)?;
        let mut facts = Facts::default();
        loop {
            let mut translator = Translator::new(&listing, parameters, &facts);
            let heads = translator.translate();
            let findings = translator.findings.take();
            if findings.is_empty() {
                return translator.finish(heads);
            }
            facts.learn(findings);
        }
    })
}
