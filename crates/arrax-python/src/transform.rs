//! Python functions as arguments of transforms, and the cache of a jitted one.

use std::path::{Path, PathBuf};

use arrax::{
    Array,
    jit::trace::{self, Traced},
    table::{FromValue, Function, Value},
};
use pyo3::{prelude::*, types::PyTuple};

use crate::{
    error::{OrRaise, carried},
    mxnet::Style,
    ndarray::NdArray,
    value,
};

/// A function from a list of arrays to another, in a form that operators take and give.
#[pyclass(frozen, module = "arrax._core")]
pub struct Callback(pub Function);

#[pymethods]
impl Callback {
    #[new]
    fn new(function: Py<PyAny>) -> Self {
        let call = move |py: Python<'_>, arguments: &[Value]| {
            let arguments = value::to_object(py, Value::List(arguments.to_vec()), &[])?;
            Style::call_back(function.bind(py), arguments)?
                .try_iter()?
                .map(|result| value::from_object(&result?))
                .collect::<PyResult<_>>()
        };
        Self(Function::new(move |arguments| {
            Python::attach(|py| call(py, arguments).map_err(|raised| carried(py, raised)))
        }))
    }
}

/// The traces and plans of one function, for one nesting of its arguments.
#[pyclass(frozen, module = "arrax._core")]
#[derive(Default)]
struct Compiler(Traced<Py<PyAny>>);

type Object<'py> = Bound<'py, PyAny>;

fn arrays(objects: &[Object<'_>]) -> PyResult<Vec<Array>> {
    objects
        .iter()
        .map(|object| Array::from_value(&mut value::from_object(object)?).or_raise())
        .collect()
}

fn noting<'a>(take_note: &'a Object<'_>) -> impl Fn() -> arrax::Result<Py<PyAny>> + 'a {
    || take_note.call0().map(Bound::unbind).map_err(|raised| carried(take_note.py(), raised))
}

#[pymethods]
impl Compiler {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// The function's results, and what `take_note` gave just after the function was traced.
    /// None asks for the function to be called as it is.
    fn call<'py>(
        &self,
        function: &Callback,
        take_note: &Object<'py>,
        arguments: Vec<Object<'py>>,
    ) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let py = take_note.py();
        let (outcome, _) = Style::among(&arguments).during(py, || {
            let read_note = |note: &Py<PyAny>| note.clone_ref(py);
            self.0.call(&function.0, &noting(take_note), &arrays(&arguments)?, read_note).or_raise()
        })?;
        let Some((results, note)) = outcome else { return Ok(None) };
        // A float that went in comes out as one.
        let plain = |result| match result {
            Value::Array(number) if number.is_weak() => number.to_scalar().map(Value::Scalar),
            other => Ok(other),
        };
        let results = results.into_iter().map(plain).collect::<arrax::Result<_>>().or_raise()?;
        let sources =
            arguments.iter().filter_map(|x| x.cast::<NdArray>().ok().map(Bound::as_borrowed));
        (value::to_object(py, Value::List(results), &sources.collect::<Vec<_>>())?, note)
            .into_pyobject(py)
            .map(Some)
    }

    fn explain(
        &self,
        function: &Callback,
        take_note: &Object<'_>,
        arguments: Vec<Object<'_>>,
    ) -> PyResult<String> {
        let explain =
            || self.0.explain(&function.0, &noting(take_note), &arrays(&arguments)?).or_raise();
        Ok(Style::among(&arguments).during(take_note.py(), explain)?.0)
    }
}

/// Whether a function is being traced on this thread.
#[pyfunction]
fn is_tracing() -> bool {
    trace::is_active()
}

/// The file and line of the innermost frame outside the package. It runs no Python code, in which
/// a signal's handler could raise what would then be lost here.
fn users_line() -> Option<String> {
    let find = |py: Python<'_>| -> PyResult<String> {
        let package: PathBuf = py.import("arrax")?.getattr("__path__")?.get_item(0)?.extract()?;
        let mut frame = py.import("sys")?.call_method0("_getframe")?;
        loop {
            let file: String = frame.getattr("f_code")?.getattr("co_filename")?.extract()?;
            if !Path::new(&file).starts_with(&package) {
                return Ok(format!("{file}:{}", frame.getattr("f_lineno")?.extract::<usize>()?));
            }
            frame = frame.getattr("f_back")?;
        }
    };
    Python::attach(find).ok()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    arrax::set_locator(users_line);
    module.add_class::<Callback>()?;
    module.add_class::<Compiler>()?;
    module.add_class::<crate::traced::Handle>()?;
    module.add_function(wrap_pyfunction!(crate::outline::outline, module)?)?;
    module.add_function(wrap_pyfunction!(is_tracing, module)?)
}
