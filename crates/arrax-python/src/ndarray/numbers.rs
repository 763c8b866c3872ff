//! Arrays as Python's own numbers and lists.

use arrax::{DType, Device, Element, Scalar, jit::trace};
use pyo3::{
    PyTypeInfo,
    exceptions::{PyTypeError, PyValueError},
    ffi, intern,
    prelude::*,
    types::{PyComplex, PyFloat, PyInt, PyTuple},
};

use super::NdArray;
use crate::{dtype, error::OrRaise, mxnet::Style, traced, value::from_scalar};

type Object<'py> = Bound<'py, PyAny>;

fn element<'py>(array: &Bound<'py, NdArray>) -> PyResult<Object<'py>> {
    match trace::is_active() {
        true => traced::item(array),
        false => from_scalar(array.py(), array.get().array.to_scalar().or_raise()?),
    }
}

/// The element of an array without axes.
fn number<'py>(array: &Bound<'py, NdArray>) -> PyResult<Object<'py>> {
    if array.get().array.ndim() > 0 {
        let shape = PyTuple::new(array.py(), array.get().array.shape())?;
        return Err(PyTypeError::new_err(format!(
            "only an array without axes is a number, not one of shape {shape}"
        )));
    }
    element(array)
}

fn number_as<'py, T: PyTypeInfo>(array: &Bound<'py, NdArray>) -> PyResult<Object<'py>> {
    match number(array)? {
        number if number.is_exact_instance_of::<T>() => Ok(number),
        number => array.py().get_type::<T>().call1((number,)),
    }
}

#[pymethods]
impl NdArray {
    /// For a scalar, the class of NumPy's, so that `isinstance` takes it for the number it is.
    ///
    /// One that a transform follows stays an array, since code for numbers would cut its gradient.
    #[getter]
    fn __class__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let array = &slf.get().array;
        if let Some(zero) = array.weak_zero() {
            return Ok(from_scalar(slf.py(), zero)?.get_type().into_any());
        }
        let is_number = slf.get().style == Style::Plain
            && array.is_scalar()
            && array.device() != Device::Meta
            && !array.is_transformed();
        match is_number && array.dtype() != DType::BFloat16 && !trace::is_active() {
            true => dtype::to_object(slf.py(), array.dtype())?.getattr(intern!(slf.py(), "type")),
            false => Ok(slf.get_type().into_any()),
        }
    }

    /// One element as a Python number: the only one, or the one at a flat or a full index.
    #[pyo3(signature = (*index))]
    fn item<'py>(slf: &Bound<'py, Self>, index: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
        let positions: Vec<isize> =
            index.extract().or_else(|_| index.extract::<(_,)>().map(|(inner,)| inner))?;
        let picked = match positions[..] {
            [] => return element(slf),
            [flat] => slf.call_method1("reshape", (-1,))?.get_item(flat)?,
            _ => slf.get_item(PyTuple::new(slf.py(), positions)?)?,
        };
        element(picked.cast()?)
    }

    /// The elements as nested lists of Python numbers.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        nest(py, &self.array.to_bytes().or_raise()?, self.array.shape(), self.array.dtype())
    }

    fn __bool__(slf: &Bound<'_, Self>) -> PyResult<bool> {
        match slf.get().array.size() {
            1 => element(slf)?.is_truthy(),
            size => Err(PyValueError::new_err(format!(
                "the truth value of an array of {size} elements is ambiguous; use any() or all()"
            ))),
        }
    }

    fn __int__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        number_as::<PyInt>(slf)
    }

    fn __float__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        number_as::<PyFloat>(slf)
    }

    fn __complex__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        number_as::<PyComplex>(slf)
    }

    fn __index__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        match slf.get().array.dtype() {
            dtype if dtype.is_integer() => number(slf),
            dtype => Err(PyTypeError::new_err(format!("an array of {dtype} is not an integer"))),
        }
    }

    fn __format__<'py>(slf: &Bound<'py, Self>, spec: &str) -> PyResult<Object<'py>> {
        match number(slf) {
            Err(_) if spec.is_empty() => slf.str().map(Bound::into_any),
            number => number?.call_method1("__format__", (spec,)),
        }
    }

    fn __hash__(slf: &Bound<'_, Self>) -> PyResult<isize> {
        if !slf.get().array.is_scalar() {
            return Err(PyTypeError::new_err("unhashable type: 'ndarray'"));
        }
        // Python hashes NaN by its address, and the number here is a new one each time.
        let number = number(slf)?;
        if number.ne(&number)? { Ok(0) } else { number.hash() }
    }
}

fn nest<'py>(
    py: Python<'py>,
    bytes: &[u8],
    shape: &[usize],
    dtype: DType,
) -> PyResult<Object<'py>> {
    let Some((&count, inner)) = shape.split_first() else {
        return from_scalar(py, Scalar::from_bytes(bytes, dtype));
    };
    // SAFETY: the call gives a new reference or null. Unlike `PyList::new`, it lets memory run out
    // as an error. The list is filled before anything else sees it, and may be dropped unfilled.
    let list = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyList_New(count as isize))? }
        .cast_into::<pyo3::types::PyList>()?;
    let stride = bytes.len() / count.max(1);
    for position in 0..count {
        let part = &bytes[position * stride..][..stride];
        let item = match (inner, dtype) {
            ([], DType::Float64) => from_scalar(py, Scalar::Float(f64::load(part))),
            ([], DType::Float32) => from_scalar(py, Scalar::Float(f32::load(part).into())),
            ([], DType::Int64) => from_scalar(py, Scalar::Int(i64::load(part).into())),
            _ => nest(py, part, inner, dtype),
        };
        list.set_item(position, item?)?;
    }
    Ok(list.into_any())
}
