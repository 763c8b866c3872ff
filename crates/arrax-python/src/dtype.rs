//! Dtypes are NumPy's own objects, but for `bfloat16`, which NumPy lacks.

use arrax::DType;
use pyo3::{
    exceptions::PyTypeError,
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyString, PyType},
};

use crate::{error::OrRaise, ndarray::NdArray, value};

/// The 16-bit float with the range of `float32` and 8 bits of precision.
#[pyclass(frozen, module = "arrax.numpy", name = "BFloat16DType")]
struct BFloat16;

#[pymethods]
impl BFloat16 {
    #[classattr]
    #[pyo3(name = "name")]
    const NAME: &'static str = "bfloat16";

    #[classattr]
    #[pyo3(name = "kind")]
    const KIND: &'static str = "f";

    #[classattr]
    #[pyo3(name = "itemsize")]
    const ITEMSIZE: usize = 2;

    /// The scalar type, which is the dtype itself.
    #[getter]
    fn r#type(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    /// Converts a number to a scalar, or nested lists to an array.
    fn __call__<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let array = value::from_object(values)?.to_array(Some(DType::BFloat16)).or_raise()?;
        let result = if array.ndim() == 0 { array.get(&[]) } else { array.copy() };
        NdArray::wrap(values.py(), result.or_raise()?, &[]).map(Bound::into_any)
    }

    fn __repr__(&self) -> &'static str {
        "dtype('bfloat16')"
    }

    fn __str__(&self) -> &'static str {
        Self::NAME
    }

    fn __reduce__(&self) -> &'static str {
        Self::NAME
    }

    fn __eq__(&self, other: &Bound<'_, PyAny>) -> bool {
        from_object(other).is_ok_and(|dtype| dtype == DType::BFloat16)
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        PyString::new(py, Self::NAME).hash()
    }
}

/// What this module needs of NumPy.
pub struct NumPy {
    pub module: Py<PyModule>,
    pub ndarray: Py<PyType>,
    pub generic: Py<PyType>,
    pub dtype: Py<PyType>,
    /// For each of arrax's dtypes, the dtype object and the scalar type.
    known: Vec<[Py<PyAny>; 2]>,
}

pub fn numpy(py: Python<'_>) -> PyResult<&'static NumPy> {
    static NUMPY: PyOnceLock<NumPy> = PyOnceLock::new();
    NUMPY.get_or_try_init(py, || {
        let module = py.import("numpy")?;
        let class = |name| PyResult::Ok(module.getattr(name)?.cast_into::<PyType>()?.unbind());
        let describe = |dtype: DType| {
            if dtype == DType::BFloat16 {
                let object = Py::new(py, BFloat16)?.into_any();
                return Ok([object.clone_ref(py), object]);
            }
            let object = module.call_method1("dtype", (dtype.name(),))?;
            Ok([object.clone().unbind(), object.getattr("type")?.unbind()])
        };
        Ok(NumPy {
            ndarray: class("ndarray")?,
            generic: class("generic")?,
            dtype: class("dtype")?,
            known: DType::ALL.into_iter().map(describe).collect::<PyResult<_>>()?,
            module: module.unbind(),
        })
    })
}

pub fn to_object(py: Python<'_>, dtype: DType) -> PyResult<Bound<'_, PyAny>> {
    Ok(numpy(py)?.known[dtype as usize][0].bind(py).clone())
}

/// The dtype of one of NumPy's scalars.
pub fn of_scalar(object: &Bound<'_, PyAny>) -> PyResult<Option<DType>> {
    let (known, class) = (&numpy(object.py())?.known, object.get_type());
    Ok(known.iter().position(|[_, scalar]| scalar.is(&class)).map(|position| DType::ALL[position]))
}

/// Whether an object is a dtype or a type, and so could mean nothing else.
pub fn is_dtype(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(object.is_instance_of::<PyType>()
        || object.is_instance_of::<BFloat16>()
        || object.is_instance(numpy(object.py())?.dtype.bind(object.py()))?)
}

/// Reads anything that `numpy.dtype` does, and refuses by name what arrays cannot hold.
pub fn from_object(object: &Bound<'_, PyAny>) -> PyResult<DType> {
    let (py, numpy) = (object.py(), numpy(object.py())?);
    if let Some(position) =
        numpy.known.iter().position(|names| names.iter().any(|name| name.is(object)))
    {
        return Ok(DType::ALL[position]);
    }
    if let Ok(name) = object.cast::<PyString>()
        && let Ok(dtype) = name.to_str()?.parse()
    {
        return Ok(dtype);
    }
    let described = numpy.dtype.bind(py).call1((object,))?;
    let is_native = described.getattr(intern!(py, "isnative"))?.is_truthy()?;
    let name = described.getattr(intern!(py, "name"))?;
    name.extract::<&str>()?.parse().ok().filter(|_| is_native).ok_or_else(|| {
        PyTypeError::new_err(format!(
            "dtype {described} is not supported: arrays hold booleans and numbers of up to 64 \
             bits a part, in native byte order, and no strings, dates, objects or records"
        ))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("bfloat16", to_object(module.py(), DType::BFloat16)?)
}
