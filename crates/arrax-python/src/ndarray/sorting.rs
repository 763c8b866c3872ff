//! The methods that rearrange an array in place, where their functions give a copy.

use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyDict, PyTuple},
};

use super::NdArray;
use crate::function::binding::{Binding, operator};

fn rearrange<'py>(
    binding: &Binding,
    array: &Bound<'py, NdArray>,
    args: &Bound<'py, PyTuple>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<()> {
    let py = array.py();
    let all: Vec<_> =
        [array.as_any().as_borrowed()].into_iter().chain(args.iter_borrowed()).collect();
    let rearranged = binding.call(py, &all, options)?;
    if rearranged.cast::<NdArray>()?.get().array.ndim() != array.get().array.ndim() {
        return Err(PyTypeError::new_err("an array cannot be flattened in place: name an axis"));
    }
    array.set_item(py.Ellipsis(), rearranged)
}

#[pymethods]
impl NdArray {
    /// `numpy.sort`, in place.
    #[pyo3(signature = (*args, **options))]
    fn sort<'py>(
        slf: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<()> {
        rearrange(operator!("sort"), slf, args, options)
    }

    /// `numpy.partition`, in place.
    #[pyo3(signature = (*args, **options))]
    fn partition<'py>(
        slf: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<()> {
        rearrange(operator!("partition"), slf, args, options)
    }
}
