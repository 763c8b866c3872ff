//! Python objects to [`Value`]s and back.

use arrax::{
    Complex64, Device, MAX_RANK, Operand, Scalar, Slice,
    jit::trace,
    table::{Fields, FromValue, Value},
};
use pyo3::{
    IntoPyObjectExt,
    exceptions::{PyTypeError, PyValueError},
    ffi, intern,
    prelude::*,
    sync::PyOnceLock,
    types::*,
};

use crate::{
    buffer, dtype,
    error::OrRaise,
    ndarray::NdArray,
    random::Stream,
    traced::{self, Handle},
    transform::Callback,
};

/// Converts an argument. NumPy's arrays are shared, not copied.
#[inline]
pub fn from_object(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    try_from_object(object)?.ok_or_else(|| unsupported(object))
}

/// Converts an argument as an operator's parameter of that type would.
pub fn extract<T: for<'a> FromValue<'a>>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    T::from_value(&mut from_object(object)?).or_raise()
}

/// As [`from_object`], but `None` for an object of a type that means nothing here.
#[inline]
pub fn try_from_object(object: &Bound<'_, PyAny>) -> PyResult<Option<Value>> {
    convert(object, 0)
}

#[cold]
fn unsupported(object: &Bound<'_, PyAny>) -> PyErr {
    PyTypeError::new_err(format!(
        "expected numbers or arrays of them, not an object of {}",
        object.get_type()
    ))
}

/// Exact types come first: they are the common case, and `numpy.float64` is a `float` too.
fn convert(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Option<Value>> {
    Ok(Some(if let Ok(array) = object.cast_exact::<NdArray>() {
        array.get().value()
    } else if let Ok(float) = object.cast_exact::<PyFloat>() {
        Value::Scalar(Scalar::Float(float.value()))
    } else if object.is_exact_instance_of::<PyInt>() {
        Value::Scalar(integer(object)?)
    } else if object.is_none() {
        Value::None
    } else if let Ok(flag) = object.cast_exact::<PyBool>() {
        Value::Scalar(flag.is_true().into())
    } else if let Ok(slice) = object.cast_exact::<PySlice>() {
        match trace::is_active().then(|| traced::slice(slice)).transpose()?.flatten() {
            Some(followed) => followed,
            None => Value::Slice(from_slice(slice)?),
        }
    } else if let Ok(tuple) = object.cast::<PyTuple>() {
        Value::Tuple(items(tuple.iter().map(Ok), depth)?)
    } else if let Ok(list) = object.cast::<PyList>() {
        Value::List(items(list.iter().map(Ok), depth)?)
    } else if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_str()?.to_owned().into())
    } else if object.is_exact_instance_of::<PyEllipsis>() {
        Value::Ellipsis
    } else {
        return convert_rare(object, depth);
    }))
}

fn convert_rare(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Option<Value>> {
    let py = object.py();
    Ok(Some(if let Ok(array) = object.cast::<NdArray>() {
        array.get().value()
    } else if let Ok(stream) = object.cast_exact::<Stream>() {
        Value::Generator(stream.get().0.clone())
    } else if let Some(dtype) = dtype::of_scalar(object)? {
        let number = from_object(&object.call_method0(intern!(py, "item"))?)?;
        Value::Array(number.to_array(Some(dtype)).and_then(|array| array.get(&[])).or_raise()?)
    } else if let Ok(handle) = object.cast::<Handle>() {
        Value::Register(handle.get().0)
    } else if let Ok(callback) = object.cast_exact::<Callback>() {
        Value::Function(callback.get().0.clone())
    } else if dtype::is_dtype(object)? {
        Value::DType(dtype::from_object(object)?)
    } else if buffer::is_array_like(object)? {
        Value::Array(buffer::import(object)?)
    } else if let Ok(complex) = object.cast::<PyComplex>() {
        Value::Scalar(Complex64::new(complex.real(), complex.imag()).into())
    } else if object.is_instance_of::<PyFloat>() {
        Value::Scalar(Scalar::Float(object.extract()?))
    } else if object.hasattr(intern!(py, "__index__"))? {
        Value::Scalar(integer(&object.call_method0(intern!(py, "__index__"))?)?)
    } else if object.cast::<PySequence>().is_ok() && !object.is_instance_of::<PyBytes>() {
        Value::List(items(object.try_iter()?, depth)?)
    } else {
        return Ok(None);
    }))
}

fn items<'py>(
    objects: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    depth: usize,
) -> PyResult<Vec<Value>> {
    if depth > MAX_RANK {
        return Err(PyValueError::new_err(format!("lists are nested more than {MAX_RANK} deep")));
    }
    let mut values = Vec::new();
    values
        .try_reserve_exact(objects.size_hint().0)
        .map_err(|_| pyo3::exceptions::PyMemoryError::new_err("the sequence is too long"))?;
    for object in objects {
        let object = object?;
        // Long lists are of numbers, for which a call would be most of the cost.
        if let Ok(float) = object.cast_exact::<PyFloat>() {
            values.push(Value::Scalar(Scalar::Float(float.value())));
        } else if let Some(integer) = small_integer(&object) {
            values.push(Value::Scalar(integer.into()));
        } else {
            values.push(convert(&object, depth + 1)?.ok_or_else(|| unsupported(&object))?);
        }
    }
    Ok(values)
}

/// An array of arrax's own class, a `float` or an `int`: what needs no conversion.
#[inline(always)]
pub fn plain_operand<'a>(object: &'a Bound<'_, PyAny>) -> Option<Operand<'a>> {
    if let Ok(array) = object.cast_exact::<NdArray>() {
        let array = &array.get().array;
        (!array.is_weak()).then(|| array.into())
    } else if let Ok(float) = object.cast_exact::<PyFloat>() {
        Some(float.value().into())
    } else {
        small_integer(object).map(Operand::from)
    }
}

/// The value of an `int` that fits 64 bits.
#[inline(always)]
pub fn small_integer(object: &Bound<'_, PyAny>) -> Option<i64> {
    let (integer, mut overflow) = (object.cast_exact::<PyInt>().ok()?, 0);
    // SAFETY: the object is an `int`, for which the call cannot raise.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(integer.as_ptr(), &raw mut overflow) };
    (overflow == 0).then_some(value)
}

#[inline]
fn integer(object: &Bound<'_, PyAny>) -> PyResult<Scalar> {
    if let Some(small) = small_integer(object) {
        return Ok(small.into());
    }
    object.extract().map(Scalar::Int).or_else(|_| object.extract().map(Scalar::Huge))
}

/// Python fills in what is left out with the extreme bounds, which clip to the same indices.
#[inline(always)]
pub fn from_slice(slice: &Bound<'_, PySlice>) -> PyResult<Slice> {
    let (mut start, mut stop, mut step) = (0, 0, 0);
    // SAFETY: the object is a slice, and the three pointers are to live integers.
    if unsafe { ffi::PySlice_Unpack(slice.as_ptr(), &raw mut start, &raw mut stop, &raw mut step) }
        < 0
    {
        return Err(PyErr::fetch(slice.py()));
    }
    Ok(Slice { start: Some(start), stop: Some(stop), step })
}

/// The arguments of a call, which its results may be, or may be views of.
pub type Sources<'a, 'py> = &'a [Borrowed<'a, 'py, NdArray>];

/// Converts a result.
pub fn to_object<'py>(
    py: Python<'py>,
    value: Value,
    sources: Sources<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let all = |values: Vec<Value>| {
        values.into_iter().map(|item| to_object(py, item, sources)).collect::<PyResult<Vec<_>>>()
    };
    match value {
        Value::Array(array) => NdArray::wrap(py, array, sources).map(Bound::into_any),
        Value::None => Ok(py.None().into_bound(py)),
        Value::Scalar(value) => from_scalar(py, value),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::DType(value) => dtype::to_object(py, value),
        Value::Device(device) => from_device(py, device),
        Value::Generator(generator) => Stream(generator).into_bound_py_any(py),
        Value::Function(function) => Callback(function).into_bound_py_any(py),
        Value::Register(register) => traced::to_object(py, register, sources),
        Value::Slice(slice) => {
            py.get_type::<PySlice>().call1((slice.start, slice.stop, slice.step))
        }
        Value::Ellipsis => Ok(py.Ellipsis().into_bound(py)),
        Value::List(items) => PyList::new(py, all(items)?).map(Bound::into_any),
        Value::Tuple(items) => PyTuple::new(py, all(items)?).map(Bound::into_any),
        Value::Record(fields, items) => {
            record_class(py, fields)?.call1(PyTuple::new(py, all(items)?)?)
        }
    }
}

/// PyO3's own conversions panic when memory runs out.
#[inline(always)]
pub fn from_scalar(py: Python<'_>, value: Scalar) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: each of the C functions takes plain numbers, and gives a new reference or null.
    unsafe {
        let made = match value {
            Scalar::Bool(value) => return value.into_bound_py_any(py),
            Scalar::Int(value) if let Ok(small) = value.try_into() => {
                ffi::PyLong_FromLongLong(small)
            }
            Scalar::Int(value) if let Ok(large) = value.try_into() => {
                ffi::PyLong_FromUnsignedLongLong(large)
            }
            Scalar::Int(value) => return value.into_bound_py_any(py),
            Scalar::Huge(value) => ffi::PyLong_FromDouble(value),
            Scalar::Float(value) => ffi::PyFloat_FromDouble(value),
            Scalar::Complex(value) => ffi::PyComplex_FromDoubles(value.re, value.im),
        };
        Bound::from_owned_ptr_or_err(py, made)
    }
}

/// Unlike `PyBytes::new`, it lets memory run out as an error.
pub fn from_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, bytes.len(), |room| {
        room.copy_from_slice(bytes);
        Ok(())
    })
}

pub fn from_device(py: Python<'_>, device: Device) -> PyResult<Bound<'_, PyAny>> {
    static FACTORY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    FACTORY.import(py, "arrax._devices", "named")?.call1((device.to_string(),))
}

fn record_class<'py>(py: Python<'py>, fields: &Fields) -> PyResult<Bound<'py, PyAny>> {
    static FACTORY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    FACTORY
        .import(py, "arrax._records", "record_class")?
        .call1((fields.name, PyTuple::new(py, fields.items)?))
}
