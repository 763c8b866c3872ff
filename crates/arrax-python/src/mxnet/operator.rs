//! The table of MXNet's operator names.

use std::collections::HashMap;

use arrax::{Array, table::IntoValue};
use arrax_mxnet::{
    Attributes, dialect,
    operators::{self, Operator},
};
use pyo3::prelude::*;

use super::{Object, Style};
use crate::{error::OrRaise, value};

/// A row of the table. Its parameters are strings.
#[pyclass(frozen, module = "arrax._core")]
struct MXNetOperator(&'static Operator);

fn arrays(objects: &[Object<'_>]) -> PyResult<Vec<Array>> {
    objects.iter().map(value::extract).collect()
}

#[pymethods]
impl MXNetOperator {
    /// Every row that MXNet has.
    #[staticmethod]
    fn all() -> Vec<Self> {
        operators::all().iter().filter(|operator| !operator.is_native).map(Self).collect()
    }

    /// The name that graphs use, and then the aliases.
    #[getter]
    fn names(&self) -> Vec<&str> {
        self.0.names().collect()
    }

    /// The name of each array that it can take, and whether that stands for any number of them.
    #[getter]
    fn inputs(&self) -> Vec<(&str, bool)> {
        self.0.inputs.iter().map(|input| (input.name, input.is_variadic)).collect()
    }

    /// The name of each parameter, and its default if it has one.
    #[getter]
    fn parameters(&self) -> Vec<(&str, Option<&str>)> {
        self.0.parameters.iter().map(|parameter| (parameter.name, parameter.default)).collect()
    }

    fn output_count(&self, attributes: HashMap<String, String>) -> PyResult<usize> {
        self.0.output_count(&Attributes::from_iter(attributes)).or_raise()
    }

    /// The results, in memory of their own, or nothing if they are written to `outputs`.
    fn __call__<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<Object<'py>>,
        attributes: HashMap<String, String>,
        outputs: Vec<Object<'py>>,
        is_classic: bool,
    ) -> PyResult<Object<'py>> {
        Style::of_interface(is_classic).max(Style::among(&inputs)).govern(py, || {
            let (inputs, outputs) = (arrays(&inputs)?, arrays(&outputs)?);
            let attributes = Attributes::from_iter(attributes);
            let results = if outputs.is_empty() {
                let results = self.0.invoke(&inputs, &attributes).or_raise()?.into_iter();
                results.map(|result| dialect::unshared(result, &inputs)).collect()
            } else {
                self.0.invoke_into(&inputs, &attributes, &outputs).map(|()| Vec::<Array>::new())
            };
            value::to_object(py, results.or_raise()?.into_value(), &[])
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<MXNetOperator>()
}
