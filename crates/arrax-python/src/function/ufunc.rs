//! `np.ufunc`: a function with the attributes and methods of NumPy's elementwise ones.

use pyo3::{
    prelude::*,
    types::{PyDict, PyString, PyTuple},
};
use smallvec::SmallVec;

use super::{
    Function,
    binding::{Binding, operator},
};
use crate::{error::OrRaise, value};

type Object<'py> = Bound<'py, PyAny>;

// No doc comment here: it would take the place of each instance's own `__doc__`.
#[pyclass(frozen, extends = Function, module = "arrax.numpy", name = "ufunc")]
pub struct Ufunc(&'static arrax::ufunc::Function);

impl Ufunc {
    /// The object for a function: a ufunc if its operator is one.
    pub fn wrap(py: Python<'_>, function: Function) -> PyResult<Bound<'_, Function>> {
        let operator = function.binding.operator;
        if !operator.is_ufunc {
            return Bound::new(py, function);
        }
        let ufunc = Self(arrax::ufunc::Function::named(operator.name).or_raise()?);
        Ok(Bound::new(py, PyClassInitializer::from(function).add_subclass(ufunc))?.into_super())
    }

    /// Calls an operator of the namespace `ufunc` with this one's name in front.
    fn call_method<'py>(
        &self,
        method: &Binding,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let name = PyString::new(args.py(), self.0.name()).into_any();
        let mut positional = SmallVec::<[_; 4]>::new();
        positional.push(name.as_borrowed());
        args.iter_borrowed().for_each(|object| positional.push(object));
        method.call(args.py(), &positional, kwargs)
    }
}

macro_rules! with_methods {
    ($($(#[doc = $doc:literal])+ $method:ident;)+) => {
        #[pymethods]
        impl Ufunc {$(
            $(#[doc = $doc])+
            #[pyo3(signature = (*args, **kwargs))]
            fn $method<'py>(
                &self,
                args: &Bound<'py, PyTuple>,
                kwargs: Option<&Bound<'py, PyDict>>,
            ) -> PyResult<Object<'py>> {
                self.call_method(operator!(ufunc::$method), args, kwargs)
            }
        )+}
    };
}

with_methods! {
    /// `reduce(array, axis=0, dtype, out, keepdims, initial, where)` folds some axes.
    reduce;
    /// `accumulate(array, axis=0, dtype, out)` gives the running fold along an axis.
    accumulate;
    /// `reduceat(array, indices, axis=0, dtype, out)` folds from each index to the next.
    reduceat;
    /// `outer(A, B, **options)` applies the function to every pair of elements.
    outer;
    /// `at(a, indices, b)` updates elements in place, once for each time that they are indexed.
    at;
}

#[pymethods]
impl Ufunc {
    /// The number of operands.
    #[getter]
    fn nin(&self) -> usize {
        self.0.nin()
    }

    /// The number of results.
    #[getter]
    fn nout(&self) -> usize {
        self.0.nout()
    }

    /// The number of operands and results together.
    #[getter]
    fn nargs(&self) -> usize {
        self.0.nin() + self.0.nout()
    }

    /// What reducing no elements gives, or None.
    #[getter]
    fn identity<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.0.identity().map(|identity| value::from_scalar(py, identity)).transpose()
    }

    #[getter]
    fn __doc__(slf: &Bound<'_, Self>) -> String {
        slf.as_super().get().binding.operator.description()
    }

    fn __repr__(&self) -> String {
        format!("<ufunc '{}'>", self.0.name())
    }
}
