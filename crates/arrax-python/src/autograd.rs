//! Recording and backward passes.

use std::cell::RefCell;

use arrax::{
    Array,
    autograd::{self, GradReq, Head, Recording},
    table::{FromValue, Value},
};
use pyo3::{exceptions::PyAttributeError, prelude::*};

use crate::{error::OrRaise, ndarray::NdArray, value};

thread_local! {
    /// One guard for each `with` block that this thread is in.
    static SCOPES: RefCell<Vec<std::mem::ManuallyDrop<Recording>>> = const { RefCell::new(Vec::new()) };
}

#[pyfunction]
fn enter_scope(is_recording: bool) {
    SCOPES.with_borrow_mut(|scopes| {
        scopes.push(std::mem::ManuallyDrop::new(Recording::set(is_recording)))
    });
}

#[pyfunction]
fn exit_scope() {
    SCOPES.with_borrow_mut(Vec::pop).map(std::mem::ManuallyDrop::into_inner);
}

/// Whether this thread is recording.
#[pyfunction]
fn is_recording() -> bool {
    autograd::is_recording()
}

/// Recorded arrays, each with its seed or None.
type Seeded<'py> = Vec<(Bound<'py, NdArray>, Option<Bound<'py, PyAny>>)>;

fn with_heads<R>(
    seeded: &Seeded<'_>,
    run: impl FnOnce(&[Head<'_>]) -> arrax::Result<R>,
) -> PyResult<R> {
    let read =
        |seed: &Bound<'_, PyAny>| Array::from_value(&mut value::from_object(seed)?).or_raise();
    let seeds = seeded
        .iter()
        .map(|(_, seed)| seed.as_ref().map(read).transpose())
        .collect::<PyResult<Vec<_>>>()?;
    let heads: Vec<_> = seeded
        .iter()
        .zip(&seeds)
        .map(|((head, _), seed)| (&head.get().array, seed.as_ref()))
        .collect();
    run(&heads).or_raise()
}

#[pyfunction]
fn backward(seeded: Seeded<'_>, retain_graph: bool) -> PyResult<()> {
    with_heads(&seeded, |heads| autograd::backward(heads, retain_graph))
}

#[pyfunction]
fn grad<'py>(
    py: Python<'py>,
    seeded: Seeded<'py>,
    inputs: Vec<Bound<'py, NdArray>>,
    retain_graph: bool,
    create_graph: bool,
) -> PyResult<Vec<Bound<'py, NdArray>>> {
    let inputs: Vec<_> = inputs.iter().map(|input| &input.get().array).collect();
    let gradients =
        with_heads(&seeded, |heads| autograd::grad(heads, &inputs, retain_graph, create_graph))?;
    gradients.into_iter().map(|gradient| NdArray::wrap(py, gradient, &[])).collect()
}

#[pymethods]
impl NdArray {
    /// Makes the array a variable with a gradient buffer of zeros, and forgets how it was computed.
    ///
    /// A backward pass overwrites the buffer ("write") or adds to it ("add"); "null" removes it.
    #[pyo3(signature = (grad_req="write"))]
    fn attach_grad(&self, grad_req: &str) -> PyResult<()> {
        let request = GradReq::from_value(&mut Value::Text(grad_req.to_owned().into()));
        request.and_then(|request| self.array.attach_grad(request)).or_raise()
    }

    /// The gradient buffer of a variable, or None. It lasts, and can be written to.
    #[getter]
    fn grad<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, Self>>> {
        let Some(buffer) = self.array.grad() else { return Ok(None) };
        let slot = || self.grad.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let known = slot().as_ref().map(|known| known.bind(py).clone());
        let object = Self::wrap(py, buffer, known.as_ref().map(Bound::as_borrowed).as_slice())?;
        let _replaced = slot().replace(object.clone().unbind());
        Ok(Some(object))
    }

    #[setter]
    fn set_grad(&self, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let buffer = self.grad(values.py())?;
        let buffer = buffer.ok_or_else(|| {
            PyAttributeError::new_err("there is no gradient buffer; call attach_grad first")
        })?;
        if buffer.is(values) { Ok(()) } else { buffer.set_item(values.py().Ellipsis(), values) }
    }

    /// Finds the gradients of this recorded array, and stores them in the variables' buffers.
    ///
    /// `head` is the gradient to start from, by default ones. The graph is freed on the way unless
    /// `retain_graph` is set.
    #[pyo3(name = "backward", signature = (head=None, retain_graph=false))]
    fn run_backward<'py>(
        slf: Bound<'py, Self>,
        head: Option<Bound<'py, PyAny>>,
        retain_graph: bool,
    ) -> PyResult<()> {
        backward(vec![(slf, head)], retain_graph)
    }

    /// The same memory as a constant: no gradient flows through it.
    fn detach<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        Self::wrap(py, self.array.detach(), &[])
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(enter_scope, module)?)?;
    module.add_function(wrap_pyfunction!(exit_scope, module)?)?;
    module.add_function(wrap_pyfunction!(is_recording, module)?)?;
    module.add_function(wrap_pyfunction!(backward, module)?)?;
    module.add_function(wrap_pyfunction!(grad, module)?)
}
