//! The state of a random stream, as an object that samplers take.

use arrax::random::{Generator, State};
use pyo3::prelude::*;

use crate::error::OrRaise;

/// A key and a count of draws, at first unseeded. `arrax.numpy.random.Philox` builds on it.
#[pyclass(frozen, module = "arrax._core")]
pub struct Stream(pub Generator);

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (is_global = false))]
    fn new(is_global: bool) -> Self {
        Self(if is_global { Generator::global().clone() } else { Generator::default() })
    }

    fn reseed(&self, words: Option<Vec<u64>>) {
        self.0.reseed(words.as_deref());
    }

    fn tell(&self) -> PyResult<(u64, u64)> {
        self.0.state().map(|state| (state.key, state.counter)).or_raise()
    }

    fn seek(&self, key: u64, counter: u64) {
        self.0.set_state(State { key, counter });
    }

    fn spawn(&self) -> PyResult<Self> {
        self.0.spawn().map(Self).or_raise()
    }

    #[staticmethod]
    fn replace_global(stand_in: Option<&Self>) -> Option<Self> {
        Generator::replace_global(stand_in.map(|stream| stream.0.clone())).map(Self)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Stream>()
}
