//! Layers that own their weights, and optimizers for them.
//!
//! ```
//! use arrax::{nn::{Dense, Layer, Optimizer, Rule, Sequential}, npx::Activation, prelude::*};
//!
//! random::seed(0)?;
//! let net = Sequential::new().then(Dense::new(1, 8)?).then(Activation::Tanh).then(Dense::new(8, 1)?);
//! let mut optimizer = Optimizer::new(net.parameters(), Rule::ADAM, 0.05)?;
//! let x = linspace(-1, 1, 20)?.reshape([20, 1])?;
//! let loss = || square((net.forward(&x)? - square(&x)?)?)?.mean(..);
//! for _ in 0..100 {
//!     autograd::record(loss)?.backward()?;
//!     optimizer.step()?;
//! }
//! assert!(loss()?.item::<f64>()? < 0.01);
//! # Ok::<(), arrax::Error>(())
//! ```
//!
//! Weights are `float32`, on the default device. They are saved under the names that Gluon gives
//! them, so the same network in Python reads the same file.

mod layers;
mod optimizer;
mod recurrent;

use std::path::Path;

use arrax_base::Tuple;

pub use self::{layers::*, optimizer::*, recurrent::*};
use crate::{
    Array, Result, autograd, ensure, error,
    io::{self, Named},
    npx,
};

/// A function of one array, with the arrays that it has learned.
///
/// Any closure from an array to a result is one, and so is each [`npx::Activation`].
pub trait Layer: Send + Sync {
    /// The output, which may depend on [the mode](autograd::is_training).
    fn forward(&self, x: &Array) -> Result<Array>;

    /// Its weights and running statistics, each under its name.
    fn arrays(&self) -> Named {
        Named::new()
    }

    /// Those of its arrays that have gradients.
    fn parameters(&self) -> Vec<Array> {
        self.arrays().into_values().filter(|array| array.grad().is_some()).collect()
    }

    /// Saves its arrays, in the format that the path implies.
    fn save(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        io::save(path, self.arrays())
    }

    /// Takes the values of its arrays from a file. Nothing changes unless they all fit.
    fn load(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        restore(&self.arrays(), path.as_ref())
    }
}

impl<F: Fn(&Array) -> Result<Array> + Send + Sync> Layer for F {
    fn forward(&self, x: &Array) -> Result<Array> {
        self(x)
    }
}

impl Layer for npx::Activation {
    fn forward(&self, x: &Array) -> Result<Array> {
        npx::activation(x, *self)
    }
}

/// Layers that each take the output of the one before.
#[derive(Default)]
pub struct Sequential(Vec<Box<dyn Layer>>);

impl Sequential {
    /// No layers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// With one more layer at the end.
    #[must_use]
    pub fn then(mut self, layer: impl Layer + 'static) -> Self {
        self.0.push(Box::new(layer));
        self
    }
}

impl Layer for Sequential {
    fn forward(&self, x: &Array) -> Result<Array> {
        self.0.iter().try_fold(x.clone(), |x, layer| layer.forward(&x))
    }

    fn arrays(&self) -> Named {
        let numbered = self.0.iter().enumerate().flat_map(|(number, layer)| {
            layer.arrays().into_iter().map(move |(name, array)| (format!("{number}.{name}"), array))
        });
        numbered.collect()
    }
}

/// Writes the arrays of a file into those of the same names.
fn restore(own: &Named, path: &Path) -> Result<()> {
    let (stored, file) = (io::load(path)?.into_named(), path.display());
    let extra: Vec<_> = stored.keys().filter(|name| !own.contains_key(*name)).collect();
    ensure!(extra.is_empty(), Value, "{file} has arrays that have no place here: {extra:?}");
    let fitted = |(name, array): (&String, &Array)| {
        let values = stored.get(name).ok_or_else(|| error!(Value, "{file} has no {name:?}"))?;
        let (given, wanted) = (Tuple(values.shape()), Tuple(array.shape()));
        ensure!(given.0 == wanted.0, Value, "{name:?} in {file} has shape {given}, not {wanted}");
        values.cast(array.dtype())?.to_device(array.device())
    };
    let values = own.iter().map(fitted).collect::<Result<Vec<_>>>()?;
    autograd::pause(|| {
        own.values().zip(values).try_for_each(|(array, values)| array.assign(values))
    })
}
