//! Entering and leaving `with` blocks. Python code could be interrupted halfway through either,
//! and would leave a switch thrown for good.

use pyo3::{IntoPyObjectExt, prelude::*, types::PyTuple};

use crate::function::binding::operator;

type Object<'py> = Bound<'py, PyAny>;

/// A block in which this thread's modes are as given. None leaves one as it is.
#[pyclass(frozen, subclass, module = "arrax._core")]
struct Modes([Py<PyAny>; 3]);

#[pymethods]
impl Modes {
    #[new]
    #[pyo3(signature = (recording=None, training=None, detects_nan=false))]
    fn new(
        py: Python<'_>,
        recording: Option<Object<'_>>,
        training: Option<Object<'_>>,
        detects_nan: bool,
    ) -> PyResult<Self> {
        let (recording, training) = (recording.into_py_any(py)?, training.into_py_any(py)?);
        Ok(Self([recording, training, detects_nan.into_py_any(py)?]))
    }

    fn __enter__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        operator!(internal::enter_block).call_on(self.0.each_ref().map(|mode| mode.bind(py)))
    }

    #[pyo3(signature = (*exception))]
    fn __exit__<'py>(&self, exception: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
        exit_block(exception)
    }
}

/// Enters a block in which new arrays are on a device, and gives that.
#[pyfunction]
fn enter_device<'py>(device: Object<'py>) -> PyResult<Object<'py>> {
    operator!(internal::enter_device).call_on([&device]).map(|_| device)
}

/// Leaves the innermost block, whatever `__exit__` was told.
#[pyfunction]
#[pyo3(signature = (*exception))]
fn exit_block<'py>(exception: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
    operator!(internal::exit_block).call(exception.py(), &[], None)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Modes>()?;
    module.add_function(wrap_pyfunction!(enter_device, module)?)?;
    module.add_function(wrap_pyfunction!(exit_block, module)?)
}
