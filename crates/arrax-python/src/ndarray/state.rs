//! What the Python layer asks about an array, and has no attribute of NumPy's for.

use pyo3::prelude::*;

use super::NdArray;
use crate::error::OrRaise;

/// Whether NumPy would have a scalar in the place of an array.
#[pyfunction]
fn is_scalar(array: &NdArray) -> bool {
    array.array.is_scalar()
}

/// Whether an array stands for a float that was passed to a jitted function.
#[pyfunction]
fn is_weak(array: &NdArray) -> bool {
    array.array.is_weak()
}

/// Whether the elements are in sparse storage, as those of every view of a sparse array are.
#[pyfunction]
fn is_sparse(array: &NdArray) -> bool {
    array.array.is_sparse()
}

/// The stored values of a sparse array.
#[pyfunction]
fn stored_values<'py>(array: &Bound<'py, NdArray>) -> PyResult<Bound<'py, NdArray>> {
    let values = NdArray::wrap(array.py(), array.get().array.data().or_raise()?, &[])?;
    array.get().style.dress_array(values)
}

/// Whether an operation on the array would be recorded, or seen by another transform.
#[pyfunction]
fn is_transformed(array: &NdArray) -> bool {
    array.array.is_transformed() || arrax::jit::trace::is_active()
}

/// Whether the elements are contiguous in row-major order, and whether in column-major order.
#[pyfunction]
fn contiguity(array: &NdArray) -> (bool, bool) {
    (array.array.layout().is_contiguous(), array.array.layout().is_fortran_contiguous())
}

#[pyfunction]
fn is_writable(array: &NdArray) -> bool {
    array.array.is_writable()
}

#[pyfunction]
fn set_writable(array: &NdArray, is_writable: bool) -> PyResult<()> {
    array.array.set_writable(is_writable).or_raise()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(is_scalar, module)?)?;
    module.add_function(wrap_pyfunction!(is_weak, module)?)?;
    module.add_function(wrap_pyfunction!(is_sparse, module)?)?;
    module.add_function(wrap_pyfunction!(stored_values, module)?)?;
    module.add_function(wrap_pyfunction!(is_transformed, module)?)?;
    module.add_function(wrap_pyfunction!(contiguity, module)?)?;
    module.add_function(wrap_pyfunction!(is_writable, module)?)?;
    module.add_function(wrap_pyfunction!(set_writable, module)?)
}
