//! The operator table as Python functions and methods.

pub mod binding;
mod ufunc;

use pyo3::{
    prelude::*,
    types::{PyDict, PyTuple},
};
use smallvec::SmallVec;

use self::{binding::Binding, ufunc::Ufunc};
use crate::{mxnet::Style, value};

// No doc comment here: it would take the place of each instance's own `__doc__`.
#[pyclass(frozen, subclass, module = "arrax._core")]
pub struct Function {
    pub binding: &'static Binding,
    /// The array that the function was looked up on, as a method.
    receiver: Option<Py<PyAny>>,
    /// The interface that it belongs to.
    voice: Style,
}

#[pymethods]
impl Function {
    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = args.py();
        match (&self.receiver, args.len()) {
            (None, 1) => {
                return self.binding.call_as(self.voice, py, &[args.get_borrowed_item(0)?], kwargs);
            }
            (Some(receiver), 0) => {
                return self.binding.call_as(self.voice, py, &[receiver.bind_borrowed(py)], kwargs);
            }
            _ => {}
        }
        let mut positional = SmallVec::<[_; 4]>::new();
        if let Some(receiver) = &self.receiver {
            positional.push(receiver.bind_borrowed(py));
        }
        args.iter_borrowed().for_each(|object| positional.push(object));
        self.binding.call_as(self.voice, py, &positional, kwargs)
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.binding.operator.name
    }

    #[getter]
    fn __qualname__(&self) -> &'static str {
        self.binding.operator.name
    }

    #[getter]
    fn __doc__(&self) -> String {
        self.binding.operator.description()
    }

    #[getter]
    fn __signature__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let describe = |parameter: &arrax::table::Parameter| {
            let default = parameter
                .default
                .map(|default| value::to_object(py, default(), &[]).map(|value| (value,)));
            Ok((
                parameter.name,
                parameter.alias,
                (parameter.hint)(),
                default.transpose()?,
                parameter.is_variadic,
            ))
        };
        let parameters = self.binding.parameters.iter().skip(self.receiver.is_some().into());
        let parameters = parameters.map(describe).collect::<PyResult<Vec<_>>>()?;
        py.import("arrax._signatures")?
            .call_method1("build", (parameters, (self.binding.operator.returns)()))
    }

    fn __repr__(&self) -> String {
        format!("<arrax function {}>", self.binding.operator.name)
    }

    /// Pickles by name, and a method by its array and name.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let operator = self.binding.operator;
        match &self.receiver {
            Some(receiver) => {
                (py.import("builtins")?.getattr("getattr")?, (receiver, operator.name))
                    .into_pyobject(py)
            }
            None if self.voice != Style::Plain => {
                let plain = Self { binding: self.binding, receiver: None, voice: Style::Plain };
                let arguments = (plain, self.voice == Style::Classic);
                (py.import("arrax._core")?.getattr("in_dialect")?, arguments).into_pyobject(py)
            }
            None => {
                (py.import("arrax._ops")?.getattr("find")?, (operator.namespace(), operator.name))
                    .into_pyobject(py)
            }
        }
    }
}

/// Makes an operator a method of arrays.
#[pyclass(frozen, module = "arrax._core")]
pub struct Method(pub &'static Binding);

#[pymethods]
impl Method {
    fn __get__(
        &self,
        instance: Option<Bound<'_, PyAny>>,
        _owner: Option<&Bound<'_, PyAny>>,
    ) -> Function {
        let voice = instance.as_ref().map_or(Style::Plain, Style::of);
        Function { binding: self.0, receiver: instance.map(Bound::unbind), voice }
    }
}

/// The operators of a namespace, by each of their names.
#[pyfunction]
fn operators<'py>(py: Python<'py>, namespace: &str) -> PyResult<Bound<'py, PyDict>> {
    let functions = PyDict::new(py);
    for binding in binding::all().iter().filter(|binding| binding.operator.namespace() == namespace)
    {
        let function = Ufunc::wrap(py, Function { binding, receiver: None, voice: Style::Plain })?;
        for name in binding.operator.aliases.iter().chain([&binding.operator.name]) {
            functions.set_item(name, &function)?;
        }
    }
    Ok(functions)
}

/// A function with MXNet's dialect, whose results have one of its classes.
#[pyfunction]
#[pyo3(signature = (function, is_classic=false))]
fn in_dialect<'py>(
    py: Python<'py>,
    function: &Function,
    is_classic: bool,
) -> PyResult<Bound<'py, Function>> {
    let voice = Style::of_interface(is_classic);
    Ufunc::wrap(py, Function { binding: function.binding, receiver: None, voice })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Function>()?;
    module.add_class::<Ufunc>()?;
    module.add_class::<Method>()?;
    module.add_function(wrap_pyfunction!(in_dialect, module)?)?;
    module.add_function(wrap_pyfunction!(operators, module)?)
}
