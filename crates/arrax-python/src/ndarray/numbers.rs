//! Arrays as Python's own numbers and lists.

use arrax::{DType, Device, Index, Scalar};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    ffi, intern,
    prelude::*,
    types::{PyComplex, PyFloat, PyInt, PyTuple},
};

use super::NdArray;
use crate::{dtype, error::OrRaise, value::from_scalar};

type Object<'py> = Bound<'py, PyAny>;

impl NdArray {
    /// The element of an array without axes.
    fn number<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        if self.array.ndim() > 0 {
            let shape = PyTuple::new(py, self.array.shape())?;
            return Err(PyTypeError::new_err(format!(
                "only an array without axes is a number, not one of shape {shape}"
            )));
        }
        from_scalar(py, self.array.to_scalar().or_raise()?)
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
        let is_number =
            array.is_scalar() && array.device() != Device::Meta && !array.is_transformed();
        match is_number && array.dtype() != DType::BFloat16 {
            true => dtype::to_object(slf.py(), array.dtype())?.getattr(intern!(slf.py(), "type")),
            false => Ok(slf.get_type().into_any()),
        }
    }

    /// One element as a Python number: the only one, or the one at a flat or a full index.
    #[pyo3(signature = (*index))]
    fn item<'py>(&self, index: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
        let py = index.py();
        let positions: Vec<isize> =
            index.extract().or_else(|_| index.extract::<(_,)>().map(|(inner,)| inner))?;
        let array = self.array.detach();
        let element = match positions[..] {
            [] => Ok(array),
            [flat] => array.reshape(-1).and_then(|array| array.get(&[flat.into()])),
            _ => array.get(&positions.into_iter().map(Index::At).collect::<Vec<_>>()),
        };
        from_scalar(py, element.and_then(|element| element.to_scalar()).or_raise()?)
    }

    /// The elements as nested lists of Python numbers.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        nest(py, &self.array.to_bytes().or_raise()?, self.array.shape(), self.array.dtype())
    }

    fn __bool__(&self) -> PyResult<bool> {
        match self.array.size() {
            1 => self.array.item().or_raise(),
            size => Err(PyValueError::new_err(format!(
                "the truth value of an array of {size} elements is ambiguous; use any() or all()"
            ))),
        }
    }

    fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        py.get_type::<PyInt>().call1((self.number(py)?,))
    }

    fn __float__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        py.get_type::<PyFloat>().call1((self.number(py)?,))
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        py.get_type::<PyComplex>().call1((self.number(py)?,))
    }

    fn __index__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self.array.dtype() {
            dtype if dtype.is_integer() => self.number(py),
            dtype => Err(PyTypeError::new_err(format!("an array of {dtype} is not an integer"))),
        }
    }

    fn __format__<'py>(slf: &Bound<'py, Self>, spec: &str) -> PyResult<Object<'py>> {
        match slf.get().number(slf.py()) {
            Err(_) if spec.is_empty() => slf.str().map(Bound::into_any),
            number => number?.call_method1("__format__", (spec,)),
        }
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        if !self.array.is_scalar() {
            return Err(PyTypeError::new_err("unhashable type: 'ndarray'"));
        }
        // Python hashes NaN by its address, and the number here is a new one each time.
        let number = self.number(py)?;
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
    for position in 0..count {
        let stride = bytes.len() / count;
        list.set_item(position, nest(py, &bytes[position * stride..][..stride], inner, dtype)?)?;
    }
    Ok(list.into_any())
}
