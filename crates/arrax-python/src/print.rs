//! Printing, with the options that `arrax.numpy._printing` has settled.

use std::cell::OnceCell;

use arrax::{PrintOptions, Printer, Scalar};
use pyo3::prelude::*;

use crate::{error::OrRaise, ndarray::NdArray, value};

type Object<'py> = Bound<'py, PyAny>;

fn read_options(options: &Object<'_>) -> PyResult<PrintOptions> {
    // A threshold of infinity is a common way to turn summaries off.
    let count = |name| PyResult::Ok(options.get_item(name)?.extract::<f64>()? as usize);
    let legacy = options.get_item("legacy")?;
    Ok(PrintOptions {
        precision: options.get_item("precision")?.extract()?,
        threshold: count("threshold")?,
        edgeitems: count("edgeitems")?,
        linewidth: count("linewidth")?,
        suppress: options.get_item("suppress")?.is_truthy()?,
        nanstr: options.get_item("nanstr")?.extract::<String>()?.into(),
        infstr: options.get_item("infstr")?.extract::<String>()?.into(),
        sign: value::extract(&options.get_item("sign")?)?,
        floatmode: value::extract(&options.get_item("floatmode")?)?,
        legacy: legacy.is_truthy()?.then(|| value::extract(&legacy)).transpose()?,
    })
}

/// `options["formatter"]` is None, or one function from a number to its text.
fn print(
    options: &Object<'_>,
    form: impl FnOnce(Printer<'_>) -> arrax::Result<String>,
) -> PyResult<String> {
    let (function, settings) = (options.get_item("formatter")?, read_options(options)?);
    if function.is_none() {
        return form(settings.printer()).or_raise();
    }
    let failure = OnceCell::new();
    let call = |number| function.call1((value::from_scalar(options.py(), number)?,))?.extract();
    let formatter = |number: Scalar| match failure.get().is_none().then(|| call(number)) {
        Some(Ok(word)) => word,
        Some(Err(error)) => {
            failure.get_or_init(|| error);
            String::new()
        }
        None => String::new(),
    };
    let text = form(settings.printer().formatter(&formatter));
    failure.into_inner().map_or_else(|| text.or_raise(), Err)
}

#[pyfunction]
fn array_repr(array: &NdArray, options: &Object<'_>) -> PyResult<String> {
    print(options, |printer| printer.repr(&array.array))
}

#[pyfunction]
fn array_str(array: &NdArray, options: &Object<'_>) -> PyResult<String> {
    print(options, |printer| printer.str(&array.array))
}

#[pyfunction]
fn array2string(
    array: &NdArray,
    options: &Object<'_>,
    separator: &str,
    prefix: &str,
    suffix: &str,
) -> PyResult<String> {
    print(options, |printer| printer.brackets(&array.array, separator, prefix, suffix))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(array_repr, module)?)?;
    module.add_function(wrap_pyfunction!(array_str, module)?)?;
    module.add_function(wrap_pyfunction!(array2string, module)?)
}
