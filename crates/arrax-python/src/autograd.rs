//! What arrays and threads know about recording.

use arrax::{autograd, jit::trace};
use pyo3::{
    exceptions::PyAttributeError,
    prelude::*,
    types::{PyBool, PyList, PyString},
};

use crate::{function::binding::operator, ndarray::NdArray};

type Object<'py> = Bound<'py, PyAny>;

/// Whether this thread is recording.
#[pyfunction]
fn is_recording() -> bool {
    autograd::is_recording()
}

/// Whether this thread is in training mode.
#[pyfunction]
fn is_training() -> bool {
    autograd::is_training()
}

/// Whether this thread is inside `detect_nan`.
#[pyfunction]
fn is_detecting_nan() -> bool {
    autograd::is_detecting()
}

/// Whether a backward pass has reached a variable since `mark_grad_stale`.
#[pyfunction]
fn is_grad_fresh(variable: &NdArray) -> bool {
    variable.array.is_grad_fresh()
}

/// Notes that a variable's gradient has been used.
#[pyfunction]
fn mark_grad_stale(variable: &NdArray) {
    variable.array.mark_grad_stale();
}

/// Calls a function on real arrays, unseen by any trace, recording or transform that is under way.
#[pyfunction]
fn outside_transforms<'py>(function: &Object<'py>) -> PyResult<Object<'py>> {
    trace::outside_transforms(|| function.call0())
}

#[pymethods]
impl NdArray {
    /// Makes the array a variable with a gradient buffer of zeros, and forgets how it was computed.
    ///
    /// A backward pass overwrites the buffer ("write") or adds to it ("add"); "null" removes it.
    /// `stype` is the buffer's storage type, by default the array's own. "row_sparse" costs only the
    /// rows that are picked, or that a CSR matrix multiplies.
    #[pyo3(signature = (grad_req="write", stype=None))]
    fn attach_grad<'py>(
        slf: &Bound<'py, Self>,
        grad_req: &str,
        stype: Option<&str>,
    ) -> PyResult<Object<'py>> {
        let py = slf.py();
        let (request, stype) = (PyString::new(py, grad_req), stype.into_pyobject(py)?);
        operator!(internal::attach_grad).call_on([
            slf.as_any(),
            &request,
            py.None().bind(py),
            &stype,
        ])
    }

    /// The gradient buffer of a variable, or None. It lasts, and can be written to.
    #[getter]
    fn grad<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, Self>>> {
        if trace::is_active() {
            return Ok(operator!(internal::grad_buffer).call_on([slf.as_any()])?.cast_into().ok());
        }
        let (py, Some(buffer)) = (slf.py(), slf.get().array.grad()) else { return Ok(None) };
        let slot = || slf.get().grad.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let known = slot().as_ref().map(|known| known.bind(py).clone());
        let object = Self::wrap(py, buffer, known.as_ref().map(Bound::as_borrowed).as_slice())?;
        let object = slf.get().style.dress_array(object)?;
        let _replaced = slot().replace(object.clone().unbind());
        Ok(Some(object))
    }

    #[setter]
    fn set_grad(slf: &Bound<'_, Self>, values: &Object<'_>) -> PyResult<()> {
        let missing =
            || PyAttributeError::new_err("there is no gradient buffer; call attach_grad first");
        let buffer = Self::grad(slf)?.ok_or_else(missing)?;
        if buffer.is(values) { Ok(()) } else { buffer.set_item(slf.py().Ellipsis(), values) }
    }

    /// Finds the gradients of this recorded array, and stores them in the variables' buffers.
    ///
    /// `head` is the gradient to start from, by default ones. The graph is freed on the way unless
    /// `retain_graph` is set.
    #[pyo3(signature = (head=None, retain_graph=false))]
    fn backward<'py>(
        slf: &Bound<'py, Self>,
        head: Option<Object<'py>>,
        retain_graph: bool,
    ) -> PyResult<Object<'py>> {
        let (heads, seeds) = (PyList::new(slf.py(), [slf])?, PyList::new(slf.py(), [head])?);
        operator!(internal::backward).call_on([
            &heads,
            &seeds,
            &PyBool::new(slf.py(), retain_graph),
        ])
    }

    /// The same memory as a constant: no gradient flows through it.
    fn detach<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        operator!(internal::detach).call_on([slf.as_any()])
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(is_recording, module)?)?;
    module.add_function(wrap_pyfunction!(is_training, module)?)?;
    module.add_function(wrap_pyfunction!(is_grad_fresh, module)?)?;
    module.add_function(wrap_pyfunction!(mark_grad_stale, module)?)?;
    module.add_function(wrap_pyfunction!(outside_transforms, module)?)?;
    module.add_function(wrap_pyfunction!(is_detecting_nan, module)?)
}
