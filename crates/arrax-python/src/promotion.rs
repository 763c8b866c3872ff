//! Questions about dtypes, answered by the rules that the operators follow.

use arrax::{Casting, DType, Scalar, jit::trace, table::Value};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyTuple};

use crate::{dtype, error::OrRaise, value};

type Object<'py> = Bound<'py, PyAny>;

/// An object as an array or a number, which it may only stand for under a trace.
fn described(object: &Object<'_>) -> PyResult<Option<Value>> {
    Ok(match value::try_from_object(object)? {
        Some(Value::Register(register)) => Some(match trace::value(register).or_raise()? {
            Value::Array(array) => array.weak_zero().map_or(Value::Array(array), Value::Scalar),
            held => held,
        }),
        other => other,
    })
}

/// The dtype of an array, or the one that an object names.
fn dtype_of(object: &Object<'_>) -> PyResult<DType> {
    match described(object)? {
        Some(Value::Array(array)) => Ok(array.dtype()),
        _ => dtype::from_object(object),
    }
}

/// The dtype in which arrays, dtypes and Python numbers meet. A number lifts only the kind.
#[pyfunction]
#[pyo3(signature = (*arrays_and_dtypes))]
fn result_type<'py>(arrays_and_dtypes: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
    let (mut dtypes, mut numbers) = (Vec::new(), Vec::new());
    for object in arrays_and_dtypes {
        match described(&object)? {
            Some(Value::Scalar(number)) => numbers.push(number),
            _ => dtypes.push(dtype_of(&object)?),
        }
    }
    let common = match arrax::promote_all(dtypes.into_iter()) {
        Some(dtype) => Some(numbers.into_iter().fold(dtype, |dtype, number| number.promote(dtype))),
        None => numbers.into_iter().map(Scalar::dtype).reduce(DType::promote),
    };
    let common = common.ok_or_else(|| PyValueError::new_err("there is no array or dtype"))?;
    dtype::to_object(arrays_and_dtypes.py(), common)
}

/// The narrowest dtype that both dtypes cast to safely.
#[pyfunction]
#[pyo3(signature = (type1, type2, /))]
fn promote_types<'py>(type1: &Object<'py>, type2: &Object<'py>) -> PyResult<Object<'py>> {
    dtype::to_object(type1.py(), dtype::from_object(type1)?.promote(dtype::from_object(type2)?))
}

/// Whether `casting`, by default "safe", allows a dtype or an array to be converted to a dtype.
#[pyfunction]
#[pyo3(signature = (from_, to, casting=None))]
fn can_cast(from_: &Object<'_>, to: &Object<'_>, casting: Option<&Object<'_>>) -> PyResult<bool> {
    let casting = casting.map_or(Ok(Casting::Safe), value::extract)?;
    Ok(dtype_of(from_)?.can_cast(dtype::from_object(to)?, casting))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(result_type, module)?)?;
    module.add_function(wrap_pyfunction!(promote_types, module)?)?;
    module.add_function(wrap_pyfunction!(can_cast, module)?)
}
