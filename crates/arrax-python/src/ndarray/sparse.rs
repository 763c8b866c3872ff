//! The attributes of sparse arrays.

use arrax::{ErrorKind, Result};
use pyo3::{exceptions::PyAttributeError, prelude::*};

use super::NdArray;
use crate::error::OrRaise;

/// An array lacks the attributes of the other storage types, as `hasattr` should say.
fn attribute<T>(outcome: Result<T>) -> PyResult<T> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Type => {
            Err(PyAttributeError::new_err(error.to_string()))
        }
        other => other.or_raise(),
    }
}

#[pymethods]
impl NdArray {
    /// How the elements are stored: "default", "csr" or "row_sparse".
    #[getter]
    fn stype(&self) -> String {
        self.array.stype().to_string()
    }

    /// A read-only copy of the column of each stored element, or of the index of each stored row.
    #[getter]
    fn indices<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        self.style.dress_array(Self::wrap(py, attribute(self.array.indices())?, &[])?)
    }

    /// A read-only copy of where each row of a CSR matrix starts, and of where the last one ends.
    #[getter]
    fn indptr<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        self.style.dress_array(Self::wrap(py, attribute(self.array.indptr())?, &[])?)
    }

    /// The number of elements that a sparse array stores.
    #[getter]
    fn nnz(&self) -> PyResult<usize> {
        attribute(self.array.nnz())
    }
}
