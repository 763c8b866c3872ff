//! The objects that a function sees while it is traced.

use arrax::{
    jit::trace,
    table::{Register, Value},
};
use pyo3::{
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PySlice, PyType},
};

use crate::{
    error::OrRaise,
    function::binding::operator,
    ndarray::NdArray,
    value::{self, Sources},
};

/// A register that holds something other than an array. `arrax._numbers.Number` extends it.
#[pyclass(frozen, subclass, module = "arrax._core")]
pub struct Handle(pub Register);

#[pymethods]
impl Handle {
    #[new]
    #[pyo3(signature = (handle, *_rest))]
    fn new(handle: &Self, _rest: &Bound<'_, PyAny>) -> Self {
        Self(handle.0)
    }
}

pub fn to_object<'py>(
    py: Python<'py>,
    register: Register,
    sources: Sources<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    static NUMBER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    if let Some(same) = sources.iter().find(|source| source.get().register == Some(register)) {
        return Ok(same.as_any().clone());
    }
    match trace::value(register).or_raise()? {
        Value::Array(array) => NdArray::traced(py, array, register).map(Bound::into_any),
        Value::Scalar(number) => NUMBER
            .import(py, "arrax._numbers", "Number")?
            .call1((Handle(register), value::from_scalar(py, number)?)),
        _ => Bound::new(py, Handle(register)).map(Bound::into_any),
    }
}

/// A slice whose bounds are followed by the trace, if any of them is one of its numbers.
pub fn slice(slice: &Bound<'_, PySlice>) -> PyResult<Option<Value>> {
    let py = slice.py();
    let parts = [intern!(py, "start"), intern!(py, "stop"), intern!(py, "step")]
        .map(|name| slice.getattr(name));
    let parts = parts.into_iter().collect::<PyResult<Vec<_>>>()?;
    if !parts.iter().any(Bound::is_instance_of::<Handle>) {
        return Ok(None);
    }
    let mut slots = parts
        .iter()
        .map(|part| value::from_object(part).map(Some))
        .collect::<PyResult<Vec<_>>>()?;
    operator!(internal::slice).operator.call(&mut slots).or_raise().map(Some)
}

/// The one element of an array, which the trace then depends on.
pub fn item<'py>(array: &Bound<'py, NdArray>) -> PyResult<Bound<'py, PyAny>> {
    operator!(internal::item).call_on([array.as_any()])?.call_method0(intern!(array.py(), "fixed"))
}

/// Python's operators on plain numbers give a plain number, which has no dtype.
pub fn keep_weak<'py>(
    result: Bound<'py, PyAny>,
    operands: &[&Bound<'py, PyAny>],
) -> PyResult<Bound<'py, PyAny>> {
    let is_plain = |operand: &&Bound<'py, PyAny>| match operand.cast::<NdArray>() {
        Ok(array) => array.get().array.is_weak(),
        Err(_) => {
            operand.is_instance_of::<Handle>()
                || matches!(value::from_object(operand), Ok(Value::Scalar(_)))
        }
    };
    if result.is_instance_of::<NdArray>() && operands.iter().all(is_plain) {
        operator!(internal::weak).call_on([&result])
    } else {
        Ok(result)
    }
}
