//! Which class an array's object has, and how a result comes by its class.

use std::{cell::Cell, sync::OnceLock};

use pyo3::{
    exceptions::PyRuntimeError,
    prelude::*,
    types::{PyFloat, PyInt, PyList, PyTuple, PyType},
};

use crate::ndarray::NdArray;

type Object<'py> = Bound<'py, PyAny>;

/// How deeply lists are searched for the arrays that decide a result's class.
const MAX_DEPTH: usize = 4;

/// A class of array. A result takes the greatest among its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Style {
    /// `arrax.numpy.ndarray`.
    Plain,
    /// `mxnet.nd.NDArray`.
    Classic,
    /// `mxnet.np.ndarray`.
    NumPy,
}

/// What the `mxnet` package has handed over.
struct Package {
    classic: Py<PyType>,
    numpy: Py<PyType>,
    /// Turns an exception into one that is an `MXNetError` too.
    blend: Py<PyAny>,
}

static PACKAGE: OnceLock<Package> = OnceLock::new();

// The style of the innermost call that is running, for the functions that it calls back.
thread_local!(static AMBIENT: Cell<Option<Style>> = const { Cell::new(None) });

/// Whether `mxnet` has been imported. Until then every array is plain.
#[inline]
pub fn is_installed() -> bool {
    PACKAGE.get().is_some()
}

impl Style {
    /// The style of one of MXNet's two interfaces.
    pub fn of_interface(is_classic: bool) -> Self {
        if is_classic { Self::Classic } else { Self::NumPy }
    }

    /// The greatest style of an array, or of those in nested lists and tuples.
    #[inline]
    pub fn of(object: &Object<'_>) -> Self {
        if is_installed() { Self::within(object, MAX_DEPTH) } else { Self::Plain }
    }

    /// [`Self::of`] for several objects.
    pub fn among<'a, 'py: 'a>(objects: impl IntoIterator<Item = &'a Object<'py>>) -> Self {
        objects.into_iter().map(Self::of).fold(Self::Plain, Self::max)
    }

    fn within(object: &Object<'_>, depth: usize) -> Self {
        let inner = |item: Object<'_>| Self::within(&item, depth - 1);
        if let Ok(array) = object.cast::<NdArray>() {
            array.get().style
        } else if depth == 0 {
            Self::Plain
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            tuple.iter().map(inner).fold(Self::Plain, Self::max)
        } else if let Ok(list) = object.cast::<PyList>() {
            // A list of numbers may be long.
            let is_number = |item: &Object<'_>| {
                item.is_exact_instance_of::<PyFloat>() || item.is_exact_instance_of::<PyInt>()
            };
            list.iter().take_while(|item| !is_number(item)).map(inner).fold(Self::Plain, Self::max)
        } else {
            Self::Plain
        }
    }

    /// Gives this style to the arrays in a result that have a lesser one.
    #[inline]
    pub fn dress<'py>(self, result: Object<'py>) -> PyResult<Object<'py>> {
        match (self, PACKAGE.get()) {
            (Self::Classic, Some(package)) => self.dress_as(&package.classic, result),
            (Self::NumPy, Some(package)) => self.dress_as(&package.numpy, result),
            _ => Ok(result),
        }
    }

    fn dress_as<'py>(self, class: &Py<PyType>, result: Object<'py>) -> PyResult<Object<'py>> {
        let py = result.py();
        let items = || -> PyResult<Vec<_>> {
            result.try_iter()?.map(|item| self.dress_as(class, item?)).collect()
        };
        if let Ok(array) = result.cast::<NdArray>() {
            // What stands for a float under jit stays a number.
            let is_due = array.get().style < self && !array.get().array.is_weak();
            if is_due { class.bind(py).call1((result,)) } else { Ok(result) }
        } else if result.is_exact_instance_of::<PyList>() {
            PyList::new(py, items()?).map(Bound::into_any)
        } else if result.is_exact_instance_of::<PyTuple>() {
            PyTuple::new(py, items()?).map(Bound::into_any)
        } else if result.is_instance_of::<PyTuple>() && result.hasattr("_fields")? {
            result.get_type().call1(PyTuple::new(py, items()?)?)
        } else {
            Ok(result)
        }
    }

    /// The object for an array that belongs to one of this style.
    pub fn dress_array<'py>(self, array: Bound<'py, NdArray>) -> PyResult<Bound<'py, NdArray>> {
        Ok(self.dress(array.into_any())?.cast_into()?)
    }

    /// Runs a call whose operands have this style, which its result and its errors then take.
    pub fn govern<'py>(
        self,
        py: Python<'py>,
        call: impl FnOnce() -> PyResult<Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let (result, style) = self.during(py, call)?;
        style.dress(result)
    }

    /// As [`Self::govern`], but the result is left alone. The style that it is due comes with it.
    pub fn during<R>(
        self,
        py: Python<'_>,
        call: impl FnOnce() -> PyResult<R>,
    ) -> PyResult<(R, Self)> {
        let outer = AMBIENT.replace(Some(self));
        let outcome = call();
        let style = AMBIENT.replace(outer).unwrap_or(self);
        match (outcome, PACKAGE.get()) {
            // What a callback raised has a traceback, and goes on as it is.
            (Err(error), Some(package))
                if style != Self::Plain && error.traceback(py).is_none() =>
            {
                Err(PyErr::from_value(package.blend.bind(py).call1((error.value(py),))?))
            }
            (outcome, _) => Ok((outcome?, style)),
        }
    }

    /// Calls a function for the running operator. It gets arrays of that call's style, and those
    /// that it gives count among the call's operands.
    pub fn call_back<'py>(function: &Object<'py>, arguments: Object<'py>) -> PyResult<Object<'py>> {
        let Some(style) = AMBIENT.get() else { return function.call1((arguments,)) };
        let results = function.call1((style.dress(arguments)?,))?;
        AMBIENT.set(Some(style.max(Self::of(&results))));
        Ok(results)
    }
}

/// The base of MXNet's two classes. Calling one gives the same array under that class.
#[pyclass(frozen, subclass, extends = NdArray, module = "arrax._core")]
struct MXNetArray;

#[pymethods]
impl MXNetArray {
    #[new]
    #[classmethod]
    fn new(
        class: &Bound<'_, PyType>,
        array: &Bound<'_, NdArray>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let package = PACKAGE.get().ok_or_else(|| PyRuntimeError::new_err("import mxnet first"))?;
        let style = Style::of_interface(!class.is(&package.numpy));
        Ok(PyClassInitializer::from(array.get().restyled(class.py(), style)).add_subclass(Self))
    }
}

/// The same array under arrax's own class.
#[pyfunction]
fn without_dialect(py: Python<'_>, array: &NdArray) -> NdArray {
    array.restyled(py, Style::Plain)
}

/// Gives the arrays in a result, which may be nested lists and tuples, one of MXNet's classes.
#[pyfunction]
#[pyo3(signature = (result, is_classic=false))]
fn with_dialect(result: Object<'_>, is_classic: bool) -> PyResult<Object<'_>> {
    Style::of_interface(is_classic).dress(result)
}

/// Names MXNet's two classes, and the function that makes an exception an `MXNetError` too.
#[pyfunction]
fn install_dialect(classic: Py<PyType>, numpy: Py<PyType>, blend: Py<PyAny>) -> PyResult<()> {
    PACKAGE
        .set(Package { classic, numpy, blend })
        .map_err(|_| PyRuntimeError::new_err("mxnet can be imported only once in a process"))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<MXNetArray>()?;
    module.add_function(wrap_pyfunction!(install_dialect, module)?)?;
    module.add_function(wrap_pyfunction!(with_dialect, module)?)?;
    module.add_function(wrap_pyfunction!(without_dialect, module)?)
}
