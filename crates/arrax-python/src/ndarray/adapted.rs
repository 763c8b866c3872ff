//! Methods that do not simply pass their array to the function of the same name.

use std::sync::LazyLock;

use pyo3::prelude::*;

use super::{
    NdArray,
    arithmetic::{operator, unary},
};
use crate::function::binding::{self, Binding};

#[pymethods]
impl NdArray {
    /// The complex conjugate. An array of any other kind is its own.
    fn conjugate<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        match slf.get().array.dtype().is_complex() {
            true => unary(operator!("conjugate"), slf),
            false => Ok(slf.clone().into_any()),
        }
    }

    /// The same as `conjugate`.
    fn conj<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        Self::conjugate(slf)
    }
}
