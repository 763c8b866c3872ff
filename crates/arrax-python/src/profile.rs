//! The profiler, which `arrax._profile` makes a `with` block of.

use std::path::PathBuf;

use arrax::profile;
use pyo3::prelude::*;

use crate::error::OrRaise;

/// Runs from its creation to `finish`, on one thread.
#[pyclass(unsendable, module = "arrax._core")]
struct Profiler(Option<profile::Profiler>);

#[pymethods]
impl Profiler {
    #[new]
    fn new() -> Self {
        Self(Some(profile::Profiler::start()))
    }

    fn finish(&mut self) -> Option<Profile> {
        self.0.take().map(|profiler| Profile(profiler.finish()))
    }
}

#[pyclass(frozen, module = "arrax._core")]
struct Profile(profile::Profile);

#[pymethods]
impl Profile {
    fn rows(&self) -> Vec<(String, usize, f64, usize)> {
        let fields =
            |row: profile::Row| (row.name, row.calls, row.time.as_secs_f64(), row.allocated_bytes);
        self.0.rows().into_iter().map(fields).collect()
    }

    fn seconds(&self) -> f64 {
        self.0.elapsed().as_secs_f64()
    }

    fn peak_bytes(&self) -> usize {
        self.0.peak_bytes()
    }

    fn save_chrome_trace(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save_chrome_trace(path)).or_raise()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Profiler>()?;
    module.add_class::<Profile>()
}
