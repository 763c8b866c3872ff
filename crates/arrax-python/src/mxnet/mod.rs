//! What the `mxnet` package is built on: its classes of array, and calls in its dialect.

mod operator;
mod style;

use arrax::{
    autograd::{Recording, Training},
    jit::trace,
};
use arrax_mxnet::dialect;
use pyo3::{
    exceptions::PyRuntimeError,
    intern,
    prelude::*,
    types::{PyFloat, PyInt},
};

pub use self::style::{Style, is_installed};
use crate::{dtype, error::OrRaise, ndarray::NdArray, value};

type Object<'py> = Bound<'py, PyAny>;

/// One of NumPy's scalars as a plain number, which is what MXNet takes it for.
pub fn as_number<'py>(object: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    let is_common = object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_instance_of::<NdArray>();
    if is_common || dtype::of_scalar(object)?.is_none() {
        return Ok(None);
    }
    object.call_method0(intern!(object.py(), "item")).map(Some)
}

/// Whether an object is one of Python's numbers, or of NumPy's.
pub fn is_number(object: &Object<'_>) -> bool {
    !object.is_instance_of::<NdArray>()
        && (object.is_instance_of::<PyFloat>()
            || object.is_instance_of::<PyInt>()
            || matches!(dtype::of_scalar(object), Ok(Some(_))))
}

/// The result of a function of plain numbers, as the NumPy scalar that MXNet gives for one.
pub fn of_numbers<'py>(call: impl FnOnce() -> PyResult<Object<'py>>) -> PyResult<Object<'py>> {
    trace::outside_transforms(|| {
        let result = call()?;
        let Ok(array) = result.cast::<NdArray>() else { return Ok(result) };
        let (py, array) = (result.py(), &array.get().array);
        let number = value::from_scalar(py, array.to_scalar().or_raise()?)?;
        dtype::to_object(py, array.dtype())?.call_method1(intern!(py, "type"), (number,))
    })
}

/// `array[key]` in the dialect.
pub fn get_item<'py>(array: &Bound<'py, NdArray>, key: &Object<'py>) -> PyResult<Object<'py>> {
    let part = dialect::get_item(array.get().value(), value::from_object(key)?).or_raise()?;
    value::to_object(array.py(), part, &[array.as_borrowed()])
}

/// `array[key] = values` in the dialect.
pub fn set_item(array: &NdArray, key: &Object<'_>, values: &Object<'_>) -> PyResult<()> {
    dialect::set_item(array.value(), value::from_object(key)?, value::from_object(values)?)
        .or_raise()
}

/// Makes an array of integers or booleans a variable, as only MXNet allows.
#[pyfunction]
fn attach_integer_grad(array: &NdArray, grad_req: &Object<'_>) -> PyResult<()> {
    check_untraced("an array of integers cannot be made a variable")?;
    let (array, request) = (&array.array, value::extract(grad_req)?);
    arrax::zeros_like(array).and_then(|buffer| array.use_any_grad(&buffer, request)).or_raise()
}

/// Switches this thread's modes until further notice, or until the block around it ends.
#[pyfunction]
#[pyo3(signature = (*, recording=None, training=None))]
fn set_modes(recording: Option<bool>, training: Option<bool>) -> PyResult<()> {
    check_untraced("only a `with` block can switch recording or training")?;
    std::mem::forget((recording.map(Recording::set), training.map(Training::set)));
    Ok(())
}

fn check_untraced(fault: &str) -> PyResult<()> {
    match trace::is_active() {
        true => Err(PyRuntimeError::new_err(format!("under jit, {fault}"))),
        false => Ok(()),
    }
}

/// Whether MXNet's classic operators may give arrays without axes.
#[pyfunction]
fn is_numpy_shape() -> bool {
    dialect::is_numpy_shape()
}

/// Sets `is_numpy_shape` for threads that have no setting of their own.
#[pyfunction]
fn set_numpy_shape(is_on: bool) {
    dialect::set_numpy_shape(is_on);
}

/// Gives this thread its own setting of `is_numpy_shape`, or none, and returns the earlier one.
#[pyfunction]
fn set_numpy_shape_here(setting: Option<bool>) -> Option<bool> {
    dialect::set_numpy_shape_here(setting)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    operator::register(module)?;
    style::register(module)?;
    module.add_function(wrap_pyfunction!(attach_integer_grad, module)?)?;
    module.add_function(wrap_pyfunction!(set_modes, module)?)?;
    module.add_function(wrap_pyfunction!(is_numpy_shape, module)?)?;
    module.add_function(wrap_pyfunction!(set_numpy_shape, module)?)?;
    module.add_function(wrap_pyfunction!(set_numpy_shape_here, module)?)
}
